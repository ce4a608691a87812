/* Feeds the first set's tensors to the checker. */
#include "base/integer.h"
#include "check/stages/staged_check.h"
#include "run/chunks.h"
#include "run/elements.h"
#include "run/harness.h"

#include <inttypes.h>

/* Of the widest launch. A library's is unknown, and likely to fill the device. */
static uint64_t launched_threads(const struct harness *harness) {
    const struct job *job = &harness->plan->job;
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
    return widest ? widest : harness->device->facts.resident_threads;
}

/* Where the inputs are as they were before the launch, and the outputs as they are after it. */
struct places {
    struct device *device;
    const struct bench_case *c;
    struct bindings before, after;
};

static struct places places_of(const struct buffers *buffers) {
    const struct bench_case *c = buffers->c;
    struct places places = {.device = buffers->device, .c = c};
    for (int r = 0; r < buffers->region_count; r++) {
        const struct region *region = &buffers->regions[r];
        uint64_t live = region->sets.address;
        uint64_t unchanged = region->pristine.address ? region->pristine.address : live;
        for (int t = 0; t < c->tensor_count; t++) {
            const struct tensor *tensor = &c->tensors[t];
            if (tensor->owner == region->owner && tensor->is_input)
                places.before.addresses[t] = region_origin(region, tensor, unchanged);
            if (tensor->owner == region->owner && tensor->is_output)
                places.after.addresses[t] = region_origin(region, tensor, live);
        }
    }
    return places;
}

static bool read_box(void *context, int t, bool is_after, const struct box *box, uint64_t start,
                     size_t count, void *elements, struct error *err) {
    const struct places *places = context;
    struct device *device = places->device;
    const struct tensor *tensor = &places->c->tensors[t];
    struct layout layout = tensor->layout;
    int64_t skipped = 0;
    layout.shape = box->shape;
    for (int d = 0; d < box->shape.rank; d++)
        skipped += box->first[d] * layout.strides[d];
    struct elements source = elements_at(
        device, tensor, (is_after ? places->after : places->before).addresses[t], &layout, skipped);
    size_t bytes = count * (size_t)dtypes[tensor->dtype].bytes;
    void *host = device->ops->staging(device, bytes, err);
    if (!host || !elements_read(&source, start, count, host, err))
        return error_wrap(err, "reading %s", tensor->name);
    memcpy(elements, host, bytes);
    return true;
}

bool harness_check_subscripts(struct harness *harness, struct result *result, struct error *err) {
    const struct bench_case *c = harness->c;
    struct places places = places_of(&harness->buffers);
    struct touched_counts touched;
    if (!program_has_stages(c->program))
        return true;
    if (!staged_check_subscripts(c, &(struct tensor_reader){read_box, .context = &places}, &touched,
                                 err))
        return false;
    harness->surveyed = c;
    result->bytes_read = case_bytes_touched(c, false, touched.read);
    result->bytes_written = case_bytes_touched(c, true, touched.written);
    return true;
}

struct checksum {
    const struct bench_case *c;
    _Atomic uint64_t sum;
};

static void add_to_checksum(void *context, const struct chunk *chunk) {
    struct checksum *checksum = context;
    checksum->sum += checksum_chunk(checksum->c, chunk);
}

static bool check_stages(struct places *places, bool is_surveyed, struct result *result,
                         struct error *err) {
    struct checksum checksum = {places->c, 0};
    bool ok = staged_check(places->c, &(struct tensor_reader){read_box, places, is_surveyed},
                           result, err) &&
              chunks_read_each(places->device, places->c, &(struct bindings){0}, &places->after,
                               add_to_checksum, &checksum, err);
    result->check.checksum = checksum.sum;
    return ok;
}

struct readers {
    struct checker *checker;
    const struct verify_options *options;
};

static void feed_readers(void *context, const struct chunk *chunk) {
    const struct readers *readers = context;
    checker_feed(readers->checker, chunk);
    if (readers->options->see_chunk)
        readers->options->see_chunk(readers->options->context, chunk);
}

static void feed_checker(void *checker, const struct chunk *chunk) {
    checker_feed(checker, chunk);
}

bool harness_check_trial(struct harness *harness, const struct bench_case *trial,
                         struct result *result, struct error *err) {
    struct places places = places_of(&harness->buffers);
    places.c = trial;
    if (program_has_stages(trial->program))
        return staged_check(trial, &(struct tensor_reader){read_box, .context = &places}, result,
                            err);
    struct checker *checker = checker_create(trial, 1, 1, err);
    bool ok = checker &&
              chunks_read(harness->device, trial, &places.before, &places.after, feed_checker,
                          checker, err) &&
              checker_finish(checker, result, err);
    checker_destroy(checker);
    return ok;
}

bool harness_check_values(struct harness *harness, const struct verify_options *options,
                          struct result *result, struct error *err) {
    struct device *device = harness->device;
    struct places places = places_of(&harness->buffers);
    if (program_has_stages(harness->c->program))
        return check_stages(&places, harness->c == harness->surveyed, result, err);
    uint64_t told = harness->plan->resident_threads;
    uint64_t resident_threads = told ? told : device->facts.resident_threads;
    struct readers readers = {
        checker_create(harness->c, resident_threads, launched_threads(harness), err), options};
    if (!readers.checker)
        return false;
    bool ok = chunks_read(device, harness->c, &places.before, &places.after, feed_readers, &readers,
                          err) &&
              checker_finish(readers.checker, result, err);
    checker_destroy(readers.checker);
    uint64_t assumed = harness->c->rng.threads ? harness->c->rng.threads : resident_threads;
    uint64_t launched = launched_threads(harness);
    if (told && !job_user_call(&harness->plan->job) && result->check.fault_count > 0 &&
        harness->c->rng.stream == STREAM_TORCH && launched != assumed &&
        min_u64(launched, assumed) < harness->c->count)
        result_add_note(result,
                        "its grid has %" PRIu64
                        " threads, but the stream was replayed for a GPU that holds %" PRIu64
                        "; if the grid is as meant, set rng.threads",
                        launched, assumed);
    return ok;
}
