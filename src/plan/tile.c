#include "plan/tile.h"

#include "base/integer.h"

#include <stdlib.h>

enum {
    SPLIT_SECTOR_WEIGHT = 4,
    CACHED_SHARE = 16,
    CACHED_WEIGHT = 4,
    MEMORY_ATOM = 64,     /* What the memory fetches at a time. */
    ALIGNED_RUN = 128,    /* Direct reads of runs this long are efficient when aligned, */
    ANY_RUN = 1024,       /* and of runs this long wherever they start. */
    CACHED_OPERAND = 4096 /* An input this small stays in L1. */
};

struct memory_order memory_order_of(const struct walk *walk, int track) {
    struct memory_order order = {0};
    for (int d = 0; d < walk->rank; d++) {
        int64_t stride = llabs(walk->dimensions[d].strides[track]);
        if (stride == 0)
            continue;
        int place = order.count++;
        for (; place > 0 &&
               llabs(walk->dimensions[order.dimensions[place - 1]].strides[track]) > stride;
             place--)
            order.dimensions[place] = order.dimensions[place - 1];
        order.dimensions[place] = d;
    }
    return order;
}

static bool needs_staging(const struct space *space, const struct tensor *tensor, int track) {
    const struct dimension *dimensions = space->walk.dimensions;
    struct memory_order order = memory_order_of(&space->walk, track);
    int64_t size = dtypes[tensor->dtype].bytes;
    if (!tensor->is_input || tensor->is_output || order.count == 0 ||
        layout_distinct(&tensor->layout) * size <= CACHED_OPERAND ||
        llabs(dimensions[order.dimensions[0]].strides[track]) * size > WIDEST_ACCESS)
        return false;

    /* Follow the output for as long as the input agrees with it, or stands still. */
    int64_t reach = size, run = size;
    int agreed = 0, d = 0;
    for (; agreed < order.count; d++) {
        if (dimensions[d].strides[track] != 0 && order.dimensions[agreed] != d)
            break;
        reach *= dimensions[d].extent;
        if (dimensions[d].strides[track] != 0) {
            run *= dimensions[d].extent;
            agreed++;
        }
    }
    if (agreed == order.count || reach >= ANY_RUN)
        return false;
    int64_t starts = space->origins[track] | run / size;
    for (; d < space->walk.rank; d++)
        starts |= dimensions[d].strides[track];
    return reach < ALIGNED_RUN || starts * size % MEMORY_ATOM != 0;
}

bool tile_choose_staged(struct tile *tile, const struct bench_case *c) {
    bool any = false;
    for (int t = 0; t < c->tensor_count; t++)
        any |= tile->staged[t] = needs_staging(tile->space, &c->tensors[t], t);
    /* Once there are tiles, they also serve an input that would be read lane by lane. */
    for (int t = 0; t < c->tensor_count && any; t++) {
        int64_t step = llabs(tile->space->walk.dimensions[0].strides[t]);
        tile->staged[t] |= !c->tensors[t].is_output && step > 1 &&
                           step * dtypes[c->tensors[t].dtype].bytes <= WIDEST_ACCESS;
    }
    return any;
}

int64_t tile_apron(const struct tile *tile, int dimension) {
    return dimension == tile->apron.dimension ? tile->apron.length : 0;
}

int64_t tile_step(const struct tile *tile, int dimension) {
    return tile_apron(tile, dimension) ? tile->apron.step : tile->sizes[dimension];
}

/* A track's run within the tile, and the dimension whose growth would lengthen it, or -1. */
struct run {
    int64_t bytes;
    int open_dimension;
};

static struct run run_of(const struct tile *tile, const struct bench_case *c, int track) {
    struct memory_order order = memory_order_of(&tile->space->walk, track);
    struct run run = {dtypes[c->tensors[track].dtype].bytes, -1};
    for (int k = 0; k < order.count && run.open_dimension < 0; k++) {
        int d = order.dimensions[k];
        run.bytes *= tile->sizes[d];
        if (tile->sizes[d] < tile->space->walk.dimensions[d].extent)
            run.open_dimension = d;
    }
    return run;
}

static int64_t lead_bytes(const struct tile *tile, const struct bench_case *c) {
    return dtypes[c->tensors[tile->space->lead].dtype].bytes;
}

/* The largest power of two, up to a sector's elements, that the output's runs lie apart by. */
static int64_t run_spacing(const struct tile *tile, const struct bench_case *c,
                           int open_dimension) {
    const struct walk *walk = &tile->space->walk;
    int64_t all = SECTOR / lead_bytes(tile, c);
    for (int d = open_dimension; d < walk->rank; d++)
        all |= walk->dimensions[d].strides[tile->space->lead] * (d == open_dimension ? 0 : 1);
    return all & -all;
}

/* Whether neighbouring tiles write parts of one sector, which the L2 cache then has to fetch. */
static bool splits_sectors(const struct tile *tile, const struct bench_case *c) {
    struct run run = run_of(tile, c, tile->space->lead);
    if (run.open_dimension < 0 || tile->apron.length)
        return false;
    int64_t starts =
        tile->space->origins[tile->space->lead] | run_spacing(tile, c, run.open_dimension);
    return (starts * lead_bytes(tile, c) | run.bytes) % SECTOR != 0;
}

/* The dimension that lengthens the shortest run, or -1. The output wins a tie. */
static int dimension_to_grow(const struct tile *tile, const struct bench_case *c) {
    struct run shortest = run_of(tile, c, tile->space->lead);
    if (splits_sectors(tile, c))
        shortest.bytes /= SPLIT_SECTOR_WEIGHT;
    for (int t = 0; t < c->tensor_count; t++) {
        if (!tile->staged[t])
            continue;
        struct run run = run_of(tile, c, t);
        if (layout_distinct(&c->tensors[t].layout) <= c->count / CACHED_SHARE)
            run.bytes *= CACHED_WEIGHT;
        if (run.open_dimension >= 0 && run.bytes < shortest.bytes)
            shortest = run;
    }
    return shortest.open_dimension;
}

/* At most `wanted`, a power of two, but less where that would leave the last tile nearly empty. */
static int64_t even_size(int64_t extent, int64_t wanted, int vector) {
    if (wanted >= extent)
        return extent;
    uint64_t count = cdiv(extent, wanted);
    if (8 * count * wanted <= 9 * (uint64_t)extent)
        return wanted;
    return (int64_t)round_up(cdiv(extent, count), wanted > vector ? vector : 1);
}

void tile_choose_sizes(struct tile *tile, const struct bench_case *c, int64_t volume, int vector) {
    const struct walk *walk = &tile->space->walk;
    int64_t wanted[MAX_RANK], held = 1;
    tile->apron.length = 0;
    for (int d = 0; d < MAX_RANK; d++)
        tile->sizes[d] = wanted[d] = 1;
    for (int d; (d = dimension_to_grow(tile, c)) >= 0;) {
        int64_t size = even_size(walk->dimensions[d].extent, wanted[d] *= 2, vector);
        held = held / tile->sizes[d] * size;
        if (held > volume)
            break;
        tile->sizes[d] = size;
    }
}

void tile_choose_apron(struct tile *tile, const struct bench_case *c) {
    const struct space *space = tile->space;
    int d = run_of(tile, c, space->lead).open_dimension;
    if (!splits_sectors(tile, c) || space->walk.dimensions[0].strides[space->lead] != 1 ||
        d >= walk_even_rank(&space->walk, space->lead))
        return;
    int64_t extent = space->walk.dimensions[d].extent,
            inner = space->walk.dimensions[d].strides[space->lead];
    int64_t sector = SECTOR / lead_bytes(tile, c), spacing = run_spacing(tile, c, d);
    int64_t least_head = space->origins[space->lead] % spacing;
    int64_t length = (int64_t)cdiv(least_head + sector - spacing, inner);

    /* Steps of whole sectors, about as long as the tile, that share out the extent evenly. */
    uint64_t unit = sector / min_u64(sector, inner & -inner);
    int64_t step =
        (int64_t)round_up(cdiv(extent + length, cdiv(extent + length, tile->sizes[d])), unit);
    int64_t size = step + length - least_head / inner;
    if (length == 0 || 4 * length > step || 2 * size > 3 * tile->sizes[d] || 2 * size > extent)
        return;
    tile->sizes[d] = size;
    tile->apron.dimension = d;
    tile->apron.length = length;
    tile->apron.step = step;
}

int tile_run_rank(const struct tile *tile, const struct memory_order *order, int track,
                  int64_t largest_gap) {
    int64_t span = 1;
    int rank = 0;
    for (bool whole = true; whole && rank < order->count; rank++) {
        int d = order->dimensions[rank];
        const struct dimension *dimension = &tile->space->walk.dimensions[d];
        if (llabs(dimension->strides[track]) > span + largest_gap)
            break;
        span += (tile->sizes[d] - 1) * llabs(dimension->strides[track]);
        whole = tile->sizes[d] == dimension->extent;
    }
    return rank;
}

static void add_dimension(struct tile_walk *part, struct dimension dimension, int source) {
    if (dimension.extent == 1)
        return;
    part->sources[part->walk.rank] = source;
    walk_add(&part->walk, dimension);
}

struct tile_walk tile_walk_of(const struct tile *tile, const struct memory_order *order, int first,
                              int end) {
    struct tile_walk part = {0};
    for (int k = first; k < end; k++) {
        int d = order->dimensions[k];
        struct dimension dimension = tile->space->walk.dimensions[d];
        dimension.extent = tile->sizes[d];
        add_dimension(&part, dimension, d);
    }
    return part;
}

/* Whether tiles that neighbour along `d` touch the same memory: the ends of a run, or a broadcast.
 */
static bool shares_along(const struct tile *tile, const struct bench_case *c, int d,
                         uint64_t cache_bytes) {
    for (int t = 0; t < c->tensor_count; t++)
        if ((tile->staged[t] || t == tile->space->lead) && run_of(tile, c, t).open_dimension == d)
            return true;
    return space_rereads_along(c, &tile->space->walk, d, cache_bytes);
}

struct tile_walk tile_grid(const struct tile *tile, const struct bench_case *c,
                           uint64_t cache_bytes) {
    /* Tiles that share should meet in the cache, so those dimensions come first, shortest first. */
    struct walk urgency = tile->space->walk;
    for (int d = 0; d < urgency.rank; d++)
        urgency.dimensions[d].strides[0] =
            shares_along(tile, c, d, cache_bytes)
                ? (int64_t)cdiv(urgency.dimensions[d].extent, tile->sizes[d])
                : INT64_MAX;
    if (splits_sectors(tile, c))
        urgency.dimensions[run_of(tile, c, tile->space->lead).open_dimension].strides[0] = 1;
    struct memory_order order = memory_order_of(&urgency, 0);

    struct tile_walk grid = {0};
    for (int k = 0; k < order.count; k++) {
        int d = order.dimensions[k];
        struct dimension dimension = tile->space->walk.dimensions[d];
        dimension.extent =
            (int64_t)cdiv(dimension.extent + tile_apron(tile, d), tile_step(tile, d));
        for (int t = 0; t < TRACK_COUNT; t++)
            dimension.strides[t] *= tile_step(tile, d);
        add_dimension(&grid, dimension, d);
    }
    return grid;
}
