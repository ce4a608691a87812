/* What the levels above `strict` accept of one element: the formula as written with that level's
 * errors, and anything as near to the true value as that. */
#pragma once

#include "check/formula/truth.h"

/* An output value that is being judged. */
struct candidate {
    size_t lane; /* In the strip at `strict`. */
    int tensor;
    number actual;
    struct truth truth; /* An estimate in double precision, until it is refined by MPFR. */
    double uncertainty; /* Of that estimate. */
    bool is_refined;
    bool is_sampled;      /* For the statistics: it may be refined although it is right. */
    bool follows_formula; /* The formula as written can give it, at `strict` or `standard`. */
    bool is_regrouped;    /* As in struct judgement. */
    struct interval accepted;
    enum accuracy grade;
};

number estimate_truth(const struct strip *strip, size_t lane, int tensor);
/* How far that estimate may be off, for lanes [first, first + count) of a float output. */
void estimate_uncertainty(const struct strip *strip, int tensor, size_t first, size_t count,
                          double *uncertainty);

/* Whether the estimate is too rough to state the candidate's error. */
bool candidate_is_uncertain(enum dtype dtype, const struct candidate *candidate);
void candidate_refine(const struct strip *strict, struct candidate *candidate);

/* What the level of `strip` accepts, where `written` is its interval at `lane`, with either zero.
 * The true value is refined only if that may change the answer, and `may_refine` is set. */
struct interval acceptance_of(const struct strip *strict, const struct strip *strip, size_t lane,
                              struct interval written, bool may_refine,
                              struct candidate *candidate);
