/* Rounds whole arrays to a dtype's values, which stay doubles. */
#pragma once

#include "tensor/dtype.h"

/* As the `copy` op converts. `rounded` may be `values`. */
void round_array(enum dtype dtype, const double *values, size_t count, double *rounded);
