/* Hands the checker outputs that a test has made up. */
#pragma once

#include "../unit.h"

#include "base/integer.h"
#include "check/check.h"
#include "config/config.h"

#include <stdlib.h>

enum { RESIDENT_THREADS = 270336, LAUNCHED_THREADS = 5120 };

struct made_up {
    struct case_list list;
    struct bench_case *c;
    char *data[MAX_TENSORS]; /* Zeroed. */
};

static inline struct made_up made_up_open(const char *config) {
    struct made_up made = {0};
    struct error err;
    if (!config_add_text(&made.list, config, strlen(config), "test", NULL, &err))
        fail_msg("%s", err.message);
    made.c = made.list.cases;
    for (int t = 0; made.c && t < made.c->tensor_count; t++)
        made.data[t] = arena_alloc(&made.list.arena, made.c->count + 1, sizeof(uint64_t));
    return made;
}

static inline void made_up_set(struct made_up *made, const char *name, uint64_t index,
                               number value) {
    const int t = case_tensor(made->c, name);
    const enum dtype dtype = made->c->tensors[t].dtype;
    dtype_store(dtype, made->data[t], index, dtype_encode(dtype, value));
}

/* Every fault and note, a line each. The text lasts until made_up_close. */
static inline const char *made_up_judge(struct made_up *made, int *fault_count) {
    const struct bench_case *c = made->c;
    struct error err;
    struct checker *checker = checker_create(c, RESIDENT_THREADS, LAUNCHED_THREADS, &err);
    assert_non_null(checker);
    for (uint64_t start = 0; start < c->count; start += CHUNK_ELEMENTS) {
        struct chunk chunk = {.start = start, .count = min_u64(CHUNK_ELEMENTS, c->count - start)};
        for (int t = 0; t < c->tensor_count; t++)
            (c->tensors[t].is_output ? chunk.outputs : chunk.inputs)[t] =
                made->data[t] + start * dtypes[c->tensors[t].dtype].bytes;
        checker_feed(checker, &chunk);
    }
    struct result result = {0};
    assert_true(checker_finish(checker, &result, &err));
    checker_destroy(checker);

    struct text lines = {0};
    for (int k = 0; k < result.check.fault_count; k++)
        text_printf(&lines, "%s\n",
                    (char *)arena_adopt(&result.arena, fault_describe(&result.check.faults[k])));
    for (int k = 0; k < result.check.note_count; k++)
        text_printf(&lines, "note: %s\n", result.check.notes[k]);
    *fault_count = result.check.fault_count;
    result_free(&result);
    return arena_adopt(&made->list.arena, text_take(&lines));
}

static inline const char *assert_passes(struct made_up *made) {
    int faults;
    const char *lines = made_up_judge(made, &faults);
    if (faults)
        fail_msg("a false alarm for %s: %s", made->c->id, lines);
    return lines;
}

static inline void assert_fails_with(struct made_up *made, const char *part) {
    int faults;
    const char *lines = made_up_judge(made, &faults);
    if (!faults || !strstr(lines, part))
        fail_msg("expected a fault with \"%s\" for %s, but got: %s", part, made->c->id, lines);
}

static inline void made_up_close(struct made_up *made) {
    case_list_free(&made->list);
}
