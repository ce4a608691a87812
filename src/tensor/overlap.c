/* Layouts that reach an element more than once: whether one does, and how many elements remain. */
#include "tensor/layout.h"

#include "base/integer.h"
#include "base/memory.h"

#include <stdlib.h>

/* Both problems are NP-hard. Only contrived layouts come near these limits. */
enum { MAX_SEARCH_STEPS = 1 << 22, MAX_BITMAP_SPAN = 1 << 28 };
#define MAX_SEARCH_SPAN (UINT64_C(1) << 61)

struct axis {
    int64_t stride, extent;
};

/* The dimensions that move through memory, with positive strides, the smallest first. */
struct axes {
    int count;
    struct axis axis[MAX_RANK];
};

static struct axes moving_axes(const struct layout *layout) {
    struct axes axes = {0};
    for (int d = 0; d < layout->shape.rank; d++) {
        if (layout->shape.extents[d] == 1 || layout->strides[d] == 0)
            continue;
        struct axis axis = {llabs(layout->strides[d]), layout->shape.extents[d]};
        int at = axes.count++;
        for (; at > 0 && axes.axis[at - 1].stride > axis.stride; at--)
            axes.axis[at] = axes.axis[at - 1];
        axes.axis[at] = axis;
    }
    return axes;
}

/* How far the first `count` axes can move together. */
static int64_t reach_of(const struct axes *axes, int count) {
    int64_t reach = 0;
    for (int k = 0; k < count; k++)
        reach += axes->axis[k].stride * (axes->axis[k].extent - 1);
    return reach;
}

static uint64_t points_of(const struct axes *axes) {
    uint64_t points = 1;
    for (int k = 0; k < axes->count; k++)
        points = saturating_mul(points, (uint64_t)axes->axis[k].extent);
    return points;
}

/* Whether moves along the first `count` axes can cancel `distance`; some axis must move. A stride
 * beyond the reach of all smaller ones leaves one move to try, so ordinary layouts take `count`
 * steps. True also when the steps run out. */
static bool can_return(const struct axes *axes, int count, int64_t distance, bool moved,
                       int *steps_left) {
    if (count == 0)
        return moved && distance == 0;
    struct axis axis = axes->axis[count - 1];
    int64_t slack = reach_of(axes, count - 1);
    distance = llabs(distance);
    int64_t first = moved ? (distance - slack) / axis.stride : 0;
    int64_t last = (distance + slack) / axis.stride;
    for (int64_t move = first > -axis.extent ? first : 1 - axis.extent;
         move <= last && move < axis.extent; move++)
        if (--*steps_left < 0 || can_return(axes, count - 1, distance - move * axis.stride,
                                            moved || move != 0, steps_left))
            return true;
    return false;
}

static bool axes_overlap(const struct axes *axes) {
    int steps_left = MAX_SEARCH_STEPS;
    return can_return(axes, axes->count, 0, false, &steps_left);
}

bool layout_overlaps_itself(const struct layout *layout) {
    uint64_t count = shape_count(&layout->shape), span = layout_span(layout);
    if (count == 0)
        return false;
    if (count > span || span > MAX_SEARCH_SPAN)
        return true;
    struct axes axes = moving_axes(layout);
    return points_of(&axes) < count || axes_overlap(&axes);
}

/* Joins axes that together walk one evenly spaced run, as a sliding window's do. */
static struct axes join_runs(const struct axes *axes) {
    struct axes joined = {0};
    for (int k = 0; k < axes->count; k++) {
        struct axis next = axes->axis[k], *run = joined.axis, *end = run + joined.count;
        while (run < end && (next.stride % run->stride || next.stride / run->stride > run->extent))
            run++;
        if (run < end)
            run->extent += next.stride / run->stride * (next.extent - 1);
        else
            joined.axis[joined.count++] = next;
    }
    return joined;
}

/* bitmap |= bitmap << shift */
static void add_shifted(uint64_t *bitmap, size_t words, uint64_t shift) {
    size_t whole = shift / 64, part = shift % 64;
    for (size_t k = words; k-- > whole;) {
        uint64_t carried = part && k > whole ? bitmap[k - whole - 1] >> (64 - part) : 0;
        bitmap[k] |= bitmap[k - whole] << part | carried;
    }
}

static uint64_t count_by_marking(const struct axes *axes) {
    uint64_t span = (uint64_t)reach_of(axes, axes->count) + 1;
    if (span > MAX_BITMAP_SPAN)
        return min_u64(span, points_of(axes));

    size_t words = cdiv(span, 64);
    uint64_t *bitmap = xcalloc(words, sizeof *bitmap), marked = 0;
    bitmap[0] = 1;
    for (int k = 0; k < axes->count; k++) {
        uint64_t stride = (uint64_t)axes->axis[k].stride, extent = (uint64_t)axes->axis[k].extent;
        for (uint64_t done = 1; done < extent; done *= 2)
            add_shifted(bitmap, words, min_u64(done, extent - done) * stride);
    }
    for (size_t k = 0; k < words; k++)
        marked += (uint64_t)__builtin_popcountll(bitmap[k]);
    free(bitmap);
    return marked;
}

uint64_t layout_distinct(const struct layout *layout) {
    uint64_t span = layout_span(layout);
    if (span == 0 || span > MAX_SEARCH_SPAN)
        return shape_count(&layout->shape);
    struct axes moving = moving_axes(layout), axes = join_runs(&moving);
    if (!axes_overlap(&axes))
        return points_of(&axes);

    uint64_t copies = 1; /* An axis that steps over all the others only repeats them. */
    while (axes.count > 0 && axes.axis[axes.count - 1].stride > reach_of(&axes, axes.count - 1))
        copies *= (uint64_t)axes.axis[--axes.count].extent;
    return copies * count_by_marking(&axes);
}
