#include "report/render.h"

#include "report/charts/charts.h"
#include "report/formats/formats.h"
#include "report/json/objects.h"
#include "report/views/views.h"
#include "result/words.h"
#include "soak/page.h"

#include <string.h>

const char *const format_names[FORMAT_COUNT] = {"table", "json",  "csv",    "md",
                                                "html",  "junit", "gbench", "svg"};

bool format_parse(const char *name, enum format *format, struct error *err) {
    int position = FORMAT_TABLE;
    if (name && !word_parse(name, strlen(name), format_names, FORMAT_COUNT, &position, err))
        return error_wrap(err, "--format");
    *format = position;
    return true;
}

const struct report *content_report(const struct content *content) {
    static const struct report nameless = {.rank = NO_RANK};
    if (content->fleet)
        return content->fleet->device_count ? content->fleet->devices[0].report : &nameless;
    if (content->trend)
        return &content->trend->runs[content->trend->run_count - 1];
    return content->report ? content->report : content->comparison->current;
}

/* The content's own fleet, or its one report made into a fleet in `storage`. */
static const struct fleet *as_fleet(const struct content *content, struct fleet *storage) {
    if (content->fleet)
        return content->fleet;
    fleet_build(content_report(content), 1, storage);
    return storage;
}

static void append_results(cJSON *root, const struct report *report) {
    cJSON *other = report_to_json(report), *from = field_find(other, "results"),
          *to = field_find(root, "results");
    while (from->child)
        cJSON_AddItemToArray(to, cJSON_DetachItemViaPointer(from, from->child));
    cJSON_Delete(other);
}

static cJSON *make_json(const struct content *content) {
    if (content->fleet)
        return fleet_to_json(content->fleet);
    if (content->trend)
        return trend_to_json(content->trend);
    if (!content->report)
        return comparison_to_json(content->comparison);
    cJSON *root = content->comparison ? gated_report_to_json(content->comparison)
                                      : report_to_json(content->report);
    if (content->kept)
        append_results(root, content->kept);
    return root;
}

static void add_records(const struct content *content, struct page *page) {
    if (content->fleet)
        records_of_fleet(content->fleet, page);
    else if (content->trend)
        records_of_trend(content->trend, page);
    else if (content->report)
        records_of_report(content->report, content->comparison, page);
    else
        records_of_comparison(content->comparison, page);
}

static void add_view(const struct content *content, struct page *page) {
    if (content->fleet) {
        view_fleet(content->fleet, page);
    } else if (content->trend) {
        view_trend(content->trend, page);
    } else if (content->comparison) {
        if (content->report)
            view_add_results_table(content->report, page);
        view_comparison(content->comparison, page);
    } else {
        view_report(content->report, page);
    }
    page_drop_empty_parts(page);
}

static void add_charts(const struct content *content, const struct fleet *fleet,
                       struct page *page) {
    if (content->trend) {
        chart_trend(content->trend, page);
        return;
    }
    if (content->comparison)
        chart_changes(content->comparison, page);
    chart_soak(fleet, page);
    chart_cards(fleet, page);
    struct series_set set = content->comparison
                                ? series_of_comparison(content->comparison, &page->arena)
                                : series_of_fleet(fleet, &page->arena);
    if (chart_sizes_lead(&set, page)) {
        chart_sizes(&set, page);
        chart_bars(&set, page);
    } else {
        chart_bars(&set, page);
        chart_sizes(&set, page);
    }
    if (fleet->device_count == 1)
        chart_errors(fleet->devices[0].report, page);
}

static void write_view(struct page *page, enum format format, struct screen screen,
                       struct text *out) {
    if (format == FORMAT_TABLE)
        write_terminal(page, screen, out);
    else if (format == FORMAT_MD)
        write_markdown(page, out);
    else if (format == FORMAT_HTML)
        write_html(page, out);
    else if (format == FORMAT_SVG)
        write_svg(page, out);
    else
        write_junit(page, out);
}

void render(const struct content *content, enum format format, struct screen screen,
            struct text *out) {
    struct page page = {0};
    struct fleet storage = {0};
    if (format == FORMAT_JSON) {
        write_json(make_json(content), out);
    } else if (format == FORMAT_GBENCH) {
        write_json(fleet_to_gbench(as_fleet(content, &storage)), out);
    } else if (format == FORMAT_CSV) {
        add_records(content, &page);
        write_csv(&page, out);
    } else {
        add_view(content, &page);
        if (format == FORMAT_HTML || format == FORMAT_SVG)
            add_charts(content, as_fleet(content, &storage), &page);
        write_view(&page, format, screen, out);
    }
    fleet_free(&storage);
    arena_free(&page.arena);
}
