/* The judgement of one output value. */
#pragma once

#include "check/interval.h"
#include "ops/case.h"

struct verdict {
    bool passed, is_unconstrained;
    number expected; /* The acceptable value nearest to the true one. */
    double ulp;      /* From the true value; 0 where either is not finite. */
};

/* `best` is the true value, before any rounding. */
struct verdict verdict_of(enum dtype dtype, const struct tolerance *tolerance,
                          struct interval accepted, number best, number actual);
