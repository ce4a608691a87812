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

static struct judgement judgement_from(const struct pending *pending, const struct candidate *item,
                                       number truth) {
    struct judgement judgement =
        judgement_of(pending->dtype, pending->tolerance, item->accepted, truth, item->actual);
    judgement.grade = item->grade;
    judgement.is_regrouped = item->is_regrouped;
    return judgement;
}

/* Whether the estimate of the true value is good enough to say that a result is tolerated. */
static bool is_surely_tolerated(const struct pending *pending, const struct candidate *item) {
    return item->uncertainty < INFINITY &&
           judgement_from(pending, item, item->truth.value - item->uncertainty).passed &&
           judgement_from(pending, item, item->truth.value + item->uncertainty).passed;
}

static bool needs_truth(const struct judge *judge, const struct pending *pending,
                        const struct candidate *item, const struct judgement *judgement) {
    const struct analysis *analysis = judge->strict.analysis;
    if (item->is_refined || analysis->is_one_operation || !dtype_is_float(pending->dtype))
        return false;
    bool may_confirm = judge->part.totals.mismatches < CONFIRMED_MISMATCHES;
    if (pending->tolerance->kind != TOLERANCE_UNSET && isfinite(item->actual)) {
        /* At a step, the estimate follows the formula as written, which a kernel may do too. */
        if (judgement->passed)
            return !analysis->has_inexact_step && !is_surely_tolerated(pending, item);
        return may_confirm;
    }
    return (judgement->passed ? item->is_sampled : may_confirm) &&
           candidate_is_uncertain(pending->dtype, item);
}

/* Past a step such as floor, the estimate keeps to the side that the formula as written takes. A
 * right result on the other side may be the true value itself. */
static bool may_be_across_step(const struct judge *judge, const struct candidate *item,
                               const struct judgement *judgement) {
    return judge->strict.analysis->has_inexact_step && judgement->passed && !item->is_refined &&
           judgement->ulp > FAR_ULP;
}

/* A note states the true value, so MPFR confirms it first. */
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
    judgement = judgement_from(pending, item, item->truth.value);
    if (!item->truth.is_limit && instability_shows(strict->analysis, pending->dtype, &judgement))
        judge->part.totals.unstable[cause] =
            tally_example(&judge->part, pending->tensor, strict->first + item->lane, &judgement);
}

static void conclude(struct judge *judge, const struct pending *pending, struct candidate *item) {
    const struct strip *strict = &judge->strict;
    struct judgement judgement = judgement_from(pending, item, item->truth.value);
    if (needs_truth(judge, pending, item, &judgement)) {
        candidate_refine(strict, item);
        judgement = judgement_from(pending, item, item->truth.value);
    }
    bool is_certain = item->is_refined || !(candidate_is_uncertain(pending->dtype, item) ||
                                            may_be_across_step(judge, item, &judgement));
    if (judgement.passed && !is_certain)
        judgement.ulp = 0;
    tally_add(&judge->part, pending->tensor, strict->first + item->lane, &judgement);
    if (judgement.passed && is_certain)
        keep_if_unstable(judge, pending, item, judgement);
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
