/* The C++ that drives the reductions of kernels/stages/reduce.cuh and online.cuh. The sum of an
 * online pair has no object of its own: it is a member of its leader's. */
#include "plan/body.h"
#include "plan/stages/source.h"

static int leader_of(const struct stage_source *source, int node) {
    return stage_online_leader(source->gen->c->program, source->stage, node);
}

/* The sum that shares a leader's pass, or NO_NODE. */
static int partner_of(const struct stage_source *source, int leader) {
    for (int k = leader + 1; k < source->gen->c->program->node_count; k++)
        if (source->stage->passes[k] && leader_of(source, k) == leader)
            return k;
    return NO_NODE;
}

/* How a reduction takes a slab: its method, and the nodes whose packs that is given. */
struct addition {
    const char *method;
    int first, second;
};

static struct addition addition_of(const struct stage_source *source, int k) {
    const struct node *nodes = source->gen->c->program->nodes,
                      *term = &nodes[nodes[k].arguments[0]];
    struct addition plain = {"add", nodes[k].arguments[0], NO_NODE};
    if (source->gen->c->impl != IMPL_TUNED || partner_of(source, k) != NO_NODE ||
        !dtype_is_float(nodes[k].type))
        return plain;
    if (node_ops[nodes[k].op].sums)
        return term->op == NODE_MULTIPLY
                   ? (struct addition){"add_products", term->arguments[0], term->arguments[1]}
                   : plain;
    const struct node *cast = term->op == NODE_ABS ? &nodes[term->arguments[0]] : term;
    enum dtype narrow = nodes[cast->arguments[0]].type;
    if (cast->op != NODE_CAST || cast->type != DTYPE_F32 ||
        (narrow != DTYPE_F16 && narrow != DTYPE_BF16))
        return plain;
    return (struct addition){term->op == NODE_ABS ? "add_narrow<true>" : "add_narrow<false>",
                             cast->arguments[0], NO_NODE};
}

void declare_reduction(struct stage_source *source, int node, bool *is_term) {
    struct codegen *gen = source->gen;
    const struct node *nodes = gen->c->program->nodes;
    if (leader_of(source, node) != NO_NODE)
        return;
    struct addition addition = addition_of(source, node);
    is_term[addition.first] = source->stage->kind != STAGE_COMBINE;
    if (addition.second != NO_NODE)
        is_term[addition.second] = is_term[addition.first];

    const char *type = cpp_type(nodes[node].type);
    int partner = partner_of(source, node);
    if (partner == NO_NODE) {
        body_line(gen, "Reduction<%s, %s, %s> reduction%d;",
                  node_ops[nodes[node].op].sums ? "Sum"
                  : nodes[node].op == NODE_AMAX ? "Greatest"
                                                : "Least",
                  type, source->name, node);
        return;
    }
    codegen_include(gen, "online.cuh");
    if (nodes[node].op == NODE_MEAN)
        body_line(gen, "OnlineVariance<%s> reduction%d;", source->name, node);
    else
        body_line(
            gen, "auto reduction%d = online_softmax<%s, %s>([](%s x) { return %s; });", node, type,
            source->name, type,
            body_lane_formula(gen, &nodes[nodes[partner].arguments[0]], (const char *[]){"x"}));
}

/* Loads the results of a split group's parts. */
static void emit_parts(struct stage_source *source, int node) {
    const struct stage_operand *parts = stage_leaf(source->stage, node);
    body_line(source->gen,
              "const auto parts%d = bits_as<Pack<Pack<%s, 1>, UNROLL>>(%s.load(slab));", node,
              cpp_type(parts->storage->dtype), operand_view(source, parts));
}

void emit_addition(struct stage_source *source, int node) {
    struct codegen *gen = source->gen;
    if (leader_of(source, node) != NO_NODE)
        return;
    int partner = partner_of(source, node);
    struct addition addition = addition_of(source, node);
    if (source->stage->kind == STAGE_COMBINE && partner != NO_NODE) {
        emit_parts(source, node);
        emit_parts(source, partner);
        body_line(gen, "reduction%d.add(parts%d, slab, &parts%d);", node, node, partner);
    } else if (source->stage->kind == STAGE_COMBINE) {
        emit_parts(source, node);
        body_line(gen, "reduction%d.add(parts%d, slab);", node, node);
    } else if (addition.second != NO_NODE) {
        body_line(gen, "reduction%d.%s(packs%d, packs%d, slab);", node, addition.method,
                  addition.first, addition.second);
    } else {
        body_line(gen, "reduction%d.%s(packs%d, slab);", node, addition.method, addition.first);
    }
}

const char *reduction_result(struct stage_source *source, int node) {
    const struct stage *stage = source->stage;
    const struct node *nodes = source->gen->c->program->nodes;
    struct arena *arena = &source->gen->plan->arena;
    int leader = leader_of(source, node);
    if (stage->kind == STAGE_PARTS && leader != NO_NODE && nodes[leader].op == NODE_MEAN)
        return arena_printf(arena, "reduction%d.finish_part(group)", leader);
    const char *reduction = leader == NO_NODE ? arena_printf(arena, "reduction%d", node)
                                              : arena_printf(arena, "reduction%d.sum", leader);
    if (nodes[node].op != NODE_MEAN || stage->kind == STAGE_PARTS)
        return arena_printf(arena, "%s.finish(group)", reduction);
    unsigned reduced = 0;
    for (int d = 0; d < stage->rank - (stage->kind == STAGE_COMBINE); d++)
        reduced |= (unsigned)(stage->axes[d].length != 1) << d;
    return arena_printf(arena, "%s.finish_mean(group, group.size<0x%X>())", reduction, reduced);
}
