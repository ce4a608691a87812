#include "report/charts/draw.h"

#include "base/integer.h"
#include "base/list.h"
#include "report/escape.h"

#include <math.h>

void draw_text(struct text *svg, double x, double y, const char *classes, const char *text) {
    if (!*text)
        return;
    text_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">", x, y, classes);
    escape_xml_between(svg, "", text, "</text>\n");
}

void draw_line(struct text *svg, double x1, double y1, double x2, double y2, const char *classes) {
    text_printf(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" class=\"%s\"/>\n", x1, y1, x2, y2, classes);
}

void draw_box(struct text *svg, double x, double y, double width, double height, const char *paint,
              const char *colour) {
    text_printf(svg,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"1.5\" "
                "class=\"%s %s\"/>\n",
                x, y, fmax(width, 1), height, paint, colour);
}

void draw_dot(struct text *svg, double x, double y, const char *colour, const char *tooltip) {
    text_printf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" class=\"solid %s\">", x, y, colour);
    escape_xml_between(svg, "<title>", tooltip, "</title></circle>\n");
}

void draw_title(struct page *page, struct text *svg, const char *name, const char *details,
                size_t width) {
    name = shorten(&page->arena, name, width - min_u64(display_width(details), width / 2));
    escape_xml_between(svg, "<text y=\"14\" class=\"muted\"><tspan class=\"plain title solid\">",
                       name, "</tspan><tspan dx=\"7\">");
    escape_xml_between(svg, "", shorten(&page->arena, details, width + 1 - display_width(name)),
                       "</tspan></text>\n");
}

const char *series_colour(size_t series) {
    static const char *const classes[SERIES_COLOURS] = {"s0", "s1", "s2", "s3",
                                                        "s4", "s5", "s6", "s7"};
    return classes[series % SERIES_COLOURS];
}

double round_step(double value) {
    static const double steps[] = {1, 2, 2.5, 5};
    double decade = pow(10, floor(log10(value)));
    for (size_t k = 0; k < COUNT_OF(steps); k++)
        if (steps[k] * decade >= value)
            return steps[k] * decade;
    return 10 * decade;
}

struct chart *chart_start(struct page *page, const char *title, const char *caption) {
    struct chart *chart = LIST_ADD(&page->arena, page->charts, page->chart_count);
    *chart = (struct chart){.title = title, .caption = caption};
    return chart;
}

void chart_add_panel(struct page *page, struct chart *chart, const char *title, struct text *svg,
                     int height) {
    *LIST_ADD(&page->arena, chart->panels, chart->panel_count) =
        (struct panel){title, arena_adopt(&page->arena, text_take(svg)), height};
}

void chart_add_legend(struct page *page, struct chart *chart, const char *label, struct text *svg) {
    *LIST_ADD(&page->arena, chart->legend, chart->legend_count) =
        (struct legend_entry){label, arena_adopt(&page->arena, text_take(svg))};
}

void chart_add_swatch(struct page *page, struct chart *chart, const char *label, const char *paint,
                      const char *colour) {
    struct text svg = {0};
    draw_box(&svg, 0, 0.5, 18, 11, paint, colour);
    chart_add_legend(page, chart, label, &svg);
}

void chart_note_cut(struct page *page, struct chart *chart) {
    chart->caption = page_printf(page, "%s Only the first %d panels are drawn; --filter chooses.",
                                 chart->caption, MAX_PANELS);
}
