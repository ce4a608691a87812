/* Operations on host scalars. Integers are exact and never wrap; reals are doubles. */
#pragma once

#include "expr/program.h"
#include "expr/scalar.h"

/* Returns NULL, or why there is no result. `b` is ignored by the unary operations. */
const char *arithmetic_apply(enum node_op op, struct scalar a, struct scalar b,
                             struct scalar *result);
