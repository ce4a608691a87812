/* A short permutation over thousands of seeds. Its size has been verified, so there are no guards
 * here, and one pair of buffers serves every launch. */
#include "check/sweep/orders.h"
#include "plan/user.h"
#include "run/sweep/request.h"
#include "run/verify.h"

#include <stdlib.h>

struct shuffler {
    struct device *device;
    struct bench_case c;
    struct buffer out, scratch;
};

static bool allocate_once(struct device *device, uint64_t bytes, struct buffer *buffer,
                          struct error *err) {
    return buffer->bytes > 0 ||
           device->ops->alloc(device, bytes + BUFFER_ALIGNMENT, PLACE_ANYWHERE, buffer, err);
}

static bool launch(struct shuffler *shuffler, const struct plan *plan, struct view *view,
                   struct error *err) {
    struct device *device = shuffler->device;
    const struct tensor *out = &shuffler->c.tensors[0];
    const struct layout *layout = &out->layout;
    uint64_t bytes = (uint64_t)dtypes[out->dtype].bytes;
    if (!allocate_once(device, ((uint64_t)layout->offset + layout_span(layout)) * bytes,
                       &shuffler->out, err) ||
        !allocate_once(device, plan->scratch_bytes, &shuffler->scratch, err))
        return false;
    *view = (struct view){.origin = shuffler->out.address + (uint64_t)layout_origin(layout) * bytes,
                          .element_bytes = (int)bytes,
                          .shape = layout->shape};
    for (int d = 0; d < layout->shape.rank; d++)
        view->strides[d] = layout->strides[d];

    struct bindings bindings = {
        {[0] = view->origin, [OPERAND_SCRATCH] = shuffler->scratch.address}};
    struct loaded_job *job = device->ops->load(device, &plan->job, err);
    if (!job)
        return false;
    bool has_run = device->ops->run(device, job, &bindings, err);
    device->ops->unload(device, job);
    return has_run;
}

static bool shuffle(struct shuffler *shuffler, double *values, struct error *err) {
    struct device *device = shuffler->device;
    struct bench_case *c = &shuffler->c;
    struct plan plan = {0};
    struct view view;
    void *elements = device->ops->staging(device, c->count * sizeof(uint64_t), err);
    bool ok = elements && plan_for_device(c, &device->facts, &plan, err) &&
              launch(shuffler, &plan, &view, err) &&
              device->ops->read(device, &view, 0, c->count, elements, err);
    if (ok)
        dtype_decode_array(c->tensors[0].dtype, elements, c->count, values);
    if (!c->kernel || user_kernel_uses(c->kernel, "seed"))
        c->rng.seed++;
    else
        c->rng.offset = plan.offset_after;
    plan_free(&plan);
    return ok;
}

static void tally_seeds(struct shuffler *shuffler, double *values, struct result *result) {
    struct order_tally tally = {.length = shuffler->c.count};
    struct error err;
    while (tally.trials < orders_trials_needed(tally.length)) {
        if (!shuffle(shuffler, values, &err)) {
            result_take_error(result, &err);
            return;
        }
        if (!orders_add(&tally, values)) {
            char *detail = xprintf("for the seed %zu after the case's own", tally.trials);
            sweep_fail(result, FAULT_NOT_A_PERMUTATION, "out", detail);
            return;
        }
    }
    char *bias = orders_find_bias(&tally);
    if (bias)
        sweep_fail(result, FAULT_DISTRIBUTION, "out", bias);
}

void sweep_try_orders(struct device *device, const struct bench_case *c, struct result *result) {
    verify_case(device, c, &(struct verify_options){0}, result);
    if (result->status != STATUS_PASS || c->count < 2)
        return;
    struct shuffler shuffler = {.device = device, .c = *c};
    double *values = xcalloc(c->count, sizeof *values);
    tally_seeds(&shuffler, values, result);
    free(values);
    if (shuffler.out.bytes)
        device->ops->release(device, &shuffler.out);
    if (shuffler.scratch.bytes)
        device->ops->release(device, &shuffler.scratch);
}
