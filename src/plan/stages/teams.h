/* What the rules for teams share. They were measured on an H200. */
#pragma once

#include "plan/stages/stage.h"

enum {
    USUAL_BYTES = 32, /* That a thread holds of each input. */
    MANY_BYTES = 2 * USUAL_BYTES,
    MOST_BYTES = 4 * USUAL_BYTES,
    MOST_UNROLL = 16,
    MOST_HELD_ELEMENTS = 64, /* By a thread, of all inputs. Each takes a register. */
    LEAST_RUN_BYTES = 64,    /* That neighbouring threads read at once. */
    SMALL_BLOCK = 128,
    LARGE_BLOCK = 512,
};

static inline uint64_t power_of_two_above(uint64_t value) {
    return UINT64_C(1) << ceil_log2(value);
}

/* The packs that give a thread so many bytes of each input. */
int unroll_for(const struct codegen *gen, const struct stage *stage, uint64_t bytes);
/* The most packs of each input that a thread's registers hold. */
uint64_t most_unroll(const struct stage *stage);

/* Each sets the block, the team and the unroll. Neighbouring threads are in one group in the first,
 * and in neighbouring groups in the second. */
void choose_team_along(const struct codegen *gen, struct stage *stage);
void choose_team_across(const struct codegen *gen, struct stage *stage);
/* What follows for a team along a group that has turned out to be resident. */
void fit_resident_team(const struct codegen *gen, struct stage *stage);
/* Whether a group's length follows the number of rows, where that is free. */
bool groups_grow(const struct stage *stage);
