/* The plan of the tiled skeleton: how large a tile is, and how it is launched. */
#include "base/integer.h"
#include "plan/body.h"
#include "plan/occupancy.h"
#include "plan/skeletons.h"
#include "plan/tiled/choice.h"
#include "plan/tiled/tiling.h"

enum {
    LONG_RUN = 256,
    TILE_PACKS = 2048, /* Long runs on both sides. Wide elements get there with half. */
    LEAST_TILES_PER_SM = 4,
    MOST_PACKS_PER_THREAD = 32,
    MOST_PACKS_AT_ONCE = 4,
    LEAST_RESIDENT_TILES = 3,
    LEAST_SHARED_BYTES = 48 << 10, /* What every GPU can give a block. */
    LEAST_VOLUME = 64,
};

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
           (tiling_whole_columns(tiling) != 0 || tiling->route.vector == WIDEST_ACCESS);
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

static int64_t wanted_packs(const struct tile *tile, const struct draft *draft, int vector) {
    if (tile->c->launch.unroll)
        return (int64_t)tile->c->launch.unroll * draft->block;
    int64_t packs =
        has_wide_elements(tile) || half_would_do(*tile, vector) ? TILE_PACKS / 2 : TILE_PACKS;
    uint64_t least_tiles = (uint64_t)LEAST_TILES_PER_SM * draft->facts->sm_count;
    while (packs > draft->block && tile->c->count < least_tiles * packs * vector)
        packs /= 2;
    return packs;
}

static bool choose_tiling(struct tiling *tiling, const struct draft *draft) {
    const struct bench_case *c = draft->c;
    if (c->op->kind == OP_BINOMIAL || !tile_choose_staged(&tiling->tile))
        return false;
    int vector = natural_vector(c);
    uint64_t room =
        max_u64(LEAST_SHARED_BYTES, occupancy_shared_bytes(draft, LEAST_RESIDENT_TILES));
    for (int64_t volume = wanted_packs(&tiling->tile, draft, vector) * vector;
         volume >= LEAST_VOLUME; volume /= 2) {
        tiling_lay_out(tiling, draft, volume, vector);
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
    uint64_t wanted = occupancy_wanted_bytes(draft);
    bool is_full = tiling_whole_columns(tiling) == 0 && tiling->items >= TILE_PACKS / 2;
    bool is_light = has_wide_elements(&tiling->tile) ? tiling->items > TILE_PACKS / 4 : is_full;
    draft->shared_bytes = (uint32_t)tiling->shared_bytes;
    if (!draft->c->launch.block && wanted && is_light) {
        draft->block *= 2;
        /* A block spends a third of its time with nothing under way. */
        if (is_full && !has_direct_input(&tiling->tile))
            occupancy_limit_blocks(
                draft,
                max_u64(cdiv(3 * wanted / 2, occupancy_pack_bytes(draft) * tiling->items), 2));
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
    tiling_emit_types(&tiling, draft);
    draft_elementwise_kernel(draft);

    const uint64_t tiles = walk_count(&tiling.grid.walk);
    draft->size_count = 1;
    draft_add_elementwise(draft, tiles, &tiles, tiling.displacements);
    return true;
}
