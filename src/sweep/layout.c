/* Where a variant's tensors lie. */
#include "base/integer.h"
#include "sweep/variant.h"

#include <stdlib.h>

enum { PADDING = 3 };

/* It broadcasts wherever it did in the case. */
bool variant_tensor_shape(const struct constraints *constraints, const struct variant *variant,
                          int tensor, struct shape *shape) {
    const struct bench_case *c = constraints->c;
    const struct tensor *given = &c->tensors[tensor];
    if (given->has_own_shape || tensor_has_blocks(given)) {
        bool fits = case_refit_tensor(given, &c->shape, &variant->shape, shape, &(struct error){0});
        if (constraints->tables >> tensor & 1 && variant->table_rows)
            shape->extents[0] = (int64_t)variant->table_rows;
        return fits;
    }
    *shape = given->layout.shape;
    if (constraints->is_flat) {
        bool is_scalar = shape_count(shape) == 1 && c->count != 1;
        *shape = is_scalar ? (struct shape){0} : variant->shape;
        return true;
    }
    int missing = c->shape.rank - shape->rank;
    for (int d = 0; d < shape->rank; d++) {
        bool broadcasts = shape->extents[d] != c->shape.extents[missing + d] ||
                          (shape->extents[d] > 1 && given->layout.strides[d] == 0 && c->count > 0);
        shape->extents[d] = broadcasts ? 1 : variant->shape.extents[missing + d];
    }
    return true;
}

static void order_fastest_first(const struct layout *layout, int order[MAX_RANK]) {
    for (int k = 0; k < layout->shape.rank; k++) {
        int dimension = layout->shape.rank - 1 - k, at = k;
        for (; at > 0 && llabs(layout->strides[order[at - 1]]) > llabs(layout->strides[dimension]);
             at--)
            order[at] = order[at - 1];
        order[at] = dimension;
    }
}

/* Say that rows of 16 become rows of 5. A stride of 32 holds two whole rows, and becomes 10. A
 * stride of 19 is a row and a padding of 3, and becomes 8. */
static int64_t refit(int64_t distance, int64_t given_span, int64_t span) {
    if (distance % given_span == 0)
        return distance / given_span * span;
    return distance > given_span ? span + (distance - given_span) : span;
}

/* The offset is refitted too: in shared rows it says which part of the row a tensor is. */
static struct layout fit_given(const struct layout *given, const struct shape *shape,
                               uint64_t alignment) {
    struct layout layout = layout_contiguous(shape);
    layout.offset = given->offset;
    int order[MAX_RANK];
    order_fastest_first(given, order);
    int64_t given_span = 1, span = 1;
    for (int k = 0; k < shape->rank; k++) {
        int d = order[k];
        int64_t given_stride = llabs(given->strides[d]);
        if (given_stride == 0 || (given->shape.extents[d] <= 1 && shape->extents[d] <= 1))
            continue;
        int64_t stride = refit(given_stride, given_span, span);
        if (given_stride > given_span && (uint64_t)given_stride % alignment == 0)
            stride = (int64_t)round_up((uint64_t)stride, alignment);
        layout.strides[d] = given->strides[d] < 0 ? -stride : stride;
        given_span = given_stride * (int64_t)max_u64((uint64_t)given->shape.extents[d], 1);
        span = stride * (int64_t)max_u64((uint64_t)shape->extents[d], 1);
        if (given->offset % given_span == 0)
            layout.offset = given->offset / given_span * span;
    }
    return layout;
}

/* Dense, with dimension `first` the fastest and the others following in steps of `step`. */
static void pack_from(struct layout *layout, int first, int step) {
    int rank = layout->shape.rank;
    int64_t stride = 1;
    for (int k = 0; k < rank; k++) {
        int d = k == 0 ? first : step > 0 ? k : rank - k - (rank - k <= first);
        layout->strides[d] = stride;
        stride *= layout->shape.extents[d];
    }
}

/* Leaves a gap before each step of the `slower` slowest dimensions. */
static void pad(struct layout *layout, int slower, uint64_t alignment) {
    int order[MAX_RANK] = {0}, rank = layout->shape.rank;
    order_fastest_first(layout, order);
    uint64_t first = abs_i64(layout->strides[order[rank - slower]]);
    uint64_t stride = (cdiv(first, alignment) + PADDING) * alignment;
    for (int k = rank - slower; k < rank; k++) {
        int d = order[k];
        layout->strides[d] = layout->strides[d] < 0 ? -(int64_t)stride : (int64_t)stride;
        stride *= max_u64((uint64_t)layout->shape.extents[d], 1);
    }
}

/* As a view [batch, heads, tokens, width] of memory that is [batch, tokens, heads, width]. */
static void swap_before_rows(struct layout *layout) {
    int heads = layout->shape.rank - 3;
    *layout = layout_contiguous(&layout->shape);
    layout->strides[heads] = layout->strides[heads + 1];
    layout->strides[heads + 1] *= layout->shape.extents[heads];
}

static void scale_strides(struct layout *layout, int64_t factor) {
    for (int d = 0; d < layout->shape.rank; d++)
        layout->strides[d] *= factor;
}

static void arrange(struct layout *layout, enum arrangement arrangement, uint64_t alignment) {
    if (layout->shape.rank == 0)
        return;
    switch (arrangement) {
    case ARRANGE_TRANSPOSED:
        pack_from(layout, 0, 1);
        break;
    case ARRANGE_CHANNELS_LAST:
        pack_from(layout, layout->shape.rank > 1, -1);
        break;
    case ARRANGE_SWAPPED:
        if (layout->shape.rank > 2)
            swap_before_rows(layout);
        break;
    case ARRANGE_PADDED:
        pad(layout, 1, alignment);
        break;
    case ARRANGE_PADDED_ROWS:
        pad(layout, layout->shape.rank - (layout->shape.rank > 1), alignment);
        break;
    case ARRANGE_GAPPED:
        scale_strides(layout, 2);
        break;
    default:
        break;
    }
}

struct layout variant_layout(const struct constraints *constraints, const struct variant *variant,
                             int tensor) {
    const struct bench_case *c = constraints->c;
    const struct tensor *given = &c->tensors[tensor];
    if (given->packed_bits)
        return layout_contiguous(
            &(struct shape){1, {(int64_t)cdiv(shape_count(&variant->shape), 8)}});
    struct view_choice view = variant->tensors[given->owner].view;
    struct shape shape;
    variant_tensor_shape(constraints, variant, tensor, &shape);
    if (given->is_swizzled)
        return layout_contiguous(&shape);
    if (tensor_is_field(c, tensor) && !constraints->is_flat) {
        struct layout as_given = given->layout;
        as_given.shape = shape;
        return as_given;
    }
    const struct shape whole = shape;
    int missing = given->has_own_shape ? 0 : variant->shape.rank - shape.rank;
    for (int d = 0; d < shape.rank; d++)
        if (view.broadcast >> (missing + d) & 1)
            shape.extents[d] = 1;

    uint64_t aligned = aligned_elements(constraints, tensor);
    bool is_dense = constraints->is_flat || view.arrangement == ARRANGE_CONTIGUOUS;
    struct layout layout =
        is_dense ? layout_contiguous(&shape) : fit_given(&given->layout, &shape, aligned);
    arrange(&layout, view.arrangement, aligned);
    for (int d = 0; d < shape.rank; d++)
        if (view.reversed >> (missing + d) & 1)
            layout.strides[d] = -layout.strides[d];
    /* Code that sees a tensor's own shape gets a broadcast as `expand` gives it. So does a
     * reduction, whose outputs' shapes follow from those of its inputs. */
    if (view.broadcast && (constraints->traits.keeps_shapes || program_has_stages(c->program)))
        layout = layout_expand(&layout, &whole);
    /* The stride of an extent of 1 is arbitrary, and a reproducer leaves it unsaid. */
    if (layout_is_contiguous(&layout) && !tensor_shares_rows(c, tensor))
        layout = layout_contiguous(&layout.shape);

    int64_t bits = dtypes[given->dtype].bits;
    int64_t owner_bits = dtypes[c->tensors[given->owner].dtype].bits;
    layout.offset = (tensor_shares_rows(c, tensor) ? layout.offset : 0) +
                    variant->tensors[given->owner].offset * owner_bits / bits;
    return layout;
}

uint64_t variant_footprint(const struct constraints *constraints, const struct variant *variant) {
    uint64_t most = shape_count(&variant->shape);
    struct shape shape;
    for (int t = 0; t < constraints->c->tensor_count; t++)
        if (constraints->c->tensors[t].has_own_shape &&
            variant_tensor_shape(constraints, variant, t, &shape))
            most = max_u64(most, shape_count(&shape));
    return most;
}
