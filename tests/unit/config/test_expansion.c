/* From a document to its list of cases. */
#include "fixture.h"

static void a_config_has_three_forms(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'ops': ['add'], 'dtypes': ['float32'], 'sizes': [1000000]}", "add/f32/1000000/tuned"},
        {"[{'op': 'add', 'size': 1}, {'op': 'mul', 'size': 2}]", "add/f32/1/tuned mul/f32/2/tuned"},
        {"{'$schema': 's', 'version': 1, 'description': 'd', 'name': 'suite', 'cases': [{'op': "
         "'add', 'size': 1}]}",
         "add/f32/1/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void axes_vary_in_a_fixed_order(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'size': [1, 2], 'dtype': ['f32', 'i8'], 'op': 'add'}",
         "add/f32/1/tuned add/f32/2/tuned add/i8/1/tuned add/i8/2/tuned"},
        {"{'dtype': ['f32', 'i8'], 'op': ['add', 'mul'], 'size': 1}",
         "add/f32/1/tuned add/i8/1/tuned mul/f32/1/tuned mul/i8/1/tuned"},
        {"{'impl': ['tuned', 'classic'], 'shapes': [[2, 3], []], 'op': 'add'}",
         "add/f32/2x3/tuned add/f32/2x3/classic add/f32/scalar/tuned add/f32/scalar/classic"},
        {"{'timing': ['cold', 'hot'], 'impl': ['tuned', 'vendor'], 'op': 'add', 'size': 1}",
         "add/f32/1/tuned add/f32/1/timing=hot/tuned add/f32/1/vendor add/f32/1/timing=hot/vendor"},
        {"{'params': {'alpha': [0.4, 2]}, 'timing': ['cold', 'hot'], 'op': 'fill', 'size': 1}",
         "fill/f32/1/tuned fill/f32/1/alpha=2/tuned fill/f32/1/timing=hot/tuned "
         "fill/f32/1/alpha=2/timing=hot/tuned"},
        {"{'launch': {'grid': [1, 2]}, 'params': {'alpha': [0.4, 2]}, 'op': 'fill', 'size': 1}",
         "fill/f32/1/launch.grid=1/tuned fill/f32/1/launch.grid=2/tuned "
         "fill/f32/1/alpha=2/launch.grid=1/tuned fill/f32/1/alpha=2/launch.grid=2/tuned"},
        {"{'op': 'add', 'size': 1, 'impl': ['user', 'tuned'], 'kernel': {" KERNEL
         ", 'defines': {'B': [1, 2], 'C': 3}}}",
         "add/f32/1/B=1/user add/f32/1/B=2/user add/f32/1/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void a_setting_may_be_for_some_cases_only(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': ['add', 'scale'], 'size': 1, 'params': {'alpha': [2, 3]}}",
         "add/f32/1/tuned scale/f32/1/alpha=2/tuned scale/f32/1/alpha=3/tuned"},
        {"{'op': ['copy', 'add'], 'size': 1, 'inputs': {'y': {'offset': 1}}}",
         "copy/f32/1/tuned add/f32/1/y.offset=1/tuned"},
        {"{'op': 'add', 'size': 1, 'impl': ['vendor', 'tuned'], 'launch': {'vector': [1, 2]}}",
         "add/f32/1/vendor add/f32/1/launch.vector=1/tuned add/f32/1/launch.vector=2/tuned"},
        {"{'op': 'normal', 'size': 1, 'impl': ['tuned', 'classic'], 'rng': {'stream': 'torch'}}",
         "normal/f32/1/rng.stream=torch/tuned normal/f32/1/classic"},
        {"{'op': 'randperm', 'size': 1, 'params': {'algorithm': ['feistel', 'sort'], 'key_bits': "
         "[1, 2]}}",
         "randperm/i64/1/algorithm=feistel/tuned randperm/i64/1/key_bits=1/tuned "
         "randperm/i64/1/key_bits=2/tuned"},
        {"{'defaults': {'size': 1, 'rng': {'seed': 7}}, 'cases': [{'op': ['add', 'normal']}]}",
         "add/f32/1/tuned normal/f32/1/rng.seed=7/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void a_case_replaces_defaults_key_by_key(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'defaults': {'size': [1, 2], 'op': 'add'}, 'cases': [{'shape': [2, 3]}, {}]}",
         "add/f32/2x3/tuned add/f32/1/tuned add/f32/2/tuned"},
        {"{'defaults': {'shape': [2, 3], 'op': 'add'}, 'cases': [{'sizes': 5, 'expr': '-x'}]}",
         "-x/f32/5/tuned"},
        {"{'defaults': {'size': 1, 'dtype': 'i8'}, 'cases': [{'op': 'add', 'dtype': null}]}",
         "add/i8/1/tuned"},
        {"{'defaults': {'size': 1, 'params': {'low': -1, 'high': 5}}, 'cases': [{'op': 'uniform', "
         "'params': {'HIGH': 2}}]}",
         "uniform/f32/1/high=2/low=-1/tuned"},
        {"{'defaults': {'size': 1, 'params': {'p': [0.2, 0.3]}}, 'cases': [{'op': 'dropout', "
         "'params': {'keep': 0.5}}]}",
         "dropout/f32/1/keep=0.5/tuned"},
        {"{'defaults': {'shape': [2, 3], 'out': {'order': 'f', 'offset': 1}}, 'cases': [{'op': "
         "'fill', 'out': {'strides': [4, 1]}}]}",
         "fill/f32/2x3/out.offset=1/out.strides=4,1/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void ranges_include_both_ends(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{'op': 'add', 'size': {'from': '1Ki', 'to': '16Ki', 'factor': 4}}",
         "add/f32/1024/tuned add/f32/4096/tuned add/f32/16384/tuned"},
        {"{'op': 'add', 'sizes': [0, {'From': 3, 'To': 11, 'factor': null}]}",
         "add/f32/0/tuned add/f32/3/tuned add/f32/6/tuned"},
        {"{'op': 'add', 'size': {'from': 1, 'to': 3, 'factor': 1.1}}",
         "add/f32/1/tuned add/f32/2/tuned add/f32/3/tuned"},
        {"{'op': 'add', 'dtype': 'f16', 'size': {'from': '1KiB', 'to': '2KiB'}}",
         "add/f16/512/tuned add/f16/1024/tuned"},
        {"{'op': 'add', 'size': {'from': '100B', 'to': '230B', 'factor': 1.5}}",
         "add/f32/25/tuned add/f32/38/tuned add/f32/56/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void sizes_have_many_spellings(void **state) {
    (void)state;
    static const struct {
        const char *size;
        uint64_t count;
    } examples[] = {
        {"0", 0},
        {"1e6", 1000000},
        {"1000.0", 1000},
        {"'1000.000'", 1000},
        {"' 1_000 '", 1000},
        {"'1e3'", 1000},
        {"'0x1b'", 27},
        {"'1k'", 1000},
        {"'1M'", 1000000},
        {"'1.1M'", 1100000},
        {"'1.500 K'", 1500},
        {"'256Mi'", 1 << 28},
        {"'256\u00A0mi '", 1 << 28},
        {"'2^28'", 1 << 28},
        {"'2**28'", 1 << 28},
        {"'2^31 - 2'", 2147483646},
        {"'2^32+1'", 4294967297},
        {"'1GiB'", 1 << 28},
        {"'1 GB'", 250000000},
        {"'8B'", 2},
        {"'1Pi'", CONFIG_MAX_ELEMENTS},
    };
    for (size_t k = 0; k < COUNT_OF(examples); k++) {
        char *config = xprintf("{'op': 'add', 'size': %s}", examples[k].size);
        struct case_list list = load(config);
        assert_int_equal(list.cases[0].count, examples[k].count);
        case_list_free(&list);
        free(config);
    }
}

static void only_the_users_names_keep_their_letter_case(void **state) {
    (void)state;
    static const struct example examples[] = {
        {"{' OP ': ' Add ', 'DType': 'Torch.BFloat16', 'Size': '8', 'IMPL': 'Classic', 'Timing': "
         "'HOT'}",
         "add/bf16/8/timing=hot/classic"},
        {"{'op': 'Dropout', 'shape': ['2', 3], 'Params': {' P ': '0.5', 'Mask_Format': 'BITS'}, "
         "'Inputs': {'X': {'Order': 'F'}}}",
         "dropout/f32/2x3/mask_format=bits/p=0.5/x.order=f/tuned"},
        {"{'name': ' Mine ', 'expr': 'a * A', 'size': 1, 'params': {'A': 2}, 'inputs': {'a': "
         "{'offset': 1}}}",
         "Mine/f32/1/A=2/a.offset=1/tuned"},
    };
    assert_ids(examples, COUNT_OF(examples));
}

static void the_command_line_makes_a_config(void **state) {
    (void)state;
    struct case_list list = {0};
    struct error err;
    assert_true(config_add_options(&list, "add, mul", NULL, "half", "1,1KiB", &err));
    assert_true(config_add_options(&list, NULL, "min(x, y)", NULL, NULL, &err));
    assert_int_equal(list.count, 5);
    assert_string_equal(list.cases[3].id, "mul/f16/512/tuned");
    assert_string_equal(list.cases[4].id, "min(x, y)/f32/16777216/tuned");

    assert_false(config_add_options(&list, "add", NULL, NULL, "1,000", &err));
    assert_contains(err.message, "--size 1,000 is ambiguous");
    assert_false(config_add_options(&list, "add", "x", NULL, NULL, &err));
    assert_contains(err.message, "either --op or --expr");
    assert_false(config_add_suite(&list, "quik", &err));
    assert_contains(err.message, "did you mean \"quick\"?");
    case_list_free(&list);
}

static void every_suite_is_valid_and_described(void **state) {
    (void)state;
    struct arena arena = {0};
    struct suite suite;
    size_t position = 0;
    for (; config_suite_at(position, &suite, &arena); position++) {
        struct case_list list = {0};
        struct error err;
        if (!config_add_suite(&list, suite.name, &err) || !config_check_unique_ids(&list, &err))
            fail_msg("%s", err.message);
        for (size_t k = 0; k < list.count; k++)
            assert_runs_again(&list.cases[k]);
        assert_string_not_equal(suite.description, "");
        case_list_free(&list);
    }
    assert_true(position >= 8);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_config_has_three_forms),
        cmocka_unit_test(axes_vary_in_a_fixed_order),
        cmocka_unit_test(a_setting_may_be_for_some_cases_only),
        cmocka_unit_test(a_case_replaces_defaults_key_by_key),
        cmocka_unit_test(ranges_include_both_ends),
        cmocka_unit_test(sizes_have_many_spellings),
        cmocka_unit_test(only_the_users_names_keep_their_letter_case),
        cmocka_unit_test(the_command_line_makes_a_config),
        cmocka_unit_test(every_suite_is_valid_and_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
