#include "../unit.h"

#include "base/embedded.h"
#include "base/integer.h"
#include "base/list.h"
#include "base/number.h"
#include "base/simd.h"
#include "base/suggest.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static void errors_gather_context(void **state) {
    (void)state;
    struct error err;
    assert_false(error_set(&err, ERROR_CRASH, "%d bytes", 7));
    assert_false(error_wrap(&err, "case %s", "add"));
    assert_string_equal(err.message, "case add: 7 bytes");
    assert_int_equal(err.kind, ERROR_CRASH);
}

static void integers_do_not_overflow(void **state) {
    (void)state;
    assert_int_equal(cdiv(UINT64_MAX, 2), UINT64_C(1) << 63);
    assert_int_equal(abs_i64(INT64_MIN), UINT64_C(1) << 63);
    assert_int_equal(saturating_add(UINT64_MAX - 1, 2), UINT64_MAX);
    assert_int_equal(saturating_mul(UINT64_C(1) << 32, UINT64_C(1) << 32), UINT64_MAX);
    assert_true(ceil_log2(1) == 0 && ceil_log2(8) == 3 && ceil_log2(UINT64_MAX) == 64);
}

static void numbers_read_back_the_same(void **state) {
    (void)state;
    assert_string_equal(number_format(0.1).text, "0.1");
    assert_string_equal(number_format(-0.0).text, "-0.0");
    assert_string_equal(number_format(-INFINITY).text, "-inf");
    assert_string_equal(number_format(UINT64_MAX).text, "18446744073709551615");
    for (uint64_t k = 0; k < 5000; k++) {
        double value = double_from_bits(mix64(k));
        assert_true(isnan(value) || strtod(number_format(value).text, NULL) == value);
    }
}

static void suggests_the_nearest_word(void **state) {
    (void)state;
    struct suggestion suggestion = {.word = "DTPYE"};
    suggestion_offer(&suggestion, "shape");
    suggestion_offer(&suggestion, "dtype");
    suggestion_offer(&suggestion, "dtypes");
    assert_string_equal(suggestion.best, "dtype");
    assert_int_equal(suggestion.distance, 1);
}

static void text_and_arenas_grow(void **state) {
    (void)state;
    struct arena arena = {0};
    struct text text = {0};
    assert_string_equal(text_string(&text), "");
    for (int k = 0; k < 1000; k++)
        text_printf(&text, "%s,", arena_printf(&arena, "%03d", k));
    assert_int_equal(text.length, 4000);
    char *taken = arena_adopt(&arena, text_take(&text));
    assert_string_equal(taken + 3992, "998,999,");
    assert_int_equal(text.length, 0);
    arena_free(&arena);
}

static void lists_keep_their_elements_as_they_grow(void **state) {
    (void)state;
    struct arena arena = {0};
    int *in_arena = NULL, *on_heap = NULL, arena_count = 0, heap_count = 0;
    for (int k = 0; k < 100; k++) {
        *LIST_ADD(&arena, in_arena, arena_count) = k;
        *HEAP_LIST_ADD(on_heap, heap_count) = k;
    }
    heap_count = 16; /* As a stack does. */
    for (int k = 16; k < 100; k++)
        *HEAP_LIST_ADD(on_heap, heap_count) = k;
    for (int k = 0; k < 100; k++)
        assert_true(in_arena[k] == k && on_heap[k] == k);
    free(on_heap);
    arena_free(&arena);
}

static void finds_embedded_files(void **state) {
    (void)state;
    assert_contains(embedded_find("quick.json"), "\"cases\"");
    assert_null(embedded_find("absent.json"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_gather_context),
        cmocka_unit_test(integers_do_not_overflow),
        cmocka_unit_test(numbers_read_back_the_same),
        cmocka_unit_test(suggests_the_nearest_word),
        cmocka_unit_test(text_and_arenas_grow),
        cmocka_unit_test(lists_keep_their_elements_as_they_grow),
        cmocka_unit_test(finds_embedded_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
