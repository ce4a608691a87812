/* Outputs that round stochastically. */
#include "config/builder.h"

#include "ops/stream.h"

#include <string.h>

/* Whether the node rounds a float to a coarser type. */
static bool narrows(const struct program *program, const struct node *node) {
    if (node->op != NODE_CAST || node->type == DTYPE_BOOL)
        return false;
    enum dtype from = program->nodes[node->arguments[0]].type;
    return (from == DTYPE_F32 || from == DTYPE_F64) &&
           (!dtype_is_float(node->type) || dtypes[node->type].bytes < dtypes[from].bytes);
}

/* The output gets a cast of its own at the program's end, since others may share the one it has. */
static void add_stochastic_cast(struct builder *b, int t, int slot) {
    const struct program *old = b->c.program;
    struct node *nodes = arena_alloc(b->arena, (size_t)old->node_count + 1, sizeof *nodes);
    memcpy(nodes, old->nodes, (size_t)old->node_count * sizeof *nodes);
    nodes[old->node_count] = nodes[old->results[t]];
    nodes[old->node_count].is_stochastic = true;
    nodes[old->node_count].slot = slot;

    struct program *program = arena_alloc(b->arena, 1, sizeof *program);
    *program = *old;
    program->nodes = nodes;
    program->results[t] = program->node_count++;
    b->c.program = program;
    b->bytes += (size_t)program->node_count * sizeof *nodes;
}

bool build_stochastic_casts(struct builder *b) {
    int slot = NATIVE_OFFSET_STEP; /* rand() takes its slots from 0 up, and these go down. */
    for (int t = 0; t < b->c.tensor_count; t++) {
        const struct setting *setting = b->operands[t].settings[KEY_ROUNDING];
        const struct tensor *tensor = &b->tensors[t];
        const struct program *program = b->c.program;
        if (!b->operands[t].is_stochastic)
            continue;
        if (program_has_stages(program))
            return builder_refuse(b, setting,
                                  "stochastic rounding goes only with elementwise formulas");
        if (tensor->dtype == DTYPE_F8E8M0)
            return builder_refuse(b, setting, "f8e8m0 has no stochastic rounding");
        if (!narrows(program, &program->nodes[program->results[t]]))
            return builder_refuse(b, setting,
                                  "storing %s as %s rounds nothing; give it a narrower dtype than "
                                  "its formula computes in",
                                  tensor->name, dtypes[tensor->dtype].name);
        add_stochastic_cast(b, t, --slot);
    }
    return true;
}
