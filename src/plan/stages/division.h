/* Which divisions of a stage can use their divisor's reciprocal. See kernels/divide.cuh. */
#pragma once

#include "plan/stages/stage.h"

enum division { DIVISION_AS_USUAL, DIVISION_BY_PRODUCT, DIVISION_FOR_CODES };

/* By node: whether a result follows from the last bits of its tiny values. A quantiser's codes do
 * not. */
const bool *find_tiny_uses(const struct program *program, struct arena *arena);

/* By node. `uniformity` is too. */
const enum division *choose_divisions(const struct codegen *gen, const struct stage *stage,
                                      const enum uniformity *uniformity);

/* For x / s, where s is made from amax(abs(x)), the node of that maximum. Otherwise NO_NODE. */
int dividend_maximum(const struct program *program, int quotient, struct arena *arena);
