/* The terms of a reduction, added up in a form from which the bound on its result follows. */
#pragma once

#include "check/formula/bound.h"
#include "check/interval.h"
#include "expr/program.h"

/* Starts as {0}. */
struct terms {
    uint64_t count;
    /* Sums over the finite ends, and over the true values. */
    double low, high, best, magnitude;
    double positive, negative; /* No partial sum lies above the one or below minus the other. */
    /* Of the ends and the true values: the greatest of each, and the least. */
    double top_low, top_high, top_best, bottom_low, bottom_high, bottom_best;
    double quantum; /* Every term is exactly a multiple of it; 0 where some term is not exact. */

    /* Terms that are less than a rounding of the largest one cost less than a rounding each. */
    double largest, small; /* The largest magnitude, and the sum of the small ones. */
    uint64_t large_count;
    uint64_t tail; /* How many terms there are from the first large one on. */

    __int128 least, greatest; /* Integers: the sums of the ends, or the extreme ones. */

    bool must_be_nan, may_be_nan, has_negative_zero;
    bool must_overflow[2], may_overflow[2]; /* A term is -inf; +inf. */
    bool is_undefined;
    struct undefined undefined;
};

/* An FMA adds a product without rounding it. A term's true value shows that product only if the
 * factors are inputs, and a double holds it. */
enum fusion {
    FUSION_IS_SHOWN,
    FUSION_IS_HIDDEN,   /* A factor may be rounded, but then the term does not seem exact. */
    FUSION_SEEMS_EXACT, /* It may, as 1.875 * 0.1 does: that is 0.1875 in f32 and in f64. */
};

/* What the formula says of the ways in which a kernel may compute a reduction. */
struct reduction {
    enum node_op op;
    enum dtype type;
    double roundoff; /* The largest relative error of a rounding to the type: 2^-24 for f32. */
    enum fusion fusion;
    bool is_scaled; /* A factor follows, which may be applied to each term instead. */
    bool is_square; /* No term is negative, although the interval of d * d may reach below 0. */
    /* The mean and the sum of squares in a variance, which may be Welford's running ones. */
    bool is_centre, is_variance;
    bool is_online; /* Its terms are exp(x - max), and may be rescaled as the maximum grows. */
};

/* Terms that are numbers. A NaN or an infinity among them is handled too, but slowly. */
void terms_add_floats(struct terms *terms, const struct reduction *reduction, const double *low,
                      const double *high, const double *best, size_t count);
/* Any one term. */
void terms_add(struct terms *terms, const struct reduction *reduction, struct interval set,
               double best);
void terms_add_undefined(struct terms *terms, struct undefined undefined);
/* `later` comes after all of `terms`, if `is_in_order`. */
void terms_merge(struct terms *terms, const struct reduction *reduction, const struct terms *later,
                 bool is_in_order);

/* A mean divides by `divisor`. */
struct bound terms_bound(const struct terms *terms, const struct reduction *reduction,
                         enum accuracy level, uint64_t divisor);
