#include "run/bench.h"

#include "base/clock.h"
#include "run/timer.h"

#include <math.h>

/* `head_start_seconds` of the phase count as already spent. */
static bool sample_until(struct timer *timer, sampling_rule *enough, double head_start_seconds,
                         struct error *err) {
    enum device_kind kind = timer->harness->device->facts.kind;
    double start = clock_seconds() - head_start_seconds;
    for (timer->sample_count = 0; timer->sample_count < MAX_SAMPLES; timer->sample_count++) {
        if (enough(kind, timer->samples_us, timer->sample_count, clock_seconds() - start))
            break;
        if (!timer_take(timer, &timer->samples_us[timer->sample_count], err))
            return false;
    }
    return true;
}

/* The launch that sizes the batch is also the start of the warm-up. */
static bool time_and_recheck(struct harness *harness, struct result *result, struct error *err) {
    struct timer timer = {.harness = harness};
    double launch_us;
    bool ok = timer_estimate(&timer, &launch_us, err) &&
              timer_start(&timer, timer_shape(&timer, launch_us), err) &&
              sample_until(&timer, sampling_is_warm, launch_us / 1e6, err) &&
              sample_until(&timer, sampling_is_done, 0, err);
    timer_stop(&timer, result);
    return (ok && timer_conclude(&timer, result, err)) || error_wrap(err, "while timing");
}

bool bench_plan(struct device *device, const struct bench_case *c, const struct plan *plan,
                const struct verify_options *options, struct result *result) {
    struct buffer_demands demands = timer_demands(&device->facts, c, plan);
    struct harness harness;
    struct error err;
    bool ok = harness_open(&harness, device, c, plan, &demands, &err) &&
              harness_verify(&harness, options, result, &err) &&
              (result->status != STATUS_PASS || c->count == 0 ||
               time_and_recheck(&harness, result, &err));
    harness_close(&harness);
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
