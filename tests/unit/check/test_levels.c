/* Which level of accuracy first accepts a result, and what a failure then says. */
#include "mock.h"

#include "result/errors.h"
#include "result/json/objects.h"

#define U 0x1p-23 /* The ULP of an f32 in [1, 2). */

enum { STRICT, STANDARD, FAST, EAGER, HALF, NONE };

struct graded {
    const char *expr, *dtype;
    number inputs[3]; /* In order of appearance. */
    number actual;
    int grade;
};

static struct mock *open_element(const struct graded *row, const char *more_keys) {
    struct mock *mock =
        mock_open("{'expr':'%s','dtype':'%s','size':1,%s}", row->expr, row->dtype, more_keys);
    for (int t = 0; t < mock->out; t++)
        mock_set_input(mock, t, 0, row->inputs[t]);
    mock_write(mock, mock->out, 0, row->actual);
    return mock;
}

/* Under every level, the grade is the same, and the result passes from its grade on. */
static void check_grades(const struct graded *rows, size_t count) {
    for (const struct graded *row = rows; row < rows + count; row++)
        for (int level = STRICT; level < NONE; level++) {
            char *key = xprintf("'accuracy':'%s'", accuracy_names[level]);
            struct mock *mock = open_element(row, key);
            const struct check_result *check = mock_judge(mock);
            if ((int)check->accuracy != row->grade || check->mismatches != (level < row->grade))
                fail_msg("row %td, %s = %La at %s: graded %s, %d wrong", row - rows, row->expr,
                         row->actual, key, accuracy_names[check->accuracy], (int)check->mismatches);
            mock_close(mock);
            free(key);
        }
}

#define CHECK_GRADES(...)                                                                          \
    const struct graded rows[] = {__VA_ARGS__};                                                    \
    check_grades(rows, COUNT_OF(rows))

static void one_operation_stays_exact_but_for_a_zero(void **state) {
    (void)state;
    CHECK_GRADES(
        {"x + y", "f32", {1, 0.5}, 1.5 + U, NONE},
        {"x + y", "f32", {1, U / 2}, 1 + U, NONE}, /* A tie, rounded the wrong way. */
        {"x * y", "f32", {-1, 0}, 0, STANDARD}, {"x / y", "f32", {3, 2}, 1.5 + 2 * U, FAST},
        {"x / y", "f32", {3, 2}, 1.5 + 5 * U, NONE}, {"x * y", "f32", {0x1p-100, 0x1p-40}, 0, FAST},
        {"x * y", "bf16", {1.0078125, 1.5}, 1.5078125, NONE},
        {"x - y", "f32", {INFINITY, INFINITY}, 0, NONE});
}

static void standard_gives_each_operation_a_rounding(void **state) {
    (void)state;
    CHECK_GRADES({"x / y * z", "f32", {3, 2, 1}, 1.5, STRICT},
                 {"x / y * z", "f32", {3, 2, 1}, 1.5 + 2 * U, STANDARD},
                 {"x / y * z", "f32", {3, 2, 1}, 1.5 + 12 * U, NONE},
                 {"x - 0.001 * (y / z + 0.01 * x)", "f32", {1.5, 0, 1}, 1.499985 + 2 * U, STANDARD},
                 {"x + y + z", "f32", {1, -1, 1e-10}, 0, STANDARD},
                 {"(x - y) * (x + y)", "f32", {1 + 0x1p-12, 1}, 0x1p-11, NONE},
                 {"x * y * z", "f32", {0x1p-100, 0x1p-40, 0x1p60}, 0, FAST});
}

static void the_true_value_is_always_accepted(void **state) {
    (void)state;
    CHECK_GRADES({"x + y - x", "f64", {1e30, 1}, 1, STANDARD},
                 {"(1 - 0.999) * x", "f32", {1}, 0.001, STANDARD},
                 {"sigmoid(x)", "f32", {-100}, expl(-100), STANDARD},
                 {"sqrt(x * x + y * y)", "f64", {3e200, 4e200}, 5e200, STANDARD},
                 {"sqrt(x * x + y * y)", "f64", {3e-200, 4e-200}, 5e-200, STANDARD},
                 {"x * x > y * y ? 1 : 2", "f32", {1e30, 1e25}, 1, STANDARD},
                 {"silu(x)", "f32", {-INFINITY}, 0, STANDARD});
}

static void an_overflow_is_neither_demanded_nor_an_excuse(void **state) {
    (void)state;
    CHECK_GRADES({"log1p(exp(x))", "f32", {100}, INFINITY, STRICT},
                 {"log1p(exp(x))", "f32", {100}, 100, STANDARD},
                 {"log1p(exp(x))", "f32", {100}, 88.75, NONE},
                 {"log1p(exp(x))", "f32", {1e9}, 1e9 + 64, STANDARD},
                 {"log1p(exp(x))", "f32", {1e9}, 2e9, NONE},
                 {"log1p(exp(x))", "f32", {1e30}, 1e30, STANDARD},
                 {"exp(x) / (1 + exp(x))", "f64", {1000}, 1, STANDARD},
                 {"exp(x) / (1 + exp(x))", "f64", {1000}, 0.5, NONE},
                 {"exp(x) * y", "f32", {1e30, 1}, FLT_MAX, NONE},
                 {"softplus(x)", "f32", {100}, INFINITY, NONE},
                 {"x * y + z", "f16", {60000, 2, 1}, 65504, NONE});
}

static void an_exact_value_takes_one_side_of_a_step(void **state) {
    (void)state;
    CHECK_GRADES({"round(x * y)", "f32", {0.25, 10}, 3, NONE},
                 {"round(x / y)", "f32", {10.5 - 8 * U, 3}, 4, STANDARD},
                 {"x > 0.3 ? x : 0", "f32", {0.3}, 0.3, NONE},
                 {"x * 2 < y ? 1 : 0", "f32", {1.5, 3}, 1, NONE});
}

static void fast_allows_the_intrinsics(void **state) {
    (void)state;
    CHECK_GRADES(
        {"exp(x)", "f32", {40}, expl(40) * (1 + 40 * U), FAST},
        {"exp(x)", "f32", {40}, expl(40) * (1 + 80 * U), NONE}, {"exp(x)", "f32", {-100}, 0, FAST},
        {"exp(x)", "f64", {-720}, 0, NONE}, {"log(x)", "f32", {1}, 0x1p-22, FAST},
        {"log(x)", "f32", {1}, 0x1p-20, NONE}, {"log(x)", "f32", {1e-40}, -INFINITY, FAST},
        {"sin(x)", "f32", {1e-9}, -0x1p-22, FAST}, {"cos(x)", "f32", {0}, 1 - 16 * U, NONE},
        {"tanh(x)", "f32", {1}, tanhl(1) * (1 + 0x1p-15), FAST},
        {"tanh(x)", "f32", {1}, tanhl(1) * (1 + 0x1p-13), NONE},
        {"pow(x, y)", "f32", {1 - U / 2, 0x1p31}, 2e-8, FAST},
        {"pow(x, y)", "f32", {0.5, 0x1p31}, 2e-8, NONE},
        {"x / y", "f32", {0x1p127, 0x1p127}, 0, FAST},
        {"x / y", "f32", {INFINITY, 0x1p127}, NAN, FAST},
        {"x / y", "f32", {0x1p-140, 4}, 0x1p-142 + 0x1p-148, FAST},
        {"x / y", "f32", {0x1p-140, 4}, 0x1p-142 + 0x1p-146, NONE},
        {"x / y", "f32", {0xBp-149, 22}, 0x1p-149, FAST},
        {"x / y", "f32", {0x1p-149, 22}, 0x1p-149, NONE},
        {"x / y", "f32", {INFINITY, 2}, NAN, NONE});
}

static void a_product_may_be_regrouped(void **state) {
    (void)state;
    CHECK_GRADES({"x * y * z", "f32", {0x1p-100, 0x1p100, 0x1p100}, INFINITY, STANDARD},
                 {"x * y * z", "f32", {0x1p100, 0x1p-100, 0x1p-100}, 0, STANDARD},
                 {"x * y * z", "f32", {INFINITY, 0x1p-100, 0x1p-100}, NAN, STANDARD},
                 {"x / y / z", "f32", {0x1p100, 0x1p100, 0x1p100}, 0, STANDARD},
                 {"x * y * z", "f32", {0x1p-100, 0x1p100, 0x1p100}, -INFINITY, NONE},
                 {"x * y * z", "f32", {0x1p-100, 0x1p100, 0x1p100}, NAN, NONE},
                 {"x * y * z", "f32", {0x1p-100, 0x1p100, 0x1p100}, 0x1p99, NONE},
                 {"x * y * z", "f32", {0x1p-60, 0x1p60, 0x1p60}, INFINITY, NONE},
                 {"cosh(x)", "f32", {89}, INFINITY, STANDARD},
                 {"cosh(x)", "f32", {88}, INFINITY, NONE},
                 {"hardswish(x)", "f32", {5e37}, INFINITY, NONE});
}

static void eager_rounds_what_is_written_to_nearest(void **state) {
    (void)state;
    /* silu(1) is 0.731059, between the bf16 values 0.730469 and 0.734375. */
    CHECK_GRADES(
        {"silu(x) - y", "bf16", {1, 0.73046875}, 0, EAGER},
        {"silu(x) - y", "bf16", {1, 0.73046875}, 0.001, HALF},
        {"silu(x)", "bf16", {1}, 0.734375, HALF},
        {"x * y + z", "bf16", {1.0078125, 1.75, 0}, 1.7578125, HALF}, /* Truncated. */
        {"x * y / z", "f16", {0x1p-14, 0x1p-14, 0x1p-14}, 0, EAGER},
        {"3 / x", "f16", {5}, 0.599609375, EAGER}, {"x / 3", "f64", {5}, 5 * (1.0 / 3), EAGER},
        {"erf(x)", "f32", {1e-9}, 0, EAGER}, {"bf16(x) - y", "f32", {1.001, 1}, 1.001F - 1, EAGER},
        {"bf16(x) - y", "f32", {1.001, 1}, 0.002, NONE}, {"erf(x)", "f32", {1e-5}, 0, NONE},
        {"x - 0.1", "bf16", {0.10009765625}, 0, EAGER}, {"x * (1 - 0.999)", "bf16", {1}, 0, HALF});
}

static void half_allows_narrow_intermediates(void **state) {
    (void)state;
    CHECK_GRADES({"(x + y) * z", "bf16", {256, 1, 1}, 256, STRICT},
                 {"(x + y - x) * z", "bf16", {256, 1, 1}, 0, EAGER},
                 {"x * y / z", "f16", {300, 300, 300}, INFINITY, HALF},
                 {"silu(x) * y", "f16", {1, 1}, 0.7325, HALF},
                 {"silu(x) * y", "f16", {1, 1}, 0.74, NONE});
}

static void a_tolerance_measures_from_the_true_value(void **state) {
    (void)state;
    const struct graded rows[] = {
        {"gelu(x)", "f32", {-10}, -5 * erfcl(10 / sqrtl(2)), STRICT},
        {"gelu(x)", "f32", {-10}, 0, NONE},
        {"sqrt(x + 1) - sqrt(x)", "f64", {1e10}, 1 / (sqrtl(1e10 + 1) + 1e5), STRICT},
        {"sqrt(x + 1) - sqrt(x)", "f64", {1e10}, sqrt(1e10 + 1) - 1e5, NONE},
        {"log1p(exp(x))", "f32", {100}, 100, STRICT},
        {"log1p(exp(x))", "f32", {100}, INFINITY, STRICT},
        {"1 / (exp(x) - 1)", "f32", {1e-20}, 42, NONE},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct mock *mock = open_element(&rows[k], "'tolerance':{'ulp':2}");
        mock_expect(mock, rows[k].grade == NONE);
        mock_close(mock);
    }
}

static void each_output_may_have_its_own_tolerance(void **state) {
    (void)state;
    struct mock *mock =
        mock_open("{'expr':'a = x; out = x','size':1,'inputs':{'x':{'fill':1}},"
                  "'tolerance':{'ulp':1},'outputs':{'a':{'tolerance':{'atol':0.5}}}}");
    mock_write(mock, case_tensor(mock->c, "a"), 0, 1.25);
    mock_write(mock, case_tensor(mock->c, "out"), 0, 1.25);
    mock_expect(mock, 1);
    assert_string_equal(mock->result.check.faults[0].tensor, "out");
    mock_close(mock);
}

static void following_the_formula_astray_leaves_a_note(void **state) {
    (void)state;
    const struct {
        struct graded element;
        const char *note;
    } rows[] = {
        {{"log1p(exp(x))", "f64", {1000}, INFINITY, STRICT},
         "overflow: at x = 1000, out is inf, and the true value is 1000; a stable form is "
         "softplus"},
        {{"exp(x) - 1", "f32", {0x1p-30}, 0, STRICT}, "is 9.31322575e-10; a stable form is expm1"},
        {{"sqrt(x * x + y * y)", "f32", {0x3p-100, 0x4p-100}, 0, STRICT}, "an underflow"},
        {{"x / (1 + exp(-x)) * y", "f32", {-89, 3000}, -0.0, STRICT}, "an overflow"},
        {{"x * y + 2", "f32", {0, INFINITY}, NAN, STRICT}, NULL},
        {{"2 * x / y", "f32", {INFINITY, INFINITY}, NAN, STRICT}, NULL},
        {{"x * y * z + 2", "f32", {0, 1, INFINITY}, NAN, STRICT}, NULL},
        {{"exp(-x) + log1p(exp(x))", "f32", {200}, INFINITY, STRICT}, "into an overflow"},
        {{"exp(-x) + (exp(y) - 1)", "f32", {200, 0x1p-30}, 0, STRICT}, "into a cancellation"},
        {{"floor(x / y)", "f32", {22.75676727294922, -0.16371774673461914}, -140, STANDARD}, NULL},
        {{"hardswish(x)", "f32", {1e38}, INFINITY, STANDARD}, "as a regrouped product"},
        {{"log1p(exp(x))", "f32", {100}, 100, STANDARD}, NULL},
        {{"exp(x) * y", "f32", {100, 1}, INFINITY, STRICT}, NULL},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct mock *mock = open_element(&rows[k].element, "'accuracy':'standard'");
        mock_expect(mock, 0);
        assert_int_equal(mock->result.check.note_count, rows[k].note != NULL);
        if (rows[k].note)
            assert_contains(mock->result.check.notes[0], rows[k].note);
        mock_close(mock);
    }
}

/* tanh(x) for x = first / 16, (first + 1) / 16 and so on, times `factor` where x is in [2.5, 5]. */
static struct mock *tanh_with_band(int first, number factor) {
    struct mock *mock = mock_open("{'expr':'tanh(x)','size':256,'accuracy':'standard'}");
    for (int k = 0; k < 256; k++) {
        number x = (first + k) / 16.0L;
        mock_set_input(mock, 0, k, x);
        mock_write(mock, 1, k, tanhl(x) * (x >= 2.5 && x <= 5 ? factor : 1));
    }
    return mock;
}

static void assert_described(const struct check_result *check,
                             void (*describe)(const struct check_result *, struct text *),
                             const char *words) {
    struct text text = {0};
    describe(check, &text);
    if (*words)
        assert_contains(text_string(&text), words);
    else
        assert_string_equal(text_string(&text), "");
    text_free(&text);
}

static void a_failure_names_its_range_and_its_remedy(void **state) {
    (void)state;
    static const struct {
        number factor;
        const char *remedy;
    } rows[] = {{1 - 0x1p-15, "\"accuracy\": \"fast\""},
                {1 + 0x1p-9, "\"tolerance\": {\"rtol\": 0.001, \"atol\": 0.001}"},
                {0, ""}};
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct mock *mock = tanh_with_band(0, rows[k].factor);
        mock_expect(mock, 41);
        assert_described(&mock->result.check, check_describe_ranges, "x in [2.5, 5]");
        assert_described(&mock->result.check, check_describe_remedy, rows[k].remedy);
        mock_close(mock);
    }
}

static void small_errors_hide_no_nan_or_infinity(void **state) {
    (void)state;
    struct mock *mock = tanh_with_band(0, 1 - 0x1p-15);
    mock_write(mock, 1, 200, NAN);
    mock_write(mock, 1, 250, INFINITY);
    const struct check_result *check = mock_judge(mock);
    assert_described(check, check_describe_mismatches, "also mismatch in out[200]: x = 12.5");
    assert_described(check, check_describe_mismatches, "got inf");
    assert_described(check, check_describe_remedy, "");
    mock_close(mock);
}

static void a_variant_folds_into_its_case_through_json(void **state) {
    (void)state;
    struct mock *base = tanh_with_band(-216, 1), *variant = tanh_with_band(48, 1 - 0x1p-15);
    mock_expect(base, 0);
    cJSON *tree = check_to_json(mock_judge(variant));
    char *text = json_print(tree);
    cJSON *parsed = json_parse(text, strlen(text), &base->err);
    struct result received = {0};
    assert_true(check_from_json(parsed, &received, &base->err));
    check_merge(&base->result, &received);
    result_free(&received);

    const struct check_result *check = &base->result.check;
    assert_int_equal(check->accuracy, FAST);
    assert_true(check->max_ulp == variant->result.check.max_ulp &&
                check->worst->ulp == check->max_ulp);
    assert_true(check->worst->inputs[0].value == variant->result.check.worst->inputs[0].value);
    assert_described(check, check_describe_ranges, "x in [3, 5]");
    assert_described(check, check_describe_remedy, "fast");
    cJSON_Delete(parsed);
    cJSON_Delete(tree);
    free(text);
    mock_close(variant);
    mock_close(base);
}

static void one_result_decides_among_many_that_need_a_level(void **state) {
    (void)state;
    static const struct {
        number factor;
        int grade;
        uint64_t mismatches;
    } rows[] = {{1, STANDARD, 0}, {1 + 0x1p-16, FAST, 0}, {1 + 0x1p-12, NONE, 1}};
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        struct mock *mock = mock_open("{'expr':'tanh(x) + y / 3','size':4096,'accuracy':'fast'}");
        for (int k = 0; k < 4096; k++) {
            float x = k == 3000 ? 0.5F : 0, y = k == 3000 ? 0 : (float)k;
            mock_set_input(mock, 0, k, x);
            mock_set_input(mock, 1, k, y);
            mock_write(mock, 2, k, tanhl(x) * rows[row].factor + y * (1 / 3.0F));
        }
        mock_expect(mock, rows[row].mismatches);
        assert_int_equal(mock->result.check.accuracy, rows[row].grade);
        mock_close(mock);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_operation_stays_exact_but_for_a_zero),
        cmocka_unit_test(standard_gives_each_operation_a_rounding),
        cmocka_unit_test(the_true_value_is_always_accepted),
        cmocka_unit_test(an_overflow_is_neither_demanded_nor_an_excuse),
        cmocka_unit_test(an_exact_value_takes_one_side_of_a_step),
        cmocka_unit_test(fast_allows_the_intrinsics),
        cmocka_unit_test(one_result_decides_among_many_that_need_a_level),
        cmocka_unit_test(a_product_may_be_regrouped),
        cmocka_unit_test(eager_rounds_what_is_written_to_nearest),
        cmocka_unit_test(half_allows_narrow_intermediates),
        cmocka_unit_test(a_tolerance_measures_from_the_true_value),
        cmocka_unit_test(each_output_may_have_its_own_tolerance),
        cmocka_unit_test(following_the_formula_astray_leaves_a_note),
        cmocka_unit_test(a_failure_names_its_range_and_its_remedy),
        cmocka_unit_test(small_errors_hide_no_nan_or_infinity),
        cmocka_unit_test(a_variant_folds_into_its_case_through_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
