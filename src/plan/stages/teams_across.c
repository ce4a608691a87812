/* Teams for columns and other slow axes. A warp takes neighbouring groups, and the block's warps
 * share the work along each. */
#include "plan/stages/teams.h"

enum {
    PARTS_PER_THREAD = 4, /* When they are combined, */
    COMBINED_WIDTH = 4,   /* and how many groups a block then has. */
    LONG_COLUMN = 1024,
    CACHE_LINE = 128,
};

static bool is_long(const struct stage *stage) {
    return stage->kind != STAGE_COMBINE && stage_packs(stage) >= LONG_COLUMN;
}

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

/* Whether the main operand's rows all start on a cache line, so that blocks share none. */
static bool has_whole_lines(const struct codegen *gen, const struct stage *stage) {
    int64_t starts = stage->main ? main_start_bits(stage) : 1;
    return starts * stage_element_bytes(gen, stage) % CACHE_LINE == 0;
}

/* How many groups a block has side by side. Long columns get just a cache line, since narrow blocks
 * leave fewer parts. Where rows start inside a line, narrow blocks take up to 8% longer. */
static uint64_t choose_width(const struct codegen *gen, const struct stage *stage) {
    uint64_t width = WARP;
    if (stage->kind == STAGE_COMBINE)
        width = COMBINED_WIDTH;
    else if (has_whole_lines(gen, stage))
        width = (is_long(stage) ? 1 : 2) * CACHE_LINE / stage_pack_bytes(gen, stage);
    uint64_t groups = stage_groups(stage) / (stage->kind == STAGE_PARTS ? stage->parts : 1);
    return min_u64(min_u64(width, WARP), power_of_two_above(groups));
}

/* Of each input. A thread that joins its team after a few loads wants twice as many in flight. */
static uint64_t bytes_in_flight(const struct codegen *gen, const struct stage *stage) {
    if (stage->kind == STAGE_COMBINE)
        return PARTS_PER_THREAD * stage_pack_bytes(gen, stage);
    if (stage->teams.is_ragged || stage_reads_again(gen, stage))
        return MANY_BYTES;
    return (is_long(stage) ? MANY_BYTES : MOST_BYTES) / stage_streams(stage);
}

void choose_team_across(const struct codegen *gen, struct stage *stage) {
    if (hold_columns(gen, stage))
        return;
    struct teams *teams = &stage->teams;
    uint32_t given = gen->c->launch.block;
    bool is_narrow = stage->kind != STAGE_COMBINE && !stage_reads_again(gen, stage) &&
                     has_whole_lines(gen, stage);
    teams->block = given ? (int)given : is_narrow ? SMALL_BLOCK : DEFAULT_BLOCK;
    teams->unroll = unroll_for(gen, stage, bytes_in_flight(gen, stage));
    uint64_t least_packs = min_u64(teams->unroll, unroll_for(gen, stage, MANY_BYTES));
    uint64_t wanted = power_of_two_above(cdiv(stage_packs(stage), least_packs));
    bool is_power_of_two = (teams->block & (teams->block - 1)) == 0;
    uint64_t most =
        is_power_of_two ? (uint64_t)teams->block >> ceil_log2(choose_width(gen, stage)) : 1;
    teams->team = (int)max_u64(min_u64(most, wanted), 1);
    /* Left to itself, the compiler would aim for 32 registers, and wait for each load in turn. The
     * parts of long columns must all fit the GPU at once. */
    teams->least_blocks_per_sm =
        is_long(stage) ? (int)max_u64(gen->facts->threads_per_sm / 2 / teams->block, 1) : 1;
}
