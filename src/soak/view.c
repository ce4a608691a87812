#include "soak/page.h"

#include "report/units.h"
#include "result/stats.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add_readings(const struct soak *soak, struct page *page) {
    static const struct column columns[] = {{.title = "reading"}, NUMERIC("lowest"),
                                            NUMERIC("median"),    NUMERIC("highest"),
                                            {.title = "unit"},    {0}};
    page_add_table(page, "Readings", columns);
    for (int r = 0; r < FIRST_COUNTER; r++) {
        const struct reading_kind *kind = &reading_kinds[r];
        size_t count;
        double *values = soak_values(soak, r, &count);
        if (count) {
            double median = stats_low_median(values, count); /* This sorts them. */
            const double figures[] = {values[0], median, values[count - 1]};
            page_add_cell(page, TONE_PLAIN, kind->label);
            for (size_t k = 0; k < COUNT_OF(figures); k++)
                page_add_cell(page, TONE_PLAIN,
                              page_printf(page, "%.4g", figures[k] / kind->scale));
            page_add_cell(page, TONE_MUTED, kind->unit);
        }
        free(values);
    }
}

static void add_counters(const struct soak *soak, struct page *page) {
    const char *list = "";
    enum tone tone = TONE_MUTED;
    for (int r = FIRST_COUNTER; r < READING_COUNT; r++) {
        double rise = soak_latest(soak, r);
        if (!isnan(rise))
            list = show_joined(page, list, ", ",
                               page_printf(page, "%.0f %s", rise, reading_kinds[r].label));
        tone = rise > 0 ? TONE_WARN : tone;
    }
    page_add_fact(page, tone, *list ? page_printf(page, "new: %s", list) : NULL);
}

static const char *describe_traffic(const struct report *report, struct page *page) {
    const struct soak *soak = &report->soak;
    double share = 100 * (double)soak->memory_bytes / (double)report->device.memory_bytes;
    const char *parts[] = {
        page_printf(page, "soaked %s for %.*f s", show_bytes(page, (double)soak->memory_bytes),
                    soak_seconds(soak) < 10, soak_seconds(soak)),
        isfinite(share) ? page_printf(page, "%.3g%% of the memory", share) : NULL,
        page_printf(page, "%" PRIu64 " passes", soak->passes),
        isnan(soak->sag_percent) ? NULL : page_printf(page, "sag %.1f%%", soak->sag_percent),
    };
    return show_list(page, parts, COUNT_OF(parts), DOT);
}

static const char *headline(const struct report *report, struct page *page) {
    const struct result *result = report->results;
    if (result_is_bad(result))
        return "Soak failed";
    return show_joined(page, report->complete ? "Soak passed" : "Soak incomplete", " at ",
                       result_is_timed(result)
                           ? page_printf(page, "%s GB/s", show_rate(page, result->timing.gb_per_s))
                           : NULL);
}

void view_add_soak(const struct report *report, struct page *page) {
    if (report->soak.sample_count == 0 || report->result_count != 1)
        return;
    page->summary.text = headline(report, page);
    page_add_fact(page, TONE_PLAIN, describe_traffic(report, page));
    add_counters(&report->soak, page);
    add_readings(&report->soak, page);
}
