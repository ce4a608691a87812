#include "../unit.h"

#include "base/integer.h"
#include "base/simd.h"
#include "tensor/dtype.h"

#include <math.h>

static const enum dtype narrow_floats[] = {DTYPE_F16, DTYPE_BF16, DTYPE_F8E4M3, DTYPE_F8E5M2};
enum { NARROW_FLOATS = 4 };

static void takes_common_spellings(void **state) {
    (void)state;
    static const struct {
        const char *name;
        enum dtype dtype;
    } rows[] = {{"FLOAT32", DTYPE_F32},
                {"half", DTYPE_F16},
                {"torch.bfloat16", DTYPE_BF16},
                {"double", DTYPE_F64},
                {"np.uint8", DTYPE_U8},
                {"int64_t", DTYPE_I64},
                {"Torch.Float8_E4M3FN", DTYPE_F8E4M3},
                {"I8", DTYPE_I8}};
    enum dtype found;
    for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
        assert_true(dtype_from_name(rows[k].name, &found));
        assert_int_equal(found, rows[k].dtype);
    }
    assert_false(dtype_from_name("torch.", &found));
    assert_false(dtype_from_name("complex64", &found));
}

static void encodes_edge_values(void **state) {
    (void)state;
    static const struct {
        number value;
        enum dtype dtype;
        uint64_t bits;
    } rows[] = {
        {65519.99, DTYPE_F16, 0x7BFF},
        {65520, DTYPE_F16, 0x7C00},
        {-0.0, DTYPE_F16, 0x8000},
        {NAN, DTYPE_F16, 0x7FFF},
        {-INFINITY, DTYPE_BF16, 0xFF80},
        {1e4000L, DTYPE_BF16, 0x7F80},
        {-1e-4000L, DTYPE_BF16, 0x8000},
        {INFINITY, DTYPE_F8E4M3, 0x7E},
        {-1e9, DTYPE_F8E4M3, 0xFE},
        {NAN, DTYPE_F8E4M3, 0x7F},
        {INFINITY, DTYPE_F8E5M2, 0x7B},
        {NAN, DTYPE_F8E5M2, 0x7F},
        {0x1p62L + 0x1p38L + 1, DTYPE_F32, 0x5E800001},
        {-1.9, DTYPE_I8, 0xFF},
        {200, DTYPE_I8, 0x7F},
        {-INFINITY, DTYPE_I16, 0x8000},
        {NAN, DTYPE_I64, 0},
        {0x1p63, DTYPE_I64, INT64_MAX},
        {0x1p64L - 2, DTYPE_U64, UINT64_MAX - 1},
        {-5, DTYPE_U32, 0},
        {0.25, DTYPE_BOOL, 1},
        {NAN, DTYPE_BOOL, 1},
        {-0.0, DTYPE_BOOL, 0},
    };
    for (size_t k = 0; k < sizeof rows / sizeof *rows; k++)
        assert_int_equal(dtype_encode(rows[k].dtype, rows[k].value), rows[k].bits);
}

static void decodes_special_patterns(void **state) {
    (void)state;
    assert_true(dtype_decode(DTYPE_F16, 0xFC00) == -INFINITY);
    assert_true(dtype_decode(DTYPE_F8E5M2, 0x7C) == INFINITY);
    assert_true(isnan(dtype_decode(DTYPE_F8E5M2, 0x7D)));
    assert_true(isnan(dtype_decode(DTYPE_F8E4M3, 0xFF)));
    assert_true(isnan(dtype_decode(DTYPE_BF16, 0x7F81)));
    assert_true(signbit(dtype_decode(DTYPE_BF16, 0x8000)));
    assert_true(dtype_decode(DTYPE_I64, UINT64_C(1) << 63) == -0x1p63L);
    assert_true(dtype_decode(DTYPE_BOOL, 2) == 1);
}

static number value_by_definition(const struct dtype_info *info, uint64_t bits) {
    uint64_t hidden = UINT64_C(1) << (info->precision - 1);
    int exponent = (int)(bits / hidden);
    uint64_t significand = exponent ? hidden + bits % hidden : bits;
    return ldexpl(significand, info->min_exponent + (exponent ? exponent : 1) - info->precision);
}

static void check_neighbours(enum dtype dtype, uint64_t bits) {
    number low = value_by_definition(&dtypes[dtype], bits);
    number high = value_by_definition(&dtypes[dtype], bits + 1), middle = (low + high) / 2;
    assert_true(dtype_decode(dtype, bits) == low);
    assert_int_equal(dtype_encode(dtype, low), bits);
    assert_int_equal(dtype_encode(dtype, middle), bits + bits % 2);
    /* These two are a tie once rounded to a double. */
    assert_int_equal(dtype_encode(dtype, nextafterl(middle, 0)), bits);
    assert_int_equal(dtype_encode(dtype, nextafterl(middle, high)), bits + 1);
    assert_true(dtype_round(dtype, -high) == -high);
    assert_true(dtype_above(dtype, low) == high && dtype_above(dtype, middle) == high);
    assert_true(dtype_below(dtype, high) == low && dtype_below(dtype, -low) == -high);
}

static void rounds_every_narrow_interval_once(void **state) {
    (void)state;
    for (int k = 0; k < NARROW_FLOATS; k++) {
        enum dtype dtype = narrow_floats[k];
        uint64_t bits = 0;
        for (; value_by_definition(&dtypes[dtype], bits) < dtypes[dtype].highest; bits++)
            check_neighbours(dtype, bits);
        assert_true(dtype_decode(dtype, bits) == dtypes[dtype].highest);
    }
}

static void finds_neighbours_at_the_ends(void **state) {
    (void)state;
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        assert_true(dtype_above(dtype, dtypes[dtype].highest) == INFINITY);
        assert_true(dtype_below(dtype, dtypes[dtype].lowest) == -INFINITY);
        assert_true(dtype_above(dtype, -INFINITY) == dtypes[dtype].lowest);
        assert_true(dtype_below(dtype, INFINITY) == dtypes[dtype].highest);
    }
    assert_true(dtype_above(DTYPE_F32, -0.0) == 0x1p-149);
    assert_true(dtype_below(DTYPE_F64, 1) == 1 - 0x1p-53);
    assert_true(dtype_above(DTYPE_I32, -2.5) == -2 && dtype_below(DTYPE_I32, 3) == 2);
}

enum { SAMPLES = 20001 };
static double values[SAMPLES];
static uint64_t elements[SAMPLES];

static void arrays_decode_as_scalars_do(void **state) {
    (void)state;
    for (size_t k = 0; k < SAMPLES; k++)
        elements[k] = mix64(k);
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        dtype_decode_array(dtype, elements, SAMPLES, values);
        for (size_t k = 0; k < SAMPLES; k++) {
            double expected = (double)dtype_decode(dtype, dtype_load(dtype, elements, k));
            assert_true(isnan(expected) ? isnan(values[k])
                                        : double_bits(values[k]) == double_bits(expected));
        }
    }
}

static void arrays_encode_as_scalars_do(void **state) {
    (void)state;
    static const double special[] = {NAN,    INFINITY, -INFINITY, -0.0,
                                     0x1p63, -0x1p63,  0x1p64,    0x1p31};
    for (size_t k = 0; k < SAMPLES; k++)
        values[k] = ldexp((int16_t)mix64(k), (int)(k % 300) - 170);
    memcpy(values, special, sizeof special);
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        dtype_encode_array(dtype, values, SAMPLES, elements);
        for (size_t k = 0; k < SAMPLES; k++)
            assert_int_equal(dtype_load(dtype, elements, k), dtype_encode(dtype, values[k]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_common_spellings),
        cmocka_unit_test(encodes_edge_values),
        cmocka_unit_test(decodes_special_patterns),
        cmocka_unit_test(rounds_every_narrow_interval_once),
        cmocka_unit_test(finds_neighbours_at_the_ends),
        cmocka_unit_test(arrays_decode_as_scalars_do),
        cmocka_unit_test(arrays_encode_as_scalars_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
