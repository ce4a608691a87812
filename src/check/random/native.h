/* The draws of the native stream (docs/random-streams.md), for logical elements
 * [start, start + count). Any start and count will do, and all calls are thread-safe. */
#pragma once

#include "ops/case.h"

/* unit(i, slot) as `dtype` draws it. These are exact. */
void native_units(const struct rng *rng, enum dtype dtype, int slot, uint64_t start, size_t count,
                  double *values);

/* gauss(i, slot) as `dtype` draws it. A kernel's value lies within errors[k] of values[k]. */
void native_gausses(const struct rng *rng, enum dtype dtype, int slot, uint64_t start, size_t count,
                    double *values, double *errors);
