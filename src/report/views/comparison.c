#include "report/views/views.h"

#include "report/units.h"

#include <math.h>
#include <stdlib.h>

enum tone view_change_tone(const struct change *change) {
    static const enum tone tones[VERDICT_COUNT] = {
        [VERDICT_FASTER] = TONE_GOOD, [VERDICT_NOISY] = TONE_WARN, [VERDICT_NEW] = TONE_WARN};
    return change->fails ? TONE_BAD : tones[change->verdict];
}

static const char *time_of(const struct result *result, struct page *page) {
    return show_time(page, result_median_us(result));
}

static const char *interval_of(const struct change *change, struct page *page) {
    return show_joined(page, show_change(page, change->low_percent), " to ",
                       show_change(page, change->high_percent));
}

/* The clock under load, which the device's own figure does not show. */
static const char *clock_change(const struct change *change, struct page *page) {
    if (!change->base || !change->current)
        return NULL;
    int base = change->base->timing.sm_clock_mhz, current = change->current->timing.sm_clock_mhz;
    return base && current && abs(current - base) > base / 50
               ? page_printf(page, "SM clock %d → %d MHz", base, current)
               : NULL;
}

/* Whether it was throttled, or shared the GPU. */
static const char *disturbance(const struct result *result, struct page *page) {
    unsigned flags = result ? result->timing.flags : 0;
    return show_bits(page, flags & (FLAG_THROTTLED | FLAG_SHARED), timing_flag_names);
}

/* A pair's two sides are disturbed alike. */
static const char *base_disturbance(const struct compare_options *options,
                                    const struct change *change, struct page *page) {
    return disturbance(options->paired ? NULL : change->base, page);
}

const char *view_change_remarks(const struct compare_options *options, const struct change *change,
                                struct page *page) {
    const char *of_base = base_disturbance(options, change, page);
    const char *parts[] = {
        change->reason,
        change->checksum_changed ? "checksum changed" : NULL,
        clock_change(change, page),
        disturbance(change->current, page),
        *of_base ? page_printf(page, "baseline %s", of_base) : NULL,
    };
    return show_list(page, parts, COUNT_OF(parts), ", ");
}

static void add_table(const struct comparison *comparison, struct page *page) {
    static const struct column columns[] = {
        {.title = "case"},  OPTIONAL("base"),     NUMERIC("new"),
        NUMERIC("change"),  OPTIONAL("interval"), NUMERIC("threshold"),
        VERDICT("verdict"), {.title = "remarks"}, {0},
    };
    page_add_table(page, "Changes, worst first", columns);
    const struct change **sorted = comparison_worst_first(comparison, &page->arena);
    for (size_t k = 0; k < comparison->change_count; k++) {
        const struct change *change = sorted[k];
        bool own = change->threshold_percent != comparison->options.threshold_percent;
        page_add_cell(page, TONE_PLAIN, change->id);
        page_add_cell(page, TONE_PLAIN, time_of(change->base, page));
        page_add_cell(page, TONE_PLAIN, time_of(change->current, page));
        page_add_cell(page, view_change_tone(change), show_change(page, change->percent));
        page_add_cell(page, TONE_MUTED, interval_of(change, page));
        page_add_cell(page, TONE_MUTED,
                      own ? page_printf(page, "%g%%", change->threshold_percent) : NULL);
        page_add_cell(page, view_change_tone(change), verdict_names[change->verdict]);
        page_add_cell(page, TONE_WARN, view_change_remarks(&comparison->options, change, page));
    }
}

void view_add_change(const struct compare_options *options, const struct change *change,
                     struct page *page) {
    const struct result *current = change->current;
    bool skipped = current && current->status == STATUS_SKIP;
    enum status status = change->fails ? STATUS_FAIL : skipped ? STATUS_SKIP : STATUS_PASS;
    struct page_entry *entry =
        page_add_entry(page, change->id, skipped ? "skip" : verdict_names[change->verdict], status);
    entry->seconds = result_median_us(current) / 1e6;
    entry->severity = change_severity(change);
    if (options->paired && result_is_bad(change->base) && !result_is_bad(current))
        entry_add_text(page, entry, page_printf(page, "the old code: %s", change->base->message));
    if (current && current->status == STATUS_PASS &&
        (current->check.has_warning || current->check.limit_count)) {
        entry->warns = true;
        view_explain_result(current, entry, page);
    }
    if (status == STATUS_PASS)
        return;

    if (current && current->status != STATUS_PASS)
        view_explain_result(current, entry, page);
    if (!isnan(change->percent))
        entry_add_text(page, entry,
                       page_printf(page, "%s → %s: %s (%s), threshold %g%%",
                                   time_of(change->base, page), time_of(current, page),
                                   show_change(page, change->percent), interval_of(change, page),
                                   change->threshold_percent));
    entry_add_text(page, entry, view_change_remarks(options, change, page));
    if (entry->line_count == 0)
        entry_add_text(page, entry, change->base ? "it no longer passes" : "not in the baseline");
}

void view_add_run(const char *side, const struct report *report, struct page *page) {
    const char *facts = show_joined(page, report->path, DOT, view_run_facts(report, page));
    page_add_fact(page, TONE_MUTED, page_printf(page, "%s: %s", side, facts));
    if (!report->complete)
        page_add_fact(
            page, TONE_WARN,
            page_printf(page, "the %s report is incomplete: its run stopped early", side));
    unsigned flags = 0;
    for (size_t k = 0; k < report->result_count; k++)
        flags |= report->results[k].timing.flags;
    if (flags & FLAG_THROTTLED)
        page_add_fact(page, TONE_WARN, page_printf(page, "the %s run was throttled", side));
    if (flags & FLAG_SHARED)
        page_add_fact(page, TONE_WARN,
                      page_printf(page, "the %s run shared its GPU with another process", side));
}

struct cell view_gate_summary(const char *name, const size_t counts[VERDICT_COUNT], size_t failures,
                              const struct compare_options *options, struct page *page) {
    const char *list = "";
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (counts[verdict])
            list =
                show_joined(page, list, ", ",
                            page_printf(page, "%zu %s", counts[verdict], verdict_names[verdict]));
    const char *text = page_printf(page, "%s %s at %g%%", name, failures ? "failed" : "passed",
                                   options->threshold_percent);
    bool unsettled = counts[VERDICT_NOISY] || !(counts[VERDICT_SAME] + counts[VERDICT_FASTER]);
    return (struct cell){show_joined(page, text, ": ", list), failures    ? TONE_BAD
                                                              : unsettled ? TONE_WARN
                                                                          : TONE_GOOD};
}

static struct cell summarise(const struct comparison *comparison, struct page *page) {
    size_t counts[VERDICT_COUNT] = {0};
    bool any_compared = false, base_disturbed = false;
    for (size_t k = 0; k < comparison->change_count; k++) {
        const struct change *change = &comparison->changes[k];
        counts[change->verdict]++;
        any_compared |= !isnan(change->percent);
        base_disturbed |= *base_disturbance(&comparison->options, change, page) != '\0';
    }
    struct cell summary =
        view_gate_summary("Gate", counts, comparison->failure_count, &comparison->options, page);
    if (comparison->failure_count || (any_compared && !base_disturbed))
        return summary;
    const char *caveat = any_compared ? "the baseline was disturbed, and may hide a slow-down"
                                      : "no time was compared";
    return (struct cell){show_joined(page, summary.text, "; ", caveat), TONE_WARN};
}

void view_comparison(const struct comparison *comparison, struct page *page) {
    bool paired = comparison->options.paired;
    page->title = show_joined(page, comparison->current->device.name, DOT,
                              paired ? "in turn with the old code" : "against a baseline");
    if (!paired)
        view_add_run("base", comparison->base, page);
    view_add_run("new", comparison->current, page);
    for (size_t k = 0; k < comparison->setting_count; k++) {
        const struct setting_change *setting = &comparison->settings[k];
        const char *text = page_printf(page, "%s changed: %s → %s", setting->name, setting->base,
                                       setting->current);
        if (setting->fails)
            entry_add_text(page, page_add_entry(page, setting->name, "mismatch", STATUS_FAIL),
                           text);
        else
            page_add_fact(page, TONE_WARN, text);
    }
    add_table(comparison, page);
    for (size_t k = 0; k < comparison->change_count; k++)
        view_add_change(&comparison->options, &comparison->changes[k], page);
    page->summary = summarise(comparison, page);
}
