#include "report/page.h"

#include "base/list.h"

const char *const tone_classes[TONE_COUNT] = {"plain", "good", "warn", "bad", "muted"};

void page_add_fact(struct page *page, enum tone tone, const char *text) {
    if (text && *text)
        *LIST_ADD(&page->arena, page->facts, page->fact_count) = (struct cell){text, tone};
}

struct outcome *page_add_outcome(struct page *page, const char *name, const char *label,
                                 enum status status) {
    struct outcome *outcome = LIST_ADD(&page->arena, page->outcomes, page->outcome_count);
    *outcome = (struct outcome){.name = name, .label = label, .status = status};
    return outcome;
}

void outcome_add_text(struct page *page, struct outcome *outcome, const char *text) {
    while (text && *text) {
        int length = (int)strcspn(text, "\n");
        char *line = page_printf(page, "%.*s", length, text);
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        *LIST_ADD(&page->arena, outcome->lines, outcome->line_count) = line;
        text += length + (text[length] == '\n');
    }
}

enum tone status_tone(enum status status) {
    return status == STATUS_PASS ? TONE_GOOD : status == STATUS_SKIP ? TONE_WARN : TONE_BAD;
}

const struct outcome **page_findings(struct page *page) {
    static const enum tone order[] = {TONE_BAD, TONE_WARN, TONE_GOOD};
    const struct outcome **findings =
        arena_alloc(&page->arena, page->outcome_count + 1, sizeof(struct outcome *));
    size_t count = 0;
    for (size_t turn = 0; turn < COUNT_OF(order); turn++)
        for (size_t k = 0; k < page->outcome_count; k++)
            if (page->outcomes[k].line_count &&
                status_tone(page->outcomes[k].status) == order[turn])
                findings[count++] = &page->outcomes[k];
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

static void drop_empty_columns(struct table *table, struct arena *arena) {
    bool *used = arena_alloc(arena, table->column_count, sizeof *used);
    for (size_t k = 0; k < table->cell_count; k++)
        used[k % table->column_count] |= *table->cells[k].text != '\0';

    size_t cells = 0, columns = 0;
    for (size_t k = 0; k < table->cell_count; k++)
        if (used[k % table->column_count])
            table->cells[cells++] = table->cells[k];
    for (size_t c = 0; c < table->column_count; c++)
        if (used[c])
            table->columns[columns++] = table->columns[c];
    table->cell_count = cells;
    table->column_count = columns;
}

void page_drop_empty_parts(struct page *page) {
    size_t kept = 0;
    for (size_t t = 0; t < page->table_count; t++) {
        drop_empty_columns(&page->tables[t], &page->arena);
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
