#include "run/bench.h"

#include "base/clock.h"
#include "run/contents.h"
#include "run/sampling.h"
#include "run/trial.h"

#include <math.h>
#include <stdlib.h>

/* Gaps and guards make sets larger than the bytes that they touch. */
enum { ROTATION_SLACK = 4 };

/* A clock that did not tick must not give an infinite rate. */
static const double shortest_sample_us = 1e-3;

struct stopwatch {
    struct trial *trial;
    struct batch_shape shape;
    struct batch *batch;
    double samples_us[MAX_SAMPLES];
    size_t sample_count;
};

static uint64_t case_bytes(const struct bench_case *c) {
    return case_bytes_read(c) + case_bytes_written(c);
}

/* Makes every set of the batch a fresh copy of the first: all of it, or what a launch changes. */
static bool reset_sets(const struct stopwatch *watch, bool inputs_too, struct error *err) {
    const struct buffers *buffers = &watch->trial->buffers;
    if (!contents_reset(buffers, POISON, err))
        return false;
    for (int r = 0; r < buffers->region_count; r++)
        if ((inputs_too || buffers->regions[r].has_outputs) &&
            !buffers_replicate(buffers, &buffers->regions[r], watch->shape.sets, err))
            return false;
    return true;
}

static void drop_batch(struct stopwatch *watch) {
    if (watch->batch)
        watch->trial->device->ops->batch_destroy(watch->trial->device, watch->batch);
    watch->batch = NULL;
}

static bool use_batch(struct stopwatch *watch, struct batch_shape shape, struct error *err) {
    struct trial *trial = watch->trial;
    struct bindings *sets = xcalloc(shape.sets, sizeof *sets);
    for (size_t s = 0; s < shape.sets; s++)
        sets[s] = buffers_bind(&trial->buffers, s);
    drop_batch(watch);
    watch->shape = shape;
    watch->batch = trial->device->ops->batch_create(trial->device, trial->job, sets, shape.sets,
                                                    shape.launches, err);
    free(sets);
    return watch->batch != NULL;
}

static bool take_sample(struct stopwatch *watch, double *launch_us, struct error *err) {
    struct device *device = watch->trial->device;
    double batch_us;
    if ((case_is_in_place(watch->trial->c) && !reset_sets(watch, false, err)) ||
        !device->ops->batch_time(device, watch->batch, watch->shape.flush, &batch_us, err))
        return false;
    *launch_us = fmax(batch_us / (double)watch->shape.launches, shortest_sample_us);
    return true;
}

/* `head_start_seconds` of the phase count as already spent. */
static bool sample_until(struct stopwatch *watch, sampling_rule *enough, double head_start_seconds,
                         struct error *err) {
    enum device_kind kind = watch->trial->device->facts.kind;
    double start = clock_seconds() - head_start_seconds;
    for (watch->sample_count = 0; watch->sample_count < MAX_SAMPLES; watch->sample_count++) {
        if (enough(kind, watch->samples_us, watch->sample_count, clock_seconds() - start))
            break;
        if (!take_sample(watch, &watch->samples_us[watch->sample_count], err))
            return false;
    }
    return true;
}

/* Sizes the batch from one launch, which is also the start of the warm-up. */
static bool warm_up(struct stopwatch *watch, struct error *err) {
    const struct trial *trial = watch->trial;
    double launch_us;
    if (!use_batch(watch, (struct batch_shape){.sets = 1, .launches = 1}, err) ||
        !take_sample(watch, &launch_us, err))
        return false;
    struct batch_shape shape =
        sampling_batch(&trial->device->facts, trial->c->timing, case_bytes(trial->c),
                       trial->buffers.set_count, launch_us);
    return use_batch(watch, shape, err) && reset_sets(watch, true, err) &&
           sample_until(watch, sampling_is_warm, launch_us / 1e6, err);
}

static void note_health(struct device *device, struct result *result) {
    struct device_health health = {0};
    device->ops->health(device, &health);
    result->timing.sm_clock_mhz = health.sm_clock_mhz;
    if (health.shared)
        result->timing.flags |= FLAG_SHARED;
    if (health.throttle_reasons[0]) {
        result->timing.flags |= FLAG_THROTTLED;
        result->timing.throttle_reasons = arena_strdup(&result->arena, health.throttle_reasons);
    }
}

static void record_samples(const struct stopwatch *watch, struct result *result) {
    const struct trial *trial = watch->trial;
    struct timing *timing = &result->timing;
    double *samples_us = arena_alloc(&result->arena, watch->sample_count, sizeof *samples_us);
    for (size_t s = 0; s < watch->sample_count; s++) /* Digits below a picosecond are clutter. */
        samples_us[s] = round(watch->samples_us[s] * 1e6) / 1e6;
    timing->samples_us = samples_us;
    timing->sample_count = watch->sample_count;
    timing->launches_per_sample = watch->shape.launches;
    timing->buffer_sets = watch->shape.sets;
    if (watch->shape.flush && trial->c->timing == TIMING_COLD)
        timing->flags |= FLAG_FITS_CACHE;
    sampling_summarise(&trial->device->facts, trial->c->timing, case_bytes(trial->c), timing);
    result->has_timing = true;
}

static bool time_and_recheck(struct trial *trial, struct result *result, struct error *err) {
    struct stopwatch watch = {.trial = trial};
    bool ok = warm_up(&watch, err) && sample_until(&watch, sampling_is_done, 0, err);
    note_health(trial->device, result); /* At once, before the clocks recover. */
    drop_batch(&watch);
    if (!ok || !repeat_after_timing(trial, watch.shape.sets, err))
        return error_wrap(err, "while timing");
    trial_conclude(trial, result);
    if (result->status == STATUS_PASS)
        record_samples(&watch, result);
    return true;
}

bool bench_plan(struct device *device, const struct bench_case *c, const struct plan *plan,
                const struct verify_options *options, struct result *result) {
    struct buffer_demands demands = {
        .scratch_bytes = plan->scratch_bytes,
        .sets = sampling_wanted_sets(&device->facts, c->timing, c->count ? case_bytes(c) : 0),
        .rotation_bytes = ROTATION_SLACK * sampling_rotation_bytes(&device->facts)};
    struct trial trial;
    struct error err;
    bool ok =
        trial_open(&trial, device, c, plan, &demands, &err) &&
        trial_verify(&trial, options, result, &err) &&
        (result->status != STATUS_PASS || c->count == 0 || time_and_recheck(&trial, result, &err));
    trial_close(&trial);
    return ok || result_take_error(result, &err);
}

static void apply_floor(struct result *result, const char *key, const char *unit, double floor,
                        double measured) {
    if (isnan(floor) || result_is_bad(result))
        return;
    if (!result->has_timing || isnan(measured))
        result_set_status(result, STATUS_FAIL, "expect.%s cannot be checked: %s", key,
                          result->status == STATUS_SKIP ? result->message
                          : result->has_timing          ? "this device's peak is unknown"
                                                        : "an empty tensor is not timed");
    else if (measured < floor)
        result_set_status(result, STATUS_FAIL, "%.5g%s is below expect.%s of %g", measured, unit,
                          key, floor);
}

void bench_apply_floors(const struct bench_case *c, struct result *result) {
    apply_floor(result, "min_gb_per_s", " GB/s", c->min_gb_per_s, result->timing.gb_per_s);
    apply_floor(result, "min_percent_of_peak", "% of peak", c->min_percent_of_peak,
                result->timing.percent_of_peak);
}
