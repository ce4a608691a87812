#include "report/formats/formats.h"

#include "report/escape.h"

void write_csv(const struct page *page, struct text *out) {
    const struct table *table = &page->tables[0];
    size_t columns = table->column_count;
    for (size_t c = 0; c < columns; c++)
        text_printf(out, "%s%c", table->columns[c].title, c + 1 < columns ? ',' : '\n');
    for (size_t row = 0; row < table->cell_count; row += columns) {
        for (size_t c = 0; c < columns; c++) {
            if (table->columns[c].numeric) /* Our own digits, whose minus sign is no formula. */
                text_add(out, table->cells[row + c].text);
            else
                escape_csv(out, table->cells[row + c].text);
            text_add(out, c + 1 < columns ? "," : "\n");
        }
    }
}
