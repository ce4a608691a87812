/* A soak's part of a page. Each adds nothing for other reports. */
#pragma once

#include "report/fleet.h"
#include "report/page.h"

void view_add_soak(const struct report *report, struct page *page);
/* Each reading of a soak over time, a line for each device. */
void chart_soak(const struct fleet *fleet, struct page *page);
