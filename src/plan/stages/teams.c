/* How a stage's threads share its groups.
 *
 * - The team follows from the group's shape and not from the number of groups, so a row gives the
 *   same bytes in any batch. Only long rows depart from that, when they are few or misaligned.
 * - On the CPU, barriers and shuffles are slow, so a team is one thread, unless the case sets
 *   `launch.block`. */
#include "plan/stages/teams.h"

enum {
    ATOMICS_PER_THREAD = 4,
    LEAST_SLABS_PER_PART = 2,
    FEW_SLABS = 3,
    CPU_THREADS = 4096, /* Worth splitting for. */
    CPU_PACKS_PER_PART = 1024,
};

static bool is_tuned(const struct codegen *gen) {
    return gen->c->impl == IMPL_TUNED;
}

static bool has_lone_threads(const struct codegen *gen) {
    uint32_t block = gen->c->launch.block;
    return block ? block % WARP != 0 : gen->facts->kind == DEVICE_CPU;
}

uint64_t stage_blocks(const struct stage *stage) {
    const struct teams *teams = &stage->teams;
    return teams->team > teams->block
               ? stage_groups(stage) * (teams->team / teams->block)
               : cdiv(stage_groups(stage), (uint64_t)(teams->block / teams->team) * teams->rounds);
}

int unroll_for(const struct codegen *gen, const struct stage *stage, uint64_t bytes) {
    if (is_tuned(gen) && gen->c->launch.unroll)
        return (int)gen->c->launch.unroll;
    if (!is_tuned(gen) || has_lone_threads(gen))
        return 1;
    if (stage->pass_count == 0 && stage_adds_atomically(gen, stage))
        return ATOMICS_PER_THREAD;
    return (int)min_u64(cdiv(bytes, stage_pack_bytes(gen, stage)), MOST_UNROLL);
}

uint64_t most_unroll(const struct stage *stage) {
    return min_u64(MOST_HELD_ELEMENTS / (stage->teams.vector * stage_streams(stage)), MOST_UNROLL);
}

/* With nothing to reduce, groups are pieces of rows, so what is constant in a row is still computed
 * once for many elements. */
static void cut_rows(const struct codegen *gen, struct stage *stage) {
    stage->axes[0].length = WHOLE_AXIS;
    stage_choose_vector(gen, stage);
    int64_t piece =
        (int64_t)DEFAULT_BLOCK * stage->teams.vector * unroll_for(gen, stage, USUAL_BYTES);
    if (stage->axes[0].extent > piece || stage->axes[0].per_row)
        stage->axes[0].length = piece - (stage->teams.shifts_rows ? stage->teams.vector : 0);
}

bool groups_grow(const struct stage *stage) {
    for (int d = 0; d < stage->rank; d++)
        if (stage->axes[d].per_row && stage->axes[d].length == WHOLE_AXIS && stage_walks(stage, d))
            return true;
    return false;
}

/* Among a few slabs, a short last one wastes many loads, so the others share its packs. Ten packs
 * a thread are two slabs of five, and not three of four. */
static void even_out_slabs(const struct codegen *gen, struct stage *stage, uint64_t packs) {
    uint64_t slabs = packs / stage->teams.unroll;
    if (is_tuned(gen) && !gen->c->launch.unroll && stage->pass_count > 0 &&
        stage->kind == STAGE_GROUPS && !stage_reads_again(gen, stage) &&
        packs > (uint64_t)stage->teams.unroll && slabs <= FEW_SLABS)
        stage->teams.unroll = (int)min_u64(cdiv(packs, slabs), MOST_UNROLL);
}

void stage_choose_teams(const struct codegen *gen, struct stage *stage) {
    struct teams *teams = &stage->teams;
    *teams = (struct teams){.rounds = 1};
    if (stage->pass_count == 0)
        cut_rows(gen, stage);
    else
        stage_choose_vector(gen, stage);
    stage_find_constants(gen->c->program, stage);
    teams->unroll = unroll_for(gen, stage, USUAL_BYTES);
    teams->is_across =
        stage->kind == STAGE_COMBINE ? stage_groups(stage) >= WARP : stage->axes[0].length == 1;
    if (has_lone_threads(gen)) {
        teams->block = gen->c->launch.block ? (int)gen->c->launch.block : WARP;
        teams->team = 1;
        return;
    }
    if (teams->is_across)
        choose_team_across(gen, stage);
    else
        choose_team_along(gen, stage);

    uint64_t packs = stage_packs(stage), needed = cdiv(packs, teams->team);
    even_out_slabs(gen, stage, needed);
    teams->is_resident = is_tuned(gen) && stage->kind != STAGE_PARTS && packs > 0 &&
                         !groups_grow(stage) && needed <= (uint64_t)teams->unroll;
    if (teams->is_resident)
        teams->unroll = (int)needed;
    if (teams->is_resident && !teams->is_across)
        fit_resident_team(gen, stage);
}

/* One wave of blocks leaves the fewest parts to combine, and no second wave half empty. Threads
 * across groups take up to 64 registers, so a wave of them is half of what an SM can hold. */
int64_t stage_choose_parts(const struct codegen *gen, const struct stage *stage) {
    const struct teams *teams = &stage->teams;
    uint64_t threads = stage_groups(stage) * teams->team;
    uint64_t enough = has_lone_threads(gen)
                          ? CPU_THREADS
                          : gen->facts->resident_threads / (teams->is_across ? 2 : 1);
    uint64_t least_packs = has_lone_threads(gen)
                               ? CPU_PACKS_PER_PART
                               : (uint64_t)LEAST_SLABS_PER_PART * teams->team * teams->unroll;
    if (teams->is_resident || threads == 0 || threads > enough / 2)
        return 1;
    uint64_t parts = min_u64(enough / threads, stage_packs(stage) / least_packs);
    return parts > 1 ? (int64_t)parts : 1;
}
