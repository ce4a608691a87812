/* Tries the looser levels in turn on the elements that `strict` refuses. */
#include "check/formula/pending.h"
#include "check/formula/regrouping.h"

/* Whether failing one more element at this level would change neither the result nor its grade. */
static bool is_settled(const struct judge *judge, const struct pending *pending,
                       enum accuracy level) {
    const struct totals *totals = &judge->part.totals;
    return totals->grade > level &&
           (level != pending->level || totals->mismatches >= CONFIRMED_MISMATCHES);
}

/* The candidates that no level has accepted yet, evaluated at `level` in judge->looser. */
static size_t evaluate_open(struct judge *judge, struct pending *pending, enum accuracy level,
                            bool narrows, struct candidate *open[LANES]) {
    int lanes[LANES];
    size_t count = 0;
    for (size_t k = 0; k < pending->count; k++)
        if (pending->items[k].grade == ACCURACY_NONE) {
            open[count] = &pending->items[k];
            lanes[count++] = (int)pending->items[k].lane;
        }
    judge->looser.narrows = narrows || level == ACCURACY_HALF;
    if (count > 0)
        strip_evaluate_at(&judge->looser, level, &judge->strict, lanes, count);
    return count;
}

static struct interval with_zeros(const struct pending *pending, struct interval set) {
    return dtype_is_float(pending->dtype) ? interval_with_either_zero(set) : set;
}

static struct interval written_at(struct judge *judge, const struct pending *pending, size_t lane) {
    return with_zeros(pending, judge_outcome_at(judge, &judge->looser, lane, pending->tensor).set);
}

static void record(const struct pending *pending, enum accuracy level, struct interval accepted,
                   struct candidate *item) {
    if (interval_contains(accepted, item->actual))
        item->grade = level;
    if (level <= pending->level)
        item->accepted = accepted;
}

static void try_regrouped(struct judge *judge, const struct pending *pending, size_t lane,
                          struct candidate *item) {
    const struct strip *looser = &judge->looser;
    if (!regrouping_matters(looser, lane))
        return;
    element_evaluate_regrouped(looser, lane, judge->outcomes);
    struct interval set =
        with_zeros(pending, judge->outcomes[looser->c->program->results[pending->tensor]].set);
    item->is_regrouped = interval_contains(set, item->actual);
    if (item->is_regrouped)
        record(pending, looser->level, set, item);
}

bool level_narrows(const struct strip *strip, enum accuracy level) {
    return level >= ACCURACY_EAGER &&
           (dtype_is_computed_narrow(strip->c->dtype) || strip->analysis->has_optional_cast);
}

static void try_level(struct judge *judge, struct pending *pending, enum accuracy level) {
    bool may_skip = is_settled(judge, pending, level);
    if (may_skip && level != pending->level)
        return;
    struct candidate *open[LANES];
    /* The roundings of `eager` go the way that they go, so they earn no error the other way. */
    bool narrows = level == ACCURACY_EAGER && level_narrows(&judge->strict, level);
    size_t count = narrows ? evaluate_open(judge, pending, level, true, open) : 0;
    for (size_t k = 0; k < count; k++)
        record(pending, level, written_at(judge, pending, k), open[k]);

    count = evaluate_open(judge, pending, level, false, open);
    for (size_t k = 0; k < count; k++) {
        struct interval accepted = acceptance_of(&judge->strict, &judge->looser, k,
                                                 written_at(judge, pending, k), !may_skip, open[k]);
        bool is_inside = interval_contains(accepted, open[k]->actual);
        if (is_inside || !narrows)
            record(pending, level, accepted, open[k]);
        if (!is_inside && !may_skip)
            try_regrouped(judge, pending, k, open[k]);
    }
}

static enum accuracy loosest_level(const struct bench_case *c) {
    return dtype_is_computed_narrow(c->dtype) ? ACCURACY_HALF : ACCURACY_EAGER;
}

enum accuracy deciding_level(const struct bench_case *c, const struct tolerance *tolerance) {
    /* A tolerance takes its NaNs and infinities from the level, and `strict` demands too many. */
    if (tolerance->kind != TOLERANCE_UNSET && c->accuracy == ACCURACY_STRICT)
        return ACCURACY_STANDARD;
    return c->accuracy < loosest_level(c) ? c->accuracy : loosest_level(c);
}

void pending_grade(struct judge *judge, struct pending *pending) {
    const struct bench_case *c = judge->strict.c;
    enum accuracy last = c->is_trial ? pending->level : loosest_level(c);
    for (enum accuracy level = ACCURACY_STANDARD; level <= last; level++)
        try_level(judge, pending, level);
}
