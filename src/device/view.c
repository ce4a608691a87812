#include "device/view.h"

struct view view_of_bytes(uint64_t address, uint64_t bytes) {
    return (struct view){
        .origin = address, .element_bytes = 1, .shape = {1, {(int64_t)bytes}}, .strides = {1}};
}

struct view view_merge(const struct view *view) {
    struct view merged = view_of_bytes(view->origin, 1);
    merged.element_bytes = view->element_bytes;
    int rank = 0;
    for (int d = 0; d < view->shape.rank; d++) {
        int64_t extent = view->shape.extents[d], stride = view->strides[d], span;
        if (extent == 0)
            return view_of_bytes(view->origin, 0);
        if (extent == 1)
            continue;
        if (rank > 0 && !__builtin_mul_overflow(extent, stride, &span) &&
            merged.strides[rank - 1] == span)
            merged.shape.extents[rank - 1] *= extent;
        else
            merged.shape.extents[rank++] = extent;
        merged.strides[rank - 1] = stride;
        merged.shape.rank = rank;
    }
    return merged;
}

struct view view_in_memory_order(const struct view *view) {
    struct view given = view_merge(view), sorted = given;
    for (int d = 0; d < given.shape.rank; d++) {
        int64_t stride = given.strides[d], extent = stride == 0 ? 1 : given.shape.extents[d];
        if (stride < 0) {
            sorted.origin += (uint64_t)(stride * (extent - 1) * given.element_bytes);
            stride = -stride;
        }
        int place = d;
        for (; place > 0 && sorted.strides[place - 1] < stride; place--) {
            sorted.strides[place] = sorted.strides[place - 1];
            sorted.shape.extents[place] = sorted.shape.extents[place - 1];
        }
        sorted.strides[place] = stride;
        sorted.shape.extents[place] = extent;
    }
    return view_merge(&sorted);
}
