#include "plan/space.h"

const int logical_order[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};

void walk_add(struct walk *walk, struct dimension dimension) {
    if (dimension.extent != 1)
        walk->dimensions[walk->rank++] = dimension;
}

struct walk walk_part(const struct walk *walk, int first, int end) {
    struct walk part = {0};
    for (int d = first; d < end; d++)
        walk_add(&part, walk->dimensions[d]);
    return part;
}

int64_t walk_count(const struct walk *walk) {
    int64_t count = 1;
    for (int d = 0; d < walk->rank; d++)
        count *= walk->dimensions[d].extent;
    return count;
}

int64_t walk_offset(const struct walk *walk, int track, int64_t position) {
    int64_t offset = 0;
    for (int d = 0; d < walk->rank; d++) {
        offset += position % walk->dimensions[d].extent * walk->dimensions[d].strides[track];
        position /= walk->dimensions[d].extent;
    }
    return offset;
}

static bool continues(const struct dimension *inner, const struct dimension *outer, int track) {
    return outer->strides[track] == inner->strides[track] * inner->extent;
}

int walk_even_rank(const struct walk *walk, int track) {
    int rank = walk->rank > 0;
    while (rank < walk->rank &&
           continues(&walk->dimensions[rank - 1], &walk->dimensions[rank], track))
        rank++;
    return rank;
}

static int first_output(const struct bench_case *c) {
    int out = case_tensor(c, "out");
    if (out >= 0 && c->tensors[out].is_output)
        return out;
    for (out = 0; !c->tensors[out].is_output;)
        out++;
    return out;
}

static struct space unmerged_space(const struct bench_case *c, struct space_request request) {
    struct space space = {.lead = first_output(c)};
    struct dimension dimensions[MAX_RANK] = {0};
    for (int t = 0; t < c->tensor_count; t++) {
        if (c->tensors[t].packed_bits)
            continue;
        struct layout seen = layout_expand(&c->tensors[t].layout, &c->shape);
        space.origins[t] = layout_origin(&seen);
        for (int d = 0; d < c->shape.rank; d++)
            dimensions[d].strides[t] = seen.strides[d];
    }
    int64_t index_stride = 1;
    for (int k = c->shape.rank - 1; k >= 0 && request.index_order; k--) {
        dimensions[request.index_order[k]].strides[TRACK_INDEX] = index_stride;
        index_stride *= c->shape.extents[request.index_order[k]];
    }
    const int *order =
        request.index_order && request.in_index_order ? request.index_order : logical_order;
    for (int k = c->shape.rank; k-- > 0;) {
        dimensions[order[k]].extent = c->shape.extents[order[k]];
        walk_add(&space.walk, dimensions[order[k]]);
    }
    return space;
}

static void reverse(struct space *space, struct dimension *dimension) {
    for (int t = 0; t < TRACK_COUNT; t++) {
        int64_t length = (dimension->extent - 1) * dimension->strides[t];
        space->displacements[t] += length;
        space->origins[t] += length;
        dimension->strides[t] = -dimension->strides[t];
    }
}

/* Afterwards the lead's strides are positive and rising. */
static void follow_lead(struct space *space) {
    struct dimension *dimensions = space->walk.dimensions;
    for (int d = 0; d < space->walk.rank; d++) {
        struct dimension moved = dimensions[d];
        if (moved.strides[space->lead] < 0)
            reverse(space, &moved);
        int place = d;
        for (; place > 0 && dimensions[place - 1].strides[space->lead] > moved.strides[space->lead];
             place--)
            dimensions[place] = dimensions[place - 1];
        dimensions[place] = moved;
    }
}

static struct walk merged(const struct walk *walk) {
    struct walk result = {0};
    for (int d = 0; d < walk->rank; d++) {
        bool joins = result.rank > 0;
        for (int t = 0; t < TRACK_COUNT && joins; t++)
            joins = continues(&result.dimensions[result.rank - 1], &walk->dimensions[d], t);
        if (joins)
            result.dimensions[result.rank - 1].extent *= walk->dimensions[d].extent;
        else
            walk_add(&result, walk->dimensions[d]);
    }
    return result;
}

struct space space_of_case(const struct bench_case *c, struct space_request request) {
    struct space space = unmerged_space(c, request);
    if (!request.in_index_order && !request.in_logical_order)
        follow_lead(&space);
    space.walk = merged(&space.walk);
    return space;
}

bool space_fits_32_bits(const struct bench_case *c, uint64_t margin) {
    bool fits = c->count + margin <= INT32_MAX;
    for (int t = 0; t < c->tensor_count; t++)
        fits = fits && layout_span(&c->tensors[t].layout) + margin <= INT32_MAX;
    return fits;
}

bool tensor_is_broadcast(const struct bench_case *c, int tensor) {
    return !c->tensors[tensor].packed_bits &&
           layout_distinct(&c->tensors[tensor].layout) <= c->count / 2;
}
