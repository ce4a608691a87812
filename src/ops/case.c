#include "ops/case.h"

#include <assert.h>
#include <string.h>

const char *const impl_names[4] = {"tuned", "classic", "vendor", "user"};
const char *const stream_names[4] = {"native", "torch", "apex", "any"};
const char *const timing_mode_names[3] = {"cold", "hot", "single"};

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

bool case_is_random(const struct bench_case *c) {
    return c->op->kind != OP_FORMULA || program_uses(c->program, NODE_RAND) ||
           program_uses(c->program, NODE_RANDN);
}

static uint64_t distinct_bytes(const struct bench_case *c, bool of_outputs) {
    uint64_t bytes = 0;
    for (int k = 0; k < c->tensor_count && c->count > 0; k++) {
        const struct tensor *tensor = &c->tensors[k];
        if (of_outputs ? tensor->is_output : tensor->is_input)
            bytes += layout_distinct(&tensor->layout) * (uint64_t)dtypes[tensor->dtype].bytes;
    }
    return bytes;
}

uint64_t case_bytes_read(const struct bench_case *c) {
    return distinct_bytes(c, false);
}

uint64_t case_bytes_written(const struct bench_case *c) {
    return distinct_bytes(c, true);
}
