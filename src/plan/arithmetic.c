#include "plan/arithmetic.h"

#include "plan/body.h"
#include "plan/occupancy.h"

enum {
    GIGA_INSTRUCTIONS_PER_SM = 250, /* 128 lanes at about 2 GHz. */
    USUAL_GB_PER_S_PER_SM = 25,     /* For a device that does not give its peak. */
};

/* Rough counts, from the machine code for sm_90. */
int arithmetic_instructions(const struct bench_case *c, const struct node *node) {
    if (node->argument_count == 0)
        return node->op == NODE_COORDINATE ? 4 : 0;
    if (body_approximates(c, node))
        return 2;
    switch (node->op) {
    case NODE_DIVIDE:
    case NODE_REMAINDER:
    case NODE_RSQRT:
    case NODE_EXP:
    case NODE_EXP2:
        return 10;
    case NODE_SQRT:
        return 12;
    case NODE_TANH:
        return 16;
    default:
        return node_ops[node->op].is_approximate ? 30 : 1;
    }
}

double arithmetic_load(const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    const struct device_facts *facts = gen->facts;
    uint64_t bytes = occupancy_element_bytes(c);
    if (case_is_random(c) || bytes == 0)
        return 0;
    double count = 0;
    for (int k = 0; k < c->program->node_count; k++)
        count += arithmetic_instructions(c, &c->program->nodes[k]);
    double gb_per_s = facts->peak_gb_per_s > 0 && facts->sm_count
                          ? facts->peak_gb_per_s / facts->sm_count
                          : USUAL_GB_PER_S_PER_SM;
    return count / (double)bytes * gb_per_s / GIGA_INSTRUCTIONS_PER_SM;
}
