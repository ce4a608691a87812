/* The pairs of reductions that can share a pass. See kernels/stages/online.cuh. */
#include "plan/stages/stage.h"

int softmax_maximum(const struct program *program, int sum) {
    const struct node *nodes = program->nodes, *term = &nodes[nodes[sum].arguments[0]];
    const struct node *difference = &nodes[term->arguments[0]];
    const struct node *maximum = &nodes[difference->arguments[1]];
    bool matches = nodes[sum].op == NODE_SUM && term->op == NODE_EXP &&
                   difference->op == NODE_SUBTRACT && maximum->op == NODE_AMAX &&
                   maximum->slot == nodes[sum].slot &&
                   maximum->arguments[0] == difference->arguments[0];
    return matches ? difference->arguments[1] : NO_NODE;
}

/* For a sum or mean of (x - mean(x)) squared in f32, the node of that mean. */
static int variance_mean(const struct program *program, int sum) {
    const struct node *nodes = program->nodes, *square = &nodes[nodes[sum].arguments[0]];
    const struct node *second = &nodes[square->arguments[1]];
    const struct node *difference = &nodes[square->arguments[0]];
    const struct node *mean = &nodes[difference->arguments[1]];
    bool squares = (square->op == NODE_MULTIPLY && second == difference) ||
                   (square->op == NODE_POW && second->op == NODE_CONSTANT && second->value == 2);
    bool matches = (nodes[sum].op == NODE_SUM || nodes[sum].op == NODE_MEAN) &&
                   nodes[sum].type == DTYPE_F32 && squares && difference->op == NODE_SUBTRACT &&
                   mean->op == NODE_MEAN && mean->slot == nodes[sum].slot &&
                   mean->arguments[0] == difference->arguments[0];
    return matches ? difference->arguments[1] : NO_NODE;
}

int online_leader(const struct program *program, int sum) {
    int mean = variance_mean(program, sum);
    for (int k = mean + 1; mean != NO_NODE && k < sum; k++)
        if (variance_mean(program, k) == mean)
            return NO_NODE; /* A mean has one partner. */
    return mean != NO_NODE ? mean : softmax_maximum(program, sum);
}

int stage_online_leader(const struct program *program, const struct stage *stage, int sum) {
    int leader = stage->is_online ? online_leader(program, sum) : NO_NODE;
    return leader != NO_NODE && stage->passes[leader] ? leader : NO_NODE;
}
