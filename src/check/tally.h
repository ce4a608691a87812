/* Collects the judgements on a case's outputs. An output's `tolerance` replaces every bound given
 * here. All but tally_create, tally_finish and tally_destroy may run on many threads at once. */
#pragma once

#include "check/check.h"
#include "check/prefilter.h"
#include "check/totals.h"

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
/* `expected` is contiguous, in the output's dtype. Any NaN matches any other. */
void tally_bits(struct tally *tally, const struct tally_block *block, const void *expected);

/* One element, slowly: for 64-bit integers, and where a NaN is allowed but not required. The ends
 * are values of the dtype. `position` is within the chunk, as below. */
void tally_element(struct tally *tally, const struct chunk *chunk, int tensor, size_t position,
                   struct interval accepted, number best);

/* Adds the totals and the profiles to `result->check`, and returns the totals. */
const struct totals *tally_finish(const struct tally *tally, struct result *result);
void tally_destroy(struct tally *tally);

/* For a caller that reaches its own judgements: one thread's share of a chunk. */
struct tally_part {
    struct tally *tally;
    const struct chunk *chunk;
    struct totals totals;
    struct profile *profiles; /* By input; NULL to keep none. */
};

void tally_begin(struct tally *tally, const struct chunk *chunk, bool keeps_profiles,
                 struct tally_part *part);
void tally_end(struct tally_part *part);

/* An output as the kernel stored it: a bool's byte may hold anything, and only 0 and 1 are right.
 */
number tally_actual(const struct tally_part *part, int tensor, size_t position);
void tally_actuals(const struct tally_part *part, const struct tally_block *block, double *actual);
struct example tally_example(const struct tally_part *part, int tensor, size_t position,
                             const struct judgement *judgement);

void tally_add(struct tally_part *part, int tensor, size_t position,
               const struct judgement *judgement);
/* Adds the errors of the lanes that are no suspects. */
void tally_add_filtered(struct tally_part *part, const struct tally_block *block,
                        const struct prefilter_input *input, const struct filtered *filtered);
/* As tally_bits. */
void tally_add_bits(struct tally_part *part, const struct tally_block *block, const void *expected);
