#include "result/trend.h"

#include "base/list.h"

#include <math.h>
#include <stdlib.h>

/* A report from the future goes first, so that it cannot pass for the newest. */
static double place_in_time(const struct report *report) {
    const double long_ago = -1e12;
    return report_start_time(report) + (report_is_from_the_future(report) ? long_ago : 0);
}

/* An insertion sort, which keeps reports of one second in the order in which they were named.
 * False, with nothing moved, if one of them has no time. */
static bool sort_by_time(struct report *reports, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (isnan(place_in_time(&reports[k])))
            return false;
    for (size_t k = 1; k < count; k++) {
        struct report report = reports[k];
        double time = place_in_time(&report);
        size_t place = k;
        for (; place > 0 && place_in_time(&reports[place - 1]) > time; place--)
            reports[place] = reports[place - 1];
        reports[place] = report;
    }
    return true;
}

/* The level as a baseline of one exact sample. */
static const struct result *as_result(const struct result *member, double time_us,
                                      struct arena *arena) {
    struct result *result = arena_alloc(arena, 1, sizeof *result);
    *result = (struct result){.id = member->id,
                              .dependent_launch = result_overlaps(member),
                              .has_timing = true,
                              .timing = {.median_us = time_us,
                                         .samples_us = &result->timing.median_us,
                                         .sample_count = 1}};
    return result;
}

/* The levels of the first `count` timed runs. Returns the best, or NULL for none. */
static const struct result *find_levels(struct trend *trend, struct trend_case *c, size_t count,
                                        enum device_kind kind) {
    if (count == 0)
        return NULL;
    double *times_us = arena_alloc(&trend->arena, count, sizeof *times_us), best_us = INFINITY;
    for (size_t k = 0; k < count; k++)
        times_us[k] = result_median_us(c->results[c->timed_runs[k]]);
    double resolution =
        fmax(compare_drift_percent(DEVICE_CUDA) / 100, compare_floor_us(kind) / times_us[0]);
    c->level_count = levels_find(times_us, count, resolution, &c->levels, &trend->arena);
    for (size_t k = 0; k < c->level_count; k++)
        best_us = fmin(best_us, c->levels[k].median_us);
    return as_result(c->results[c->timed_runs[0]], best_us, &trend->arena);
}

/* One run has held no level yet, so it starts one only if the gate would see the step. */
static void add_newest(struct trend *trend, struct trend_case *c, enum device_kind kind) {
    const struct result *newest = c->change.current;
    if (c->level_count) {
        struct level *last = &c->levels[c->level_count - 1];
        enum verdict step = compare_results(as_result(newest, last->median_us, &trend->arena),
                                            newest, kind, &trend->options)
                                .verdict;
        if (step != VERDICT_SLOWER && step != VERDICT_FASTER) {
            last->count++;
            return;
        }
    }
    *LIST_ADD(&trend->arena, c->levels, c->level_count) =
        (struct level){c->timed_count - 1, 1, newest->timing.median_us};
}

/* The runs whose times can be set beside the last one's: they all overlap, or none does. Returns
 * the latest result of the other kind, or NULL. */
static const struct result *choose_timed_runs(struct trend *trend, struct trend_case *c) {
    bool overlaps = false;
    for (size_t r = 0; r < trend->run_count; r++)
        overlaps = result_is_timed(c->results[r]) ? result_overlaps(c->results[r]) : overlaps;
    const struct result *unlike = NULL;
    for (size_t r = 0; r < trend->run_count; r++)
        if (result_is_timed(c->results[r]) && result_overlaps(c->results[r]) == overlaps)
            *LIST_ADD(&trend->arena, c->timed_runs, c->timed_count) = r;
        else if (result_is_timed(c->results[r]))
            unlike = c->results[r];
    return unlike;
}

static size_t last_run_with(const struct trend *trend, const struct result *const *results) {
    size_t run = trend->run_count - 1;
    while (!results[run])
        run--;
    return run;
}

/* What is known of a run beside its place in the order. */
struct run_standing {
    bool was_repeated;  /* A later run of the same config follows. */
    bool may_be_newest; /* The order cannot be trusted for it. */
};

/* A folder may hold the reports of several configs. Two reports are taken to be of one config if
 * they have a case in common. A newest one that has none in common with any is taken to be of every
 * config, or else renaming all cases would pass with nothing compared. */
static struct run_standing *find_standings(struct trend *trend, const struct case_row *rows) {
    struct run_standing *standings =
        arena_alloc(&trend->arena, trend->run_count, sizeof *standings);
    bool newest_has_history = false;
    for (size_t k = 0; k < trend->case_count; k++) {
        size_t last = last_run_with(trend, rows[k].results);
        for (size_t r = 0; r < last; r++) {
            standings[r].was_repeated |= rows[k].results[r] != NULL;
            newest_has_history |= rows[k].results[r] && last == trend->run_count - 1;
        }
    }

    double latest = -INFINITY;
    bool any_dated = false, any_past = false;
    for (size_t r = 0; r < trend->run_count; r++) {
        bool is_dated = !isnan(report_start_time(&trend->runs[r]));
        any_dated |= is_dated;
        any_past |= is_dated && !report_is_from_the_future(&trend->runs[r]);
        latest = fmax(latest, place_in_time(&trend->runs[r]));
    }
    for (size_t r = 0; r < trend->run_count; r++) {
        const struct report *run = &trend->runs[r];
        standings[r].was_repeated |= !newest_has_history;
        standings[r].may_be_newest = (any_past && report_is_from_the_future(run)) ||
                                     (any_dated && !trend->is_sorted &&
                                      (isnan(place_in_time(run)) || place_in_time(run) == latest));
    }
    return standings;
}

/* Judges a run that may be later than the last one in the order. It is held to that one as well,
 * since the best level may be of this run alone. */
static void judge_rival(struct trend *trend, struct trend_case *c, size_t run,
                        const struct result *last) {
    const struct result *bases[] = {c->change.base, last};
    for (size_t k = 0; k < COUNT_OF(bases) && !c->change.fails; k++) {
        struct change change = compare_results(bases[k], c->results[run],
                                               trend->runs[run].device.kind, &trend->options);
        if (change.verdict != VERDICT_SLOWER && change.verdict != VERDICT_BROKEN)
            continue;
        c->change = change;
        c->change.reason =
            arena_printf(&trend->arena, "in %s, which may be the newest", trend->runs[run].path);
    }
}

static void judge_case(struct trend *trend, const struct run_standing *standings,
                       struct trend_case *c) {
    const struct result *unlike = choose_timed_runs(trend, c);
    size_t newest = last_run_with(trend, c->results);
    enum device_kind kind = trend->runs[newest].device.kind;
    bool is_timed = result_is_timed(c->results[newest]);
    const struct result *best = find_levels(trend, c, c->timed_count - is_timed, kind);
    c->change = compare_results(best ? best : unlike, c->results[newest], kind, &trend->options);
    if (is_timed)
        add_newest(trend, c, kind);

    for (size_t r = 0; r < newest && !c->change.fails; r++)
        if (standings[r].may_be_newest && c->results[r])
            judge_rival(trend, c, r, c->results[newest]);
    if (newest + 1 < trend->run_count) {
        if (standings[newest].was_repeated && !c->change.fails)
            c->change = compare_results(c->change.base ? c->change.base : c->results[newest], NULL,
                                        kind, &trend->options);
        c->change.reason = "not in the newest report";
        c->change.fails &= !trend->options.allow_missing;
    }
    trend->failure_count += c->change.fails;
}

bool trend_build(struct report *reports, size_t count, const struct compare_options *options,
                 struct trend *trend, struct error *err) {
    *trend = (struct trend){.runs = reports, .run_count = count, .options = *options};
    trend->is_sorted = sort_by_time(reports, count);
    for (size_t r = 0; r + 1 < count; r++)
        if (!compare_check_devices(&reports[r].device, &reports[count - 1].device, options, err))
            return error_wrap(err, "%s", reports[r].path);

    struct case_row *rows;
    trend->case_count = index_join(reports, count, &rows, &trend->arena);
    trend->cases = arena_alloc(&trend->arena, trend->case_count, sizeof *trend->cases);
    const struct run_standing *standings = find_standings(trend, rows);
    for (size_t k = 0; k < trend->case_count; k++) {
        trend->cases[k].results = rows[k].results;
        judge_case(trend, standings, &trend->cases[k]);
    }
    /* The cases that it did not reach have been judged on older runs. */
    trend->failure_count += !reports[count - 1].complete;
    return true;
}

const struct trend_case **trend_worst_first(const struct trend *trend, struct arena *arena) {
    const struct trend_case **sorted =
        arena_alloc(arena, trend->case_count, sizeof(struct trend_case *));
    for (size_t k = 0; k < trend->case_count; k++)
        sorted[k] = &trend->cases[k];
    qsort(sorted, trend->case_count, sizeof(struct trend_case *), change_worst_first);
    return sorted;
}

void trend_free(struct trend *trend) {
    arena_free(&trend->arena);
    *trend = (struct trend){0};
}
