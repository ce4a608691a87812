/* Takes timing samples of a case that has passed its check, and checks it again afterwards. */
#pragma once

#include "run/harness.h"
#include "run/sampling.h"

/* The caller sets `harness`, and the rest starts as {0}. */
struct timer {
    struct harness *harness;
    struct batch_shape shape;
    struct batch *batch;
    double samples_us[MAX_SAMPLES];
    size_t sample_count;
};

/* The buffers that timing the case wants. */
struct buffer_demands timer_demands(const struct device_facts *facts, const struct bench_case *c,
                                    const struct plan *plan);

/* Times one launch. */
bool timer_estimate(struct timer *timer, double *launch_us, struct error *err);
/* The batch that suits a launch of about that time. */
struct batch_shape timer_shape(const struct timer *timer, double launch_us);
/* Makes the batch, and fills the sets that it uses. */
bool timer_start(struct timer *timer, struct batch_shape shape, struct error *err);
/* Restores and poisons what a launch writes, in every set. */
bool timer_reset_outputs(const struct timer *timer, struct error *err);
/* Runs the batch, and gives the time of one launch. */
bool timer_take(const struct timer *timer, double *launch_us, struct error *err);
/* Notes the device's health, and frees the batch. Call it at once, before the clocks recover. */
void timer_stop(struct timer *timer, struct result *result);
/* Checks what the last batch left. A result that still passes gets the samples. */
bool timer_conclude(const struct timer *timer, struct result *result, struct error *err);
