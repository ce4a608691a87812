/* The domains of params, and what each random stream can do. */
#include "fixture.h"

static void params_keep_to_their_domains(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': 'dropout', 'params': {'p': 1.5}}", "params.p: p must be in [0, 1], not 1.5"},
        {"{'op': 'dropout', 'params': {'keep': 'nan'}}",
         "params.keep: keep must be in [0, 1], not nan"},
        {"{'op': 'dropout', 'params': {'p': 0.5, 'keep': 0.5}}",
         "params.keep: give either p or keep"},
        {"{'op': 'dropout', 'params': {'mask_format': 'bit'}}",
         "params.mask_format: unknown mask_format 'bit'; did you mean 'bits'?"},
        {"{'op': 'bernoulli', 'params': {'p': -0.1}}", "params.p: p must be in [0, 1], not -0.1"},
        {"{'op': 'geometric', 'params': {'p': 0}}", "params.p: p must be in (0, 1), not 0"},
        {"{'op': 'geometric', 'size': 1}",
         "geometric needs 'params': {'p': ...}, which must be in (0, 1)"},
        {"{'op': 'normal', 'params': {'std': -1}}",
         "params.std: std must be finite and 0 or more, not -1"},
        {"{'op': 'normal', 'params': {'mean': 'inf'}}",
         "params.mean: mean must be finite, not inf"},
        {"{'op': 'log_normal', 'params': {'std': 0}}",
         "params.std: std must be finite and above 0, not 0"},
        {"{'op': 'exponential', 'params': {'rate': 0}}",
         "params.rate: rate must be finite and above 0"},
        {"{'op': 'cauchy', 'params': {'sigma': -1}}",
         "params.sigma: sigma must be finite and above 0"},
        {"{'op': 'randint', 'params': {'high': 2.5}}", "params.high: high must be a whole number"},
        {"{'op': 'randint', 'params': {'high': '18446744073709551617'}}",
         "params.high: high must be a whole number in [-2^63, 2^64]"},
        {"{'op': 'randperm', 'params': {'key_bits': 65}}",
         "params.key_bits: key_bits must be a whole number in [1, 64], not 65"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

static void params_must_suit_the_dtype(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': 'scale', 'dtype': 'i32', 'size': 1}",
         "scale on i32 needs params.alpha to be a whole number in [-2147483648, 2147483647], not "
         "0.4"},
        {"{'op': 'fill', 'dtype': 'u8', 'size': 1, 'params': {'alpha': 256}}",
         "params.alpha: fill on u8 needs params.alpha to be a whole number in [0, 255]"},
        {"{'op': 'normal', 'size': 1, 'params': {'std': 1e39}}",
         "params.std: normal works in f32 here, so std must lie within"},
        {"{'op': 'exponential', 'size': 1, 'params': {'rate': 1e-40}}",
         "params.rate: exponential works in f32 here"},
        {"{'op': 'uniform', 'size': 1, 'params': {'low': 1}}",
         "params.low: [low, high) = [1, 1) is empty: low must be below high"},
        {"{'op': 'uniform', 'dtype': 'bf16', 'size': 1, 'params': {'low': 1.001, 'high': 1.002}}",
         "params.high: [low, high) = [1.001, 1.002) holds no bf16 value; widen it"},
        {"{'op': 'uniform', 'dtype': 'f16', 'size': 1, 'params': {'high': 70000}}",
         "params.high: [low, high) = [0, 70000) does not fit f16: keep within [-65504, 65504)"},
        {"{'op': 'uniform', 'size': 1, 'params': {'low': -3e38, 'high': 3e38}}",
         "params.high: [low, high) = [-3e+38, 3e+38) is too wide"},
        {"{'op': 'randint', 'size': 1, 'params': {'low': 5, 'high': 5}}",
         "params.high: [low, high) = [5, 5) is empty"},
        {"{'op': 'randint', 'dtype': 'i8', 'size': 1, 'params': {'high': 129}}",
         "params.high: [low, high) = [0, 129) does not fit i8: keep within [-128, 128)"},
        {"{'op': 'randint', 'dtype': 'u8', 'size': 1, 'params': {'low': -1, 'high': 1}}",
         "params.high: [low, high) = [-1, 1) does not fit u8: keep within [0, 256)"},
        {"{'op': 'randint', 'dtype': 'f16', 'size': 1, 'params': {'high': 2050}}",
         "params.high: [low, high) = [0, 2050) does not fit f16: keep within [-2048, 2049)"},
        {"{'op': 'randperm', 'dtype': 'i8', 'size': 129}",
         "dtype: i8 holds a permutation of at most 128 elements, not 129; use a wider dtype"},
        {"{'op': 'randperm', 'dtype': 'f16', 'size': 2050}",
         "dtype: f16 holds a permutation of at most 2049"},
        {"{'op': 'normal', 'size': 1, 'out': {'dtype': 'i32'}}",
         "out.dtype: normal is not defined for i32"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

static void the_ends_of_a_domain_are_in_it(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': 'dropout', 'size': 1, 'params': {'p': [0, 1]}}",
         "dropout/f32/1/p=0/tuned dropout/f32/1/p=1/tuned"},
        {"{'op': 'normal', 'size': 1, 'params': {'std': 0}}", "normal/f32/1/std=0/tuned"},
        {"{'op': 'uniform', 'dtype': 'f16', 'size': 1, 'params': {'low': -65504, 'high': 65504}}",
         "uniform/f16/1/high=65504/low=-65504/tuned"},
        {"{'op': 'randint', 'dtype': 'u64', 'size': 1, 'params': {'high': '18446744073709551616'}}",
         "randint/u64/1/high=18446744073709551616/tuned"},
        {"{'op': 'randint', 'size': 1, 'params': {'low': -9223372036854775808, 'high': "
         "9223372036854775807}}",
         "randint/i64/1/high=9223372036854775807/low=-9223372036854775808/tuned"},
        {"{'op': 'randperm', 'dtype': 'u8', 'size': 256}", "randperm/u8/256/tuned"},
        {"{'op': 'fill', 'size': 1, 'params': {'alpha': ['nan', '-inf', -0.0]}}",
         "fill/f32/1/alpha=nan/tuned fill/f32/1/alpha=-inf/tuned fill/f32/1/alpha=-0.0/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void streams_refuse_what_they_lack(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': 'normal', 'size': 1, 'rng': {'stream': 'pytorch'}}",
         "rng.stream: unknown stream 'pytorch'; did you mean 'torch'?"},
        {"{'op': 'normal', 'size': 1, 'rng': {'stream': 'apex'}}",
         "rng.stream: apex is for dropout and dropout_add, not normal"},
        {"{'op': 'normal', 'size': 1, 'impl': 'classic', 'rng': {'stream': 'torch'}}",
         "rng.stream: classic and vendor draw in their own way"},
        {"{'expr': 'rand()', 'size': 1, 'rng': {'stream': 'torch'}}",
         "rng.stream: rand() and randn() always draw from 'native'"},
        {"{'op': 'normal', 'dtype': 'f8e4m3', 'size': 1, 'rng': {'stream': 'torch'}}",
         "rng.stream: the torch stream has no fp8; use 'native'"},
        {"{'op': 'randperm', 'size': '2G', 'rng': {'stream': 'torch'}}",
         "rng.stream: the torch stream has no defined order"},
        {"{'op': 'normal', 'size': 1, 'rng': {'stream': 'torch', 'offset': 2}}",
         "rng.offset: must be a multiple of 4 on the torch stream"},
        {"{'op': 'normal', 'size': 1, 'rng': {'threads': 1000}}",
         "rng.threads: must be a multiple of 256"},
        {"{'op': 'normal', 'size': 1, 'rng': {'seed': -1}}",
         "rng.seed: must be a whole number in [0,"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

static void params_and_streams_have_defaults(void **state) {
    (void)state;
    struct case_list list =
        load("{'defaults': {'size': 1}, 'cases': [{'op': 'dropout', 'impl': ['tuned', 'classic']},"
             "{'op': 'dropout_add', 'params': {'keep': 0.75}, 'kernel': {" KERNEL "}},"
             "{'op': 'triad'}, {'op': 'random_bits', 'rng': {'seed': 18446744073709551615}}]}");
    const struct bench_case *c = list.cases;
    assert_true(case_param(&c[0], "p") == 0.1 && case_param(&c[0], "keep") == 1 - 0.1);
    assert_true(case_param(&c[2], "p") == 0.25 && case_param(&c[3], "alpha") == 0.4);
    assert_int_equal(c[0].rng.stream, STREAM_NATIVE);
    assert_int_equal(c[1].rng.stream, STREAM_ANY);
    assert_true(c[2].impl == IMPL_USER && c[2].rng.stream == STREAM_ANY);
    assert_true(c[4].dtype == DTYPE_I64 && c[4].rng.seed == UINT64_MAX);
    assert_contains(c[4].json, "\"seed\":\"18446744073709551615\"");
    case_list_free(&list);
}

static void a_kernel_has_params_and_defines_of_its_own(void **state) {
    (void)state;
    struct case_list list = load("{'op': 'add', 'size': 1, 'params': {'rows': 4}, 'kernel': "
                                 "{'file': ' ..\\\\unit.h', 'entry': 'k<T>', "
                                 "'args': ['x', ['y', 'n / rows'], 'out'], 'defines': {'REAL': "
                                 "2.0, 'WHOLE': 2, 'BARE': '', 'ON': true}}}");
    const struct user_kernel *kernel = list.cases[0].kernel;
    assert_string_equal(list.cases[0].id, "add/f32/1/rows=4/user");
    assert_contains(kernel->file, "/tests/unit/config/../unit.h");
    assert_string_equal(kernel->arguments[1].members[1].text, "n / rows");
    assert_string_equal(kernel->defines[0].value, "2.0");
    assert_string_equal(kernel->defines[1].value, "2");
    assert_string_equal(kernel->defines[2].value, "");
    assert_string_equal(kernel->defines[3].value, "1");
    case_list_free(&list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(params_keep_to_their_domains),
        cmocka_unit_test(params_must_suit_the_dtype),
        cmocka_unit_test(the_ends_of_a_domain_are_in_it),
        cmocka_unit_test(streams_refuse_what_they_lack),
        cmocka_unit_test(params_and_streams_have_defaults),
        cmocka_unit_test(a_kernel_has_params_and_defines_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
