#include "plan/tiled/tiling.h"

#include "base/integer.h"
#include "plan/tiled/choice.h"

enum { HARMFUL_PASSES_PER_PACK = 32 }; /* Memory takes about 44 cycles to bring a warp its packs. */

int64_t tiling_inner_columns(const struct tiling *tiling) {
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
        route->apron.columns = (int)(tile->apron.length * tiling_inner_columns(tiling));
        route->apron.alignment = SECTOR / (int)tile_element_bytes(tile, route->lead);
        route->apron.packs = (int)(tile->apron.step * tiling_inner_columns(tiling) / route->vector);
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

void tiling_lay_out(struct tiling *tiling, const struct draft *draft, int64_t volume, int vector) {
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

int64_t tiling_whole_columns(const struct tiling *tiling) {
    const struct route *route = &tiling->route;
    int64_t columns = walk_count(&route->columns);
    if (route->apron.columns)
        return columns;
    if (route->has_heads || columns % route->vector)
        return -1;
    int cut = tiling->columns.sources[route->columns.rank ? route->columns.rank - 1 : 0];
    return tiling_inner_columns(tiling) * tiling->tile.space->walk.dimensions[cut].extent %
                   route->vector
               ? columns
               : 0;
}
