#include "plan/tiled/staging.h"

#include "base/integer.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 128,
    PREFETCHED_RUN = 1024, /* What lies beside a tile's part of it is mostly another tile's. */
    BANKS = 32,
    BANK_BYTES = 4,
    MOST_PADDING = 3,
    LOWEST_SWIZZLE = 7,
    HIGHEST_SWIZZLE = 14
};

static int64_t swizzled(int64_t byte, int swizzle) {
    return swizzle ? byte ^ (byte >> (swizzle - 4) & 0x70) : byte;
}

/* The passes that shared memory needs for one warp to read one lane of its packs. */
static int bank_passes(const struct staging *staging, int track, int size, int64_t first_item) {
    const struct route *route = &staging->gather;
    int64_t row_packs = route_packs_per_row(route), words[WARP];
    int word_count = 0, loads[BANKS] = {0}, worst = 0;
    for (int64_t item = first_item; item < first_item + WARP; item++) {
        int64_t row = item / row_packs, pack = item % row_packs;
        if (route->in_patches) {
            row = row / PATCH_ROWS * PATCH_ROWS + item % WARP / PATCH_PACKS;
            pack = item / WARP * PATCH_PACKS % row_packs + item % PATCH_PACKS;
        }
        int64_t column = pack * route->vector + route->vector - 1 - route_head(route, 0, row);
        int64_t offset =
            walk_offset(&route->rows, track, row) + walk_offset(&route->columns, track, column);
        int64_t word =
            swizzled(staging->origin_bytes + offset * size, staging->swizzle) / BANK_BYTES;

        int seen = 0;
        while (seen < word_count && words[seen] != word)
            seen++;
        if (seen == word_count) {
            words[word_count++] = word;
            worst = (int)max_u64(worst, ++loads[word % BANKS]);
        }
    }
    return worst;
}

static void set_strides(struct walk *walk, const struct tile_walk *part, int track,
                        const int64_t strides[MAX_RANK]) {
    *walk = part->walk;
    for (int k = 0; k < walk->rank; k++)
        walk->dimensions[k].strides[track] = strides[part->sources[k]];
}

struct request {
    const struct tile_walk *rows, *columns;
    int track, size;
    int64_t granule;     /* In elements, as are the next two. */
    int64_t below, span; /* How far a run reaches below its origin, and in all. */
};

/* Rows get the least strides that keep their granules apart and equal the global ones modulo a
 * granule; the first gets `padding` granules more. */
static void place_rows(struct staging *staging, const struct request *request, int padding) {
    int64_t strides[MAX_RANK] = {0}, granule = request->granule;
    for (int k = 0; k < staging->run.walk.rank; k++)
        strides[staging->run.sources[k]] = staging->run.walk.dimensions[k].strides[request->track];

    int64_t gap = staging->aligned && request->below == 0 ? 0 : granule - 1;
    int64_t needed = request->span + gap + padding * granule;
    for (int k = 0; k < staging->rows.walk.rank; k++) {
        const struct dimension *row = &staging->rows.walk.dimensions[k];
        int64_t stride = needed + ((row->strides[request->track] - needed) & (granule - 1));
        strides[staging->rows.sources[k]] = stride;
        needed = stride * row->extent;
    }
    set_strides(&staging->shared_rows, &staging->rows, request->track, strides);
    set_strides(&staging->gather.rows, request->rows, request->track, strides);
    set_strides(&staging->gather.columns, request->columns, request->track, strides);
    staging->bytes = (int64_t)round_up(staging->origin_bytes + (needed + gap) * request->size,
                                       SWIZZLE_ALIGNMENT);
}

/* Tries paddings and swizzles on the first warps. Both cost something, so they must win. */
static void avoid_bank_conflicts(struct staging *staging, const struct request *request) {
    struct staging trial = *staging;
    int least_cost = INT32_MAX;
    for (int padding = 0; padding <= MOST_PADDING; padding++) {
        place_rows(&trial, request, padding);
        for (int k = LOWEST_SWIZZLE - 1; k <= HIGHEST_SWIZZLE; k++) {
            trial.swizzle = k < LOWEST_SWIZZLE ? 0 : k;
            trial.passes = 0;
            for (int64_t warp = 0; warp < TRIED_WARPS; warp++)
                trial.passes += bank_passes(&trial, request->track, request->size, 3 * warp * WARP);
            int cost = 2 * trial.passes + padding + (trial.swizzle ? 8 : 0);
            if (cost < least_cost) {
                least_cost = cost;
                *staging = trial;
            }
        }
    }
}

static bool starts_on_granules(const struct walk *walk, const struct request *request) {
    for (int d = 0; d < walk->rank; d++)
        if (walk->dimensions[d].strides[request->track] % request->granule)
            return false;
    return true;
}

static int64_t unbroken_elements(const struct walk *walk, const struct memory_order *order,
                                 int track) {
    int64_t count = 1;
    for (int k = 0; k < order->count; k++) {
        const struct dimension *dimension = &walk->dimensions[order->dimensions[k]];
        if (llabs(dimension->strides[track]) > count + count / 8)
            break;
        count *= dimension->extent;
    }
    return count;
}

struct staging staging_plan(const struct tile *tile, const struct route *route,
                            const struct tile_walk *rows, const struct tile_walk *columns,
                            int track) {
    int element_bytes = (int)tile_element_bytes(tile, track);
    struct request request = {rows, columns, track, element_bytes, WIDEST_ACCESS / element_bytes,
                              0,    1};
    struct memory_order order = memory_order_of(&tile->space->walk, track);
    int run_rank = tile_run_rank(tile, &order, track, request.granule - 1);
    struct staging staging = {.run = tile_walk_of(tile, &order, 0, run_rank),
                              .rows = tile_walk_of(tile, &order, run_rank, order.count),
                              .gather = *route};
    for (int k = 0; k < staging.run.walk.rank; k++) {
        const struct dimension *dimension = &staging.run.walk.dimensions[k];
        int64_t reach = (dimension->extent - 1) * dimension->strides[track];
        request.span += llabs(reach);
        request.below += reach < 0 ? -reach : 0;
    }
    staging.aligned = route->origins[track] % request.granule == 0 &&
                      starts_on_granules(&route->tiles, &request) &&
                      starts_on_granules(&staging.rows.walk, &request);
    if (unbroken_elements(&tile->space->walk, &order, track) * element_bytes >= PREFETCHED_RUN)
        staging.prefetch_bytes =
            request.span * element_bytes >= CACHE_LINE ? 2 * CACHE_LINE : CACHE_LINE;
    int64_t slack = staging.aligned && request.below == 0 ? 0 : request.granule - 1;
    staging.granules = (int)cdiv(request.span + slack, request.granule);
    staging.origin_bytes = (int64_t)round_up(request.below, request.granule) * element_bytes;

    /* Where packs are runs in shared memory too, they are read whole and cannot conflict. */
    place_rows(&staging, &request, 0);
    struct access access = route_access(&staging.gather, track);
    if (route->vector == 1 || llabs(access.step) > 1 ||
        (access.period && access.period < route->vector))
        avoid_bank_conflicts(&staging, &request);
    return staging;
}
