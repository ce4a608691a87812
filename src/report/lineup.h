/* What stands side by side in tables and charts: each device of a small fleet, or each model of a
 * large one, for which the median card of each case speaks. */
#pragma once

#include "report/fleet.h"

enum { MAX_SIDE_BY_SIDE = 8 };

struct entrant {
    const char *label;
    const struct device_facts *facts;
    const struct result **results; /* By the fleet's case; NULL where there is none. */
};

struct lineup {
    struct entrant *entrants;
    size_t count;
    const struct fleet_case *cases;
    size_t case_count;
};

struct lineup lineup_build(const struct fleet *fleet, struct arena *arena);

/* How many times as fast as `base` a result is. NaN unless both were timed. */
double speed_ratio(const struct result *result, const struct result *base);
