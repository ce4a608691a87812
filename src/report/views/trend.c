#include "report/views/views.h"

#include "base/integer.h"
#include "report/units.h"
#include "result/settings.h"

#include <math.h>

enum { SPARKLINE_LENGTH = 12, SPARKLINE_STEPS = 8, SHORTEST_REST = 3 };

const char *view_run_name(const struct report *report, struct page *page) {
    return report->label_count ? view_labels(report, page) : report->path;
}

/* The lowest step is the best level. The highest is twice the threshold above it, or the slowest
 * run if that is more, so that noise looks flat. */
static const char *sparkline(const struct trend_case *c, struct page *page) {
    static const char *const bars[SPARKLINE_STEPS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = result_median_us(c->change.base);
    double high = low * (1 + fmax(2 * c->change.threshold_percent, 1) / 100);
    for (size_t k = 0; k < c->timed_count; k++)
        high = fmax(high, result_median_us(c->results[c->timed_runs[k]]));
    const char *line = "";
    size_t length = isnan(low) ? 0 : min_u64(c->timed_count, SPARKLINE_LENGTH);
    for (size_t k = 0; k < length; k++) {
        size_t run = c->timed_runs[k * (c->timed_count - 1) / max_u64(length - 1, 1)];
        double share = fmax(0, (result_median_us(c->results[run]) - low) / (high - low));
        line = show_joined(page, line, "", bars[lround(share * (SPARKLINE_STEPS - 1))]);
    }
    return line;
}

static void add_cases(const struct trend *trend, const struct trend_case **sorted,
                      struct page *page) {
    static const struct column columns[] = {
        {.title = "case"},  OPTIONAL("best"),     NUMERIC("newest"),    NUMERIC("change"),
        VERDICT("verdict"), {.title = "history"}, {.title = "remarks"}, {0},
    };
    page_add_table(page, "The newest run against the best level, worst first", columns);
    page->tables[page->table_count - 1].leads = true;
    for (size_t k = 0; k < trend->case_count; k++) {
        const struct change *change = &sorted[k]->change;
        page_add_cell(page, TONE_PLAIN, change->id);
        page_add_cell(page, TONE_PLAIN, show_time(page, result_median_us(change->base)));
        page_add_cell(page, TONE_PLAIN, show_time(page, result_median_us(change->current)));
        page_add_cell(page, view_change_tone(change), show_change(page, change->percent));
        page_add_cell(page, view_change_tone(change), verdict_names[change->verdict]);
        page_add_cell(page, TONE_MUTED, sparkline(sorted[k], page));
        page_add_cell(page, TONE_WARN, view_change_remarks(&trend->options, change, page));
    }
}

/* What else changed with a step, which may be its cause. */
static const char *changed_settings(const struct report *before, const struct report *after,
                                    struct page *page) {
    const char *list = "";
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (strcasecmp(setting_value(before, setting, &page->arena),
                       setting_value(after, setting, &page->arena)) != 0)
            list = show_joined(page, list, ", ", setting_names[setting]);
    return list;
}

static bool rises(const struct level *level) {
    return level[1].median_us > level->median_us;
}

/* The level at which the change that leaves `from` comes to rest. A slope is many brief levels in
 * one direction, and gets one row. */
static const struct level *end_of_change(const struct level *from, const struct level *last) {
    const struct level *to = from + 1;
    while (to < last && to->count < SHORTEST_REST && rises(to) == rises(from))
        to++;
    return to;
}

static void add_step(const struct trend *trend, const struct trend_case *c,
                     const struct level *from, const struct level *to, struct page *page) {
    const size_t *first = &c->timed_runs[from[1].first];
    const struct report *before = &trend->runs[first[-1]],
                        *after = &trend->runs[c->timed_runs[to->first]];
    const char *where = view_run_name(&trend->runs[*first], page);
    if (to > from + 1)
        where = show_joined(page, where, " to ", view_run_name(after, page));
    page_add_cell(page, TONE_PLAIN, c->change.id);
    page_add_cell(page, TONE_PLAIN, show_time(page, from->median_us));
    page_add_cell(page, TONE_PLAIN, show_time(page, to->median_us));
    page_add_cell(page, rises(from) ? TONE_WARN : TONE_GOOD,
                  show_change(page, 100 * (to->median_us / from->median_us - 1)));
    page_add_cell(page, TONE_PLAIN, where);
    page_add_cell(page, TONE_WARN, changed_settings(before, after, page));
}

static void add_steps(const struct trend *trend, const struct trend_case **sorted,
                      struct page *page) {
    static const struct column columns[] = {{.title = "case"},
                                            OPTIONAL("from"),
                                            OPTIONAL("to"),
                                            NUMERIC("change"),
                                            {.title = "at run"},
                                            {.title = "also changed"},
                                            {0}};
    page_add_table(page, "Changes of level", columns);
    for (size_t k = 0; k < trend->case_count; k++) {
        const struct trend_case *c = sorted[k];
        if (c->level_count < 2)
            continue;
        for (const struct level *from = c->levels, *last = from + c->level_count - 1, *to;
             from < last; from = to) {
            to = end_of_change(from, last);
            add_step(trend, c, from, to, page);
        }
    }
}

void view_trend(const struct trend *trend, struct page *page) {
    const struct report *newest = &trend->runs[trend->run_count - 1];
    page->title =
        show_joined(page, newest->device.name, DOT, show_count(page, trend->run_count, "run"));
    if (trend->run_count > 1)
        view_add_run("oldest", trend->runs, page);
    view_add_run("newest", newest, page);
    if (!trend->is_sorted)
        page_add_fact(
            page, TONE_WARN,
            "not every report has a valid \"started\", so the runs are in the order given");
    for (size_t r = 0; r < trend->run_count; r++)
        if (report_is_from_the_future(&trend->runs[r]))
            page_add_fact(page, TONE_WARN,
                          page_printf(page, "%s is dated in the future, so its place is unknown",
                                      trend->runs[r].path));
    const struct trend_case **sorted = trend_worst_first(trend, &page->arena);
    add_cases(trend, sorted, page);
    add_steps(trend, sorted, page);

    size_t counts[VERDICT_COUNT] = {0};
    for (size_t k = 0; k < trend->case_count; k++) {
        counts[trend->cases[k].change.verdict]++;
        view_add_change(&trend->options, &trend->cases[k].change, page);
    }
    if (!newest->complete)
        entry_add_text(page, page_add_entry(page, "the newest run", "incomplete", STATUS_ERROR),
                       "it stopped early, so some cases may have been judged on older runs");
    page->summary = view_gate_summary("Trend", counts, trend->failure_count, &trend->options, page);
}
