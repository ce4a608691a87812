#include "soak/page.h"

#include "report/charts/draw.h"
#include "report/units.h"

#include <math.h>

enum { LEFT = 44, RIGHT = PANEL_WIDTH - 20, TOP = 28, BOTTOM = 128, HEIGHT = 160 };

struct plot {
    const struct fleet *fleet;
    struct page *page;
    double end_seconds;

    enum reading reading;
    double low, high, step;
};

static const struct soak *soak_of(const struct plot *plot, size_t device) {
    return &plot->fleet->devices[device].report->soak;
}

static double value_of(const struct plot *plot, const struct soak_sample *sample) {
    return sample->readings[plot->reading] / reading_kinds[plot->reading].scale;
}

static double x_of(const struct plot *plot, double seconds) {
    return LEFT + (RIGHT - LEFT) * seconds / plot->end_seconds;
}

static double y_of(const struct plot *plot, double value) {
    return BOTTOM - (BOTTOM - TOP) * (value - plot->low) / (plot->high - plot->low);
}

/* The axis has 5% to spare at each end, so a steady reading looks steady and a sag stands out.
 * False where the reading is unknown or always 0. */
static bool choose_scale(struct plot *plot) {
    double least = INFINITY, most = 0;
    for (size_t d = 0; d < plot->fleet->device_count; d++)
        for (size_t k = 0; k < soak_of(plot, d)->sample_count; k++) {
            least = fmin(least, value_of(plot, &soak_of(plot, d)->samples[k]));
            most = fmax(most, value_of(plot, &soak_of(plot, d)->samples[k]));
        }
    if (most < 1e-9)
        return false;
    least -= 0.05 * fabs(least);
    most *= 1.05;
    plot->step = round_step((most - least) / 4);
    plot->low = plot->step * floor(least / plot->step);
    plot->high = plot->step * ceil(most / plot->step);
    return true;
}

static void draw_axes(const struct plot *plot, struct text *svg) {
    for (int k = 0; k <= (int)lround((plot->high - plot->low) / plot->step); k++) {
        double value = plot->low + k * plot->step, y = y_of(plot, value);
        draw_line(svg, LEFT, y, RIGHT, y, "grid muted");
        draw_text(svg, LEFT - 6, y + 4, "end small muted", page_printf(plot->page, "%g", value));
    }
    bool in_minutes = plot->end_seconds >= 300;
    double unit = in_minutes ? 60 : 1, step = round_step(plot->end_seconds / unit / 7);
    for (int k = 0; k * step * unit <= plot->end_seconds; k++)
        draw_text(svg, x_of(plot, k * step * unit), BOTTOM + 16, "middle small muted",
                  page_printf(plot->page, "%g %s", k * step, in_minutes ? "min" : "s"));
}

/* With more cards than colours, only those with a problem stand out. */
static const char *colour_of(const struct fleet *fleet, size_t device) {
    if (fleet->device_count <= SERIES_COLOURS)
        return series_colour(device);
    return fleet->devices[device].problems ? "bad" : "muted";
}

static void draw_device(const struct plot *plot, size_t device, struct text *svg) {
    const struct soak *soak = soak_of(plot, device);
    const struct soak_sample *end = soak->samples + soak->sample_count, *sample;
    const char *colour = colour_of(plot->fleet, device);
    text_printf(svg, "<polyline class=\"line %s\" points=\"", colour);
    for (sample = soak->samples; sample < end; sample++)
        if (!isnan(value_of(plot, sample)))
            text_printf(svg, "%.1f,%.1f ", x_of(plot, sample->seconds),
                        y_of(plot, value_of(plot, sample)));
    text_add(svg, "\"/>\n");
    for (sample = soak->samples; plot->reading == READING_SM_CLOCK && sample < end; sample++)
        if (sample->throttle_reasons && *sample->throttle_reasons && !isnan(value_of(plot, sample)))
            draw_dot(svg, x_of(plot, sample->seconds), y_of(plot, value_of(plot, sample)), colour,
                     sample->throttle_reasons);
}

static void add_panel(const struct plot *plot, struct chart *chart) {
    const struct reading_kind *kind = &reading_kinds[plot->reading];
    struct text svg = {0};
    draw_title(plot->page, &svg, kind->label, kind->unit, PANEL_WIDTH / 7);
    draw_axes(plot, &svg);
    for (size_t d = 0; d < plot->fleet->device_count; d++)
        if (soak_of(plot, d)->sample_count)
            draw_device(plot, d, &svg);
    chart_add_panel(plot->page, chart, kind->label, &svg, HEIGHT);
}

void chart_soak(const struct fleet *fleet, struct page *page) {
    struct plot plot = {.fleet = fleet, .page = page};
    for (size_t d = 0; d < fleet->device_count; d++)
        plot.end_seconds = fmax(plot.end_seconds, soak_seconds(soak_of(&plot, d)));
    if (plot.end_seconds < 1e-6)
        return;
    struct chart *chart = chart_start(
        page, "Soak", "Each reading over time. Dots on the SM clock mark throttled samples.");
    for (plot.reading = 0; plot.reading < READING_COUNT; plot.reading++)
        if (choose_scale(&plot))
            add_panel(&plot, chart);
    for (size_t d = 0; d < fleet->device_count; d++)
        if (soak_of(&plot, d)->sample_count &&
            (fleet->device_count <= SERIES_COLOURS || fleet->devices[d].problems))
            chart_add_swatch(page, chart, fleet->devices[d].label, "solid", colour_of(fleet, d));
}
