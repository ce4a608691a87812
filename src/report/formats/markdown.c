/* GitHub's Markdown, for a pull request or a job summary. */
#include "report/formats/formats.h"

#include "report/escape.h"

static void put(struct text *out, const char *before, const char *text, const char *after) {
    text_add(out, before);
    escape_markdown(out, text);
    text_add(out, after);
}

static void put_table(const struct table *table, struct text *out) {
    put(out, "\n#### ", table->title, "\n\n");
    for (size_t c = 0; c < table->column_count; c++) {
        const char *group = table->columns[c].group;
        text_add(out, "| ");
        if (group && (c == 0 || group != table->columns[c - 1].group))
            put(out, "", group, ", ");
        put(out, "", table->columns[c].title, " ");
    }
    text_add(out, "|\n");
    for (size_t c = 0; c < table->column_count; c++)
        text_add(out, table->columns[c].numeric ? "|--:" : "|---");
    text_add(out, "|\n");

    for (size_t row = 0; row < table->cell_count; row += table->column_count) {
        for (size_t c = 0; c < table->column_count; c++) {
            const struct cell *cell = &table->cells[row + c];
            bool bold = cell->tone == TONE_BAD && *cell->text;
            put(out, bold ? "| **" : "| ", cell->text, bold ? "** " : " ");
        }
        text_add(out, "|\n");
    }
}

static void put_finding(const struct page_entry *finding, struct text *out) {
    put(out, "\n- **", finding->label, "** ");
    put(out, "", finding->name, "");
    for (size_t k = 0; k < finding->line_count; k++)
        put(out, "<br>", finding->lines[k], "");
    text_add(out, "\n");
    if (finding->reproducer_json) {
        /* One line of JSON can never be the fence that would end the block. */
        text_add(out, "  ```json\n  ");
        escape_plain(out, finding->reproducer_json);
        text_add(out, "\n  ```\n");
    }
}

void write_markdown(struct page *page, struct text *out) {
    static const char *const marks[TONE_COUNT] = {
        [TONE_GOOD] = "✅ **", [TONE_WARN] = "⚠️ **", [TONE_BAD] = "❌ **"};
    put(out, "### gpuelem: ", page->title, "\n\n");
    put(out, marks[page->summary.tone], page->summary.text, "**");
    /* Users' text never starts a line, where it could open a list or a rule. */
    for (size_t k = 0; k < page->fact_count; k++)
        put(out, page->facts[k].tone == TONE_WARN ? "<br>⚠️ " : "<br>", page->facts[k].text,
            "");
    text_add(out, "\n");
    for (const struct page_entry **finding = page_findings(page); *finding; finding++)
        put_finding(*finding, out);
    for (size_t t = 0; t < page->table_count; t++)
        put_table(&page->tables[t], out);
}
