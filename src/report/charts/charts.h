/* Each adds one chart to the page, unless there is nothing to draw. */
#pragma once

#include "report/page.h"
#include "report/series.h"
#include "result/trend.h"

/* Bandwidth by device and impl, a panel for each case. */
void chart_bars(const struct series_set *set, struct page *page);
/* Bandwidth against size, with the peak and the L2 cache marked. */
void chart_sizes(const struct series_set *set, struct page *page);
/* Whether most cases are points on a curve of several sizes, which says more than their bars. */
bool chart_sizes_lead(const struct series_set *set, struct page *page);
/* How far each card lies from the median of its model. */
void chart_cards(const struct fleet *fleet, struct page *page);
/* Each case's time over the runs, with its levels. */
void chart_trend(const struct trend *trend, struct page *page);
/* Each result's error against each of its inputs, with the wrong ranges marked. */
void chart_errors(const struct report *report, struct page *page);
/* Each change in time with its interval. */
void chart_changes(const struct comparison *comparison, struct page *page);
