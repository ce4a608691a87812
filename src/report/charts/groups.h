/* Sorts the timed and failed cases into the panels of a chart. */
#pragma once

#include "report/page.h"
#include "report/series.h"

/* Tuned, classic, vendor, user, and any other. */
enum { IMPL_KINDS = 5 };
extern const char *const impl_kind_names[IMPL_KINDS];

struct member {
    size_t index; /* Of the fleet's case. */
    size_t impl;  /* Into impl_kind_names. */
};

/* Cases whose ids differ only in the impl, or in the impl and the shape. */
struct group {
    const char *name;    /* "add" */
    const char *details; /* "f32 · 256Mi · y.order=f" */
    const char *extent;  /* "f32 · 256Mi": the details before the keys. */
    struct member *members;
    size_t member_count;
};

struct groups {
    struct group *list;
    size_t count;
    size_t series_count; /* Those that a chart has colours for. */
    double top_gb_per_s; /* Of all their rates and peaks. */
};

/* In order of first appearance. None when there is no rate to draw. */
struct groups groups_find(const struct series_set *set, bool across_shapes, struct page *page);

/* NaN unless it was timed and moved some bytes. */
double drawn_rate(const struct result *result);
