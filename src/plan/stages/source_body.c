/* The statements of a stage. What is constant in a group is computed once, between the passes. A
 * pass loads a slab, computes the other nodes as any Body does, and reduces or stores them. */
#include "plan/arithmetic.h"
#include "plan/body.h"
#include "plan/stages/division.h"
#include "plan/stages/source.h"

enum { SLOW_INSTRUCTIONS = 10 };

struct writer {
    struct stage_source *source;
    struct codegen *gen;
    const struct stage *stage;
    const struct program *program;
    struct arena *arena;
    /* By node. */
    enum uniformity *uniformity;
    const enum division *divisions;
    bool *is_inverted; /* A divisor whose reciprocal is computed with it. */
    bool *is_declared; /* Outside the passes: a constant, or an input that is open. */
    bool *is_kept;     /* An earlier pass has left its packs in registers. */
};

static bool *new_marks(const struct writer *w) {
    return arena_alloc(w->arena, (size_t)w->program->node_count, sizeof(bool));
}

static const char *variable(const struct writer *w, int node) {
    return body_variable(w->gen, node);
}

static const char *type_of(const struct writer *w, int node) {
    return cpp_type(w->program->nodes[node].type);
}

static void analyse_nodes(struct writer *w) {
    const struct stage *stage = w->stage;
    for (int k = 0; k < w->program->node_count; k++) {
        const struct node *node = &w->program->nodes[k];
        if (!stage->is_needed[k])
            continue;
        const struct stage_operand *leaf = stage_leaf(stage, k);
        w->uniformity[k] = node_uniformity(node, w->uniformity);
        if (stage->passes[k])
            w->uniformity[k] = stage->teams.is_across ? LANES_DIFFER : LANES_EQUAL;
        else if (leaf)
            w->uniformity[k] =
                operand_lanes(stage, leaf).kind == LANES_SHARED ? LANES_EQUAL : LANES_DIFFER;
    }
    w->divisions = choose_divisions(w->gen, stage, w->uniformity);
    for (int k = 0; k < w->program->node_count; k++)
        if (w->divisions[k] != DIVISION_AS_USUAL)
            w->is_inverted[w->program->nodes[k].arguments[1]] = true;
}

/* Whether the node follows the elements' position, with no data in between. */
static bool follows_position(const struct writer *w, int node) {
    bool *is_source = new_marks(w), follows = false;
    is_source[node] = true;
    mark_stage_arguments(w->program, is_source);
    for (int k = 0; k <= node; k++) {
        enum node_op op = w->program->nodes[k].op;
        bool differs = is_source[k] && w->uniformity[k] == LANES_DIFFER;
        if (differs && (op == NODE_INPUT || op == NODE_GATHER))
            return false;
        follows |= differs;
    }
    return follows;
}

/* C++ for a call of one of Subscripted's functions, up to its subscripts and without the `)`. */
static const char *subscripted_call(struct writer *w, const struct node *node, const char *call) {
    const struct tensor *tensor = &w->gen->c->tensors[node->slot];
    int subscripts[MAX_RANK], count = program_subscripts(w->program, node, subscripts);
    const char *run = w->uniformity[node->arguments[0]] == LANES_EQUAL ? "ONE_ELEMENT" : "NO_RUN";
    struct text list = {0};
    for (int d = 0; d < count; d++) {
        if (tensor->layout.strides[d] == 1 && !tensor->is_swizzled &&
            follows_position(w, subscripts[d]))
            run = arena_printf(w->arena, "%d", d);
        text_printf(&list, "%s%s", d ? ", " : "", variable(w, subscripts[d]));
    }
    codegen_include(w->gen, "subscripts.cuh");
    return arena_printf(w->arena, "%s.%sPack<Pack<i64, VECTOR>, %d>{{%s}}",
                        subscripted_tensor(w->source, node, run), call, count,
                        (char *)arena_adopt(w->arena, text_take(&list)));
}

static void emit_reciprocal(struct writer *w, int k) {
    if (w->is_inverted[k])
        body_line(w->gen, "[[maybe_unused]] const auto reciprocal%d = reciprocal_of<%s>(%s);", k,
                  w->uniformity[k] == LANES_EQUAL ? "1" : "VECTOR", variable(w, k));
}

/* C++ for a node's pack, which computes it if it is one of the stage's own divisions. */
static const char *quotient_or_variable(struct writer *w, int k) {
    if (w->divisions[k] == DIVISION_AS_USUAL)
        return variable(w, k);
    const int *operands = w->program->nodes[k].arguments;
    codegen_include(w->gen, "divide.cuh");
    const char *dividend = variable(w, operands[0]);
    if (w->divisions[k] == DIVISION_BY_PRODUCT)
        return arena_printf(w->arena, "times(%s, reciprocal%d)", dividend, operands[1]);
    int maximum = dividend_maximum(w->program, k, w->arena);
    const char *bound = maximum == NO_NODE
                            ? arena_printf(w->arena, "sum_of_magnitudes(%s)", dividend)
                            : arena_printf(w->arena, "%s[0]", variable(w, maximum));
    return arena_printf(w->arena, "divide_for_codes(%s, %s[0], reciprocal%d[0], %s)", dividend,
                        variable(w, operands[1]), operands[1], bound);
}

/* `s == 0 ? 0 : x / s` becomes a branch, so that a scale of 0 never reaches the division's slow
 * path, and no lane needs a select. */
static bool guards_division(const struct writer *w, const struct node *node) {
    const int *arguments = node->arguments;
    return node->op == NODE_SELECT && w->uniformity[arguments[0]] == LANES_EQUAL &&
           (w->divisions[arguments[1]] == DIVISION_FOR_CODES ||
            w->divisions[arguments[2]] == DIVISION_FOR_CODES);
}

/* `item` is C++ for the pack's place. */
static void emit_value(struct writer *w, int k, const char *item) {
    const struct node *node = &w->program->nodes[k];
    const struct stage_operand *leaf = stage_leaf(w->stage, k);
    const char *name = variable(w, k);
    if (leaf && !leaf->storage)
        body_line(w->gen, "const auto %s = %s.pack();", name,
                  operand_positions(w->source, leaf, item));
    else if (leaf && w->stage->is_constant[k])
        body_line(w->gen, "const auto %s = %s.load(%s).pack();", name,
                  operand_view(w->source, leaf), item);
    else if (leaf)
        body_line(w->gen, "const auto %s = loaded%d[pack].pack();", name, k);
    else if (node->op == NODE_GATHER)
        body_line(w->gen, "const auto %s = %s);", name, subscripted_call(w, node, "gather("));
    else if (node_ops[node->op].scatters)
        body_line(w->gen, "%s, %s);",
                  subscripted_call(w, node,
                                   node->op == NODE_SCATTER ? "scatter(slab[pack], "
                                                            : "scatter_add(slab[pack], "),
                  variable(w, node->arguments[1]));
    else if (w->divisions[k] != DIVISION_AS_USUAL)
        body_line(w->gen, "[[maybe_unused]] const auto %s = %s;", name, quotient_or_variable(w, k));
    else if (guards_division(w, node))
        body_line(w->gen, "const auto %s = %s[0] ? %s : %s;", name, variable(w, node->arguments[0]),
                  quotient_or_variable(w, node->arguments[1]),
                  quotient_or_variable(w, node->arguments[2]));
    else if (node->op != NODE_SUBSCRIPT)
        emit_node(w->gen, k, w->uniformity);
    emit_reciprocal(w, k);
}

static void emit_constants(struct writer *w, const bool *is_marked) {
    for (int k = 0; k < w->program->node_count; k++) {
        if (!is_marked[k] || !w->stage->is_constant[k] || w->is_declared[k])
            continue;
        emit_value(w, k, "group.item()");
        w->is_declared[k] = true;
    }
}

static bool is_loaded(const struct writer *w, const struct stage_operand *leaf) {
    return leaf->storage && !leaf->is_written && !w->stage->is_constant[leaf->node];
}

/* A resident group's input is loaded here, and any other in each pass that needs it. */
static void open_input(struct writer *w, const struct stage_operand *leaf) {
    if (!w->is_declared[leaf->node])
        body_line(w->gen, "const auto input%d = %s.open(group);", leaf->node,
                  operand_view(w->source, leaf));
    w->is_declared[leaf->node] = true;
}

static void open_block(struct writer *w, const char *start) {
    body_line(w->gen, "%s {", start);
    w->gen->depth++;
}

static void close_block(struct writer *w, const char *end) {
    w->gen->depth--;
    body_line(w->gen, "}%s", end);
}

/* The compiler shares plain arithmetic between a resident group's passes, but not code that
 * branches. It drops whatever is kept and never read. */
static bool is_worth_keeping(const struct writer *w, int k) {
    const struct node *node = &w->program->nodes[k];
    return w->stage->teams.is_resident && !w->stage->is_constant[k] && !w->is_inverted[k] &&
           (node->op == NODE_GATHER ||
            arithmetic_instructions(w->gen->c, node) >= SLOW_INSTRUCTIONS);
}

static void emit_in_pass(struct writer *w, int k, bool keeps) {
    const char *name = variable(w, k);
    if (w->is_kept[k]) {
        open_block(w, arena_printf(w->arena,
                                   "const auto %s = Group<%s>::RESIDENT ? kept%d[pack] : [&]", name,
                                   w->source->name, k));
        emit_value(w, k, "slab[pack]");
        body_line(w->gen, "return %s;", name);
        close_block(w, "();");
        return;
    }
    emit_value(w, k, "slab[pack]");
    w->is_kept[k] = keeps;
    if (keeps)
        body_line(w->gen, "kept%d[pack] = %s;", k, name);
}

/* Opens the loop over the slabs, and in it leaves `packsK` for each wanted node K. */
static void open_pass(struct writer *w, const bool *is_wanted, bool is_last) {
    bool *is_marked = new_marks(w), draws = false;
    memcpy(is_marked, is_wanted, (size_t)w->program->node_count * sizeof(bool));
    mark_stage_arguments(w->program, is_marked);
    emit_constants(w, is_marked);
    const struct stage_operand *first = w->stage->operands, *end = first + w->stage->operand_count;
    for (const struct stage_operand *leaf = first; leaf < end; leaf++)
        if (is_loaded(w, leaf) && is_marked[leaf->node])
            open_input(w, leaf);
    bool *keeps = new_marks(w);
    for (int k = 0; k < w->program->node_count && !is_last; k++) {
        keeps[k] = is_marked[k] && !w->is_kept[k] && is_worth_keeping(w, k);
        if (keeps[k])
            body_line(w->gen, "[[maybe_unused]] Pack<Pack<%s, VECTOR>, UNROLL> kept%d;",
                      type_of(w, k), k);
    }
    open_block(w, "group.for_each_slab([&](const auto &slab)");
    for (const struct stage_operand *leaf = first; leaf < end; leaf++)
        if (is_loaded(w, leaf) && is_marked[leaf->node])
            body_line(w->gen, "const auto loaded%d = input%d.load(slab);", leaf->node, leaf->node);
    for (int k = 0; k < w->program->node_count; k++) {
        const struct node *node = &w->program->nodes[k];
        draws |= is_marked[k] && node_draws(node);
        if (is_wanted[k] && !node_ops[node->op].scatters)
            body_line(w->gen, "Pack<Pack<%s, VECTOR>, UNROLL> packs%d;", type_of(w, k), k);
    }
    open_block(w, "FOR_EACH (pack, UNROLL)");
    if (draws) {
        body_line(w->gen, "const auto context = %s;",
                  operand_positions(w->source, stage_leaf(w->stage, NO_NODE), "slab[pack]"));
        body_line(w->gen, "using Context = decltype(context);");
        emit_draws(w->gen, NULL);
    }
    for (int k = 0; k < w->program->node_count; k++) {
        if (is_marked[k] && !w->stage->is_constant[k])
            emit_in_pass(w, k, keeps[k]);
        if (is_wanted[k] && !node_ops[w->program->nodes[k].op].scatters)
            body_line(w->gen, "packs%d[pack] = %s;", k, variable(w, k));
    }
    close_block(w, "");
}

static void emit_reducing_pass(struct writer *w, int pass) {
    bool *is_term = new_marks(w);
    for (int k = 0; k < w->program->node_count; k++)
        if (w->stage->passes[k] == pass)
            declare_reduction(w->source, k, is_term);
    open_pass(w, is_term, false);
    for (int k = 0; k < w->program->node_count; k++)
        if (w->stage->passes[k] == pass)
            emit_addition(w->source, k);
    close_block(w, ");");
    for (int k = 0; k < w->program->node_count; k++) {
        if (w->stage->passes[k] != pass)
            continue;
        body_line(w->gen, "const auto %s = %s;", variable(w, k), reduction_result(w->source, k));
        emit_reciprocal(w, k);
        w->is_declared[k] = true;
    }
}

static void emit_stores(struct writer *w) {
    const struct stage *stage = w->stage;
    const struct bench_case *c = w->gen->c;
    const struct stage_operand *end = stage->operands + stage->operand_count;
    bool *is_stored = new_marks(w), needs_pass = false;
    emit_constants(w, stage->is_needed);
    for (const struct stage_operand *output = stage->operands; output < end; output++) {
        if (output->is_written && stage_stores_by_group(stage, output))
            body_line(w->gen, "%s.store(group.item(), %s);", operand_view(w->source, output),
                      variable(w, output->node));
        else if (output->is_written)
            needs_pass = is_stored[output->node] = true;
    }
    for (int t = 0; t < c->tensor_count && stage->writes_outputs; t++)
        if (stage_writes_tensor(c, t) && tensor_is_scattered(c, t))
            needs_pass = is_stored[w->program->results[t]] = true;
    if (!needs_pass)
        return;
    open_pass(w, is_stored, true);
    for (const struct stage_operand *output = stage->operands; output < end; output++)
        if (output->is_written && !stage_stores_by_group(stage, output))
            body_line(w->gen, "%s.store(slab, packs%d);", operand_view(w->source, output),
                      output->node);
    close_block(w, ");");
}

void emit_stage(struct stage_source *source) {
    struct codegen *gen = source->gen;
    const struct stage *stage = source->stage;
    struct writer w = {.source = source,
                       .gen = gen,
                       .stage = stage,
                       .program = gen->c->program,
                       .arena = &gen->plan->arena};
    w.uniformity = arena_alloc(w.arena, (size_t)w.program->node_count, sizeof *w.uniformity);
    w.is_inverted = new_marks(&w);
    w.is_declared = new_marks(&w);
    w.is_kept = new_marks(&w);
    analyse_nodes(&w);

    gen->vector = stage->teams.vector;
    text_printf(&gen->body, "struct %s {\n", source->name);
    emit_stage_layout(source);
    text_printf(&gen->body,
                "\n    static INLINE void apply(const Arguments &args, Group<%s> &group) {\n",
                source->name);
    bool has_loads = false;
    for (int k = 0; k < stage->operand_count && stage->teams.is_resident; k++) {
        const struct stage_operand *leaf = &stage->operands[k];
        if (is_loaded(&w, leaf) &&
            (stage->teams.loads_all_early || operand_has_every_element(stage, leaf))) {
            open_input(&w, leaf);
            has_loads = true;
        }
    }
    if (has_loads && stage->pass_count == 0 && program_uses(w.program, NODE_GATHER))
        body_line(gen, "issue_loads();");
    for (int pass = 1; pass <= stage->pass_count; pass++)
        emit_reducing_pass(&w, pass);
    emit_stores(&w);
    text_add(&gen->body, "    }\n};\n\n");
}
