/* Single operations and conversions, which have one right answer. */
#include "model.h"

#include "check/rounding.h"

/* Whether `out` may be `value` when the inputs are x and y. */
static bool accepts(const char *op, const char *dtype, number x, number y, number value) {
    struct mock *mock = mock_open("{'op':'%s','dtype':'%s','size':1}", op, dtype);
    mock_set_input(mock, 0, 0, x);
    mock_set_input(mock, 1, 0, y);
    mock_write(mock, mock->out, 0, value);
    bool passed = mock_judge(mock)->mismatches == 0;
    mock_close(mock);
    return passed;
}

static void takes_the_right_value_alone(void **state) {
    (void)state;
    static const struct {
        const char *op, *dtype;
        number x, y, right, wrong;
    } rows[] = {
        {"div", "f32", 169, 13, 13, 13 + 0x1p-20},
        {"div", "f32", 0x1p-126, 2, 0x1p-127, 0},
        {"div", "f32", 1, -0.0, -INFINITY, INFINITY},
        {"div", "f32", 0, 0, NAN, 0},
        {"mul", "bf16", 1.0078125, 1.5, 1.515625, 1.5078125},
        {"mul", "f32", -1, 0, -0.0, 0},
        {"mul", "f64", 0x1p-1074, 0.5, 0, 0x1p-1074},
        {"add", "f32", 1, -1, 0, -0.0},
        {"add", "f32", -0.0, -0.0, -0.0, 0},
        {"add", "f32", 1, 0x1p-24, 1, 1 + 0x1p-23},
        {"add", "f32", 1, 2, 3, NAN},
        {"add", "f64", 1, 0x1p-53 + 0x1p-105, 1 + 0x1p-52, 1},
        {"add", "f16", 65504, 16, INFINITY, 65504},
        {"add", "f8e4m3", 448, 448, 448, NAN},
        {"add", "f8e5m2", 57344, 57344, 57344, 49152},
        {"sub", "f32", INFINITY, INFINITY, NAN, INFINITY},
        {"add", "i8", 127, 1, -128, 127},
        {"add", "i64", 0x1p62L, 1, 0x1p62L + 1, 0x1p62L},
        {"sub", "u64", 0, 1, 0x1p64L - 1, 0x1p64L - 2},
        {"mul", "u16", 65535, 65535, 1, 65535},
        {"div", "i32", -7, 2, -3, -4},
        {"div", "i32", INT32_MIN, -1, INT32_MIN, INT32_MAX},
        {"div", "i64", INT64_MIN, -1, INT64_MIN, INT64_MAX},
        {"div", "u32", UINT32_MAX, 2, INT32_MAX, 0},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++)
        if (!accepts(rows[k].op, rows[k].dtype, rows[k].x, rows[k].y, rows[k].right) ||
            accepts(rows[k].op, rows[k].dtype, rows[k].x, rows[k].y, rows[k].wrong))
            fail_msg("row %zu: %s on %s", k, rows[k].op, rows[k].dtype);
}

/* Any bit patterns pass, and then fail where a bit of each is flipped. */
static void check_on_any_bits(struct mock *mock, uint64_t *seed) {
    const struct bench_case *c = mock->c;
    for (int t = 0; t < mock->out; t++)
        for (size_t k = 0; k < c->count && !c->tensors[t].data.avoid_zero; k++)
            dtype_store(c->tensors[t].dtype, mock->inputs[t], k, random_below(seed, UINT64_MAX));
    model_run(mock, seed);
    mock_expect(mock, 0);
    assert_true(mock->result.check.exact);
    assert_int_equal(mock->result.check.elements, c->count);
    assert_int_equal(mock->result.check.unconstrained, 0);

    enum dtype dtype = c->tensors[mock->out].dtype;
    uint64_t changed = 0;
    for (size_t k = 0; k < c->count; k++) {
        uint64_t bits = dtype_load(dtype, mock->outputs[mock->out], k);
        dtype_store(dtype, mock->outputs[mock->out], k, bits ^ 1);
        changed += !isnan(dtype_decode(dtype, bits)) || !isnan(dtype_decode(dtype, bits ^ 1));
    }
    mock_expect(mock, changed);
    mock_close(mock);
}

static void checks_every_bit_of_arithmetic(void **state) {
    (void)state;
    static const char *const ops[] = {"add", "sub", "mul", "div"};
    uint64_t seed = 1;
    for (size_t k = 0; k < COUNT_OF(ops); k++)
        for (int type = 0; type < DTYPE_BOOL; type++)
            check_on_any_bits(
                mock_open("{'op':'%s','dtype':'%s','size':3001}", ops[k], dtypes[type].name),
                &seed);
}

static void checks_every_bit_of_conversions(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int from = 0; from < DTYPE_COUNT; from++)
        for (int to = 0; to < DTYPE_COUNT; to++)
            check_on_any_bits(
                mock_open("{'op':'copy','dtype':'%s','out':{'dtype':'%s'},'size':1001}",
                          dtypes[from].name, dtypes[to].name),
                &seed);
}

static void rounds_a_wide_integer_once(void **state) {
    (void)state;
    struct mock *mock = mock_open("{'op':'copy','dtype':'i64','out':{'dtype':'f32'},'size':1}");
    mock_set_input(mock, 0, 0, 0x1p62L + 0x1p38L + 1); /* A tie, once it is a double. */
    mock_write(mock, 1, 0, 0x1p62L + 0x1p39L);
    mock_expect(mock, 0);
    mock_close(mock);
}

static void a_bool_is_0_or_1(void **state) {
    (void)state;
    struct mock *mock = mock_open("{'expr':'1','dtype':'bool','size':2}");
    memcpy(mock->outputs[0], (uint8_t[]){1, 255}, 2);
    mock_expect(mock, 1);
    mock_close(mock);
}

static void arrays_round_as_single_values_do(void **state) {
    (void)state;
    enum { COUNT = 4099 };
    double values[COUNT] = {INFINITY, -INFINITY, -0.0, DBL_MAX, -DBL_TRUE_MIN}, rounded[COUNT];
    uint64_t seed = 3;
    for (size_t k = 5; k < COUNT; k++) /* Few bits, so that many are ties. */
        values[k] = ldexp((double)random_below(&seed, 8192) - 4096, (int)(k % 290) - 160);
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        round_array(dtype, values, COUNT, rounded);
        for (size_t k = 0; k < COUNT; k++) {
            double expected = (double)dtype_round(dtype, values[k]);
            assert_memory_equal(&rounded[k], &expected, sizeof expected);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_the_right_value_alone),
        cmocka_unit_test(checks_every_bit_of_arithmetic),
        cmocka_unit_test(checks_every_bit_of_conversions),
        cmocka_unit_test(rounds_a_wide_integer_once),
        cmocka_unit_test(a_bool_is_0_or_1),
        cmocka_unit_test(arrays_round_as_single_values_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
