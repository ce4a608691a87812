/* The tiled plan, for inputs whose fastest dimension is not the output's.
 *
 * Example: out = x + y in bf16, 16384 x 16384, with y transposed. A warp that read y in the
 * output's order would use 2 bytes of each 32-byte sector, so y is staged in shared memory. From 1
 * x 1, the tile doubles along the output's rows or y's until it holds 2048 packs of 8: 128 x 128,
 * which gives both tensors runs of 256 bytes and takes 32 KiB. Each of 512 threads then stores 4
 * packs. */
#include "base/integer.h"
#include "plan/arithmetic.h"
#include "plan/body.h"
#include "plan/occupancy.h"
#include "plan/planners.h"
#include "plan/tiled/tiling.h"

enum {
    LONG_RUN = 256,
    TILE_PACKS = 2048, /* Wide elements need half as many. */
    SMALL_TILE_PACKS = 512,
    LEAST_TILES_PER_SM = 4,
    MOST_PACKS_PER_THREAD = 32,
    MOST_PACKS_AT_ONCE = 4,
    LEAST_RESIDENT_TILES = 3,
    LEAST_SHARED_BYTES = 48 << 10, /* What every GPU can give a block. */
    LEAST_VOLUME = 64,
};

static bool has_wide_elements(const struct tile *tile) {
    return tile_element_bytes(tile, tile->space->out) >= 4;
}

static bool has_direct_input(const struct tile *tile) {
    for (int t = 0; t < tile->c->tensor_count; t++)
        if (tile->c->tensors[t].is_input && !tile->staged[t])
            return true;
    return false;
}

/* Inputs that are not staged must be loaded in one round, or the next would stall on them. A long
 * round runs out of registers if packs are partial or have 16 lanes. */
static bool is_too_large_for_direct_loads(const struct tiling *tiling) {
    return has_direct_input(&tiling->tile) && tiling->items > TILE_PACKS * 5 / 8 &&
           (tiling_whole_columns(tiling) != 0 || tiling->sched.vector == WIDEST_ACCESS);
}

static bool has_runs_of(const struct tile *tile, int64_t bytes) {
    for (int t = 0; t < tile->c->tensor_count; t++)
        if ((tile->staged[t] || t == tile->space->out) && tile_run_of(tile, t).bytes < bytes)
            return false;
    return true;
}

/* The elements that a tile of at most `packs` holds, or 0 if a run would be under `bytes`. */
static int64_t volume_with_runs_of(struct tile tile, int64_t bytes, int64_t packs, int vector) {
    tile_choose_shape(&tile, packs * vector, vector);
    int64_t volume = 1;
    for (int d = 0; d < MAX_RANK; d++)
        volume *= tile.sizes[d];
    return has_runs_of(&tile, bytes) ? volume : 0;
}

static int64_t wanted_packs(const struct tile *tile, const struct codegen *gen, int vector) {
    if (tile->c->launch.unroll)
        return (int64_t)tile->c->launch.unroll * gen->block;
    /* Half as large a tile will do if it has work for every thread. */
    int64_t packs = TILE_PACKS, half = TILE_PACKS / 2;
    if (has_wide_elements(tile) ||
        volume_with_runs_of(*tile, LONG_RUN, half, vector) == half * vector)
        packs = half;
    /* Heavy arithmetic on narrow elements gains more from a small tile than short runs cost it.
     * In f32 they cost up to 7%. */
    int64_t least_run = has_wide_elements(tile) ? LONG_RUN : LONG_RUN / 2;
    if (arithmetic_is_heavy(gen) && volume_with_runs_of(*tile, least_run, SMALL_TILE_PACKS, vector))
        packs = SMALL_TILE_PACKS;
    uint64_t least_tiles = (uint64_t)LEAST_TILES_PER_SM * gen->facts->sm_count;
    while (packs > gen->block && tile->c->count < least_tiles * packs * vector)
        packs /= 2;
    return packs;
}

static bool choose_tiling(struct tiling *tiling, const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    if (c->op->kind == OP_BINOMIAL || !tile_choose_staged(&tiling->tile))
        return false;
    int vector = natural_vector(c, tiling->tile.space);
    uint64_t room = max_u64(LEAST_SHARED_BYTES, occupancy_shared_bytes(gen, LEAST_RESIDENT_TILES));
    for (int64_t volume = wanted_packs(&tiling->tile, gen, vector) * vector; volume >= LEAST_VOLUME;
         volume /= 2) {
        tiling_lay_out(tiling, gen, volume, vector);
        if (!c->launch.unroll && is_too_large_for_direct_loads(tiling))
            continue;
        if ((uint64_t)tiling->shared_bytes <= room &&
            tiling->items <= (int64_t)MOST_PACKS_PER_THREAD * gen->block)
            return true;
    }
    return false;
}

/* Whole packs and few lanes take few registers, so larger blocks fit. Heavy arithmetic gets small
 * tiles and blocks, so that some load while the others compute. A thread takes four packs, or two
 * in short runs of narrow elements: with four, a transposed bf16 sin(x) * cos(x) is 20% slower. */
static void choose_launch(struct codegen *gen, struct tiling *tiling) {
    uint64_t wanted = occupancy_wanted_bytes(gen);
    bool is_full = tiling_whole_columns(tiling) == 0 && tiling->items >= TILE_PACKS / 2;
    bool is_lean = has_wide_elements(&tiling->tile) ? tiling->items > TILE_PACKS / 4 : is_full;
    gen->shared_bytes = (uint32_t)tiling->shared_bytes;
    bool is_free = !gen->c->launch.block && wanted;
    if (is_free && arithmetic_is_heavy(gen)) {
        bool takes_four = has_wide_elements(&tiling->tile) || has_runs_of(&tiling->tile, LONG_RUN);
        if (tiling->items <= (takes_four ? SMALL_TILE_PACKS : SMALL_TILE_PACKS / 2))
            gen->block /= 2;
    } else if (is_free && is_lean) {
        gen->block *= 2;
        /* A block has no loads in flight for a third of its time. */
        if (is_full && !has_direct_input(&tiling->tile))
            occupancy_limit_blocks(
                gen, max_u64(cdiv(3 * wanted / 2, occupancy_pack_bytes(gen) * tiling->items), 2));
    }
    uint64_t packs = cdiv(tiling->items, gen->block);
    tiling->rounds = (int64_t)cdiv(packs, MOST_PACKS_AT_ONCE);
    gen->unroll = (int)cdiv(packs, tiling->rounds);
}

/* The slowest dimension's extent stays out of the source if no tile spans two of its steps. */
static void describe_launch(const struct tiling *tiling, struct launch_rule *rule) {
    const struct loops *space = &tiling->tile.space->loops, *grid = &tiling->grid.loops;
    int slowest = space->rank - 1;
    rule->is_tiled = true;
    rule->is_fixed =
        tiling->tile.sizes[slowest] > 1 || tiling->grid.sources[grid->rank - 1] != slowest;
    int64_t steps = rule->is_fixed ? 1 : space->dimensions[slowest].extent;
    rule->elements = (uint64_t)(loops_size(space) / steps);
    rule->items = (uint64_t)(loops_size(grid) / steps);
}

bool plan_tiled(struct codegen *gen, const struct space *space, const char *draws) {
    const struct bench_case *c = gen->c;
    struct tiling tiling = {.tile = {.c = c, .space = space}};
    if (!choose_tiling(&tiling, gen))
        return false;

    gen->plan->name = "tiled";
    gen->vector = tiling.sched.vector;
    choose_launch(gen, &tiling);
    gen->columns_aligned = schedule_columns_are_aligned(&tiling.sched);
    if (tiling.tile.halo.length) /* Offsets count from it. It is at most an eighth of a tensor. */
        gen->rule.index_margin = INT32_MAX / 4;
    gen->wide_index |= !space_fits_32_bits(c, gen->rule.index_margin);
    describe_launch(&tiling, &gen->rule);
    codegen_include(gen, "tiled.cuh");
    emit_body(gen, draws);
    tiling_emit_types(&tiling, gen);
    codegen_elementwise_kernel(gen);

    const uint64_t tiles = loops_size(&tiling.grid.loops);
    gen->size_count = 1;
    codegen_add_elementwise(gen, tiles, &tiles, tiling.displacements);
    return true;
}
