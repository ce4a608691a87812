/* Verifies a case, times it, checks it again, and holds it to its floors. */
#pragma once

#include "run/verify.h"

/* As verify_plan. A wrong result gets no timing, and neither does an empty tensor. */
bool bench_plan(struct device *device, const struct bench_case *c, const struct plan *plan,
                const struct verify_options *options, struct result *result);

/* Fails a result that is below the case's `expect`, or that has no figure to hold against it. */
void bench_apply_floors(const struct bench_case *c, struct result *result);
