/* A result's numerical errors: folding one run's into another's, and putting them in words. */
#pragma once

#include "result/result.h"

/* The result's profile for this input, added if need be. */
struct profile *result_profile(struct result *result, const char *input);
/* Copies the element. Its `expected` is the true value. */
void result_set_worst(struct result *result, const struct fault *element);
/* Adds the note, unless the result has one for this cause. */
void result_note_instability(struct result *result, enum instability cause, const char *note);

/* The case's own and its sweep's. */
static inline uint64_t check_unconstrained(const struct check_result *check) {
    return check->unconstrained + check->sweep_unconstrained;
}

/* Of all kinds, over the case and the variants that were merged into it. */
uint64_t check_count_mismatches(const struct check_result *check);

/* Folds in a variant's grade, worst error, profiles, unconstrained values and notes. Its faults and
 * its counts of elements and mismatches stay its own. */
void check_merge(struct result *into, const struct result *variant);
/* False once it has mismatches that no change of the config covers, whatever is merged later. */
bool check_may_be_covered(const struct check_result *check);

/* What follows the first fault in a message: "; 9 elements are wrong, for x in [5, 6]; also ...".
 * It names each other kind of mismatch, and the tightest change that would cover them all. */
void check_describe_mismatches(const struct check_result *check, struct text *out);
/* Its parts, each of which may append nothing: "x in [5, 6] and [9, inf]", and
 * "\"accuracy\": \"fast\" would cover it". */
void check_describe_ranges(const struct check_result *check, struct text *out);
void check_describe_remedy(const struct check_result *check, struct text *out);
