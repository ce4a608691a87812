#include "run/trial.h"

#include "base/integer.h"
#include "run/chunks.h"
#include "run/contents.h"

bool trial_open(struct trial *trial, struct device *device, const struct bench_case *c,
                const struct plan *plan, const struct buffer_demands *demands, struct error *err) {
    *trial = (struct trial){.device = device, .c = c, .plan = plan};
    if (!buffers_allocate(&trial->buffers, device, c, demands, err))
        return false;
    trial->job = device->ops->load(device, &plan->job, err);
    if (!trial->job)
        return false;
    for (int r = 0; r < trial->buffers.region_count; r++)
        if (!frame_prepare(trial, r, err))
            return false;
    return true;
}

void trial_close(struct trial *trial) {
    if (trial->job)
        trial->device->ops->unload(trial->device, trial->job);
    buffers_free(&trial->buffers);
    result_free(&trial->findings);
}

bool trial_survey(struct trial *trial, uint64_t *digest, struct error *err) {
    struct device *device = trial->device;
    if (!frames_check_inputs(trial, err) || !contents_clear_padding(&trial->buffers, err))
        return false;
    *digest = 0;
    for (int r = 0; r < trial->buffers.region_count; r++) {
        const struct region *region = &trial->buffers.regions[r];
        uint64_t part = 0;
        if (region->has_outputs &&
            !device->ops->digest(device, region->sets.address, region->bytes, &part, err))
            return false;
        *digest = mix64(*digest ^ part);
    }
    return true;
}

bool trial_launch(struct trial *trial, unsigned char poison, uint64_t *digest, struct error *err) {
    struct device *device = trial->device;
    struct bindings bindings = buffers_bind(&trial->buffers, 0);
    return contents_reset(&trial->buffers, poison, err) &&
           (trial->c->count == 0 || device->ops->run(device, trial->job, &bindings, err)) &&
           trial_survey(trial, digest, err);
}

/* Of the widest launch. A library's is unknown, and likely to fill the device. */
static uint64_t launched_threads(const struct trial *trial) {
    const struct job *job = &trial->plan->job;
    uint64_t widest = 0;
    for (size_t s = 0; s < job->step_count; s++) {
        if (job->steps[s].kind != STEP_KERNEL)
            continue;
        const struct kernel_step *step = &job->steps[s].kernel;
        uint64_t threads = 1;
        for (int axis = 0; axis < 3; axis++)
            threads = saturating_mul(threads, (uint64_t)step->grid[axis] * step->block[axis]);
        widest = max_u64(widest, threads);
    }
    return widest ? widest : trial->device->facts.resident_threads;
}

/* Where the inputs are as they were before the launch, and the outputs as they are after it. */
static void bind_for_checker(const struct buffers *buffers, struct bindings *before,
                             struct bindings *after) {
    const struct bench_case *c = buffers->c;
    for (int r = 0; r < buffers->region_count; r++) {
        const struct region *region = &buffers->regions[r];
        uint64_t live = region->sets.address;
        uint64_t unchanged = region->pristine.address ? region->pristine.address : live;
        for (int t = 0; t < c->tensor_count; t++) {
            const struct tensor *tensor = &c->tensors[t];
            if (tensor->owner == region->owner && tensor->is_input)
                before->addresses[t] = region_origin(region, tensor, unchanged);
            if (tensor->owner == region->owner && tensor->is_output)
                after->addresses[t] = region_origin(region, tensor, live);
        }
    }
}

struct audience {
    struct checker *checker;
    const struct verify_options *options;
};

static void show_chunk(void *context, const struct chunk *chunk) {
    const struct audience *audience = context;
    checker_feed(audience->checker, chunk);
    if (audience->options->see_chunk)
        audience->options->see_chunk(audience->options->context, chunk);
}

bool trial_judge(struct trial *trial, const struct verify_options *options, struct result *result,
                 struct error *err) {
    struct device *device = trial->device;
    struct audience audience = {
        checker_create(trial->c, device->facts.resident_threads, launched_threads(trial), err),
        options};
    if (!audience.checker)
        return false;
    struct bindings before = {0}, after = {0};
    bind_for_checker(&trial->buffers, &before, &after);
    bool ok = chunks_read(device, trial->c, &before, &after, show_chunk, &audience, err) &&
              checker_finish(audience.checker, result, err);
    checker_destroy(audience.checker);
    return ok;
}
