/* What the acceptance interval and `tolerance` take, and what they refuse. */
#include "mock.h"

struct row {
    const char *expr, *dtype;
    number inputs[3]; /* In order of appearance. */
    number right[2], wrong[2];
};

static void check_rows(const struct row *rows, size_t count, const char *more_keys) {
    for (const struct row *row = rows; row < rows + count; row++) {
        struct mock *mock =
            mock_open("{'expr':'%s','dtype':'%s','size':1%s}", row->expr, row->dtype, more_keys);
        for (int t = 0; t < mock->out; t++)
            mock_set_input(mock, t, 0, row->inputs[t]);
        for (int k = 0; k < 4; k++) {
            mock_write(mock, mock->out, 0, k < 2 ? row->right[k] : row->wrong[k - 2]);
            mock_expect(mock, k >= 2);
        }
        mock_close(mock);
    }
}

#define CHECK_ROWS(more_keys, ...)                                                                 \
    const struct row rows[] = {__VA_ARGS__};                                                       \
    check_rows(rows, COUNT_OF(rows), more_keys)

#define U 0x1p-23 /* The ULP of an f32 in [1, 2). */

static void functions_get_their_documented_error(void **state) {
    (void)state;
    const number e = (float)M_E, ln2 = (float)M_LN2;
    CHECK_ROWS(
        "", {"exp(x)", "f32", {1}, {e - 4 * U, e + 4 * U}, {e - 6 * U, e + 6 * U}},
        {"log(x)", "f32", {2}, {ln2 - U / 2, ln2 + U / 2}, {ln2 - U, ln2 + U}},
        {"pow(x, y)",
         "f32",
         {1.25, 2},
         {1.5625 - 4 * U, 1.5625 + 4 * U},
         {1.5625 - 5 * U, 1.5625 + 5 * U}},
        {"exp(x)", "f64", {1}, {M_E - 0x1p-51, M_E + 0x1p-51}, {M_E - 0x1p-50, M_E + 0x1p-50}},
        {"sqrt(x)", "f32", {2.25}, {1.5, 1.5}, {1.5 - U, 1.5 + U}},
        {"exp(x)", "bf16", {1}, {2.71875, 2.71875}, {2.703125, 2.734375}},
        {"tanh(x)", "f32", {20}, {1 - U, 1}, {1 - 1.5 * U, 1 + U}},
        {"log(x)", "f32", {1}, {0, 0}, {-0.0, FLT_TRUE_MIN}},
        {"log(x)", "f32", {-1}, {NAN, -NAN}, {0, -INFINITY}},
        {"pow(x, y)", "f64", {-INFINITY, -0x1p63}, {0, 0}, {INFINITY, NAN}},
        {"relu(x)", "f32", {NAN}, {NAN, NAN}, {0, INFINITY}},
        {"relu(x)", "f32", {-0.0}, {0, -0.0}, {FLT_TRUE_MIN, NAN}});
}

static void a_product_may_be_fused_or_not(void **state) {
    (void)state;
    const number x = 1 + 0x1p-12, square = 1 + 0x1p-11; /* x * x is 2^-24 more. */
    CHECK_ROWS("", {"x * x - y", "f32", {x, square}, {0, 0x1p-24}, {-0x1p-24, 0x1p-23}},
               {"y + -(x * x)", "f32", {square, x}, {0, -0x1p-24}, {0x1p-24, -0x1p-23}},
               {"fma(x, x, -y)", "f32", {x, square}, {0x1p-24, 0x1p-24}, {0, 0x1p-23}},
               {"(x > 0 ? x * x : x) - y", "f32", {x, square}, {0, 0x1p-24}, {-2 * U, 2 * U}},
               {"(x < 0 ? x * x : x) - y", "f32", {x, 1}, {x - 1, x - 1}, {x - 1 - U, x - 1 + U}},
               {"x * y - z", "f32", {FLT_MAX, 2, FLT_MAX}, {FLT_MAX, INFINITY}, {0, NAN}});
}

static void half_precision_may_round_once_or_twice(void **state) {
    (void)state;
    /* The product is a tie in f16. In f32 the addend is lost, and cannot break it. */
    CHECK_ROWS("", {"x * y + z", "f16", {683, 3, 0x1p-20}, {2048, 2050}, {2047, 2052}},
               {"fma(x, y, z)", "f16", {683, 3, 0x1p-20}, {2048, 2050}, {2047, 2052}},
               {"x * y + z", "f16", {683, 3, 0}, {2048, 2048}, {2047, 2050}},
               {"x * y + z", "f16", {683, 3, 1}, {2050, 2050}, {2048, 2052}},
               {"T(x * y) + z", "f16", {683, 3, 1}, {2048, 2048}, {2047, 2050}});
}

static void branch_points_take_either_side(void **state) {
    (void)state;
    CHECK_ROWS("", {"exp(x) < 1 ? 5 : 7", "f32", {1e-9}, {5, 7}, {4, 8}},
               {"exp(x) < 1 ? 5 : 7", "f32", {1e-3}, {7, 7}, {5, 6}},
               {"floor(exp2(x))", "f32", {3}, {7, 8}, {6, 9}},
               {"i32(exp2(x))", "i32", {3}, {7, 8}, {6, 9}},
               {"sqrt(exp(x) - 1)", "f32", {1e-9}, {NAN, 0}, {0.001, -0.001}},
               {"pow(exp(x), y)", "f32", {0, NAN}, {NAN, 1}, {0, 2}},
               {"x * (y > 0)", "f32", {-INFINITY, 0}, {NAN, 0}, {-INFINITY, 1}},
               {"x * (y > 0)", "f32", {-3, 0}, {-0.0, 0}, {NAN, -3}},
               {"x * (y > 0)", "f32", {-0.0, 1}, {-0.0, -0.0}, {NAN, 0}});
}

static void a_tolerance_in_ulp_replaces_the_interval(void **state) {
    (void)state;
    CHECK_ROWS(",'tolerance':{'ulp':3}",
               {"x + y", "f32", {1, 0.5}, {1.5 - 3 * U, 1.5 + 3 * U}, {1.5 - 4 * U, 1.5 + 4 * U}},
               {"pow(x, y)", "f32", {1.25, 2}, {1.5625, 1.5625 + 3 * U}, {1.5625 + 4 * U, NAN}},
               {"x + y", "i32", {10, 10}, {17, 23}, {16, 24}},
               {"x + y", "f32", {1, -1}, {-0.0, 3 * FLT_TRUE_MIN}, {4 * FLT_TRUE_MIN, NAN}},
               {"x / y", "f32", {1, 0}, {INFINITY, INFINITY}, {FLT_MAX, NAN}},
               {"x / y", "f32", {0, 0}, {NAN, NAN}, {0, INFINITY}});
}

static void a_relative_tolerance_does_too(void **state) {
    (void)state;
    CHECK_ROWS(",'tolerance':{'rtol':0.25,'atol':1}",
               {"x + y", "f32", {-4, -4}, {-11, -5}, {-11.001, -4.999}},
               {"x * y", "bf16", {0, 4}, {-1, 1}, {1.01, INFINITY}},
               {"x + y", "u64", {4, 4}, {5, 11}, {4, 12}});
}

static void counts_the_elements_that_nothing_constrains(void **state) {
    (void)state;
    struct mock *mock =
        mock_open("{'expr':'1 / (exp(x) - 1)','size':3,'inputs':{'x':{'values':[1e-9,1,0]}}}");
    mock_write(mock, 1, 1, 1 / (M_E - 1));
    mock_expect(mock, 0);
    assert_int_equal(mock->result.check.unconstrained, 2);
    mock_close(mock);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_get_their_documented_error),
        cmocka_unit_test(a_product_may_be_fused_or_not),
        cmocka_unit_test(half_precision_may_round_once_or_twice),
        cmocka_unit_test(branch_points_take_either_side),
        cmocka_unit_test(a_tolerance_in_ulp_replaces_the_interval),
        cmocka_unit_test(a_relative_tolerance_does_too),
        cmocka_unit_test(counts_the_elements_that_nothing_constrains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
