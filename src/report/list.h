/* Arrays that grow inside an arena. */
#pragma once

#include "base/memory.h"

#include <string.h>

/* An array's capacity is the power of two at or above its count. */
NEVER_NULL static inline void *list_reserve(struct arena *arena, void *items, size_t count,
                                            size_t size) {
    if (items && (count & (count - 1)) != 0)
        return items;
    void *larger = arena_alloc(arena, count ? 2 * count : 1, size);
    return items ? memcpy(larger, items, count * size) : larger;
}

/* Adds an element and gives its address, which holds until the next one is added. */
#define LIST_ADD(arena, items, count)                                                              \
    ((items) = list_reserve(arena, items, count, sizeof *(items)), &(items)[(count)++])
