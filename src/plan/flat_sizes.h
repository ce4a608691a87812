/* The sizes that a flat loop is launched with. The planner and an exported launcher both include
 * this, so it is C and C++ at once, and includes nothing. */
#pragma once

enum { FLAT_SIZE_COUNT = 6 };

struct flat_extent {
    uint64_t columns;     /* Elements in a row. */
    uint64_t items, idle; /* Packs, and the threads that go before the first. */
    uint64_t slabs, slab_items;
    bool starts_early, is_ragged; /* The first pack is partial; the last one may be. */
};

/* In a single row only the first and the last pack can be partial, so the slabs between them need
 * no bounds. With 1000 packs in slabs of 256, and both ends partial, those are slabs 1 and 2. */
static inline void flat_sizes(struct flat_extent loop, uint64_t sizes[FLAT_SIZE_COUNT]) {
    uint64_t first_whole = (loop.idle + loop.starts_early + loop.slab_items - 1) / loop.slab_items,
             end_whole = (loop.idle + loop.items - loop.is_ragged) / loop.slab_items;
    sizes[0] = first_whole;
    sizes[1] = end_whole > first_whole ? end_whole - first_whole : 0;
    sizes[2] = loop.idle;
    sizes[3] = loop.slabs;
    sizes[4] = loop.items;
    sizes[5] = loop.columns;
}
