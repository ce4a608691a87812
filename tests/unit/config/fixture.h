/* Configs in these tests have ' for " and ` for ', so that they need no escapes. */
#pragma once

#include "../unit.h"

#include "config/config.h"

#include <stdlib.h>

static inline char *with_double_quotes(const char *text) {
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strpbrk(at, "'`")); at++)
        *at = *at == '`' ? '\'' : '"';
    return copy;
}

/* Paths start at the tests' own folder, so fixture.h can stand for a kernel's file. */
static inline bool try_load(const char *config, struct case_list *list, struct error *err) {
    char *text = with_double_quotes(config);
    bool ok = config_add_text(list, text, strlen(text), "a.json", "tests/unit/config", err) &&
              config_check_unique_ids(list, err);
    free(text);
    return ok;
}

static inline void assert_runs_again(const struct bench_case *c) {
    struct case_list again = {0};
    struct error err;
    if (!config_add_text(&again, c->json, strlen(c->json), "case", "/", &err)) {
        fail_msg("%s\n%s", c->json, err.message);
        return;
    }
    assert_int_equal(again.count, 1);
    const struct bench_case *twin = again.cases;
    assert_string_equal(twin->id, c->id);
    assert_string_equal(twin->json, c->json);
    assert_int_equal(twin->tensor_count, c->tensor_count);
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *a = &twin->tensors[t], *b = &c->tensors[t];
        assert_true(a->dtype == b->dtype && a->owner == b->owner && a->data.kind == b->data.kind);
        assert_int_equal(a->layout.offset, b->layout.offset);
        assert_memory_equal(a->layout.strides, b->layout.strides, sizeof a->layout.strides);
    }
    case_list_free(&again);
}

/* Every case that a test loads must also read back from its resolved form. */
static inline struct case_list load(const char *config) {
    struct case_list list = {0};
    struct error err;
    if (!try_load(config, &list, &err)) {
        fail_msg("%s\n%s", config, err.message);
        abort();
    }
    for (size_t k = 0; k < list.count; k++)
        assert_runs_again(&list.cases[k]);
    return list;
}

struct example {
    const char *config, *expected;
};

/* `expected` is the ids, with a space between them. */
static inline void assert_ids(const struct example *examples, size_t count) {
    for (const struct example *example = examples; example < examples + count; example++) {
        struct case_list list = load(example->config);
        struct text ids = {0};
        for (size_t k = 0; k < list.count; k++)
            text_printf(&ids, "%s%s", k ? " " : "", list.cases[k].id);
        assert_string_equal(text_string(&ids), example->expected);
        text_free(&ids);
        case_list_free(&list);
    }
}

/* `expected` is how the message goes on after the file's name. */
static inline void assert_refusals(const struct example *examples, size_t count) {
    int wrong = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        struct case_list list = {0};
        struct error err;
        char *rest = with_double_quotes(example->expected), *start = xprintf("a.json: %s", rest);
        bool ok = try_load(example->config, &list, &err);
        if (ok || err.kind != ERROR_INPUT || strncmp(err.message, start, strlen(start)) != 0) {
            print_error("%s\n  gave: %s\n   not: %s\n", example->config,
                        ok ? "no error" : err.message, start);
            wrong++;
        }
        free(start);
        free(rest);
        case_list_free(&list);
    }
    assert_int_equal(wrong, 0);
}

#define KERNEL "'file': 'fixture.h', 'entry': 'k', 'args': ['x', 'y', 'out', 'n']"
