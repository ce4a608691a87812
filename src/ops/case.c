#include "ops/case.h"

#include "base/integer.h"
#include "expr/scalar.h"
#include "tensor/storage.h"

#include <assert.h>
#include <string.h>

const char *const impl_names[4] = {"tuned", "classic", "vendor", "user"};
const char *const stream_names[5] = {"native", "torch", "apex", "any", "torch-2.16"};
const char *const timing_mode_names[3] = {"cold", "hot", "single"};
const char *const framework_names[3] = {"torch", "cupy", "numpy"};

int case_tensor(const struct bench_case *c, const char *name) {
    for (int k = 0; k < c->tensor_count; k++)
        if (strcmp(c->tensors[k].name, name) == 0)
            return k;
    return -1;
}

number case_param(const struct bench_case *c, const char *name) {
    int k = 0;
    while (k < c->param_count && strcmp(c->params[k].name, name) != 0)
        k++;
    assert(k < c->param_count);
    return c->params[k].value;
}

const struct tolerance *case_tolerance(const struct bench_case *c, int tensor) {
    const struct tolerance *own = &c->tensors[tensor].tolerance;
    return own->kind != TOLERANCE_UNSET ? own : &c->tolerance;
}

bool case_is_empty(const struct bench_case *c) {
    for (const struct tensor *tensor = c->tensors; tensor < c->tensors + c->tensor_count; tensor++)
        if (tensor->is_output && !tensor->has_own_shape && shape_count(&tensor->layout.shape) > 0)
            return false;
    return c->count == 0;
}

bool shape_evaluate(const struct shape *shape, const char *text, number *value, struct error *err) {
    struct scalar_variable variables[1 + MAX_RANK] = {{{.name = "n"}, {shape_count(shape), true}}};
    for (int d = 0; d < shape->rank; d++)
        variables[1 + d] =
            (struct scalar_variable){{"shape", SCALAR_ELEMENT, d}, {shape->extents[d], true}};
    struct scalar result;
    if (!scalar_evaluate(text, variables, 1 + shape->rank, &result, err))
        return false;
    *value = result.value;
    return true;
}

bool case_refit_tensor(const struct tensor *tensor, const struct shape *given,
                       const struct shape *shape, struct shape *refitted, struct error *err) {
    *refitted = tensor->layout.shape;
    if (!tensor->has_own_shape) {
        struct grouping grouping = tensor_grouping(tensor, given);
        struct shape full = grouping_shape(&grouping, shape);
        for (int d = 0; d < refitted->rank; d++)
            refitted->extents[d] = full.extents[full.rank - refitted->rank + d];
        return true;
    }
    for (int d = 0; d < refitted->rank; d++) {
        const char *text = tensor->extent_texts[d];
        number extent = refitted->extents[d];
        if (text && !shape_evaluate(shape, text, &extent, err))
            return false;
        if (!number_is_integer(extent) || extent < 0 || extent > 0x1p50L)
            return error_set(err, ERROR_INPUT, "`%s` is %s, and an extent must be from 0 to 2^50",
                             text, number_format(extent).text);
        refitted->extents[d] = (int64_t)extent;
    }
    return true;
}

bool case_splits_along(const struct bench_case *c, int dimension) {
    const struct program *program = c->program;
    for (int k = 0; k < program->grouping_count; k++)
        if (program->groupings[k].lengths[dimension] > 1)
            return false;
    for (const struct node *node = program->nodes; node < program->nodes + program->node_count;
         node++)
        if (node->op == NODE_COUNT || (node->op == NODE_EXTENT && node->slot == dimension))
            return false;
    for (const struct tensor *tensor = c->tensors; tensor < c->tensors + c->tensor_count; tensor++)
        if (tensor->has_own_shape || tensor->packed_bits || tensor->blocks.lengths[dimension] > 1)
            return false;
    return true;
}

bool case_is_random(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++)
        if (program_rounds_stochastically(c->program, t))
            return true;
    return c->op->kind != OP_FORMULA || program_draws(c->program);
}

static bool moves(const struct tensor *tensor, int owner, bool of_outputs) {
    return tensor->owner == owner && !tensor->has_own_shape &&
           (of_outputs ? tensor->is_output : tensor->is_input);
}

static bool same_elements(const struct tensor *a, const struct tensor *b) {
    return a->layout.offset == b->layout.offset && a->dtype == b->dtype &&
           shapes_equal(&a->layout.shape, &b->layout.shape) &&
           memcmp(a->layout.strides, b->layout.strides, a->layout.shape.rank * sizeof(int64_t)) ==
               0;
}

/* Exact for tensors that are apart, alike or together dense; otherwise an upper bound. */
static uint64_t buffer_bytes(const struct bench_case *c, int owner, bool of_outputs) {
    uint64_t sum = 0, start = UINT64_MAX, end = 0;
    for (int k = 0; k < c->tensor_count; k++) {
        const struct tensor *tensor = &c->tensors[k];
        bool counts = moves(tensor, owner, of_outputs);
        for (int earlier = 0; counts && earlier < k; earlier++)
            counts = !moves(&c->tensors[earlier], owner, of_outputs) ||
                     !same_elements(&c->tensors[earlier], tensor);
        if (!counts)
            continue;
        sum += storage_distinct_bytes(tensor);
        start = min_u64(start, storage_byte_of(tensor, (uint64_t)tensor->layout.offset));
        end = max_u64(end, storage_end(tensor));
    }
    return sum ? min_u64(sum, end - start) : 0;
}

uint64_t case_bytes_touched(const struct bench_case *c, bool of_outputs,
                            const uint64_t touched[MAX_TENSORS]) {
    uint64_t bytes = 0;
    for (int t = 0; t < c->tensor_count && !case_is_empty(c); t++) {
        const struct tensor *tensor = &c->tensors[t];
        bytes += buffer_bytes(c, t, of_outputs);
        if (tensor->has_own_shape)
            bytes += storage_bytes_for(tensor, touched[t]);
    }
    return bytes;
}

static uint64_t estimated_bytes(const struct bench_case *c, bool of_outputs) {
    uint64_t touched[MAX_TENSORS] = {0};
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_output == of_outputs)
            touched[t] = min_u64(c->count, shape_count(&c->tensors[t].layout.shape));
    return case_bytes_touched(c, of_outputs, touched);
}

uint64_t case_bytes_read(const struct bench_case *c) {
    return estimated_bytes(c, false);
}

uint64_t case_bytes_written(const struct bench_case *c) {
    return estimated_bytes(c, true);
}
