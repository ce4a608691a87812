#include "../unit.h"

#include "base/memory.h"
#include "expr/scalar.h"

static const struct scalar_variable variables[] = {
    {{.name = "n"}, {1000, true}},
    {{"shape", SCALAR_ELEMENT, 0}, {10, true}},
    {{"shape", SCALAR_ELEMENT, 1}, {100, true}},
    {{.name = "alpha"}, {0.5, false}},
    {{"x.stride", SCALAR_ELEMENT, 0}, {-3, true}},
    {{"T", .form = SCALAR_SIZE}, {2, true}},
};

static void works_out_values(void **state) {
    (void)state;
    static const struct {
        const char *text;
        struct scalar expected;
    } rows[] = {
        {"1 + 2 * 3 << 1", {14, true}},
        {"n / 3", {333, true}},
        {"-7 / 2", {-3, true}},
        {"-7 % 2", {-1, true}},
        {"n * alpha", {500, false}},
        {"cdiv(n, 256)", {4, true}},
        {"cdiv(n, 250)", {4, true}},
        {"cdiv(-7, 2)", {-3, true}},
        {"cdiv(n * alpha, 3)", {167, true}},
        {"CDIV(n, 256) + Min(n, 7) + SIZEOF(double)", {19, true}},
        {"min(n, 7) + max(1, 2)", {9, true}},
        {"shape[-1] + shape[1 - 1] + x . stride[0]", {107, true}},
        {"sizeof(T) * sizeof(double)", {16, true}},
        {"(6 & 3 | 8) ^ ~0", {-11, true}},
        {"n > 5 && !(n <= 5) && n != 1", {1, true}},
        {"0xFFFFFFFFFFFFFFFF - 1", {0x1p64L - 2, true}},
        {"n == 1000 ? 1 : 1 / 0", {1, true}},
        {"0 && 1 / 0", {0, true}},
        {"2 || shape[7]", {1, true}},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct scalar result;
        struct error err = {0};
        if (!scalar_evaluate(rows[k].text, variables, COUNT_OF(variables), &result, &err) ||
            result.value != rows[k].expected.value ||
            result.is_integer != rows[k].expected.is_integer)
            fail_msg("%s: %s", rows[k].text, err.message);
    }
}

static void names_what_is_wrong(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"n / (n - n)", "division by zero\n    n / (n - n)\n      ^"},
        {"cdiv(n, 0)", "division by zero"},
        {"1 << 64", "does not fit in 64 bits"},
        {"0xFFFFFFFFFFFFFFFF * 0xFFFFFFFFFFFFFFFF", "does not fit in 64 bits"},
        {"1 >> -1", "negative"},
        {"alpha & 1", "need integers"},
        {"alhpa", "did you mean 'alpha'?"},
        {"shape[2]", "unknown name 'shape[2]'"},
        {"shape[-3]", "unknown name 'shape[-3]'"},
        {"shape[0.5]", "unknown name 'shape[0.5]'"},
        {"shape", "did you mean 'shape[0]'?"},
        {"sizeof()", "the name of a type"},
        {"div(n, 2)", "did you mean 'cdiv'?"},
        {"min(n)", "takes 2 arguments"},
        {"sizeof(4)", "the name of a type"},
        {"n = 1", "expected an operator"},
        {"x.1", "expected an operator"},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct scalar result;
        struct error err;
        assert_false(scalar_evaluate(rows[k][0], variables, COUNT_OF(variables), &result, &err));
        assert_contains(err.message, rows[k][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(works_out_values),
        cmocka_unit_test(names_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
