#include "check/formula/pending.h"

#include "check/formula/instability.h"
#include "check/formula/integer_math.h"

_Static_assert((int)LANES <= (int)PREFILTER_LANES, "a strip is filtered at once");

enum { FIRST_LANES = 8 }; /* Of a strip. They are sampled even where they equal the estimate. */

struct outcome judge_outcome_at(struct judge *judge, const struct strip *strip, size_t lane,
                                int tensor) {
    int node = strip->c->program->results[tensor];
    if (!strip->is_deferred[lane])
        return (struct outcome){strip_interval(strip, node, lane), false};
    element_evaluate(strip, lane, judge->outcomes);
    return judge->outcomes[node];
}

static void add_pending(struct judge *judge, struct pending *pending, size_t lane,
                        double uncertainty) {
    const struct strip *strict = &judge->strict;
    size_t position = strict->first + lane;
    struct outcome outcome = judge_outcome_at(judge, strict, lane, pending->tensor);
    if (outcome.is_undefined) {
        if (chunk_index(strict->chunk, position) < judge->first_zero_divisor)
            judge->first_zero_divisor = chunk_index(strict->chunk, position);
        return;
    }
    number actual = tally_actual(&judge->part, pending->tensor, position);
    bool is_inside = interval_contains(outcome.set, actual);
    pending->items[pending->count++] = (struct candidate){
        .lane = lane,
        .tensor = pending->tensor,
        .actual = actual,
        .truth = {estimate_truth(strict, lane, pending->tensor), .is_known = true},
        .uncertainty = uncertainty,
        .accepted = outcome.set,
        .grade = is_inside ? ACCURACY_STRICT : ACCURACY_NONE,
        .follows_formula = is_inside};
}

static void gather_integers(struct judge *judge, struct pending *pending) {
    const struct strip *strict = &judge->strict;
    uint64_t expected[LANES];
    integer_math_pack(pending->dtype,
                      strict->values[strict->c->program->results[pending->tensor]].integers,
                      strict->count, expected);
    const char *actual = strict->chunk->outputs[pending->tensor];
    size_t bytes = (size_t)dtypes[pending->dtype].bytes;
    /* Only floats make the levels differ, so tally_add_bits may judge the mismatches of others. */
    bool has_suspects =
        strict->analysis->has_floats &&
        memcmp(actual + strict->first * bytes, expected, strict->count * bytes) != 0;
    bool is_pending[LANES];
    for (size_t k = 0; (has_suspects || strict->has_deferred) && k < strict->count; k++) {
        is_pending[k] = strict->is_deferred[k] ||
                        (has_suspects && dtype_load(pending->dtype, actual, strict->first + k) !=
                                             dtype_load(pending->dtype, expected, k));
        if (is_pending[k])
            add_pending(judge, pending, k, 0);
    }
    struct tally_block block = {strict->chunk, pending->tensor, strict->first, strict->count,
                                has_suspects || strict->has_deferred ? is_pending : NULL};
    tally_add_bits(&judge->part, &block, expected);
}

static const struct strip *evaluate_all_at(struct judge *judge, enum accuracy level, bool narrows) {
    int lanes[LANES];
    for (int k = 0; k < LANES; k++)
        lanes[k] = k;
    judge->looser.narrows = narrows;
    strip_evaluate_at(&judge->looser, level, &judge->strict, lanes, judge->strict.count);
    return &judge->looser;
}

/* A tolerance needs a bound on the error of `best` that also holds where `strict` accepts one value
 * alone, as for sqrt(x + 1) - sqrt(x). The width of `standard` gives one. */
static const struct strip *strip_for_uncertainty(struct judge *judge,
                                                 const struct pending *pending) {
    return pending->tolerance->kind == TOLERANCE_UNSET
               ? &judge->strict
               : evaluate_all_at(judge, ACCURACY_STANDARD, false);
}

/* Once a chunk has needed a looser level that passes, results within that level change nothing.
 * Where there are many, as from a product with a reciprocal, they are cleared all at once. */
static enum accuracy level_to_clear(const struct judge *judge, const struct pending *pending,
                                    const struct filtered *filtered) {
    enum { FEW_SUSPECTS = LANES / 16 };
    enum accuracy grade = judge->part.totals.grade;
    if (grade == ACCURACY_STRICT || grade > pending->level || filtered->all_cleared ||
        pending->tolerance->kind != TOLERANCE_UNSET)
        return ACCURACY_STRICT;
    size_t suspects = 0;
    for (size_t k = 0; k < judge->strict.count; k++)
        suspects += filtered->states[k] == LANE_SUSPECT;
    return suspects > FEW_SUSPECTS ? grade : ACCURACY_STRICT;
}

/* So that they have no error. */
static void hide_deferred(const struct strip *strip, double *actual) {
    for (size_t k = 0; strip->has_deferred && k < strip->count; k++)
        actual[k] = strip->is_deferred[k] ? NAN : actual[k];
}

static void gather_floats(struct judge *judge, struct pending *pending) {
    const struct strip *strict = &judge->strict;
    const struct values *values = &strict->values[strict->c->program->results[pending->tensor]];
    struct tally_block block = {strict->chunk, pending->tensor, strict->first, strict->count, NULL};
    bool is_exact = strict->analysis->is_one_operation;
    double actual[LANES], uncertainty[LANES];
    tally_actuals(&judge->part, &block, actual);
    if (!is_exact)
        estimate_uncertainty(strip_for_uncertainty(judge, pending), pending->tensor, 0,
                             strict->count, uncertainty);
    hide_deferred(strict, actual);

    bool only_tolerance_matters =
        pending->tolerance->kind != TOLERANCE_UNSET && judge->part.totals.grade == ACCURACY_NONE;
    struct prefilter_input input = {strict->count,
                                    values->low,
                                    values->high,
                                    strip_unrounded(strict, pending->tensor),
                                    is_exact ? NULL : uncertainty,
                                    actual,
                                    instability_threshold(strict->analysis),
                                    only_tolerance_matters};
    struct filtered filtered;
    prefilter(pending->dtype, pending->tolerance, &input, &filtered);
    const struct strip *clearing = strict;
    enum accuracy level = level_to_clear(judge, pending, &filtered);
    if (level > ACCURACY_STRICT) {
        clearing = evaluate_all_at(judge, level, level_narrows(strict, level));
        values = &clearing->values[strict->c->program->results[pending->tensor]];
        input.low = values->low;
        input.high = values->high;
        hide_deferred(clearing, actual);
        prefilter(pending->dtype, pending->tolerance, &input, &filtered);
    }
    tally_add_filtered(&judge->part, &block, &input, &filtered);
    for (size_t k = 0; !filtered.all_cleared && k < strict->count; k++) {
        int *lookups = &judge->lookups[!isfinite(actual[k])];
        /* In f64 most results equal the estimate, and the others have the larger errors. */
        bool is_telling = actual[k] != input.best[k] || !isfinite(actual[k]) || k < FIRST_LANES;
        bool is_suspect = filtered.states[k] == LANE_SUSPECT || strict->is_deferred[k] ||
                          clearing->is_deferred[k];
        bool is_sampled = !is_suspect && filtered.states[k] == LANE_NOTABLE && is_telling &&
                          *lookups > 0 && !is_exact;
        if (!is_suspect && !is_sampled)
            continue;
        size_t position = pending->count;
        add_pending(judge, pending, k, is_exact ? 0 : uncertainty[k]);
        *lookups -= is_sampled;
        pending->items[position].is_sampled = is_sampled;
    }
}

void pending_gather(struct judge *judge, struct pending *pending) {
    pending->count = 0;
    if (dtype_is_float(pending->dtype))
        gather_floats(judge, pending);
    else
        gather_integers(judge, pending);
}
