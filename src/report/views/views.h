/* Views decide what to say of a report, a fleet, a comparison or a trend, whatever the format. */
#pragma once

#include "report/fleet.h"
#include "report/page.h"
#include "result/trend.h"

/* For people, and for JUnit. */
void view_report(const struct report *report, struct page *page);
void view_fleet(const struct fleet *fleet, struct page *page);
void view_comparison(const struct comparison *comparison, struct page *page);
void view_trend(const struct trend *trend, struct page *page);

/* For programs: one table each. A report's comparison may be NULL. */
void records_of_report(const struct report *report, const struct comparison *comparison,
                       struct page *page);
void records_of_fleet(const struct fleet *fleet, struct page *page);
void records_of_trend(const struct trend *trend, struct page *page);
void records_of_comparison(const struct comparison *comparison, struct page *page);

/* The parts that views share. */
void view_add_results_table(const struct report *report, struct page *page);
/* Adds the result's message, faults, notes and reproducer. */
void view_explain_result(const struct result *result, struct page_entry *entry, struct page *page);
const char *view_labels(const struct report *report, struct page *page);
/* The driver, host, date and labels. */
const char *view_run_facts(const struct report *report, struct page *page);
/* Its labels, or else its file. */
const char *view_run_name(const struct report *report, struct page *page);
/* Adds facts that say which run this is, and what disturbed it. `side` is such as "base". */
void view_add_run(const char *side, const struct report *report, struct page *page);
/* Adds its entry. */
void view_add_change(const struct compare_options *options, const struct change *change,
                     struct page *page);
const char *view_change_remarks(const struct compare_options *options, const struct change *change,
                                struct page *page);
enum tone view_change_tone(const struct change *change);
/* "Gate failed at 3%: 7 same, 2 slower" */
struct cell view_gate_summary(const char *name, const size_t counts[VERDICT_COUNT], size_t failures,
                              const struct compare_options *options, struct page *page);
