/* How one input's part of a tile lies in shared memory. */
#pragma once

#include "plan/tiled/tile.h"

enum { SWIZZLE_ALIGNMENT = 128, TRIED_WARPS = 4 };

struct staging {
    struct tile_walk run, rows; /* In the input's own order. */
    struct walk shared_rows;    /* `rows`, with the strides of shared memory. */
    struct route gather;        /* The output's route, likewise. */
    int granules;               /* The most that a run touches. */
    bool aligned;               /* Every run's origin is on a granule. */
    int prefetch_bytes;
    int passes; /* Of shared memory, for one lane of TRIED_WARPS warps. 0 where packs are runs. */
    int swizzle;
    int64_t origin_bytes; /* From the start of its room to the tile's first element. */
    int64_t bytes;        /* A multiple of SWIZZLE_ALIGNMENT. */
};

/* `rows` and `columns` are the route's. */
struct staging staging_plan(const struct tile *tile, const struct route *route,
                            const struct tile_walk *rows, const struct tile_walk *columns,
                            int track);
