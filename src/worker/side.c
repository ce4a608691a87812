#include "worker/side.h"

#include <string.h>

void side_open(struct held_side *held, struct device *device,
               const struct verify_options *options) {
    held->timer.harness = &held->harness;
    const struct bench_case *c = &held->list.cases[0];
    struct buffer_demands demands = timer_demands(&device->facts, c, &held->plan);
    struct error err;
    double launch_us;
    if (!harness_open(&held->harness, device, c, &held->plan, &demands, &err) ||
        !harness_verify(&held->harness, options, &held->result, &err) ||
        (held->result.status == STATUS_PASS && c->count > 0 &&
         !timer_estimate(&held->timer, &launch_us, &err)))
        result_take_error(&held->result, &err);
}

bool side_step(struct held_side *held, enum side_step step, struct side_state *state,
               struct error *err) {
    if (step == SIDE_SHAPE) {
        state->shape = timer_shape(&held->timer, state->launch_us);
        return true;
    }
    return (step == SIDE_START ? timer_start(&held->timer, state->shape, err)
                               : timer_take(&held->timer, &state->launch_us, err)) ||
           error_wrap(err, "while timing");
}

void side_conclude(struct held_side *held, const struct side_state *state) {
    if (state->sample_count == 0)
        return;
    memcpy(held->timer.samples_us, state->samples_us, sizeof state->samples_us);
    held->timer.sample_count = state->sample_count;
    timer_stop(&held->timer, &held->result);
    struct error err;
    if (!timer_conclude(&held->timer, &held->result, &err)) {
        error_prefix(&err, "while timing");
        result_take_error(&held->result, &err);
    }
}

void side_close(struct held_side *held) {
    if (held->timer.batch)
        timer_stop(&held->timer, &held->result);
    if (held->timer.harness)
        harness_close(&held->harness);
    plan_free(&held->plan);
    result_free(&held->result);
    case_list_free(&held->list);
    *held = (struct held_side){0};
}
