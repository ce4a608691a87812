/* Samples the two sides of a pair in turn, in one process or in two. */
#pragma once

#include "run/timer.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

struct turns {
    struct timer *timers; /* By side. Only their samples are used. */
    bool (*take)(void *context, enum side side, double *launch_us);
    void *context;
};

/* Cuts a batch to what suits taking turns. */
struct batch_shape turns_shorten(struct batch_shape shape, double launch_us);
/* Samples until the change is clearly within the threshold or clearly past it. False as soon as
 * `take` is. */
bool turns_sample(const struct turns *turns, enum device_kind kind, double threshold_percent);
