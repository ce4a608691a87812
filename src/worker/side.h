/* One side of a pair whose sides have a worker each. The worker holds the case after its check, and
 * samples it when the parent says so. */
#pragma once

#include "config/config.h"
#include "run/timer.h"
#include "run/verify.h"

enum side_step {
    SIDE_TAKE,  /* Sets `launch_us`. */
    SIDE_SHAPE, /* Sets `shape` to one that suits `launch_us`. */
    SIDE_START, /* With `shape`. */
};

struct side_state {
    double launch_us;
    struct batch_shape shape;
    double samples_us[MAX_SAMPLES];
    size_t sample_count;
};

/* Starts as {0}. The caller fills in the first three in place, since a plan may point into itself.
 */
struct held_side {
    struct case_list list; /* Of the one case. */
    struct plan plan;
    struct result result;
    struct harness harness;
    struct timer timer;
};

/* Checks the case. One that passes is ready for SIDE_TAKE, unless it is empty. */
void side_open(struct held_side *held, struct device *device, const struct verify_options *options);
bool side_step(struct held_side *held, enum side_step step, struct side_state *state,
               struct error *err);
/* Checks what the samples left, if there are any, and gives them to the result. */
void side_conclude(struct held_side *held, const struct side_state *state);
/* Leaves it as {0}. */
void side_close(struct held_side *held);
