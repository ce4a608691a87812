#include "report/page.h"

#include "base/list.h"

#include <stdlib.h>

const char *const tone_classes[TONE_COUNT] = {"plain", "good", "warn", "bad", "muted"};

void page_add_fact(struct page *page, enum tone tone, const char *text) {
    if (text && *text)
        *LIST_ADD(&page->arena, page->facts, page->fact_count) = (struct cell){text, tone};
}

struct page_entry *page_add_entry(struct page *page, const char *name, const char *label,
                                  enum status status) {
    struct page_entry *entry = LIST_ADD(&page->arena, page->entries, page->entry_count);
    *entry = (struct page_entry){.name = name, .label = label, .status = status};
    return entry;
}

void entry_add_text(struct page *page, struct page_entry *entry, const char *text) {
    while (text && *text) {
        int length = (int)strcspn(text, "\n");
        char *line = page_printf(page, "%.*s", length, text);
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        *LIST_ADD(&page->arena, entry->lines, entry->line_count) = line;
        text += length + (text[length] == '\n');
    }
}

enum tone status_tone(enum status status) {
    return status == STATUS_PASS ? TONE_GOOD : status == STATUS_SKIP ? TONE_WARN : TONE_BAD;
}

enum tone entry_tone(const struct page_entry *entry) {
    return entry->warns ? TONE_WARN : status_tone(entry->status);
}

static int worst_first(const void *left, const void *right) {
    static const int urgency[TONE_COUNT] = {[TONE_WARN] = 1, [TONE_BAD] = 2};
    const struct page_entry *a = *(const struct page_entry **)left,
                            *b = *(const struct page_entry **)right;
    int order = urgency[entry_tone(b)] - urgency[entry_tone(a)];
    order = order ? order : (a->severity < b->severity) - (a->severity > b->severity);
    return order ? order : (a > b) - (a < b);
}

const struct page_entry **page_findings(struct page *page) {
    const struct page_entry **findings =
        arena_alloc(&page->arena, page->entry_count + 1, sizeof(struct page_entry *));
    size_t count = 0;
    for (size_t k = 0; k < page->entry_count; k++)
        if (page->entries[k].line_count)
            findings[count++] = &page->entries[k];
    qsort(findings, count, sizeof(struct page_entry *), worst_first);
    return findings;
}

void page_add_table(struct page *page, const char *title, const struct column *columns) {
    *LIST_ADD(&page->arena, page->tables, page->table_count) = (struct table){.title = title};
    for (; columns->title; columns++)
        page_add_column(page, *columns);
}

void page_add_column(struct page *page, struct column column) {
    struct table *table = &page->tables[page->table_count - 1];
    *LIST_ADD(&page->arena, table->columns, table->column_count) = column;
}

void page_add_cell(struct page *page, enum tone tone, const char *text) {
    struct table *table = &page->tables[page->table_count - 1];
    *LIST_ADD(&page->arena, table->cells, table->cell_count) =
        (struct cell){text ? text : "", tone};
}

void table_drop_column(struct table *table, size_t column) {
    size_t kept = 0;
    for (size_t k = 0; k < table->cell_count; k++)
        if (k % table->column_count != column)
            table->cells[kept++] = table->cells[k];
    table->cell_count = kept;
    table->column_count--;
    memmove(&table->columns[column], &table->columns[column + 1],
            (table->column_count - column) * sizeof *table->columns);
}

static void drop_empty_columns(struct table *table) {
    for (size_t c = table->column_count; c-- > 0;) {
        bool used = false;
        for (size_t k = c; k < table->cell_count; k += table->column_count)
            used |= *table->cells[k].text != '\0';
        if (!used)
            table_drop_column(table, c);
    }
}

void page_drop_empty_parts(struct page *page) {
    size_t kept = 0;
    for (size_t t = 0; t < page->table_count; t++) {
        drop_empty_columns(&page->tables[t]);
        if (page->tables[t].column_count)
            page->tables[kept++] = page->tables[t];
    }
    page->table_count = kept;
}

size_t table_group_span(const struct table *table, size_t column) {
    const char *group = table->columns[column].group;
    size_t end = column + 1;
    while (group && end < table->column_count && table->columns[end].group == group)
        end++;
    return end - column;
}

bool table_has_groups(const struct table *table) {
    return table->columns[table->column_count - 1].group;
}
