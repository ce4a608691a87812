#include "report/formats/formats.h"

#include "report/escape.h"

#include <math.h>

static void put_details(const struct page_entry *entry, struct text *out) {
    for (size_t k = 0; k < entry->line_count; k++)
        escape_xml_between(out, "", entry->lines[k], "\n");
    if (entry->reproducer_json)
        escape_xml_between(out, "this config reproduces it:\n", entry->reproducer_json, "\n");
}

static void put_test(const struct page_entry *entry, struct text *out) {
    static const char *const elements[] = {
        [STATUS_FAIL] = "failure", [STATUS_ERROR] = "error", [STATUS_SKIP] = "skipped"};
    escape_xml_between(out, "    <testcase classname=\"gpuelem\" name=\"", entry->name, "\"");
    text_printf(out, " time=\"%.9f\"", fmax(entry->seconds, 0));
    if (entry->warns && entry->line_count) {
        text_add(out, ">\n      <system-out>");
        put_details(entry, out);
        text_add(out, "</system-out>\n    </testcase>\n");
        return;
    }
    if (entry->status == STATUS_PASS) {
        text_add(out, "/>\n");
        return;
    }
    text_printf(out, ">\n      <%s", elements[entry->status]);
    if (entry->status != STATUS_SKIP)
        escape_xml_between(out, " type=\"", entry->label, "\"");
    escape_xml_between(out, " message=\"", entry->line_count ? entry->lines[0] : "", "\">");
    put_details(entry, out);
    text_printf(out, "</%s>\n    </testcase>\n", elements[entry->status]);
}

static void put_counts(const struct page *page, struct text *out) {
    size_t counts[COUNT_OF(status_names)] = {0};
    double seconds = 0;
    for (size_t k = 0; k < page->entry_count; k++) {
        counts[page->entries[k].status]++;
        seconds += fmax(page->entries[k].seconds, 0);
    }
    text_printf(
        out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.9f\">\n",
        page->entry_count, counts[STATUS_FAIL], counts[STATUS_ERROR], counts[STATUS_SKIP], seconds);
}

void write_junit(const struct page *page, struct text *out) {
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gpuelem\"");
    put_counts(page, out);
    escape_xml_between(out, "  <testsuite name=\"", page->title, "\"");
    put_counts(page, out);
    for (size_t k = 0; k < page->entry_count; k++)
        put_test(&page->entries[k], out);
    text_add(out, "    <system-out>");
    for (size_t k = 0; k < page->fact_count; k++)
        escape_xml_between(out, "", page->facts[k].text, "\n");
    escape_xml_between(out, "", page->summary.text, "</system-out>\n");
    text_add(out, "  </testsuite>\n</testsuites>\n");
}
