#include "run/turns.h"

#include "base/clock.h"
#include "base/integer.h"
#include "result/paired.h"

enum {
    USUAL_ROUNDS = 12, /* The fewest whose interval is as sure as paired_judge wants. */
    FEW_ROUNDS = 6,
    FEWEST_ROUNDS = 3,
    MOST_ROUNDS = MAX_SAMPLES / SAMPLES_PER_ROUND,
};

/* Processes take turns on a GPU about 2 ms at a time. Most batches this short fit into one turn. */
static const double longest_batch_us = 1000;
static const double warm_up_seconds = 0.02, patience_seconds = 3, longest_seconds = 10;

struct batch_shape turns_shorten(struct batch_shape shape, double launch_us) {
    while (shape.launches > shape.sets && (double)shape.launches * launch_us > longest_batch_us)
        shape.launches /= 2;
    return shape;
}

/* A B B A cancels a steady drift. Which side is A looks random, so that no periodic disturbance
 * keeps hitting the same side. */
static bool take_round(const struct turns *turns) {
    enum side outer = mix64(turns->timers[SIDE_OLD].sample_count + 1) % SIDE_COUNT,
              inner = SIDE_NEW - outer;
    const enum side order[] = {outer, inner, inner, outer};
    for (size_t k = 0; k < COUNT_OF(order); k++) {
        struct timer *timer = &turns->timers[order[k]];
        if (!turns->take(turns->context, order[k], &timer->samples_us[timer->sample_count++]))
            return false;
    }
    return true;
}

static bool has_enough(const struct timer *timers, enum device_kind kind, size_t rounds,
                       double threshold_percent, double elapsed_seconds) {
    bool is_late = elapsed_seconds >= patience_seconds;
    if (rounds >= (is_late ? USUAL_ROUNDS : MOST_ROUNDS) ||
        (rounds >= FEWEST_ROUNDS && elapsed_seconds >= longest_seconds))
        return true;
    return rounds >= (is_late ? FEW_ROUNDS : USUAL_ROUNDS) &&
           paired_judge(timers[SIDE_OLD].samples_us, timers[SIDE_NEW].samples_us, rounds, kind,
                        threshold_percent)
               .is_settled;
}

bool turns_sample(const struct turns *turns, enum device_kind kind, double threshold_percent) {
    struct timer *timers = turns->timers;
    double start = clock_seconds();
    do {
        if (!take_round(turns))
            return false;
        timers[SIDE_OLD].sample_count = timers[SIDE_NEW].sample_count = 0;
    } while (clock_seconds() - start < warm_up_seconds);
    for (size_t rounds = 0;
         !has_enough(timers, kind, rounds, threshold_percent, clock_seconds() - start); rounds++)
        if (!take_round(turns))
            return false;
    return true;
}
