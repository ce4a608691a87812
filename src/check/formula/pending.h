/* The steps by which the judge decides on one output in one strip. */
#pragma once

#include "check/formula/acceptance.h"
#include "check/formula/judge.h"

/* Once a chunk has this many mismatches, the case has failed, and MPFR confirms no more. */
enum { CONFIRMED_MISMATCHES = 64 };

/* The elements of one output that the prefilter has not cleared. */
struct pending {
    int tensor;
    enum dtype dtype;
    const struct tolerance *tolerance;
    enum accuracy level; /* The one that decides. */
    size_t count;
    struct candidate items[LANES];
};

/* pending.c: tallies the elements that are plainly right at `strict`, and lists the others. */
void pending_gather(struct judge *judge, struct pending *pending);
/* What the formula as written gives, at the level of `strip`. */
struct outcome judge_outcome_at(struct judge *judge, const struct strip *strip, size_t lane,
                                int tensor);

/* grading.c: gives each of those the first level that accepts it. */
void pending_grade(struct judge *judge, struct pending *pending);
/* Whether results as written may be rounded to the case's dtype at that level. */
bool level_narrows(const struct strip *strip, enum accuracy level);
/* The level that decides on an output of this case. */
enum accuracy deciding_level(const struct bench_case *c, const struct tolerance *tolerance);
