/* The SVG shapes that charts are made of. Their classes are chart.css's. */
#pragma once

#include "base/text.h"
#include "report/page.h"

enum { MAX_PANELS = 64, SERIES_COLOURS = 8 };

void draw_text(struct text *svg, double x, double y, const char *classes, const char *text);
void draw_line(struct text *svg, double x1, double y1, double x2, double y2, const char *classes);
/* `paint` is "solid" or "faint". */
void draw_box(struct text *svg, double x, double y, double width, double height, const char *paint,
              const char *colour);
void draw_dot(struct text *svg, double x, double y, const char *colour, const char *tooltip);
/* A name in bold and its details beside it, cut to `width` characters. */
void draw_title(struct page *page, struct text *svg, const char *name, const char *details,
                size_t width);

const char *series_colour(size_t series);
/* The least of 1, 2, 2.5 or 5 times a power of ten that is at least `value`. */
double round_step(double value);

/* The pointer holds until the next one is added. */
struct chart *chart_start(struct page *page, const char *title, const char *caption);
/* These take the SVG over. */
void chart_add_panel(struct page *page, struct chart *chart, const char *title, struct text *svg,
                     int height);
void chart_add_legend(struct page *page, struct chart *chart, const char *label, struct text *svg);
/* A legend entry of one colour. */
void chart_add_swatch(struct page *page, struct chart *chart, const char *label, const char *paint,
                      const char *colour);
/* Says in the caption that only the first MAX_PANELS were drawn. */
void chart_note_cut(struct page *page, struct chart *chart);
