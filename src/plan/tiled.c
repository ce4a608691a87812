/* The plan of the tiled skeleton: a tile that fits shared memory, written out as C++ types. */
#include "base/integer.h"
#include "plan/body.h"
#include "plan/skeletons.h"
#include "plan/staging.h"
#include "plan/tile_choice.h"

#include <inttypes.h>

enum {
    LONG_RUN = 256,
    TILE_PACKS = 2048, /* Long runs on both sides. Wide elements get there with half. */
    LEAST_TILES_PER_SM = 4,
    MOST_PACKS_PER_THREAD = 32,
    MOST_PACKS_AT_ONCE = 4,
    LEAST_RESIDENT_TILES = 3,
    LEAST_SHARED_BYTES = 48 << 10, /* What every GPU can give a block. */
    LEAST_VOLUME = 64,
    HARMFUL_PASSES_PER_PACK = 32, /* Memory takes about 44 cycles to bring a warp its packs. */
};

struct tiling {
    struct tile tile;
    struct tile_walk grid, rows, columns;
    struct route route;
    int64_t displacements[TRACK_COUNT]; /* Of the first tile. */
    struct staging stagings[MAX_TENSORS];
    int64_t shared_bytes, items, rounds;
};

/* The columns for each step along their slowest dimension: the one that may be cut short. */
static int64_t inner_columns(const struct tiling *tiling) {
    const struct walk *columns = &tiling->columns.walk;
    return columns->rank ? walk_count(columns) / columns->dimensions[columns->rank - 1].extent : 1;
}

static void start_at_apron(struct tiling *tiling) {
    const struct tile *tile = &tiling->tile;
    struct route *route = &tiling->route;
    for (int t = 0; t < TRACK_COUNT; t++) {
        int64_t early =
            tile->apron.length * tile->space->walk.dimensions[tile->apron.dimension].strides[t];
        route->origins[t] -= early;
        tiling->displacements[t] = tile->space->displacements[t] - early;
    }
    if (tile->apron.length) {
        route->has_heads = true;
        route->apron.columns = (int)(tile->apron.length * inner_columns(tiling));
        route->apron.alignment = SECTOR / (int)tile_element_bytes(tile, route->lead);
        route->apron.packs = (int)(tile->apron.step * inner_columns(tiling) / route->vector);
    }
}

/* Returns the passes that shared memory needs. */
static int stage_inputs(struct tiling *tiling) {
    const struct tile *tile = &tiling->tile;
    const struct route *route = &tiling->route;
    tiling->items = route_packs_per_row(route) *
                    (int64_t)round_up(walk_count(&route->rows), route->in_patches ? PATCH_ROWS : 1);
    tiling->shared_bytes = 0;
    int passes = 0;
    for (int t = 0; t < tile->c->tensor_count; t++)
        if (tile->staged[t]) {
            tiling->stagings[t] = staging_plan(tile, route, &tiling->rows, &tiling->columns, t);
            tiling->shared_bytes += tiling->stagings[t].bytes;
            passes += tiling->stagings[t].passes;
        }
    return passes;
}

/* Within one row, swizzled granules reach only a quarter of the banks. */
static void stage_with_few_conflicts(struct tiling *tiling) {
    const struct route *route = &tiling->route;
    int passes = stage_inputs(tiling);
    if (passes * route->vector < TRIED_WARPS * HARMFUL_PASSES_PER_PACK ||
        route_packs_per_row(route) % PATCH_PACKS || walk_count(&route->rows) < 4 * PATCH_ROWS)
        return;
    struct tiling patched = *tiling;
    patched.route.in_patches = true;
    if (stage_inputs(&patched) < passes)
        *tiling = patched;
}

static void lay_out(struct tiling *tiling, const struct draft *draft, int64_t volume, int vector) {
    struct tile *tile = &tiling->tile;
    const struct space *space = tile->space;
    tile_choose_shape(tile, volume, vector);

    struct memory_order order = memory_order_of(&space->walk, space->lead);
    int column_rank = tile_run_rank(tile, &order, space->lead, 0);
    if (column_rank == 0)
        column_rank = 1;
    tiling->grid = tile_grid(tile, draft->facts->l2_bytes);
    tiling->columns = tile_walk_of(tile, &order, 0, column_rank);
    tiling->rows = tile_walk_of(tile, &order, column_rank, order.count);

    struct route *route = &tiling->route;
    *route = route_start(space, vector);
    route->tiles = tiling->grid.walk;
    route->rows = tiling->rows.walk;
    route->columns = tiling->columns.walk;
    route_fit_vector(route, draft->c);
    start_at_apron(tiling);
    stage_with_few_conflicts(tiling);
}

static bool is_cut_short(const struct tile *tile, int dimension) {
    return tile_apron(tile, dimension) ||
           tile->space->walk.dimensions[dimension].extent % tile->sizes[dimension] != 0;
}

static void emit_interval(struct text *out, const struct tiling *tiling, int dimension) {
    const struct tile *tile = &tiling->tile;
    int k = 0;
    while (k < tiling->grid.walk.rank && tiling->grid.sources[k] != dimension)
        k++;
    text_add(out, "Interval<");
    emit_coordinate(out, &tiling->grid.walk, k);
    text_printf(out, ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 ">",
                tile->sizes[dimension], tile_step(tile, dimension), tile_apron(tile, dimension),
                tile->space->walk.dimensions[dimension].extent);
}

static void emit_rows(struct text *out, const struct tiling *tiling, const struct tile_walk *rows) {
    text_printf(out, "Rows<%" PRId64, walk_count(&rows->walk));
    for (int k = 0; k < rows->walk.rank; k++)
        if (is_cut_short(&tiling->tile, rows->sources[k])) {
            text_add(out, ", Bound<");
            emit_coordinate(out, &rows->walk, k);
            text_add(out, ", ");
            emit_interval(out, tiling, rows->sources[k]);
            text_add(out, ">");
        }
    text_add(out, ">");
}

/* `base`, plus `weight` times the begin or the end of the run's slowest dimension, which is cut. */
static void emit_edge(struct text *out, const struct tiling *tiling, const struct tile_walk *run,
                      int64_t base, int64_t weight, bool at_end) {
    text_printf(out, "Edge<%" PRId64 ", %" PRId64 ", %" PRId64 ", ", base, at_end ? 0 : weight,
                at_end ? weight : 0);
    if (run->walk.rank)
        emit_interval(out, tiling, run->sources[run->walk.rank - 1]);
    else
        text_add(out, "Interval<Map<>, 1, 1, 0, 1>");
    text_add(out, ">");
}

/* Where a staged run ends: downward for a `direction` of -1, upward for 1. */
static void emit_run_edge(struct text *out, const struct tiling *tiling, int track, int direction) {
    const struct tile_walk *run = &tiling->stagings[track].run;
    int64_t base = direction > 0, stride = 0;
    for (int k = 0; k < run->walk.rank; k++) {
        const struct dimension *dimension = &run->walk.dimensions[k];
        stride = dimension->strides[track];
        if (stride * direction > 0)
            base += stride * (k + 1 < run->walk.rank ? dimension->extent - 1 : -1);
    }
    emit_edge(out, tiling, run, base, stride, stride * direction > 0);
}

static void emit_staged(struct text *out, const struct tiling *tiling, const struct tensor *tensor,
                        int track, int64_t start) {
    const struct staging *staging = &tiling->stagings[track];
    struct route global = {.tiles = tiling->grid.walk, .rows = staging->rows.walk};
    text_printf(out, "using Runs%d = Runs<", track);
    emit_rows(out, tiling, &staging->rows);
    text_add(out, ",\n    ");
    emit_course(out, &global, track);
    text_add(out, ", ");
    emit_map(out, &staging->shared_rows, track);
    text_add(out, ",\n    ");
    emit_run_edge(out, tiling, track, -1);
    text_add(out, ", ");
    emit_run_edge(out, tiling, track, 1);
    text_printf(out, ", %d, %d>;\nusing Tensor%d = StagedOperand<%s, %d, Runs%d, ",
                staging->granules, staging->prefetch_bytes, track, draft_type(tensor->dtype), track,
                track);
    emit_access(out, &staging->gather, track);
    text_printf(out, ", %" PRId64 ", %" PRId64 ", %d, %s>;\n", start + staging->origin_bytes,
                start + staging->bytes, staging->swizzle, staging->aligned ? "true" : "false");
}

/* The skeleton's WholeColumns. */
static int64_t whole_columns(const struct tiling *tiling) {
    const struct route *route = &tiling->route;
    int64_t columns = walk_count(&route->columns);
    if (route->apron.columns)
        return columns;
    if (route->has_heads || columns % route->vector)
        return -1;
    int cut = tiling->columns.sources[route->columns.rank ? route->columns.rank - 1 : 0];
    return inner_columns(tiling) * tiling->tile.space->walk.dimensions[cut].extent % route->vector
               ? columns
               : 0;
}

static void emit_skeleton(struct text *out, const struct tiling *tiling) {
    emit_place_and_heads(out, &tiling->route);
    text_add(out, "using Skeleton = Tiled<Body, Place, RowHeads, ");
    emit_rows(out, tiling, &tiling->rows);
    for (int at_end = 0; at_end < 2; at_end++) {
        text_add(out, ",\n    ");
        emit_edge(out, tiling, &tiling->columns, 0, inner_columns(tiling), at_end);
    }
    text_printf(out, ", %" PRId64 ", Seats<%" PRId64 ", %d>, %" PRId64 ">;\n",
                whole_columns(tiling), route_packs_per_row(&tiling->route),
                tiling->route.in_patches ? PATCH_ROWS : 1, tiling->rounds);
}

static bool has_wide_elements(const struct tile *tile) {
    return tile_element_bytes(tile, tile->space->lead) >= 4;
}

static bool has_direct_input(const struct tile *tile) {
    for (int t = 0; t < tile->c->tensor_count; t++)
        if (tile->c->tensors[t].is_input && !tile->staged[t])
            return true;
    return false;
}

/* A second round would wait for its own direct loads, and one long round lacks the registers where
 * packs are partial or have many lanes. */
static bool is_too_large_for_direct_loads(const struct tiling *tiling) {
    return has_direct_input(&tiling->tile) && tiling->items > TILE_PACKS * 5 / 8 &&
           (whole_columns(tiling) != 0 || tiling->route.vector == WIDEST_ACCESS);
}

/* Whether half as large a tile has runs that are long enough, and work for every thread. */
static bool half_would_do(struct tile tile, int vector) {
    int64_t volume = (int64_t)TILE_PACKS / 2 * vector, held = 1;
    tile_choose_shape(&tile, volume, vector);
    for (int d = 0; d < MAX_RANK; d++)
        held *= tile.sizes[d];
    for (int t = 0; t < tile.c->tensor_count; t++)
        if ((tile.staged[t] || t == tile.space->lead) && tile_run_of(&tile, t).bytes < LONG_RUN)
            return false;
    return held == volume;
}

static bool choose_tiling(struct tiling *tiling, const struct draft *draft) {
    const struct bench_case *c = draft->c;
    if (c->op->kind == OP_BINOMIAL || !tile_choose_staged(&tiling->tile))
        return false;
    int vector = natural_vector(c);
    int64_t packs = c->launch.unroll ? (int64_t)c->launch.unroll * draft->block
                                     : TILE_PACKS >> (has_wide_elements(&tiling->tile) ||
                                                      half_would_do(tiling->tile, vector));
    uint64_t room = max_u64(LEAST_SHARED_BYTES,
                            draft->facts->shared_bytes_per_sm / LEAST_RESIDENT_TILES - 1024);
    uint64_t least_tiles = (uint64_t)LEAST_TILES_PER_SM * draft->facts->sm_count;
    while (!c->launch.unroll && packs > draft->block && c->count < least_tiles * packs * vector)
        packs /= 2;
    for (int64_t volume = packs * vector; volume >= LEAST_VOLUME; volume /= 2) {
        lay_out(tiling, draft, volume, vector);
        if (!c->launch.unroll && is_too_large_for_direct_loads(tiling))
            continue;
        if ((uint64_t)tiling->shared_bytes <= room &&
            tiling->items <= (int64_t)MOST_PACKS_PER_THREAD * draft->block)
            return true;
    }
    return false;
}

/* Whole packs and few lanes take few registers, so larger blocks fit. */
static void choose_launch(struct draft *draft, struct tiling *tiling) {
    uint64_t wanted = draft_wanted_bytes_in_flight(draft);
    bool is_light = has_wide_elements(&tiling->tile)
                        ? tiling->items > TILE_PACKS / 4
                        : whole_columns(tiling) == 0 && tiling->items >= TILE_PACKS / 2;
    draft->shared_bytes = (uint32_t)tiling->shared_bytes;
    if (!draft->c->launch.block && wanted && is_light) {
        draft->block *= 2;
        /* A block spends a third of its time with nothing under way. */
        if (!has_direct_input(&tiling->tile) && whole_columns(tiling) == 0 &&
            tiling->items >= TILE_PACKS / 2)
            draft_limit_blocks(
                draft, max_u64(cdiv(3 * wanted / 2, draft_pack_traffic(draft) * tiling->items), 2));
    }
    uint64_t packs = cdiv(tiling->items, draft->block);
    tiling->rounds = (int64_t)cdiv(packs, MOST_PACKS_AT_ONCE);
    draft->unroll = (int)cdiv(packs, tiling->rounds);
}

bool plan_tiled(struct draft *draft, const struct space *space, const char *draws) {
    const struct bench_case *c = draft->c;
    struct tiling tiling = {.tile = {.c = c, .space = space}};
    if (!choose_tiling(&tiling, draft))
        return false;

    draft->plan->name = "tiled";
    draft->vector = tiling.route.vector;
    choose_launch(draft, &tiling);
    draft->columns_aligned = route_columns_are_aligned(&tiling.route);
    /* Offsets count from the apron, which is at most an eighth of a tensor. */
    draft->wide_index |= tiling.tile.apron.length && !space_fits_32_bits(c, INT32_MAX / 4);
    draft_include(draft, "tiled.cuh");
    emit_body(draft, draws);
    int64_t start = 0;
    for (int t = 0; t < c->tensor_count; t++) {
        if (!tiling.tile.staged[t]) {
            draft_operand(draft, &tiling.route, t);
            continue;
        }
        emit_staged(&draft->types, &tiling, &c->tensors[t], t, start);
        start += tiling.stagings[t].bytes;
    }
    emit_skeleton(&draft->types, &tiling);
    draft_elementwise_kernel(draft);

    const uint64_t tiles = walk_count(&tiling.grid.walk);
    draft->size_count = 1;
    draft_add_elementwise(draft, tiles, &tiles, tiling.displacements);
    return true;
}
