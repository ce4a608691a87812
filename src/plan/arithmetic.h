/* How much of an SM's time a formula's arithmetic takes, beside its memory traffic. */
#pragma once

#include "plan/codegen.h"

/* For each element. */
int arithmetic_instructions(const struct bench_case *c, const struct node *node);

/* The share of an SM's issue slots that the formula would fill at the memory's peak rate. */
double arithmetic_load(const struct codegen *gen);

static inline bool arithmetic_is_light(const struct codegen *gen) {
    return arithmetic_load(gen) < 0.25;
}

/* Whether warps compute for so long that too few of them wait for memory, unless the SM is full
 * of small blocks. */
static inline bool arithmetic_is_heavy(const struct codegen *gen) {
    return arithmetic_load(gen) > 0.56;
}
