#include "plan/stages/division.h"

#include "plan/body.h"

/* Whether an operation's result is the same for all values of an argument that are nearer to 0 than
 * 2^-38, and of one sign. `passes_on` says that of what is made from the operation's own result. */
static bool ignores_tiny(const struct node *node, int argument, bool passes_on) {
    switch (node->op) {
    case NODE_CAST:
        return !node->is_stochastic && node->type != DTYPE_BOOL && node->type != DTYPE_F8E8M0 &&
               (!dtype_is_float(node->type) || dtype_is_code(node->type));
    case NODE_ROUND:
    case NODE_ROUND_AWAY:
    case NODE_ROUND_INWARD:
    case NODE_TRUNC:
        return true;
    case NODE_SELECT:
        return argument > 0 && passes_on;
    case NODE_MIN:
    case NODE_MAX:
    case NODE_NUDGE_AWAY:
    case NODE_NUDGE_INWARD:
        return passes_on;
    default:
        return false;
    }
}

const bool *find_tiny_uses(const struct program *program, struct arena *arena) {
    bool *matters = arena_alloc(arena, (size_t)program->node_count, sizeof *matters);
    for (int t = 0; t < MAX_TENSORS; t++)
        if (program->results[t] >= 0)
            matters[program->results[t]] = true;
    for (int k = program->node_count - 1; k >= 0; k--)
        for (int a = 0; a < program->nodes[k].argument_count; a++)
            matters[program->nodes[k].arguments[a]] |=
                !ignores_tiny(&program->nodes[k], a, !matters[k]);
    return matters;
}

const enum division *choose_divisions(const struct codegen *gen, const struct stage *stage,
                                      const enum uniformity *uniformity) {
    const struct program *program = gen->c->program;
    struct arena *arena = &gen->plan->arena;
    enum division *divisions = arena_alloc(arena, (size_t)program->node_count, sizeof *divisions);
    const bool *tiny_matters = find_tiny_uses(program, arena);
    for (int k = 0; k < program->node_count && gen->c->impl == IMPL_TUNED; k++) {
        const struct node *node = &program->nodes[k];
        if (node->op != NODE_DIVIDE || !stage->is_needed[k])
            continue;
        int divisor = node->arguments[1];
        /* A softmax's slack allows the product, and its sum is at least 1, so nothing overflows. */
        if (node->slack_ulp > 0 && softmax_maximum(program, divisor) != NO_NODE)
            divisions[k] = DIVISION_BY_PRODUCT;
        else if (node->type == DTYPE_F32 && !tiny_matters[k] && !body_approximates(gen->c, node) &&
                 uniformity[divisor] == LANES_EQUAL && uniformity[k] != LANES_EQUAL)
            divisions[k] = DIVISION_FOR_CODES;
    }
    return divisions;
}

int dividend_maximum(const struct program *program, int quotient, struct arena *arena) {
    const struct node *nodes = program->nodes;
    const int *operands = nodes[quotient].arguments;
    bool *makes_divisor = arena_alloc(arena, (size_t)program->node_count, sizeof *makes_divisor);
    makes_divisor[operands[1]] = true;
    mark_stage_arguments(program, makes_divisor);
    for (int k = 0; k < quotient; k++) {
        const struct node *term = &nodes[nodes[k].arguments[0]];
        if (makes_divisor[k] && nodes[k].op == NODE_AMAX && term->op == NODE_ABS &&
            term->arguments[0] == operands[0])
            return k;
    }
    return NO_NODE;
}
