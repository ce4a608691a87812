#include "check/stages/box.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

const int c_order[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};

static struct box groups_from(const struct box *box, const struct grouping *grouping,
                              bool must_start) {
    struct box groups = {.shape.rank = box->shape.rank};
    for (int d = 0; d < box->shape.rank; d++) {
        uint64_t length = (uint64_t)grouping->lengths[d], first = (uint64_t)box->first[d];
        uint64_t end = length == WHOLE_AXIS ? 1 : cdiv(first + box->shape.extents[d], length);
        groups.first[d] = (int64_t)(must_start ? cdiv(first, length) : first / length);
        groups.shape.extents[d] = (int64_t)end - groups.first[d];
    }
    return groups;
}

struct box box_groups(const struct box *box, const struct grouping *grouping) {
    return groups_from(box, grouping, false);
}

struct box box_own_groups(const struct box *box, const struct grouping *grouping) {
    return groups_from(box, grouping, true);
}

struct box box_of_group(const struct grouping *grouping, const struct shape *shape,
                        const int64_t *coordinates) {
    struct box box = {.shape.rank = shape->rank};
    for (int d = 0; d < shape->rank; d++) {
        int64_t length = grouping->lengths[d], first = coordinates[d] / length * length;
        box.first[d] = first;
        box.shape.extents[d] = (int64_t)min_u64((uint64_t)length, shape->extents[d] - first);
    }
    return box;
}

struct points points_of(const struct box *box, const struct grouping *grouping, struct box groups,
                        const int *order) {
    return (struct points){*grouping, groups, box, order, NULL, shape_count(&groups.shape)};
}

/* Along dimension d, the offset of each point's group. */
static void list_offsets(const struct points *points, int d, int64_t length, int64_t first,
                         uint64_t stride, uint64_t *offsets) {
    int64_t own = points->grouping.lengths[d], start = points->groups.first[d];
    int64_t count = points->groups.shape.extents[d];
    if (length == WHOLE_AXIS || (own == 1 && length == 1)) { /* These need no division. */
        uint64_t step = length == WHOLE_AXIS ? 0 : stride;
        uint64_t offset = (uint64_t)((length == WHOLE_AXIS ? 0 : start) - first) * stride;
        for (int64_t k = 0; k < count; k++, offset += step)
            offsets[k] = offset;
        return;
    }
    for (int64_t k = 0; k < count; k++) {
        int64_t at =
            (start + k) * own < points->box->first[d] ? points->box->first[d] : (start + k) * own;
        int64_t group = length == 1 ? at : at / length;
        offsets[k] = (uint64_t)(group - first) * stride;
    }
}

static void add_offset(const uint64_t *places, uint64_t offset, size_t count, uint64_t *out) {
#pragma omp simd
    for (size_t k = 0; k < count; k++)
        out[k] = places[k] + offset;
}

const uint64_t *points_places(const struct points *points, const struct grouping *grouping,
                              const struct box *groups, const int *order, struct arena *arena) {
    int rank = groups->shape.rank;
    uint64_t strides[MAX_RANK], stride = 1;
    for (int k = rank - 1; k >= 0; k--) {
        strides[order[k]] = stride;
        stride *= (uint64_t)groups->shape.extents[order[k]];
    }
    size_t count = shape_count(&points->groups.shape), done = 1;
    uint64_t *places = arena_adopt(arena, xrealloc(NULL, count + 1, sizeof *places));
    places[0] = 0;
    /* From the fastest dimension out, each repeats the places so far at its own offsets. */
    for (int k = rank - 1; k >= 0 && count > 0; k--) {
        int d = points->order[k];
        size_t extent = (size_t)points->groups.shape.extents[d];
        bool is_first = k == rank - 1;
        uint64_t *offsets = is_first ? places : xrealloc(NULL, extent, sizeof *offsets);
        list_offsets(points, d, grouping->lengths[d], groups->first[d], strides[d], offsets);
        for (size_t step = extent; !is_first && step-- > 0;)
            if (step > 0 || offsets[0] > 0)
                add_offset(places, offsets[step], done, places + step * done);
        done *= extent;
        if (!is_first)
            free(offsets);
    }
    return points->chosen
               ? gather_elements(places, sizeof *places, points->chosen, points->count, arena)
               : places;
}

const uint64_t *points_indices(const struct points *points, const struct grouping *grouping,
                               const struct shape *shape, struct arena *arena) {
    struct box all = {.shape = grouping_shape(grouping, shape)};
    return points_places(points, grouping, &all, c_order, arena);
}

/* With a constant size, each memcpy is one instruction. */
static inline void gather_each(char *to, const char *from, size_t bytes, const uint64_t *places,
                               size_t count) {
    for (size_t k = 0; k < count; k++)
        memcpy(to + k * bytes, from + places[k] * bytes, bytes);
}

const void *gather_elements(const void *from, int bytes, const uint64_t *places, size_t count,
                            struct arena *arena) {
    char *to = arena_adopt(arena, xrealloc(NULL, count + 1, (size_t)bytes));
    if (bytes == 1)
        gather_each(to, from, 1, places, count);
    else if (bytes == 2)
        gather_each(to, from, 2, places, count);
    else if (bytes == 4)
        gather_each(to, from, 4, places, count);
    else
        gather_each(to, from, 8, places, count);
    return to;
}
