/* The judgement of one output value. */
#pragma once

#include "check/interval.h"
#include "ops/case.h"
#include "result/result.h"

struct judgement {
    bool passed, is_unconstrained;
    bool is_regrouped;   /* Right only because a product may be taken in another order. */
    bool is_unnamed;     /* It was written, although no subscript of a scatter names it. */
    enum accuracy grade; /* The strictest level that accepts it. */
    struct interval accepted;
    number truth;    /* Before any rounding. */
    number expected; /* The acceptable value nearest to the true one. */
    number actual;
    double ulp; /* From the true value; 0 where either is not finite. */
};

/* The grade is `strict` inside the interval, and `none` outside it. */
struct judgement judgement_of(enum dtype dtype, const struct tolerance *tolerance,
                              struct interval accepted, number truth, number actual);
enum mismatch_kind judgement_mismatch_kind(enum dtype dtype, const struct judgement *judgement);

/* The spacing of the dtype's values at `value`, which is 1 for integers. */
number ulp_at(enum dtype dtype, number value);
