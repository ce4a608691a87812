/* Teams for rows, blocks and tiles.
 *
 * - Memory is fastest with just enough loads in flight, so a thread holds 32 bytes of each input.
 *   With 64, a softmax takes 2% longer. Light arithmetic within a warp gains 0.5% more with 16.
 * - A thread holds 64 bytes where it writes less than it reads, or where its own work would
 *   otherwise fill the issue slots. A row that starts early has two partial packs, and gets 128.
 * - The team is as large as that makes it: a few lanes, some warps, or a cluster of blocks. The
 *   group is then read once. A longer one is read again for each pass.
 * - A block's warps load together and then wait together, so an SM needs three blocks or more. The
 *   threads of a large team therefore take up to 8 packs, and a cluster has small blocks. */
#include "plan/stages/teams.h"

enum {
    LARGEST_BLOCK = 1024,
    LARGEST_CLUSTER = 8,
    CLUSTER_THREADS_PER_SM = 768, /* That is 80 registers. With 95, a softmax takes 25% longer. */
    USUAL_MOST_UNROLL = 8,
    FEW_ELEMENTS = 16,     /* They leave a thread at about 32 registers. */
    SHORT_ROW_BYTES = 256, /* With nothing to reduce, it is read in one access. */
    MOST_SHARED_BYTES = 40 << 10,
};

/* Instructions for each byte. An H200 can issue 6.8 while its memory runs at the peak. */
static const double light_instructions = 3.5, most_instructions = 5;

/* For a thread that holds so many bytes of each input. */
static double instructions_with(const struct codegen *gen, const struct stage *stage,
                                uint64_t bytes) {
    return stage_instructions(gen, stage, bytes / stage_element_bytes(gen, stage));
}

static bool is_light(const struct codegen *gen, const struct stage *stage) {
    return instructions_with(gen, stage, USUAL_BYTES / 2) <= light_instructions;
}

static uint64_t group_bytes(const struct codegen *gen, const struct stage *stage) {
    return stage_packs(stage) * stage_pack_bytes(gen, stage);
}

static uint64_t bytes_to_hold(const struct codegen *gen, const struct stage *stage) {
    if (stage->pass_count == 0)
        return group_bytes(gen, stage) <= SHORT_ROW_BYTES ? USUAL_BYTES / 2 : USUAL_BYTES;
    if (!stage_stores_elements(gen, stage) && (!stage->teams.shifts_rows || is_light(gen, stage)))
        return MANY_BYTES;
    if (stage->teams.shifts_rows && most_unroll(stage) >= USUAL_MOST_UNROLL)
        return MOST_BYTES;
    /* With four packs, a row of 257 would spill into a team twice as large, and take 20% longer. */
    if (stage->teams.shifts_rows)
        return stage_streams(stage) == 2 ? MANY_BYTES + WIDEST_ACCESS : MANY_BYTES;
    if (stage_moved_bytes(stage) < 2 * (uint64_t)stage_element_bytes(gen, stage) ||
        instructions_with(gen, stage, USUAL_BYTES) > most_instructions)
        return MANY_BYTES;
    bool fits_warp = group_bytes(gen, stage) <= WARP * USUAL_BYTES / 2;
    return fits_warp && is_light(gen, stage) ? USUAL_BYTES / 2 : USUAL_BYTES;
}

/* The threads that hold a whole group: a power of two up to a warp, and whole warps beyond. */
static uint64_t threads_to_hold(const struct codegen *gen, const struct stage *stage,
                                uint64_t unroll) {
    uint64_t packs = stage_packs(stage);
    uint64_t for_a_run = min_u64(cdiv(LEAST_RUN_BYTES, stage_pack_bytes(gen, stage)), WARP / 2);
    uint64_t threads = max_u64(cdiv(packs, unroll), min_u64(for_a_run, cdiv(packs, 2)));
    return threads <= WARP ? power_of_two_above(threads) : round_up(threads, WARP);
}

/* Whether threads would have too few loads in flight. A row of 768 bf16 gives each of 64
 * threads only 24 bytes, so it gets 32 threads. */
static bool is_starved(const struct codegen *gen, const struct stage *stage, uint64_t unroll) {
    uint64_t streams = stage_streams(stage);
    uint64_t room = min_u64(streams * unroll * stage_pack_bytes(gen, stage), USUAL_BYTES);
    return 8 * streams * group_bytes(gen, stage) < 7 * threads_to_hold(gen, stage, unroll) * room;
}

static bool has_clusters(const struct codegen *gen, const struct stage *stage) {
    const struct launch_overrides *given = &gen->c->launch;
    return gen->facts->kind == DEVICE_CUDA && gen->facts->architecture >= 90 && !given->grid &&
           given->block != WARP && stage->kind == STAGE_GROUPS && stage_reads_again(gen, stage) &&
           !groups_grow(stage);
}

/* The largest team that is one block. */
static uint64_t largest_block(const struct codegen *gen, const struct stage *stage,
                              uint64_t unroll) {
    if (!stage_reads_again(gen, stage) && stage->pass_count > 0 && is_light(gen, stage))
        return LARGEST_BLOCK; /* A plain sum is 1% faster with all its loads in flight. */
    bool holds_little = unroll * stage_pack_bytes(gen, stage) <= USUAL_BYTES ||
                        unroll * stage->teams.vector * stage_streams(stage) <= FEW_ELEMENTS;
    return stage_reads_again(gen, stage) && (holds_little || !has_clusters(gen, stage))
               ? LARGE_BLOCK
               : DEFAULT_BLOCK;
}

static bool wants_more_packs(const struct codegen *gen, const struct stage *stage,
                             uint64_t unroll) {
    uint64_t threads = threads_to_hold(gen, stage, unroll);
    if (unroll >= USUAL_MOST_UNROLL && has_clusters(gen, stage))
        return threads > (uint64_t)LARGEST_CLUSTER * DEFAULT_BLOCK;
    return is_starved(gen, stage, unroll) || threads > largest_block(gen, stage, unroll);
}

static uint64_t unroll_to_hold(const struct codegen *gen, const struct stage *stage) {
    uint64_t unroll = unroll_for(gen, stage, bytes_to_hold(gen, stage));
    while (!gen->c->launch.unroll && stage_reads_again(gen, stage) && unroll < most_unroll(stage) &&
           wants_more_packs(gen, stage, unroll))
        unroll++;
    return unroll;
}

/* How many blocks would hold so many threads; 1 where a cluster cannot. */
static uint64_t choose_cluster(const struct codegen *gen, const struct stage *stage,
                               uint64_t threads) {
    uint64_t given = gen->c->launch.block;
    if (!has_clusters(gen, stage) || threads > LARGEST_CLUSTER * (given ? given : DEFAULT_BLOCK))
        return 1;
    uint64_t blocks =
        min_u64(power_of_two_above(cdiv(threads, given ? given : SMALL_BLOCK)), LARGEST_CLUSTER);
    /* In blocks of three warps, an RMSNorm takes 10% longer. */
    return !given && blocks > 2 && threads <= blocks * (SMALL_BLOCK - WARP) ? blocks / 2 : blocks;
}

/* A softmax of 4096 bf16 has 512 packs, and gets 256 threads. One of 128 gets 8, and a block then
 * has 16 rows. */
static void choose_direct_team(const struct codegen *gen, struct stage *stage) {
    uint64_t unroll = unroll_to_hold(gen, stage);
    uint64_t team = threads_to_hold(gen, stage, unroll), block = gen->c->launch.block;
    uint64_t cluster = choose_cluster(gen, stage, team);

    if (!block && team <= largest_block(gen, stage, unroll)) {
        block = round_up(SMALL_BLOCK, team);
    } else if (cluster > 1) {
        block = block ? block : round_up(cdiv(team, cluster), WARP);
        team = block * cluster;
    } else if (!block) {
        /* Larger teams keep fewer groups in flight, so that L2 still has them for the next pass. */
        team = block = stage_reads_again(gen, stage) ? LARGE_BLOCK : DEFAULT_BLOCK;
        unroll = unroll_for(gen, stage, MANY_BYTES);
    } else {
        for (team = min_u64(team, block); block % team != 0;)
            team -= WARP;
    }
    stage->teams.block = (int)block;
    stage->teams.team = (int)team;
    stage->teams.unroll = (int)unroll;
}

/* Short rows go through shared memory where their packs are narrow, or too few for their team. */
static bool wants_shared(const struct codegen *gen, const struct stage *stage) {
    if (gen->c->impl != IMPL_TUNED || gen->c->launch.unroll || stage->pass_count == 0 ||
        stage->kind != STAGE_GROUPS || stage_packs(stage) == 0 || groups_grow(stage) ||
        !stage->main || !operand_is_dense(stage, stage->main))
        return false;
    return stage_pack_bytes(gen, stage) <= NARROW_PACK_BYTES ||
           (stage_packs(stage) <= WARP / 2 && is_starved(gen, stage, stage->teams.unroll));
}

/* A thread gets up to `bytes` of a row, or several short rows. With 128, that is 50 of a row of 197
 * bf16, or four rows of 7. Returns false if that does not fit. */
static bool choose_shared_team(const struct codegen *gen, struct stage *stage, uint64_t bytes) {
    uint64_t pack = stage_pack_bytes(gen, stage), most = bytes / pack;
    uint64_t team = power_of_two_above(cdiv(stage_packs(stage), most));
    uint64_t unroll = cdiv(stage_packs(stage), team);
    uint64_t rounds = max_u64(MANY_BYTES / pack / unroll, 1);
    uint64_t block = gen->c->launch.block ? gen->c->launch.block : SMALL_BLOCK;
    uint64_t elements = rounds * unroll * stage->teams.vector;
    if (team > WARP || elements > MOST_HELD_ELEMENTS ||
        block * elements * stage_moved_bytes(stage) > MOST_SHARED_BYTES)
        return false;
    stage->teams.block = (int)block;
    stage->teams.team = (int)team;
    stage->teams.unroll = (int)unroll;
    stage->teams.rounds = (int)rounds;
    return stage->teams.uses_shared = true;
}

void choose_team_along(const struct codegen *gen, struct stage *stage) {
    choose_direct_team(gen, stage);
    if (!wants_shared(gen, stage))
        return;
    /* One thread then takes a whole row of five wide packs, where two would leave a slot idle. */
    bool holds_most = instructions_with(gen, stage, MANY_BYTES) > light_instructions ||
                      stage_pack_bytes(gen, stage) == WIDEST_ACCESS;
    for (uint64_t bytes = holds_most ? MOST_BYTES : MANY_BYTES; bytes >= USUAL_BYTES; bytes /= 2)
        if (bytes >= stage_pack_bytes(gen, stage) && choose_shared_team(gen, stage, bytes))
            return;
}

/* Teams of 256 and 512 fill an SM exactly, and then have too much in flight. Large blocks lower
 * that, as each waits for its last warp: RMSNorm of 4096 takes 2% less. */
static bool wants_large_blocks(const struct codegen *gen, const struct stage *stage) {
    const struct teams *teams = &stage->teams;
    return !gen->c->launch.block && stage->pass_count == 1 && stage_streams(stage) == 1 &&
           (teams->team == DEFAULT_BLOCK || teams->team == LARGE_BLOCK) &&
           teams->team == teams->block &&
           teams->unroll * stage_pack_bytes(gen, stage) == USUAL_BYTES && is_light(gen, stage) &&
           stage_stores_elements(gen, stage) && gen->facts->threads_per_sm == 2 * LARGEST_BLOCK &&
           stage_groups(stage) * teams->team >= 4 * gen->facts->resident_threads;
}

void fit_resident_team(const struct codegen *gen, struct stage *stage) {
    struct teams *teams = &stage->teams;
    if (wants_large_blocks(gen, stage)) {
        teams->block = LARGEST_BLOCK;
        teams->least_blocks_per_sm = 2;
        return;
    }
    if (teams->team > teams->block && teams->block > SMALL_BLOCK)
        teams->least_blocks_per_sm = (int)max_u64(CLUSTER_THREADS_PER_SM / teams->block, 1);
    /* Weights that are loaded early hide their latency, but take registers. A team of many warps
     * has none to spare, unless the GPU is half empty. */
    bool has_room = teams->unroll * stage_pack_bytes(gen, stage) < MANY_BYTES &&
                    teams->team <= WARP && !teams->uses_shared;
    teams->loads_all_early =
        has_room || stage_groups(stage) * teams->team < gen->facts->resident_threads / 2;
}
