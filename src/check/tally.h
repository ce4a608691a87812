/* Judges outputs against what a reference accepts, and collects the findings: mismatches, the
 * largest error and the first few faults. The case's `tolerance` replaces every bound given here.
 * All but tally_create, tally_finish and tally_destroy may run on many threads at once. */
#pragma once

#include "check/check.h"
#include "check/interval.h"

/* A run of one output's elements. Any length; the arrays that judge it have `count` entries. */
struct tally_block {
    const struct chunk *chunk;
    int tensor;
    size_t first, count; /* Within the chunk. */
    const bool *skip;    /* Elements that the caller judges one by one; NULL for none. */
};

/* An element passes if low <= actual <= high. Here -0 is less than +0, so [-0, +0] takes either
 * zero and [+0, +0] only one. Where `low` is NaN, the element must be NaN. */
struct tally_bounds {
    const double *low, *high; /* The same array, for exact values. */
    const double *best;       /* The true value before any rounding: errors are measured from it. */
    bool is_rounded; /* The ends are values of the dtype. If not, they convert as `copy` does. */
};

struct tally;

struct tally *tally_create(const struct bench_case *c);

/* For any dtype, but doubles hold integers only up to 2^53. */
void tally_intervals(struct tally *tally, const struct tally_block *block,
                     const struct tally_bounds *bounds);
/* `expected` is packed, in the output's dtype. Any NaN matches any other. */
void tally_bits(struct tally *tally, const struct tally_block *block, const void *expected);

/* One element, slowly: for 64-bit integers, and where a NaN is allowed but not required. The ends
 * are values of the dtype. `position` is within the chunk, as below. */
void tally_element(struct tally *tally, const struct chunk *chunk, int tensor, size_t position,
                   struct interval accepted, number best);

/* Adds mismatches, unconstrained, max_ulp and the faults to `result->check`. */
void tally_finish(const struct tally *tally, struct result *result);
void tally_destroy(struct tally *tally);
