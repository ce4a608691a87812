#include "run/timer.h"

#include "run/contents.h"

#include <math.h>
#include <stdlib.h>

/* Gaps and guards make sets larger than the bytes that they touch. */
enum { ROTATION_SLACK = 4 };

/* A clock that did not tick must not give an infinite rate. */
static const double shortest_sample_us = 1e-3;

static uint64_t case_bytes(const struct bench_case *c) {
    return case_bytes_read(c) + case_bytes_written(c);
}

struct buffer_demands timer_demands(const struct device_facts *facts, const struct bench_case *c,
                                    const struct plan *plan) {
    return (struct buffer_demands){
        .scratch_bytes = plan->scratch_bytes,
        .sets = sampling_wanted_sets(facts, c->timing, c->count ? case_bytes(c) : 0),
        .rotation_bytes = ROTATION_SLACK * sampling_rotation_bytes(facts)};
}

/* Makes every set of the batch a fresh copy of the first: all of it, or what a launch changes. */
static bool reset_sets(const struct timer *timer, bool inputs_too, struct error *err) {
    const struct buffers *buffers = &timer->harness->buffers;
    if (!contents_reset(buffers, POISON, err))
        return false;
    for (int r = 0; r < buffers->region_count; r++)
        if ((inputs_too || buffers->regions[r].has_outputs || buffers->regions[r].is_zeroed) &&
            !buffers_replicate(buffers, &buffers->regions[r], timer->shape.sets, err))
            return false;
    return true;
}

bool timer_reset_outputs(const struct timer *timer, struct error *err) {
    return reset_sets(timer, false, err);
}

static void drop_batch(struct timer *timer) {
    if (timer->batch)
        timer->harness->device->ops->batch_destroy(timer->harness->device, timer->batch);
    timer->batch = NULL;
}

static bool use_batch(struct timer *timer, struct batch_shape shape, struct error *err) {
    struct harness *harness = timer->harness;
    struct bindings *sets = xcalloc(shape.sets, sizeof *sets);
    for (size_t s = 0; s < shape.sets; s++)
        sets[s] = buffers_bind(&harness->buffers, s);
    drop_batch(timer);
    timer->shape = shape;
    timer->batch = harness->device->ops->batch_create(harness->device, harness->job, sets,
                                                      shape.sets, shape.launches, err);
    free(sets);
    return timer->batch != NULL;
}

bool timer_take(const struct timer *timer, double *launch_us, struct error *err) {
    struct device *device = timer->harness->device;
    double batch_us;
    bool uses_sets_up =
        case_is_in_place(timer->harness->c) || buffers_need_clearing(&timer->harness->buffers);
    if ((uses_sets_up && !reset_sets(timer, false, err)) ||
        !device->ops->batch_time(device, timer->batch, timer->shape.flush, &batch_us, err))
        return false;
    *launch_us = fmax(batch_us / (double)timer->shape.launches, shortest_sample_us);
    return true;
}

bool timer_estimate(struct timer *timer, double *launch_us, struct error *err) {
    return order_choose_timing(timer->harness, err) &&
           use_batch(timer, (struct batch_shape){.sets = 1, .launches = 1}, err) &&
           timer_take(timer, launch_us, err);
}

struct batch_shape timer_shape(const struct timer *timer, double launch_us) {
    const struct harness *harness = timer->harness;
    return sampling_batch(&harness->device->facts, harness->c->timing, case_bytes(harness->c),
                          harness->buffers.set_count, launch_us);
}

bool timer_start(struct timer *timer, struct batch_shape shape, struct error *err) {
    /* Clearing is not timed, so it comes between batches, and no set serves two launches of one. */
    if (buffers_need_clearing(&timer->harness->buffers))
        shape.launches = shape.sets;
    return use_batch(timer, shape, err) && reset_sets(timer, true, err);
}

static void record_method(const struct timer *timer, struct result *result) {
    static const char *const names[] = {
        [METHOD_GRAPH] = "graph", [METHOD_QUEUED] = "queued", [METHOD_SYNCHRONOUS] = "synchronous"};
    const struct device *device = timer->harness->device;
    enum timing_method method = device->ops->batch_method(timer->batch);
    result->timing.method = names[method];
    if (method == METHOD_SYNCHRONOUS && device->facts.kind == DEVICE_CUDA)
        result_add_note(result, "its time may include the host's: it waits for the device or works "
                                "on a stream of its own, or memory was too short to rule that out");
}

static bool launches_overlap(const struct harness *harness) {
    const struct device *device = harness->device;
    return device->facts.kind == DEVICE_CUDA && harness->c->timing != TIMING_SINGLE &&
           (harness->plan->is_dependent || device->ops->observe(harness->job).is_dependent);
}

void timer_stop(struct timer *timer, struct result *result) {
    struct device *device = timer->harness->device;
    struct device_health health = {0};
    device->ops->health(device, &health);
    result->timing.sm_clock_mhz = health.sm_clock_mhz;
    if (health.shared)
        result->timing.flags |= FLAG_SHARED;
    if (health.throttle_reasons[0]) {
        result->timing.flags |= FLAG_THROTTLED;
        result->timing.throttle_reasons = arena_strdup(&result->arena, health.throttle_reasons);
    }
    if (timer->batch && launches_overlap(timer->harness))
        result->timing.flags |= FLAG_OVERLAPPED;
    if (timer->batch)
        record_method(timer, result);
    drop_batch(timer);
}

static void record_samples(const struct timer *timer, struct result *result) {
    const struct harness *harness = timer->harness;
    struct timing *timing = &result->timing;
    double *samples_us = arena_alloc(&result->arena, timer->sample_count, sizeof *samples_us);
    for (size_t s = 0; s < timer->sample_count; s++) /* Digits below a picosecond are clutter. */
        samples_us[s] = round(timer->samples_us[s] * 1e6) / 1e6;
    timing->samples_us = samples_us;
    timing->sample_count = timer->sample_count;
    timing->launches_per_sample = timer->shape.launches;
    timing->buffer_sets = timer->shape.sets;
    if (timer->shape.flush && harness->c->timing == TIMING_COLD)
        timing->flags |= FLAG_FITS_CACHE;
    sampling_summarise(&harness->device->facts, harness->c->timing,
                       result->bytes_read + result->bytes_written, timing);
    result->has_timing = true;
}

bool timer_conclude(const struct timer *timer, struct result *result, struct error *err) {
    if (!repeat_after_timing(timer->harness, timer->shape.sets, err))
        return false;
    harness_conclude(timer->harness, result);
    if (result->status == STATUS_PASS)
        record_samples(timer, result);
    return true;
}
