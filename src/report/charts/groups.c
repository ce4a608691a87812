#include "report/charts/groups.h"

#include "base/integer.h"
#include "base/list.h"
#include "report/charts/draw.h"
#include "report/escape.h"
#include "report/units.h"
#include "result/index.h"
#include "result/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Enough to find the panels that are drawn, without a search that grows with the square. */
enum { MAX_GROUPS = 16 * MAX_PANELS };

const char *const impl_kind_names[IMPL_KINDS] = {"tuned", "classic", "vendor", "user", "other"};

double drawn_rate(const struct result *result) {
    double rate = result_is_timed(result) ? result->timing.gb_per_s : NAN;
    return rate > 1e-12 && rate < 1e12 ? rate : NAN;
}

/* "268435456" reads better as "256Mi". */
static const char *short_shape(const char *shape, struct page *page) {
    static const char *const units[] = {"", "Ki", "Mi", "Gi"};
    char *end;
    uint64_t count = strtoull(shape, &end, 10);
    size_t unit = 0;
    for (; count && count % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        count /= 1024;
    return *end || !unit ? shape : page_printf(page, "%" PRIu64 "%s", count, units[unit]);
}

/* An id is NAME/DTYPE/SHAPE[/key=value...]/IMPL, and only the name may hold slashes of its own. */
static struct group name_group(const struct result *result, bool across_shapes, struct page *page) {
    char *stem = page_printf(page, "%.*s", id_stem_length(result->id), result->id);
    char *rest = result->dtype ? strstr(stem, page_printf(page, "/%s/", result->dtype)) : NULL;
    struct group group = {.name = stem, .details = "", .extent = ""};
    if (rest)
        *rest++ = '\0';
    for (int position = 0; rest; position++) {
        const char *part = strsep(&rest, "/");
        if (position == 1)
            part = across_shapes ? NULL : short_shape(part, page);
        group.details = show_joined(page, group.details, DOT, part);
        group.extent = position <= 1 ? group.details : group.extent;
    }
    return group;
}

static size_t impl_kind(const struct result *result) {
    const char *impl = result->impl ? result->impl : "";
    int kind = word_find(impl, strlen(impl), impl_kind_names, IMPL_KINDS);
    return kind < 0 ? IMPL_KINDS - 1 : (size_t)kind;
}

static void add_member(struct groups *groups, struct group named, struct member member,
                       struct page *page) {
    size_t g = 0;
    while (g < groups->count && (strcmp(groups->list[g].name, named.name) != 0 ||
                                 strcmp(groups->list[g].details, named.details) != 0))
        g++;
    if (g == MAX_GROUPS)
        return;
    if (g == groups->count)
        *LIST_ADD(&page->arena, groups->list, groups->count) = named;
    *LIST_ADD(&page->arena, groups->list[g].members, groups->list[g].member_count) = member;
}

/* Keys that do not fit a title would be cut in the middle. They are left out whole, unless they are
 * all that tells two groups apart. */
static void drop_long_keys(struct groups *groups, struct page *page) {
    enum { TITLE_CHARACTERS = 48 };
    struct group *end = groups->list + groups->count;
    for (struct group *group = groups->list; group < end; group++) {
        if (display_width(group->name) + display_width(group->details) <= TITLE_CHARACTERS ||
            group->details == group->extent)
            continue;
        int namesakes = 0;
        for (const struct group *other = groups->list; other < end; other++)
            namesakes +=
                strcmp(other->name, group->name) == 0 && strcmp(other->extent, group->extent) == 0;
        if (namesakes == 1)
            group->details = show_joined(page, group->extent, DOT, "…");
    }
}

struct groups groups_find(const struct series_set *set, bool across_shapes, struct page *page) {
    struct groups groups = {.series_count = min_u64(set->count, SERIES_COLOURS)};
    bool any_rate = false;
    for (size_t k = 0; k < set->case_count; k++) {
        const struct result *shown = NULL;
        for (size_t e = 0; e < groups.series_count; e++) {
            const struct series *series = &set->series[e];
            double rate = drawn_rate(series->results[k]);
            any_rate |= !isnan(rate);
            if (!isnan(rate) || result_is_bad(series->results[k]))
                shown = series->results[k];
            groups.top_gb_per_s =
                fmax(groups.top_gb_per_s, fmax(rate, series->facts->peak_gb_per_s));
        }
        if (shown)
            add_member(&groups, name_group(shown, across_shapes, page),
                       (struct member){k, impl_kind(shown)}, page);
    }
    if (!any_rate)
        return (struct groups){0};
    drop_long_keys(&groups, page);
    return groups;
}
