#include "check/formula/judge.h"

#include "check/formula/instability.h"
#include "check/formula/pending.h"

#include <stdlib.h>

enum {
    /* A right result needs its true value only for the statistics and the notes, so MPFR sees a
     * sample of those: this many at the start of a case or of another chunk, and then one more
     * every so many strips. */
    LOOKUPS_IN_CASE = 256,
    LOOKUPS_IN_CHUNK = 4,
    STRIPS_PER_LOOKUP = 128,
};

void judge_open(struct judge *judge, const struct bench_case *c, const struct analysis *analysis,
                struct tally *tally, const struct chunk *chunk) {
    int lookups = chunk->start == 0 && !c->is_variant ? LOOKUPS_IN_CASE : LOOKUPS_IN_CHUNK;
    *judge =
        (struct judge){.outcomes = xcalloc((size_t)c->program->node_count, sizeof *judge->outcomes),
                       .lookups = {lookups, lookups},
                       .first_zero_divisor = UINT64_MAX};
    tally_begin(tally, chunk, !chunk->earlier, &judge->part);
    strip_open(&judge->strict, c, analysis, chunk);
    strip_open(&judge->looser, c, analysis, chunk);
}

void judge_close(struct judge *judge) {
    tally_end(&judge->part);
    strip_close(&judge->strict);
    strip_close(&judge->looser);
    free(judge->outcomes);
    truth_free_cache();
}

static struct judgement judge_against(const struct pending *pending, const struct candidate *item,
                                      number truth) {
    struct judgement judgement =
        judgement_of(pending->dtype, pending->tolerance, item->accepted, truth, item->actual);
    judgement.grade = item->grade;
    judgement.is_regrouped = item->is_regrouped;
    return judgement;
}

/* Against the best value of the truth so far. */
static struct judgement judge_item(const struct pending *pending, const struct candidate *item) {
    return judge_against(pending, item, item->truth.value);
}

/* Whether it is within its tolerance wherever in the estimate's range the true value lies. */
static bool is_surely_tolerated(const struct pending *pending, const struct candidate *item) {
    return item->uncertainty < INFINITY &&
           judge_against(pending, item, item->truth.value - item->uncertainty).passed &&
           judge_against(pending, item, item->truth.value + item->uncertainty).passed;
}

static bool needs_refining(const struct judge *judge, const struct pending *pending,
                           const struct candidate *item, bool passes) {
    const struct analysis *analysis = judge->strict.analysis;
    if (item->is_refined || analysis->is_one_operation || !dtype_is_float(pending->dtype))
        return false; /* The value at hand is as good as MPFR's. */
    if (!passes && judge->part.totals.mismatches >= CONFIRMED_MISMATCHES)
        return false;

    /* Under a level the interval has decided, and the true value only says how large the error is.
     */
    if (pending->tolerance->kind == TOLERANCE_UNSET || !isfinite(item->actual))
        return (!passes || item->is_sampled) && candidate_is_uncertain(pending->dtype, item);

    /* A tolerance is measured from the true value. At a step such as floor, the estimate follows
     * the formula as written, which a kernel may do too. */
    return !passes || (!analysis->has_inexact_step && !is_surely_tolerated(pending, item));
}

static bool is_error_known(const struct judge *judge, const struct pending *pending,
                           const struct candidate *item, const struct judgement *judgement) {
    /* A right result on the other side of a step from the estimate may be the true value itself. */
    bool may_be_across_step = judge->strict.analysis->has_inexact_step && judgement->ulp > FAR_ULP;
    return item->is_refined ||
           !(may_be_across_step || candidate_is_uncertain(pending->dtype, item));
}

/* Keeps the first right result of each cause that is far from the true value, for a note. The note
 * states the true value, so MPFR confirms it first. */
static void keep_if_unstable(struct judge *judge, const struct pending *pending,
                             struct candidate *item, struct judgement judgement) {
    const struct strip *strict = &judge->strict;
    if (!(item->follows_formula || item->is_regrouped) ||
        !instability_shows(strict->analysis, pending->dtype, &judgement))
        return;
    enum instability cause = instability_cause(strict, item->lane, pending->tensor, &judgement);
    if (cause == INSTABILITY_CAUSES || judge->part.totals.unstable[cause].is_set)
        return;
    if (!item->is_refined)
        candidate_refine(strict, item);
    judgement = judge_item(pending, item);
    if (!item->truth.is_limit && instability_shows(strict->analysis, pending->dtype, &judgement))
        judge->part.totals.unstable[cause] =
            tally_example(&judge->part, pending->tensor, strict->first + item->lane, &judgement);
}

/* Tallies a graded element, which comes with an estimate of its true value in double precision.
 * MPFR is slow, so it refines the estimate only where the report would rest on it.
 *
 * Take x + y - x in f32, at x = 2^30 and y = 1. The result is 0, which the formula allows. The
 * estimate is 1, and good enough to give the error in ULP. Only the first such element is refined,
 * for the note that says that the formula cancels. */
static void conclude(struct judge *judge, const struct pending *pending, struct candidate *item) {
    struct judgement judgement = judge_item(pending, item);
    if (needs_refining(judge, pending, item, judgement.passed)) {
        candidate_refine(&judge->strict, item);
        judgement = judge_item(pending, item);
    }
    if (judgement.passed && is_error_known(judge, pending, item, &judgement))
        keep_if_unstable(judge, pending, item, judgement);
    else if (judgement.passed)
        judgement.ulp = 0; /* An estimate's own error must not count as the kernel's. */
    tally_add(&judge->part, pending->tensor, judge->strict.first + item->lane, &judgement);
}

static void judge_output(struct judge *judge, int tensor) {
    const struct bench_case *c = judge->strict.c;
    struct pending pending; /* Too large to clear for each strip. */
    pending.tensor = tensor;
    pending.dtype = tensor_element_type(&c->tensors[tensor]);
    pending.tolerance = case_tolerance(c, tensor);
    pending.level = deciding_level(c, pending.tolerance);
    pending_gather(judge, &pending);
    pending_grade(judge, &pending);
    for (size_t k = 0; k < pending.count; k++)
        conclude(judge, &pending, &pending.items[k]);
}

void judge_strip(struct judge *judge, size_t first, size_t count) {
    const struct bench_case *c = judge->strict.c;
    strip_evaluate(&judge->strict, first, count);
    for (size_t k = 0; k < COUNT_OF(judge->lookups); k++)
        judge->lookups[k] += (first / LANES + 1) % STRIPS_PER_LOOKUP == 0;
    for (int tensor = 0; tensor < c->tensor_count; tensor++)
        if (c->program->results[tensor] >= 0)
            judge_output(judge, tensor);
}
