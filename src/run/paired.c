#include "run/paired.h"

#include "device/compile.h"
#include "run/contents.h"

#include <math.h>

struct pair {
    struct device *device;
    const struct version *versions;
    struct harness harnesses[SIDE_COUNT];
    struct timer timers[SIDE_COUNT];
    bool shares_buffers;
    enum side active; /* The one to blame for an error. */
    struct error err;
};

static bool passes(const struct pair *pair, enum side side) {
    return pair->versions[side].result->status == STATUS_PASS;
}

static struct timer *turn_to(struct pair *pair, enum side side) {
    pair->active = side;
    return &pair->timers[side];
}

static bool open_side(struct pair *pair, enum side side, bool for_timing) {
    const struct version *version = &pair->versions[side];
    struct buffer_demands demands = timer_demands(&pair->device->facts, version->c, version->plan);
    demands.sets = for_timing ? demands.sets : 1;
    turn_to(pair, side)->harness = &pair->harnesses[side];
    return harness_open(&pair->harnesses[side], pair->device, version->c, version->plan, &demands,
                        &pair->err);
}

static bool verify_side(struct pair *pair, enum side side, const struct verify_options *options) {
    return harness_verify(&pair->harnesses[side], options, pair->versions[side].result, &pair->err);
}

/* An id does not fix the input data, nor the tensors of a named expression. */
static bool have_same_buffers(const struct harness *a, const struct harness *b) {
    bool same = a->buffers.region_count == b->buffers.region_count;
    for (int r = 0; same && r < a->buffers.region_count; r++) {
        const struct region *x = &a->buffers.regions[r], *y = &b->buffers.regions[r];
        same = x->owner == y->owner && x->body_bytes == y->body_bytes &&
               x->has_outputs == y->has_outputs && x->is_zeroed == y->is_zeroed &&
               a->guard_digests[r] == b->guard_digests[r];
    }
    return same;
}

/* The old side gave up its buffers after its check, so that a pair needs no more memory than one
 * case does. Its job went with them, since a job may keep their addresses. */
static bool give_old_side_buffers(struct pair *pair) {
    struct harness *old = &pair->harnesses[SIDE_OLD], *new = &pair->harnesses[SIDE_NEW];
    pair->shares_buffers = have_same_buffers(old, new);
    if (pair->shares_buffers) {
        old->buffers = new->buffers;
        old->buffers.c = old->c;
        pair->active = SIDE_OLD;
        old->job = pair->device->ops->load(pair->device, &old->plan->job, &pair->err);
        uint64_t digest; /* Compared after timing. A job runs plainly once before any batch. */
        return old->job && harness_launch(old, POISON, &digest, &pair->err);
    }
    result_add_note(pair->versions[SIDE_NEW].result,
                    "the old case has other tensors or data, so it ran on buffers of its own");
    return open_side(pair, SIDE_OLD, true) &&
           verify_side(pair, SIDE_OLD, &(struct verify_options){0});
}

/* Both sides get one shape of batch, so that the batch's own cost is the same for both. */
static bool start_timers(struct pair *pair) {
    double launch_us[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!timer_estimate(turn_to(pair, side), &launch_us[side], &pair->err))
            return false;
    double slower_us = fmax(launch_us[SIDE_OLD], launch_us[SIDE_NEW]);
    bool old_has_fewer_sets =
        pair->harnesses[SIDE_OLD].buffers.set_count < pair->harnesses[SIDE_NEW].buffers.set_count;
    struct batch_shape shape =
        timer_shape(&pair->timers[old_has_fewer_sets ? SIDE_OLD : SIDE_NEW], slower_us);
    shape = turns_shorten(shape, slower_us);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!timer_start(turn_to(pair, side), shape, &pair->err))
            return false;
    return true;
}

static bool take_sample(void *context, enum side side, double *launch_us) {
    struct pair *pair = context;
    return timer_take(turn_to(pair, side), launch_us, &pair->err);
}

static bool sample(struct pair *pair, double threshold_percent) {
    const struct turns turns = {pair->timers, take_sample, pair};
    return turns_sample(&turns, pair->device->facts.kind, threshold_percent);
}

/* The outputs may be the other side's, so this side runs one more batch on poison. */
static bool recheck(struct pair *pair, enum side side) {
    struct timer *timer = turn_to(pair, side);
    struct result *result = pair->versions[side].result;
    double unused_us;
    if (!timer_reset_outputs(timer, &pair->err) || !timer_take(timer, &unused_us, &pair->err))
        return false;
    timer_stop(timer, result);
    return timer_conclude(timer, result, &pair->err);
}

static void note_shared_code(const struct pair *pair) {
    struct text paths = {0};
    compile_list_shared_code(&pair->device->facts, &pair->versions[SIDE_OLD].plan->job.source,
                             &pair->versions[SIDE_NEW].plan->job.source, &paths);
    if (paths.length)
        result_add_warning(pair->versions[SIDE_NEW].result,
                           "both sides link %s, so a change there cannot show", paths.data);
    text_free(&paths);
}

static bool run_pair(struct pair *pair, const struct verify_options *options,
                     double threshold_percent) {
    if (!open_side(pair, SIDE_OLD, false) ||
        !verify_side(pair, SIDE_OLD, &(struct verify_options){0}))
        return false;
    harness_close(&pair->harnesses[SIDE_OLD]);
    pair->harnesses[SIDE_OLD].job = NULL;
    if (!passes(pair, SIDE_OLD))
        return true;
    if (!open_side(pair, SIDE_NEW, true) || !verify_side(pair, SIDE_NEW, options))
        return false;
    if (!passes(pair, SIDE_NEW) || pair->versions[SIDE_NEW].c->count == 0)
        return true;
    note_shared_code(pair);
    if (!give_old_side_buffers(pair))
        return false;
    return !passes(pair, SIDE_OLD) ||
           (start_timers(pair) && sample(pair, threshold_percent) && recheck(pair, SIDE_NEW) &&
            (!passes(pair, SIDE_NEW) || recheck(pair, SIDE_OLD))) ||
           error_wrap(&pair->err, "while timing");
}

void bench_pair(struct device *device, const struct version versions[SIDE_COUNT],
                const struct verify_options *options, double threshold_percent) {
    struct pair pair = {.device = device, .versions = versions};
    if (!run_pair(&pair, options, threshold_percent))
        result_take_error(versions[pair.active].result, &pair.err);
    if (pair.shares_buffers)
        pair.harnesses[SIDE_OLD].buffers = (struct buffers){0};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (pair.timers[side].batch)
            timer_stop(&pair.timers[side], versions[side].result);
        harness_close(&pair.harnesses[side]);
    }
}
