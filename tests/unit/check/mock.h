/* A case whose outputs a test writes by hand, in place of a kernel. */
#pragma once

#include "../unit.h"

#include "base/integer.h"
#include "base/text.h"
#include "check/check.h"
#include "config/config.h"
#include "tensor/data.h"

#include <math.h>
#include <stdlib.h>

struct mock {
    struct case_list list;
    const struct bench_case *c;
    int out; /* The first output's index. */
    char *inputs[MAX_TENSORS], *outputs[MAX_TENSORS];
    struct result result;
    struct error err;
};

static inline char *mock_read_input(struct mock *mock, const struct tensor *tensor) {
    char *elements = arena_alloc(&mock->list.arena, mock->c->count + 1, sizeof(uint64_t));
    struct data_reader *reader = data_open(tensor, mock->c->seed, &mock->err);
    assert_non_null(reader);
    data_read(reader, 0, mock->c->count, elements);
    data_close(reader);
    return elements;
}

/* Takes over `config`, in which ' stands for ". No input may broadcast. */
static inline struct mock *mock_open_text(char *config) {
    for (char *quote = strchr(config, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    struct mock *mock = xcalloc(1, sizeof *mock);
    if (!config_add_text(&mock->list, config, strlen(config), "test", NULL, &mock->err))
        fail_msg("%s", mock->err.message);
    free(config);
    const struct bench_case *c = mock->c = mock->list.cases;
    for (int t = c->tensor_count - 1; t >= 0; t--) {
        if (c->tensors[t].is_input)
            mock->inputs[t] = mock_read_input(mock, &c->tensors[t]);
        if (c->tensors[t].is_output) {
            mock->outputs[t] = arena_alloc(&mock->list.arena, c->count + 1, sizeof(uint64_t));
            mock->out = t;
        }
    }
    return mock;
}

#define mock_open(...) mock_open_text(xprintf(__VA_ARGS__))

static inline number mock_input(const struct mock *mock, int tensor, size_t index) {
    enum dtype dtype = mock->c->tensors[tensor].dtype;
    return dtype_decode(dtype, dtype_load(dtype, mock->inputs[tensor], index));
}

static inline void mock_set_input(struct mock *mock, int tensor, size_t index, number value) {
    enum dtype dtype = mock->c->tensors[tensor].dtype;
    dtype_store(dtype, mock->inputs[tensor], index, dtype_encode(dtype, value));
}

static inline void mock_write(struct mock *mock, int tensor, size_t index, number value) {
    enum dtype dtype = mock->c->tensors[tensor].dtype;
    bool would_saturate = dtype == DTYPE_F8E5M2 && isinf(value);
    dtype_store(dtype, mock->outputs[tensor], index, dtype_encode(dtype, value) + would_saturate);
}

static inline struct chunk mock_chunk(const struct mock *mock, uint64_t start) {
    struct chunk chunk = {.start = start, .count = min_u64(mock->c->count - start, CHUNK_ELEMENTS)};
    for (int t = 0; t < mock->c->tensor_count; t++) {
        uint64_t skipped = start * dtypes[mock->c->tensors[t].dtype].bytes;
        chunk.inputs[t] = mock->inputs[t] ? mock->inputs[t] + skipped : NULL;
        chunk.outputs[t] = mock->outputs[t] ? mock->outputs[t] + skipped : NULL;
    }
    return chunk;
}

/* False where the case has no right answer. */
static inline bool mock_feed(struct mock *mock, bool backwards) {
    result_free(&mock->result);
    struct checker *checker = checker_create(mock->c, 1, 1, &mock->err);
    uint64_t chunks = cdiv(mock->c->count, CHUNK_ELEMENTS);
    for (uint64_t k = 0; k < chunks; k++) {
        struct chunk chunk = mock_chunk(mock, (backwards ? chunks - 1 - k : k) * CHUNK_ELEMENTS);
        checker_feed(checker, &chunk);
    }
    bool has_answer = checker_finish(checker, &mock->result, &mock->err);
    checker_destroy(checker);
    return has_answer;
}

static inline const struct check_result *mock_judge(struct mock *mock) {
    if (!mock_feed(mock, false))
        fail_msg("%s", mock->err.message);
    return &mock->result.check;
}

/* That many mismatches. */
static inline void mock_expect(struct mock *mock, uint64_t count) {
    const struct check_result *check = mock_judge(mock);
    if (check->mismatches != count)
        fail_msg("%s: %d mismatches, not %d; %s", mock->c->json, (int)check->mismatches, (int)count,
                 check->fault_count ? fault_describe(check->faults) : "");
}

static inline void mock_close(struct mock *mock) {
    result_free(&mock->result);
    case_list_free(&mock->list);
    free(mock);
}
