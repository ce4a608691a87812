/* What the judgements on some elements add up to. The order in which they come changes nothing. */
#pragma once

#include "check/judgement.h"

/* One element, kept to be shown. */
struct example {
    bool is_set;
    int tensor;
    uint64_t index;
    struct judgement judgement;
    number inputs[MAX_INPUTS]; /* By tensor index. */
    bool has_input[MAX_INPUTS];
};

/* Starts as {0}. */
struct totals {
    uint64_t mismatches, unconstrained, mismatch_counts[MISMATCH_KINDS];
    enum accuracy grade;
    double max_scaled_error;
    struct example first[MAX_FAULTS]; /* Mismatches, by index. */
    struct example worst_of_kind[MISMATCH_KINDS];
    struct example worst;
    struct example unstable[INSTABILITY_CAUSES];
};

/* Whether an element would take the place of `kept`: by a greater error, or else by coming first.
 */
bool example_is_worse(double ulp, uint64_t index, int tensor, const struct example *kept);
bool example_is_earlier(uint64_t index, int tensor, const struct example *kept);
/* Puts the example in its place among the first mismatches, if it has one. */
void totals_keep_if_early(struct totals *totals, const struct example *example);
void totals_merge(struct totals *into, const struct totals *from);

/* As a mismatch. Its strings are the case's. */
struct fault example_fault(const struct bench_case *c, const struct example *example);
/* Adds the counts, the worst error and the faults: the first, and the worst of each kind. */
void totals_report(const struct bench_case *c, const struct totals *totals, struct result *result);
