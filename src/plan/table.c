/* Looks a part of a formula up in place of computing it: see kernels/table.cuh. In
 * g * (1 + erf(x) + x * exp(x)) with a bf16 x, the table holds the bracket, in f32.
 *
 * That pays once the arithmetic would fill nearly all the issue slots. Lookups are slow too where a
 * warp's inputs spread over many cache lines, as f16 values do, so only as many lanes are looked up
 * as it takes to hide the rest. In short bursts on an H200, gelu of 2^27 f16 values takes 153 us
 * with no lane looked up, 180 with all, and 131 with half. */
#include "plan/table.h"

#include "base/integer.h"
#include "plan/arithmetic.h"

#include <math.h>

enum {
    TABLE_ENTRIES = 1 << 16,
    LEAST_ELEMENTS = 1 << 24, /* Filling the table costs a launch. */
    WIDEST_ENTRY = 4,
    NO_INPUT = -1,
    OTHER_INPUTS = -2,
};

/* Shares of the issue slots: from which a table pays, and which the memory's time hides. */
static const double least_load = 0.9, hidden_load = 0.7;

/* For each node, the one 16-bit tensor that it is a function of, or one of the two constants. */
static const int *find_sources(const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    int *sources = arena_alloc(&gen->plan->arena, (size_t)c->program->node_count, sizeof(int));
    for (int k = 0; k < c->program->node_count; k++) {
        const struct node *node = &c->program->nodes[k];
        if (node->op == NODE_INPUT && dtypes[node->type].bytes == 2)
            sources[k] = node->slot;
        else
            sources[k] =
                node->op == NODE_CONSTANT || node->argument_count ? NO_INPUT : OTHER_INPUTS;
        for (int argument = 0; argument < node->argument_count; argument++) {
            int source = sources[node->arguments[argument]];
            if (source != NO_INPUT)
                sources[k] = sources[k] == NO_INPUT || sources[k] == source ? source : OTHER_INPUTS;
        }
    }
    return sources;
}

/* Extends the marks to the nodes that the marked ones read, but not through `looked_up`. */
static void mark_arguments(const struct program *program, int looked_up, bool *is_needed) {
    for (int k = program->node_count - 1; k >= 0; k--)
        for (int argument = 0; argument < program->nodes[k].argument_count; argument++)
            is_needed[program->nodes[k].arguments[argument]] |= is_needed[k] && k != looked_up;
}

static void mark_body(const struct bench_case *c, int looked_up, bool *is_needed) {
    memset(is_needed, 0, (size_t)c->program->node_count * sizeof(bool));
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_output)
            is_needed[c->program->results[t]] = true;
    mark_arguments(c->program, looked_up, is_needed);
}

/* A wide entry counts for more, as it takes more of L1. */
static int instructions_left(const struct bench_case *c, int looked_up, bool *is_needed) {
    mark_body(c, looked_up, is_needed);
    int count = 0;
    for (int k = 0; k < c->program->node_count; k++) {
        const struct node *node = &c->program->nodes[k];
        if (is_needed[k])
            count += k == looked_up ? dtypes[node->type].bytes : arithmetic_instructions(c, node);
    }
    return count;
}

/* `saved` is the share of a lane's instructions that a lookup saves. The lanes go in pairs, as the
 * hardware converts them. */
static int lanes_to_look_up(const struct codegen *gen, double saved) {
    double share = (1 - hidden_load / arithmetic_load(gen)) / saved;
    return (int)fmin(2 * ceil(share * gen->vector / 2), gen->vector);
}

const struct table *table_choose(const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    if (c->count < LEAST_ELEMENTS || arithmetic_load(gen) < least_load)
        return NULL;
    struct arena *arena = &gen->plan->arena;
    const int *sources = find_sources(gen);
    bool *in_body = arena_alloc(arena, (size_t)c->program->node_count, sizeof(bool));
    int all = instructions_left(c, -1, in_body);
    int best = -1, least = all / 2; /* It must save half. */
    for (int k = 0; k < c->program->node_count; k++) {
        if (sources[k] < 0 || dtypes[c->program->nodes[k].type].bytes > WIDEST_ENTRY)
            continue;
        int left = instructions_left(c, k, in_body);
        if (left < least) {
            least = left;
            best = k;
        }
    }
    if (best < 0)
        return NULL;

    bool *in_entry = arena_alloc(arena, (size_t)c->program->node_count, sizeof(bool));
    in_entry[best] = true;
    mark_arguments(c->program, -1, in_entry);
    mark_body(c, best, in_body);
    struct table *table = arena_alloc(arena, 1, sizeof *table);
    int lanes = lanes_to_look_up(gen, 1 - (double)least / all);
    *table = (struct table){best, sources[best], lanes, in_entry, in_body};
    return table;
}

void table_emit_kernel(struct codegen *gen) {
    codegen_chain_kernels(gen);
    codegen_declare_kernel(gen, "tabulate");
    text_printf(&gen->kernels, "    fill_table<%s, Entries>(table);\n}\n\n",
                cpp_type(gen->c->tensors[gen->table->tensor].dtype));
}

void table_add_launch(struct codegen *gen, const uint64_t *sizes) {
    static const struct pointer_slot unused[MAX_TENSORS];
    uint64_t blocks = cdiv(TABLE_ENTRIES, (uint64_t)gen->block);
    codegen_add_launch(gen, (struct launch_call){"tabulate", blocks, sizes, unused});
}
