/* Teams for columns and other slow axes. A warp takes neighbouring groups, and the block's warps
 * share the work along each. */
#include "plan/stages/teams.h"

enum {
    PARTS_PER_THREAD = 4, /* When they are combined, */
    COMBINED_WIDTH = 4,   /* and how many groups a block then has. */
    LONG_COLUMN = 8192,
    CACHE_LINE = 128,
};

/* Columns that are read again stay in registers if a block can hold enough of them side by side.
 * A softmax down 256 rows of bf16 gets 32 threads of 8 packs, and a block has 8 such teams. */
static bool hold_columns(const struct codegen *gen, struct stage *stage) {
    const struct launch_overrides *given = &gen->c->launch;
    if (given->block || given->unroll || stage->kind != STAGE_GROUPS ||
        !stage_reads_again(gen, stage) || stage_packs(stage) == 0 || groups_grow(stage))
        return false;
    uint64_t width = min_u64(cdiv(LEAST_RUN_BYTES, stage_pack_bytes(gen, stage)), WARP);
    uint64_t most = most_unroll(stage);
    for (uint64_t unroll = cdiv(most, 2); unroll > 0 && unroll <= most; unroll *= 2) {
        uint64_t team = power_of_two_above(cdiv(stage_packs(stage), unroll));
        if (team * width > LARGE_BLOCK)
            continue;
        stage->teams.block = (int)max_u64(team * width, DEFAULT_BLOCK);
        stage->teams.team = (int)team;
        stage->teams.unroll = (int)unroll;
        return true;
    }
    return false;
}

/* How many groups a block has side by side. Long columns get just a cache line, since narrow blocks
 * leave fewer parts. */
static uint64_t choose_width(const struct codegen *gen, const struct stage *stage) {
    uint64_t width = stage->kind == STAGE_COMBINE ? COMBINED_WIDTH : WARP;
    while (stage_packs(stage) >= LONG_COLUMN && width > 1 &&
           width * stage_pack_bytes(gen, stage) > CACHE_LINE)
        width /= 2;
    return min_u64(width, power_of_two_above(stage_groups(stage)));
}

void choose_team_across(const struct codegen *gen, struct stage *stage) {
    if (hold_columns(gen, stage))
        return;
    struct teams *teams = &stage->teams;
    uint32_t given = gen->c->launch.block;
    teams->block = given ? (int)given : DEFAULT_BLOCK;
    teams->unroll =
        unroll_for(gen, stage,
                   stage->kind == STAGE_COMBINE ? PARTS_PER_THREAD * stage_pack_bytes(gen, stage)
                                                : MANY_BYTES);
    uint64_t wanted = power_of_two_above(cdiv(stage_packs(stage), teams->unroll));
    bool is_power_of_two = (teams->block & (teams->block - 1)) == 0;
    uint64_t most =
        is_power_of_two ? (uint64_t)teams->block >> ceil_log2(choose_width(gen, stage)) : 1;
    teams->team = (int)max_u64(min_u64(most, wanted), 1);
    /* Left to itself, the compiler would aim for 32 registers, and wait for each load in turn. */
    teams->least_blocks_per_sm = 1;
}
