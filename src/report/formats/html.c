/* One page that needs no other file, no script and no network. */
#include "report/formats/formats.h"

#include "base/embedded.h"
#include "report/escape.h"

static void put_element(struct text *out, const char *tag, const char *kind, enum tone tone,
                        const char *text) {
    text_printf(out, "<%s", tag);
    if (*kind || tone != TONE_PLAIN)
        text_printf(out, " class=\"%s %s\"", kind, tone_classes[tone]);
    escape_xml_between(out, ">", text, "");
    text_printf(out, "</%s>", tag);
}

static void put_head(const struct page *page, struct text *out) {
    text_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    escape_xml_between(out, "<title>gpuelem: ", page->title, "</title>\n");
    text_printf(out, "<style>\n%s%s</style>\n</head>\n", embedded_find("page.css"),
                embedded_find("chart.css"));
}

static void put_header(const struct page *page, struct text *out) {
    escape_xml_between(out, "<header>\n<p class=\"tool\">gpuelem</p>\n<h1>", page->title,
                       "</h1>\n");
    put_element(out, "p", "summary", page->summary.tone, page->summary.text);
    for (size_t k = 0; k < page->fact_count; k++)
        put_element(out, "p", "", page->facts[k].tone, page->facts[k].text);
    text_add(out, "\n</header>\n");
}

static void put_finding(const struct page_entry *finding, struct text *out) {
    text_printf(out, "<article class=\"%s\"><h3>", tone_classes[entry_tone(finding)]);
    put_element(out, "span", "badge", TONE_PLAIN, finding->label);
    escape_xml_between(out, " <code>", finding->name, "</code></h3>\n<pre>");
    for (size_t k = 0; k < finding->line_count; k++)
        escape_xml_between(out, "", finding->lines[k], "\n");
    text_add(out, "</pre>");
    if (finding->reproducer_json)
        escape_xml_between(out, "<p>This config reproduces it:</p><pre class=\"config\">",
                           finding->reproducer_json, "</pre>");
    text_add(out, "</article>\n");
}

static void put_chart(const struct chart *chart, struct text *out) {
    escape_xml_between(out, "<section class=\"chart\">\n<h2>", chart->title, "</h2>\n");
    put_element(out, "p", "", TONE_MUTED, chart->caption);
    text_add(out, "\n<ul class=\"legend\">");
    for (size_t k = 0; k < chart->legend_count; k++) {
        text_printf(out, "<li><svg width=\"18\" height=\"12\" aria-hidden=\"true\">%s</svg>",
                    chart->legend[k].svg);
        escape_xml_between(out, "", chart->legend[k].label, "</li>");
    }
    text_add(out, "</ul>\n<div class=\"panels\">\n");
    for (size_t k = 0; k < chart->panel_count; k++) {
        const struct panel *panel = &chart->panels[k];
        escape_xml_between(out, "<svg role=\"img\" aria-label=\"", panel->title, "\"");
        text_printf(out, " viewBox=\"0 0 %d %d\">\n%s</svg>\n", PANEL_WIDTH, panel->height,
                    panel->svg);
    }
    text_add(out, "</div>\n</section>\n");
}

static void put_groups(const struct table *table, struct text *out) {
    text_add(out, "<tr>");
    for (size_t c = 0, span; c < table->column_count; c += span) {
        const char *group = table->columns[c].group;
        span = table_group_span(table, c);
        text_printf(out, "<th class=\"group\" colspan=\"%zu\">", span);
        escape_xml_between(out, "", group ? group : "", "</th>");
    }
    text_add(out, "</tr>\n");
}

static const char *column_class(const struct table *table, size_t c) {
    const struct column *column = &table->columns[c];
    if (c > 0 && column->group != column[-1].group)
        return "figure first";
    if (column->optional && !column->group)
        return "figure optional";
    return column->numeric ? "figure" : column->is_verdict ? "verdict" : "";
}

static void put_table(const struct table *table, struct text *out) {
    escape_xml_between(out, "<section>\n<h2>", table->title,
                       "</h2>\n<div class=\"scroll\"><table>\n<thead>");
    if (table_has_groups(table))
        put_groups(table, out);
    text_add(out, "<tr>");
    for (size_t c = 0; c < table->column_count; c++)
        put_element(out, "th", column_class(table, c), TONE_PLAIN, table->columns[c].title);
    text_add(out, "</tr></thead>\n<tbody>\n");
    for (size_t row = 0; row < table->cell_count; row += table->column_count) {
        text_add(out, "<tr>");
        for (size_t c = 0; c < table->column_count; c++) {
            const struct cell *cell = &table->cells[row + c];
            put_element(out, "td", column_class(table, c), cell->tone, cell->text);
        }
        text_add(out, "</tr>\n");
    }
    text_add(out, "</tbody></table></div>\n</section>\n");
}

static void put_tables(const struct page *page, bool leading, struct text *out) {
    for (size_t t = 0; t < page->table_count; t++)
        if (page->tables[t].leads == leading)
            put_table(&page->tables[t], out);
}

void write_html(struct page *page, struct text *out) {
    put_head(page, out);
    text_add(out, "<body>\n");
    put_header(page, out);
    for (const struct page_entry **finding = page_findings(page); *finding; finding++)
        put_finding(*finding, out);
    put_tables(page, true, out);
    for (size_t k = 0; k < page->chart_count; k++)
        put_chart(&page->charts[k], out);
    put_tables(page, false, out);
    text_add(out, "</body>\n</html>\n");
}
