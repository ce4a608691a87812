#include "report/views/views.h"

#include "report/series.h"
#include "report/units.h"
#include "result/errors.h"
#include "result/index.h"
#include "soak/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *labelled(struct page *page, const char *label, const char *value) {
    return value && *value ? page_printf(page, "%s %s", label, value) : NULL;
}

const char *view_labels(const struct report *report, struct page *page) {
    const char *list = "";
    for (size_t k = 0; k < report->label_count; k++)
        list =
            show_joined(page, list, " ",
                        page_printf(page, "%s=%s", report->labels[k].key, report->labels[k].value));
    return list;
}

const char *view_run_facts(const struct report *report, struct page *page) {
    const char *parts[] = {
        labelled(page, "driver", report->device.driver),
        labelled(page, report->device.kind == DEVICE_CUDA ? "CUDA" : "toolkit",
                 report->device.toolkit),
        report->host,
        report->rank == NO_RANK ? NULL : page_printf(page, "rank %d", report->rank),
        report->started,
        view_labels(report, page),
    };
    return show_list(page, parts, COUNT_OF(parts), DOT);
}

static const char *show_ulp(struct page *page, double ulp) {
    return page_printf(page, ulp >= 100 && ulp < 1e6 ? "%.0f" : "%.3g", ulp);
}

/* The first of each kind that the message does not tell. A sweep's message tells what matters. */
static void explain_faults(const struct result *result, struct page_entry *entry,
                           struct page *page) {
    const char *message = result->message ? result->message : "";
    bool is_told[FAULT_KINDS] = {false};
    for (int k = 0; k < result->check.fault_count && !(*message && result->reproducer_json); k++) {
        const struct fault *fault = &result->check.faults[k];
        const char *line = arena_adopt(&page->arena, fault_describe(fault));
        if (!is_told[fault->kind] && !strstr(message, line) &&
            !(fault->detail && strstr(message, fault->detail)))
            entry_add_text(page, entry, line);
        is_told[fault->kind] = true;
    }
}

/* Errors of a few ULP need no word. */
static void explain_large_error(const struct check_result *check, struct page_entry *entry,
                                struct page *page) {
    enum { LARGE_ULP = 100 };
    const struct fault *worst = check->worst;
    if (!(check->max_ulp >= LARGE_ULP))
        return;
    const char *place = "";
    for (int k = 0; worst && k < worst->input_count; k++)
        place = page_printf(page, "%s%s%s = %s", place, k ? ", " : " at ", worst->inputs[k].name,
                            number_format(worst->inputs[k].value).text);
    if (worst && worst->has_values)
        place = page_printf(page, "%s (%s for a true %s)", place, number_format(worst->actual).text,
                            number_format(worst->expected).text);
    entry_add_text(
        page, entry,
        page_printf(page, "note: the error of %s ULP%s passes, since %s",
                    show_ulp(page, check->max_ulp), place,
                    check->has_tolerance
                        ? "the tolerance allows it"
                        : "the formula, computed step by step, may be as far off there"));
}

void view_explain_result(const struct result *result, struct page_entry *entry, struct page *page) {
    uint64_t unconstrained = check_unconstrained(&result->check);
    entry_add_text(page, entry, result->message);
    explain_faults(result, entry, page);
    for (int k = 0; k < result->check.limit_count; k++) {
        const char *line = arena_adopt(&page->arena, limit_describe(&result->check.limits[k]));
        entry_add_text(page, entry, page_printf(page, "limit: %s", line));
    }
    for (int k = 0; k < result->check.note_count; k++)
        entry_add_text(page, entry, page_printf(page, "note: %s", result->check.notes[k]));
    if (result->status == STATUS_PASS && !result->has_timing)
        explain_large_error(&result->check, entry, page);
    if (unconstrained > 0 && result->status == STATUS_PASS)
        entry_add_text(page, entry,
                       page_printf(page, "note: any result would have passed for %s%s",
                                   show_count(page, unconstrained, "unconstrained value"),
                                   result->check.unconstrained ? "" : " in the sweep"));
    entry->reproducer_json = result->reproducer_json;
}

static bool is_impl(const struct result *result, const char *impl) {
    return result->impl && strcmp(result->impl, impl) == 0;
}

/* The same case under another impl. */
static const struct result *other_impl(const struct result_index *index,
                                       const struct result *result, const char *impl) {
    char *id = xprintf("%.*s/%s", id_stem_length(result->id), result->id, impl);
    const struct result *found = index_find(index, id);
    free(id);
    return found;
}

static void add_timing_cells(const struct result *result, struct page *page) {
    static const struct timing none = {
        .median_us = NAN, .noise_percent = NAN, .gb_per_s = NAN, .percent_of_peak = NAN};
    const struct timing *timing = result_is_timed(result) ? &result->timing : &none;
    page_add_cell(page, TONE_PLAIN, show_time(page, timing->median_us));
    page_add_cell(page, timing->flags & FLAG_NOISY ? TONE_WARN : TONE_MUTED,
                  show_percent(page, timing->noise_percent, 2));
    page_add_cell(page, TONE_PLAIN, show_rate(page, timing->gb_per_s));
    page_add_cell(page, TONE_PLAIN, show_percent(page, timing->percent_of_peak, 1));
}

static void add_user_cells(const struct result_index *index, const struct result *result,
                           struct page *page) {
    bool is_user = is_impl(result, "user");
    double ratio = is_user ? speed_ratio(result, other_impl(index, result, "tuned")) : NAN;
    bool show_registers =
        is_user || (is_impl(result, "tuned") && other_impl(index, result, "user"));
    page_add_cell(page, TONE_PLAIN, show_ratio(page, ratio));
    page_add_cell(page, TONE_PLAIN,
                  show_registers && result->registers ? show_exact(page, result->registers) : NULL);
}

static void add_check_cells(const struct result *result, bool wanted, struct page *page) {
    const struct check_result *check = &result->check;
    uint64_t unconstrained = check_unconstrained(check);
    /* Beside timings, a built-in kernel's `strict` goes without saying. */
    bool shows_grade = check->is_graded &&
                       (wanted || is_impl(result, "user") || check->accuracy != ACCURACY_STRICT);
    wanted = wanted && result->has_check;
    page_add_cell(page, TONE_PLAIN, wanted ? show_exact(page, check->elements) : NULL);
    page_add_cell(page, TONE_PLAIN,
                  wanted && !isnan(check->max_ulp) ? show_ulp(page, check->max_ulp) : NULL);
    page_add_cell(page, TONE_PLAIN, shows_grade ? accuracy_names[check->accuracy] : NULL);
    page_add_cell(page, TONE_WARN, unconstrained ? show_exact(page, unconstrained) : NULL);
    page_add_cell(page, TONE_PLAIN,
                  result->sweep_variants ? show_exact(page, result->sweep_variants) : NULL);
}

void view_add_results_table(const struct report *report, struct page *page) {
    static const struct column columns[] = {
        {.title = "case"},     NUMERIC("time"),          OPTIONAL("noise"),
        NUMERIC("GB/s"),       NUMERIC("of peak"),       NUMERIC("vs tuned"),
        OPTIONAL("registers"), OPTIONAL("elements"),     NUMERIC("max ULP"),
        {.title = "accuracy"}, NUMERIC("unconstrained"), NUMERIC("variants"),
        VERDICT("verdict"),    {.title = "flags"},       {0},
    };
    page_add_table(page, "Results", columns);
    struct result_index index = index_build(report, &page->arena);
    bool timed = report_is_timed(report);
    for (size_t k = 0; k < report->result_count; k++) {
        const struct result *result = &report->results[k];
        page_add_cell(page, TONE_PLAIN, result->id);
        add_timing_cells(result, page);
        add_user_cells(&index, result, page);
        add_check_cells(result, !timed, page);
        page_add_cell(page, status_tone(result->status), status_names[result->status]);
        page_add_cell(page, TONE_WARN, show_bits(page, result->timing.flags, timing_flag_names));
    }
}

static void add_entries(const struct report *report, struct page *page) {
    bool timed = report_is_timed(report);
    for (size_t k = 0; k < report->result_count; k++) {
        const struct result *result = &report->results[k];
        struct page_entry *entry =
            page_add_entry(page, result->id, status_names[result->status], result->status);
        entry->seconds = result_median_us(result) / 1e6;
        entry->warns = result->status == STATUS_PASS && check_unconstrained(&result->check) > 0;
        /* Whoever only verifies wants to know what a pass left untested. */
        if (result->status != STATUS_PASS || !timed || entry->warns || report->has_soak ||
            result->check.limit_count > 0 || result->check.has_warning)
            view_explain_result(result, entry, page);
    }
    if (!report->complete)
        entry_add_text(page, page_add_entry(page, "the run", "incomplete", STATUS_ERROR),
                       "it stopped early, so this report is incomplete");
}

static struct cell summarise(const struct report *report, struct page *page) {
    size_t failed = report_count(report, STATUS_FAIL), erred = report_count(report, STATUS_ERROR),
           skipped = report_count(report, STATUS_SKIP);
    uint64_t unconstrained = 0, limits = 0, left_out = 0;
    for (size_t k = 0; k < report->result_count; k++) {
        unconstrained += report->results[k].check.unconstrained;
        limits += (uint64_t)report->results[k].check.limit_count;
        left_out += report->results[k].sweep_left_out;
    }
    const char *parts[] = {
        page_printf(page, "%zu passed", report_count(report, STATUS_PASS)),
        failed ? page_printf(page, "%zu failed", failed) : NULL,
        erred ? show_count(page, erred, "error") : NULL,
        skipped ? page_printf(page, "%zu skipped", skipped) : NULL,
        unconstrained ? show_count(page, unconstrained, "unconstrained value") : NULL,
        limits ? show_count(page, limits, "limit") : NULL,
        left_out ? page_printf(page, "%s left out", show_count(page, left_out, "variant")) : NULL,
        report->complete ? NULL : "incomplete",
    };
    const char *text = show_list(page, parts, COUNT_OF(parts), ", ");
    bool partial = skipped || unconstrained || left_out || !report->complete;
    return (struct cell){text, failed || erred ? TONE_BAD : partial ? TONE_WARN : TONE_GOOD};
}

void view_report(const struct report *report, struct page *page) {
    const struct device_facts *device = &report->device;
    page->title =
        device->kind == DEVICE_CPU ? show_joined(page, "cpu", DOT, device->name) : device->name;
    if (device->peak_gb_per_s > 0)
        page->title = page_printf(page, "%s" DOT "peak %s GB/s", page->title,
                                  show_rate(page, device->peak_gb_per_s));
    page_add_fact(page, TONE_MUTED, view_run_facts(report, page));
    const char *reasons = report_throttle_reasons(report, &page->arena);
    page_add_fact(page, TONE_WARN, labelled(page, "throttled:", reasons));
    view_add_results_table(report, page);
    add_entries(report, page);
    page->summary = summarise(report, page);
    view_add_soak(report, page);
}
