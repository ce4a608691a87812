/* What there is to say of a report, fleet or comparison, as data. Views fill it in, and formats lay
 * it out. All of its text is raw, but for the charts' SVG: each format escapes it. */
#pragma once

#include "result/result.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD, TONE_MUTED, TONE_COUNT };

extern const char *const tone_classes[TONE_COUNT]; /* In chart.css. */

struct cell {
    const char *text;
    enum tone tone;
};

struct column {
    const char *title;
    bool numeric;
    bool is_verdict;   /* It stays in sight on a narrow screen. */
    bool optional;     /* A narrow screen leaves it out. */
    const char *group; /* A heading over the columns that share the pointer. These come last. */
};

#define NUMERIC(name)                                                                              \
    { .title = (name), .numeric = true }

#define OPTIONAL(name)                                                                             \
    { .title = (name), .numeric = true, .optional = true }
#define VERDICT(name)                                                                              \
    { .title = (name), .is_verdict = true }

struct table {
    const char *title;
    struct column *columns;
    struct cell *cells; /* Row by row. */
    size_t column_count, cell_count;
    bool leads; /* It is the page's headline, and goes before any chart. */
};

/* How one case or device fared: a test for JUnit, and a paragraph for people if it has lines. */
struct page_entry {
    const char *name;
    const char *label; /* "fail", "slower" */
    enum status status;
    bool warns;      /* It passes, but its lines are a warning. */
    double seconds;  /* NaN or 0 when untimed. */
    double severity; /* Among findings of one status, the highest comes first. */
    const char **lines;
    size_t line_count;
    const char *reproducer_json;
};

enum { PANEL_WIDTH = 400 };

struct panel {
    const char *title, *svg;
    int height;
};

struct legend_entry {
    const char *label;
    const char *svg; /* A sample, 18 wide and 12 high. */
};

/* Small panels on one scale, which a page arranges to suit its width. */
struct chart {
    const char *title, *caption;
    struct legend_entry *legend;
    struct panel *panels;
    size_t legend_count, panel_count;
};

/* Starts as {0}. */
struct page {
    const char *title;
    struct cell summary;
    struct cell *facts; /* Lines under the title. */
    struct page_entry *entries;
    struct table *tables;
    struct chart *charts;
    size_t fact_count, entry_count, table_count, chart_count;
    struct arena arena;
};

#define page_printf(page, ...) arena_printf(&(page)->arena, __VA_ARGS__)

void page_add_fact(struct page *page, enum tone tone, const char *text);

/* The pointer holds until the next one is added. */
struct page_entry *page_add_entry(struct page *page, const char *name, const char *label,
                                  enum status status);
/* Adds each line of the text, which may be NULL. */
void entry_add_text(struct page *page, struct page_entry *entry, const char *text);
/* The entries that have lines, failures first, then NULL. */
const struct page_entry **page_findings(struct page *page);
enum tone status_tone(enum status status);
enum tone entry_tone(const struct page_entry *entry);

/* `columns` ends with a NULL title. */
void page_add_table(struct page *page, const char *title, const struct column *columns);
/* Columns and cells go to the latest table. A NULL text is an empty cell. */
void page_add_column(struct page *page, struct column column);
void page_add_cell(struct page *page, enum tone tone, const char *text);
void table_drop_column(struct table *table, size_t column);
/* Removes the columns that have nothing in them, and the tables without rows. */
void page_drop_empty_parts(struct page *page);
/* How many columns, from this one on, stand under its group. 1 when it has none. */
size_t table_group_span(const struct table *table, size_t column);
bool table_has_groups(const struct table *table);
