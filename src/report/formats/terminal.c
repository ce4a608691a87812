#include "report/formats/formats.h"

#include "base/integer.h"
#include "report/escape.h"
#include "report/formats/table_layout.h"
#include "report/units.h"

enum { INDENT = 2, LONGEST_CONFIG = 4000, ANY_WIDTH = INT32_MAX };

#define BOLD "\033[1m"

static const char *const tone_codes[TONE_COUNT] = {[TONE_GOOD] = "\033[32m",
                                                   [TONE_WARN] = "\033[33m",
                                                   [TONE_BAD] = "\033[1;31m",
                                                   [TONE_MUTED] = "\033[2m"};

struct terminal {
    struct page *page;
    struct text *out;
    bool colour;
    size_t width, cursor;
};

static void end_line(struct terminal *terminal) {
    text_add(terminal->out, "\n");
    terminal->cursor = 0;
}

/* Starts at column `x`, on the next line unless two spaces can come before it. */
static void put(struct terminal *terminal, size_t x, const char *code, const char *text) {
    bool overlaps = terminal->cursor && terminal->cursor + INDENT > x;
    if (overlaps && terminal->width == ANY_WIDTH) /* Scripts expect a row on one line. */
        x = terminal->cursor + INDENT;
    else if (overlaps)
        end_line(terminal);
    bool coloured = terminal->colour && code;
    text_printf(terminal->out, "%*s%s", (int)(x - terminal->cursor), "", coloured ? code : "");
    escape_plain(terminal->out, text);
    text_add(terminal->out, coloured ? "\033[0m" : "");
    terminal->cursor = x + display_width(text);
}

/* How many bytes go on a line with this much room: up to a space, or else through a slash. */
static size_t line_length(const char *text, size_t room) {
    size_t length = display_prefix(text, room);
    if (length == 0 || !text[length])
        return strlen(text);
    const char *space = memrchr(text + 1, ' ', length), *slash = memrchr(text + 1, '/', length - 1);
    return space ? (size_t)(space - text) : slash ? (size_t)(slash + 1 - text) : length;
}

/* As `put`, over as many lines as it takes. Later ones start at `hanging`. */
static void put_wrapped(struct terminal *terminal, size_t x, size_t hanging, const char *code,
                        const char *text) {
    for (; *text; x = hanging) {
        size_t length = line_length(text, terminal->width - min_u64(x, terminal->width));
        put(terminal, x, code, page_printf(terminal->page, "%.*s", (int)length, text));
        text += length + strspn(text + length, " ");
    }
}

static void put_paragraph(struct terminal *terminal, size_t x, const char *code, const char *text) {
    put_wrapped(terminal, x, x + INDENT, code, text);
    end_line(terminal);
}

static void put_groups(struct terminal *terminal, const struct table *table,
                       const struct table_layout *layout) {
    for (size_t c = 0, span; c < layout->shown; c += span) {
        span = min_u64(table_group_span(table, c), layout->shown - c);
        size_t end = layout->starts[c + span - 1] + layout->widths[c + span - 1];
        if (!table->columns[c].group)
            continue;
        const char *title =
            shorten(&terminal->page->arena, table->columns[c].group, end - layout->starts[c]);
        put(terminal, end - display_width(title), BOLD, title);
    }
    end_line(terminal);
}

/* NULL cells give the headings. */
static void put_row(struct terminal *terminal, const struct table *table,
                    const struct table_layout *layout, const struct cell *cells) {
    for (size_t c = 0; c < layout->shown; c++) {
        const char *text = cells ? cells[c].text : table->columns[c].title;
        size_t x = layout->starts[c], width = layout->widths[c];
        x += table->columns[c].numeric ? width - min_u64(width, display_width(text)) : 0;
        put_wrapped(terminal, x, x, cells ? tone_codes[cells[c].tone] : BOLD, text);
    }
    end_line(terminal);
    for (size_t c = layout->shown; cells && c < table->column_count; c++) {
        const struct column *column = &table->columns[c];
        if (*cells[c].text)
            put_paragraph(
                terminal, INDENT, tone_codes[cells[c].tone],
                page_printf(terminal->page, "%s: %s",
                            show_joined(terminal->page, column->group, " ", column->title),
                            cells[c].text));
    }
}

static void put_table(struct terminal *terminal, struct table *table) {
    struct table_layout layout = table_lay_out(table, terminal->width, &terminal->page->arena);
    if (table_has_groups(table))
        put_groups(terminal, table, &layout);
    put_row(terminal, table, &layout, NULL);
    for (size_t k = 0; k < table->cell_count; k += table->column_count)
        put_row(terminal, table, &layout, &table->cells[k]);
}

static void put_finding(struct terminal *terminal, const struct page_entry *finding) {
    put_wrapped(terminal, 0, 0, tone_codes[entry_tone(finding)], finding->label);
    size_t x = terminal->cursor + INDENT;
    put_paragraph(terminal, x + display_width(finding->name) > terminal->width ? INDENT : x, BOLD,
                  finding->name);
    for (size_t k = 0; k < finding->line_count; k++)
        put_paragraph(terminal, INDENT, NULL, finding->lines[k]);
    if (finding->reproducer_json && strlen(finding->reproducer_json) > LONGEST_CONFIG) {
        put_paragraph(terminal, INDENT, tone_codes[TONE_MUTED],
                      "a config with its values reproduces it: see `reproducer` in the JSON report "
                      "(-o FILE.json)");
    } else if (finding->reproducer_json) {
        put_paragraph(terminal, INDENT, tone_codes[TONE_MUTED], "this config reproduces it:");
        put(terminal, INDENT, NULL, finding->reproducer_json); /* Whole, to be copied. */
        end_line(terminal);
    }
}

void write_terminal(struct page *page, struct screen screen, struct text *out) {
    struct terminal terminal = {page, out, screen.colour, screen.width ? screen.width : ANY_WIDTH,
                                0};
    put_paragraph(&terminal, 0, BOLD, page->title);
    for (size_t k = 0; k < page->fact_count; k++)
        put_paragraph(&terminal, 0, tone_codes[page->facts[k].tone], page->facts[k].text);
    for (size_t t = 0; t < page->table_count; t++) {
        end_line(&terminal);
        if (page->table_count > 1)
            put_paragraph(&terminal, 0, tone_codes[TONE_MUTED], page->tables[t].title);
        put_table(&terminal, &page->tables[t]);
    }
    for (const struct page_entry **finding = page_findings(page); *finding; finding++) {
        end_line(&terminal);
        put_finding(&terminal, *finding);
    }
    end_line(&terminal);
    put_paragraph(&terminal, 0, tone_codes[page->summary.tone], page->summary.text);
}
