#include "report/views/views.h"

#include "report/series.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

/* With more devices than this, each gets one narrow column. */
enum { MAX_DETAILED_DEVICES = 3 };

/* A comparison of devices shows speeds, and a check of like cards shows times against the norm. */
static bool shows_speeds(const struct fleet *fleet) {
    return fleet->model_count > 1 || fleet->device_count == 2;
}

static struct cell state_of(const struct fleet_device *device, struct page *page) {
    unsigned kinds = device->problems | device->warnings;
    return (struct cell){kinds ? show_bits(page, kinds, problem_kind_names) : "ok",
                         device->problems ? TONE_BAD
                         : kinds          ? TONE_WARN
                                          : TONE_GOOD};
}

static void add_ranking(const struct fleet *fleet, struct page *page) {
    static const struct column columns[] = {
        NUMERIC("#"),
        {.title = "device"},
        NUMERIC("speed"),
        OPTIONAL("GB/s"),
        NUMERIC("of peak"),
        NUMERIC("time vs peers"),
        NUMERIC("vs reference"),
        VERDICT("state"),
        {.title = "model"},
        {0},
    };
    bool left_out = fleet->ranked_count < fleet->shared_count;
    page_add_table(page,
                   page_printf(page, "Ranking, by geometric mean over %s%s",
                               show_count(page, fleet->ranked_count, "shared case"),
                               left_out ? " (no classic or vendor)" : ""),
                   columns);
    page->tables[page->table_count - 1].leads = fleet->device_count <= MAX_SIDE_BY_SIDE;
    for (size_t place = 0; place < fleet->device_count; place++) {
        const struct fleet_device *device = fleet->ranking[place];
        const char *model = fleet_model_name(device);
        struct cell state = state_of(device, page);
        page_add_cell(page, TONE_MUTED, isnan(device->speed) ? NULL : show_exact(page, place + 1));
        page_add_cell(page, TONE_PLAIN, device->label);
        page_add_cell(page, TONE_PLAIN,
                      shows_speeds(fleet) ? show_ratio(page, device->speed / fleet->base->speed)
                                          : NULL);
        page_add_cell(page, TONE_PLAIN, show_rate(page, device->gb_per_s));
        page_add_cell(page, TONE_PLAIN, show_percent(page, device->percent_of_peak, 1));
        page_add_cell(page, TONE_PLAIN,
                      fleet->device_count > 2 ? show_change(page, device->slowdown_percent) : NULL);
        page_add_cell(page, TONE_PLAIN, show_change(page, device->reference_slowdown_percent));
        page_add_cell(page, state.tone, state.text);
        page_add_cell(page, TONE_PLAIN,
                      fleet->model_count > 1 && strcmp(model, device->label) != 0 ? model : NULL);
    }
}

static void add_rate_cell(const struct result *result, struct page *page) {
    if (!result)
        page_add_cell(page, TONE_MUTED, "–");
    else if (result_is_timed(result) && result->status == STATUS_PASS &&
             !isnan(result->timing.gb_per_s))
        page_add_cell(page, TONE_PLAIN, show_rate(page, result->timing.gb_per_s));
    else
        page_add_cell(page, status_tone(result->status), status_names[result->status]);
}

static const struct column case_column[] = {{.title = "case"}, {0}};

static void add_cases_by_rank(const struct fleet *fleet, struct page *page) {
    page_add_table(page, "Cases: GB/s of each device, by its place in the ranking", case_column);
    for (size_t place = 0; place < fleet->device_count; place++)
        page_add_column(page, (struct column)NUMERIC(page_printf(page, "#%zu", place + 1)));
    for (size_t k = 0; k < fleet->case_count; k++) {
        page_add_cell(page, TONE_PLAIN, fleet->cases[k].id);
        for (size_t place = 0; place < fleet->device_count; place++)
            add_rate_cell(fleet->cases[k].results[fleet->ranking[place] - fleet->devices], page);
    }
}

static void add_cases_by_series(const struct fleet *fleet, struct page *page) {
    static const struct column figures[] = {NUMERIC("GB/s"), OPTIONAL("peak"), NUMERIC("speed")};
    struct series_set set = series_of_fleet(fleet, &page->arena);
    page_add_table(page, "Cases", case_column);
    for (size_t e = 0; e < set.count; e++)
        for (size_t k = 0; k < COUNT_OF(figures); k++) {
            struct column column = figures[k];
            column.group = set.series[e].label;
            page_add_column(page, column);
        }

    for (size_t k = 0; k < fleet->case_count; k++) {
        page_add_cell(page, TONE_PLAIN, fleet->cases[k].id);
        for (size_t e = 0; e < set.count; e++) {
            const struct result *result = set.series[e].results[k],
                                *base = e == set.base ? NULL : set.series[set.base].results[k];
            add_rate_cell(result, page);
            page_add_cell(page, TONE_MUTED,
                          result_is_timed(result)
                              ? show_percent(page, result->timing.percent_of_peak, 0)
                              : NULL);
            page_add_cell(page, TONE_PLAIN, show_ratio(page, speed_ratio(result, base)));
        }
    }
}

/* Whatever helps to find the card in its rack. */
static void add_location(const struct report *report, struct page_entry *entry, struct page *page) {
    const char *parts[] = {report->host, report->device.pci, report->device.uuid, report->path};
    entry_add_text(page, entry, show_list(page, parts, COUNT_OF(parts), DOT));

    const char *reasons = report_throttle_reasons(report, &page->arena);
    if (reasons)
        entry_add_text(page, entry, page_printf(page, "throttled: %s", reasons));
}

static void add_entries(const struct fleet *fleet, struct page *page) {
    for (size_t d = 0; d < fleet->device_count; d++) {
        const struct fleet_device *device = &fleet->devices[d];
        struct page_entry *entry = page_add_entry(page, device->label, state_of(device, page).text,
                                                  device->problems ? STATUS_FAIL : STATUS_PASS);
        entry->severity =
            fmax(fmax(device->slowdown_percent, device->reference_slowdown_percent), 0);
        entry->warns = !device->problems;
    }
    for (size_t k = 0; k < fleet->problem_count; k++) {
        const struct problem *problem = &fleet->problems[k];
        const char *name = problem->kind == PROBLEM_TOO_FEW || problem->kind == PROBLEM_DISAGREE
                               ? "devices"
                               : "report";
        if (problem->device)
            entry_add_text(page, &page->entries[problem->device - fleet->devices],
                           problem->message);
        else if (problem->is_warning)
            page_add_fact(page, TONE_WARN, problem->message);
        else
            entry_add_text(
                page, page_add_entry(page, name, problem_kind_names[problem->kind], STATUS_ERROR),
                problem->message);
    }
    for (size_t d = 0; d < fleet->device_count; d++)
        if (page->entries[d].line_count)
            add_location(fleet->devices[d].report, &page->entries[d], page);
}

static const char *name_models(const struct fleet *fleet, struct page *page) {
    enum { MAX_NAMED = 3 };
    if (fleet->model_count > MAX_NAMED)
        return show_count(page, fleet->model_count, "model");
    const char *names[MAX_NAMED] = {0};
    for (size_t d = 0; d < fleet->device_count; d++)
        names[fleet->devices[d].model] = fleet_model_name(&fleet->devices[d]);
    return show_list(page, names, MAX_NAMED, ", ");
}

/* For two devices, which is faster and by how much. */
static const char *title_of(const struct fleet *fleet, struct page *page) {
    if (fleet->device_count != 2 || isnan(fleet->ranking[1]->speed))
        return show_joined(page, show_count(page, fleet->distinct_count, "device"), DOT,
                           name_models(fleet, page));
    const char *faster = fleet->ranking[0]->label, *slower = fleet->ranking[1]->label;
    double ratio = 1 / fleet->ranking[1]->speed;
    return ratio < 1.005 ? page_printf(page, "%s and %s are equally fast", faster, slower)
                         : page_printf(page, "%s is %s as fast as %s", faster,
                                       show_ratio(page, ratio), slower);
}

static struct cell summarise(const struct fleet *fleet, struct page *page) {
    size_t warnings = fleet->warning_count, problems = fleet->problem_count - warnings;
    const char *counts[] = {
        show_count(page, fleet->distinct_count, "device"),
        problems   ? show_count(page, problems, "problem")
        : warnings ? NULL
                   : "no problems",
        warnings ? show_count(page, warnings, "warning") : NULL,
    };
    bool only_peers = fleet_has_only_peers(fleet);
    const char *caveat = !only_peers                ? NULL
                         : fleet->device_count == 1 ? "its speed was compared with nothing"
                         : fleet->rules.reference_count
                             ? "some cards were only compared with each other"
                             : "the cards were only compared with each other";
    /* Whoever compares one card of each model is not asking whether they are healthy. */
    bool unproven =
        only_peers && (fleet->model_count < fleet->device_count || fleet->model_count == 1);
    if (unproven)
        page_add_fact(page, TONE_MUTED,
                      "If all may be slow, give report --reference or --min-percent-of-peak.");
    return (struct cell){
        show_joined(page, show_list(page, counts, COUNT_OF(counts), ", "), "; ", caveat),
        problems               ? TONE_BAD
        : warnings || unproven ? TONE_WARN
                               : TONE_GOOD};
}

void view_fleet(const struct fleet *fleet, struct page *page) {
    page->title = title_of(fleet, page);
    if (fleet->device_count == 2 && fleet->model_count == 1)
        page_add_fact(page, TONE_MUTED, name_models(fleet, page));
    if (fleet->distinct_count < fleet->device_count)
        page_add_fact(
            page, TONE_WARN,
            page_printf(page, "%zu reports, some of them of the same device", fleet->device_count));
    add_ranking(fleet, page);
    if (fleet->device_count > MAX_DETAILED_DEVICES && fleet->device_count <= MAX_SIDE_BY_SIDE)
        add_cases_by_rank(fleet, page);
    else
        add_cases_by_series(fleet, page);
    add_entries(fleet, page);
    page->summary = summarise(fleet, page);
}
