/* Which divisions of a stage can use their divisor's reciprocal. See kernels/divide.cuh. */
#pragma once

#include "plan/stages/stage.h"

enum division { DIVISION_AS_USUAL, DIVISION_BY_PRODUCT, DIVISION_FOR_CODES };

/* By node. `uniformity` is too. */
const enum division *choose_divisions(const struct codegen *gen, const struct stage *stage,
                                      const enum uniformity *uniformity);

/* For x / s, where s is made from amax(abs(x)), the node of that maximum. Otherwise NO_NODE. */
int dividend_maximum(const struct program *program, int quotient, struct arena *arena);
/* Whether a quotient becomes a quantiser's code, which the last bits of a tiny one cannot change.
 */
bool quotient_is_code(const struct codegen *gen, int quotient);
