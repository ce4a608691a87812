/* Batch invariance: a row must give the same bytes alone as among any number of others. The case's
 * rows are each run alone, and then repeated to fill batches of several sizes. */
#include "base/integer.h"
#include "run/contents.h"
#include "run/elements.h"
#include "run/harness.h"
#include "sweep/modes.h"
#include "tensor/data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Launchers change their plan near these counts: at a warp, at the SMs, and at several waves. */
static const uint64_t BATCH_SIZES[] = {2, 3, 8, 33, 160, 1031};
enum { MAX_BATCH_ELEMENTS = 1 << 23 };

int batch_dimension(const struct bench_case *c) {
    const struct program *program = c->program;
    int d = 0;
    while (d + 2 < c->shape.rank && c->shape.extents[d] == 1)
        d++;
    if (!program || c->shape.rank == 0 || case_is_random(c) || !case_splits_along(c, d))
        return -1;
    for (const struct node *node = program->nodes; node < program->nodes + program->node_count;
         node++)
        if (node->op == NODE_INDEX || (node->op == NODE_COORDINATE && node->slot == d))
            return -1;
    return d;
}

/* One tensor's elements for each of the case's rows: an input's data, or what an output was alone.
 */
struct pool {
    enum dtype dtype;
    char *elements;
    uint64_t each_row, count, first;
};

struct batches {
    struct device *device;
    struct constraints constraints;
    int dimension;
    uint64_t rows;
    struct pool inputs[MAX_TENSORS], outputs[MAX_TENSORS];
    struct result *result;
    char *difference; /* The first that was found. */
    const char *differing_tensor;
    struct arena arena;
};

static uint64_t generate_from_pool(const void *context, uint64_t index) {
    const struct pool *pool = context;
    return dtype_load(pool->dtype, pool->elements,
                      (pool->first * pool->each_row + index) % pool->count);
}

static struct pool pool_for(struct batches *batches, const struct tensor *tensor) {
    uint64_t count = shape_count(&tensor->layout.shape);
    return (struct pool){tensor->dtype,
                         arena_alloc(&batches->arena, count, (size_t)dtypes[tensor->dtype].bytes),
                         count / batches->rows, count, 0};
}

/* An input that all rows share has no pool, and keeps its data. */
static bool open_pools(struct batches *batches, struct error *err) {
    const struct bench_case *c = batches->constraints.c;
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        if (tensor->is_output)
            batches->outputs[t] = pool_for(batches, tensor);
        if (!tensor->is_input ||
            tensor_grouping(tensor, &c->shape).lengths[batches->dimension] != 1)
            continue;
        struct data_reader *reader = data_open(tensor, c->seed, err);
        if (!reader)
            return false;
        batches->inputs[t] = pool_for(batches, tensor);
        data_read(reader, 0, batches->inputs[t].count, batches->inputs[t].elements);
        data_close(reader);
    }
    return true;
}

static void compare_row(struct batches *batches, int t, const char *alone, const char *among,
                        uint64_t row, uint64_t size) {
    const struct pool *pool = &batches->outputs[t];
    for (uint64_t k = 0; k < pool->each_row && !batches->difference; k++) {
        uint64_t first = dtype_load(pool->dtype, alone, k),
                 second = dtype_load(pool->dtype, among, k);
        if (first == second)
            continue;
        batches->differing_tensor = batches->constraints.c->tensors[t].name;
        batches->difference =
            xprintf("it is not batch invariant: element %" PRIu64
                    " of a row is %s alone, and %s as row %" PRIu64 " of %" PRIu64,
                    k, number_format(dtype_decode(pool->dtype, first)).text,
                    number_format(dtype_decode(pool->dtype, second)).text, row, size);
    }
}

/* Keeps the outputs of a row that is alone, and holds those of a batch against them. */
static bool read_outputs(struct batches *batches, struct harness *harness, uint64_t first,
                         uint64_t size, struct error *err) {
    struct device *device = batches->device;
    for (int t = 0; t < harness->c->tensor_count; t++) {
        const struct tensor *tensor = &harness->c->tensors[t];
        const struct pool *pool = &batches->outputs[t];
        if (!pool->elements)
            continue;
        size_t row_bytes = pool->each_row * (size_t)dtypes[pool->dtype].bytes;
        struct elements output =
            elements_of(device, tensor, buffers_bind(&harness->buffers, 0).addresses[t]);
        char *host = device->ops->staging(device, size * row_bytes, err);
        if (!host || !elements_read(&output, 0, size * pool->each_row, host, err))
            return false;
        if (size == 1)
            memcpy(pool->elements + first * row_bytes, host, row_bytes);
        for (uint64_t row = 0; size > 1 && row < size; row++)
            compare_row(batches, t, pool->elements + row % batches->rows * row_bytes,
                        host + row * row_bytes, row, size);
    }
    return true;
}

/* ERROR_UNSUPPORTED where the kernel's `requires` rule out that many rows. */
static bool run_batch(struct batches *batches, uint64_t first, uint64_t size, struct error *err) {
    struct variant variant = variant_of_case(batches->constraints.c);
    variant.shape.extents[batches->dimension] = (int64_t)size;
    struct variant fitted = variant;
    if (!variant_conform(&batches->constraints, &fitted) ||
        !shapes_equal(&fitted.shape, &variant.shape))
        return error_set(err, ERROR_UNSUPPORTED,
                         "the kernel's `requires` rule out %" PRIu64 " rows", size);
    struct bench_case c = variant_case(&batches->constraints, &variant, &batches->arena);
    struct tensor tensors[MAX_TENSORS];
    memcpy(tensors, c.tensors, (size_t)c.tensor_count * sizeof *tensors);
    c.tensors = tensors;
    for (int t = 0; t < c.tensor_count; t++) {
        batches->inputs[t].first = first;
        if (batches->inputs[t].elements)
            tensors[t].data = (struct data_source){DATA_GENERATED, .generate = generate_from_pool,
                                                   .context = &batches->inputs[t]};
    }
    struct plan plan = {0};
    struct harness harness = {0};
    uint64_t digest;
    bool ok = subject_plan(&c, &batches->device->facts, &plan, err) &&
              harness_open(&harness, batches->device, &c, &plan,
                           &(struct buffer_demands){.scratch_bytes = plan.scratch_bytes}, err) &&
              harness_launch(&harness, POISON, &digest, err) &&
              read_outputs(batches, &harness, first, size, err);
    harness_close(&harness);
    plan_free(&plan);
    return ok;
}

static bool is_not_taken(const struct error *err) {
    return err->kind == ERROR_UNSUPPORTED || err->kind == ERROR_DECLINED;
}

static bool run_batches(struct batches *batches, struct error *err) {
    struct check_result *check = &batches->result->check;
    for (uint64_t row = 0; row < batches->rows; row++)
        if (!run_batch(batches, row, 1, err))
            return is_not_taken(err);
    uint64_t most = MAX_BATCH_ELEMENTS / (batches->constraints.c->count / batches->rows);
    for (size_t k = 0; k < COUNT_OF(BATCH_SIZES) && !batches->difference; k++) {
        if (k > 0 && BATCH_SIZES[k - 1] >= most)
            break;
        bool ok = run_batch(batches, 0, max_u64(min_u64(BATCH_SIZES[k], most), 2), err);
        if (!ok && !is_not_taken(err))
            return false;
        check->has_batch_invariant |= ok;
    }
    check->batch_invariant = !batches->difference;
    return true;
}

void sweep_try_batches(struct device *device, const struct bench_case *c, struct result *result) {
    struct batches batches = {.device = device,
                              .constraints = constraints_of(c, &device->facts),
                              .dimension = batch_dimension(c),
                              .result = result};
    struct error err;
    result_describe_case(result, c);
    result->has_check = true;
    batches.rows = batches.dimension < 0 ? 0 : (uint64_t)c->shape.extents[batches.dimension];
    if (batches.rows < 2 || c->count == 0)
        return;
    if (!open_pools(&batches, &err) || !run_batches(&batches, &err))
        result_take_error(result, &err);
    else if (batches.difference && c->must_be_batch_invariant)
        sweep_fail(result, FAULT_NONDETERMINISTIC, batches.differing_tensor,
                   xstrdup(batches.difference));
    free(batches.difference);
    arena_free(&batches.arena);
}
