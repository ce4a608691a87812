/* Views reduced to their simplest form, for the devices. */
#pragma once

#include "device/device.h"

/* The same elements in the same order, with as few dimensions as can be, and at least one. */
struct view view_merge(const struct view *view);
/* The same set of elements, in the order of their addresses as far as strides allow. */
struct view view_in_memory_order(const struct view *view);

/* Of a merged view. */
static inline bool view_is_contiguous(const struct view *view) {
    return view->shape.rank == 1 && view->strides[0] == 1;
}

static inline void *as_pointer(uint64_t address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}
