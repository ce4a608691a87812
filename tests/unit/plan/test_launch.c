/* Launch shapes follow from a device's attributes, and from the case's overrides. */
#include "../unit.h"

#include "base/integer.h"
#include "config/config.h"
#include "plan/plan.h"
#include "vendor/vendor.h"

#include <stdlib.h>

static const struct device_facts h100 = {.kind = DEVICE_CUDA,
                                         .architecture = 90,
                                         .cuda_version = 13000,
                                         .sm_count = 132,
                                         .threads_per_sm = 2048,
                                         .shared_bytes_per_sm = 228 << 10,
                                         .resident_threads = 270336,
                                         .l2_bytes = 50 << 20,
                                         .peak_gb_per_s = 3352};

static struct device_facts h200(void) {
    struct device_facts facts = h100;
    facts.peak_gb_per_s = 4814;
    return facts;
}

static const char large_add[] = "{\"op\": \"add\", \"size\": \"256Mi\"}";
static const char large_copy[] = "{\"op\": \"copy\", \"size\": \"256Mi\"}";

struct shape_of_launch {
    uint32_t grid, block, shared_bytes;
    bool strides;
};

static struct plan plan_of(const char *json, const struct device_facts *facts) {
    struct case_list list = {0};
    struct plan plan;
    struct error err;
    assert_true(config_add_text(&list, json, strlen(json), "test", NULL, &err));
    assert_true(plan_case(list.cases, facts, &plan, &err));
    case_list_free(&list);
    return plan;
}

static struct shape_of_launch launch_of(const char *json, const struct device_facts *facts) {
    struct plan plan = plan_of(json, facts);
    const struct kernel_step *kernel = &plan.job.steps[plan.job.step_count - 1].kernel;
    struct shape_of_launch launch = {kernel->grid[0], kernel->block[0], kernel->shared_bytes,
                                     strstr(plan.job.source.text, "ONE_PASS = false") != NULL};
    plan_free(&plan);
    return launch;
}

static void the_grid_covers_the_tensor_once(void **state) {
    (void)state;
    struct shape_of_launch launch = launch_of(large_add, &h100);
    assert_int_equal((uint64_t)launch.grid * launch.block * 4, 1 << 28);
    assert_false(launch.strides);
}

static uint64_t threads_of(const char *json, const struct device_facts *facts) {
    struct shape_of_launch launch = launch_of(json, facts);
    return (uint64_t)launch.grid * launch.block;
}

/* Threads that fit an SM, times the packs that each has in flight. */
static double packs_in_flight(const char *json, const struct device_facts *facts) {
    struct shape_of_launch launch = launch_of(json, facts);
    uint64_t blocks = (uint64_t)facts->threads_per_sm / launch.block;
    if (launch.shared_bytes)
        blocks = min_u64(blocks, (uint64_t)facts->shared_bytes_per_sm / launch.shared_bytes);
    return (double)blocks / launch.grid;
}

static void faster_memory_gets_more_loads_in_flight(void **state) {
    (void)state;
    struct device_facts slow = h100, fast = h100;
    slow.peak_gb_per_s /= 2;
    fast.peak_gb_per_s *= 4;
    const char *cases[] = {large_add, large_copy};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        assert_true(packs_in_flight(cases[k], &slow) <= packs_in_flight(cases[k], &h100));
        assert_true(packs_in_flight(cases[k], &h100) < packs_in_flight(cases[k], &fast));
    }
}

static void every_launch_fits_the_gpu(void **state) {
    (void)state;
    const char *cases[] = {
        large_add,
        large_copy,
        "{\"op\": \"fill\", \"size\": \"256Mi\"}",
        "{\"expr\": \"gelu(x)\", \"shape\": [8192, 8192], \"out\": {\"order\": \"f\"}}",
        "{\"op\": \"softmax\", \"shape\": [4096, 16384]}",
        "{\"op\": \"softmax\", \"shape\": [4096, 65536]}",
        "{\"op\": \"dot\", \"size\": \"256Mi\"}",
    };
    struct device_facts gpu = h100;
    gpu.shared_bytes_per_sm = 100 << 10;
    for (gpu.threads_per_sm = 1024; gpu.threads_per_sm <= 2048; gpu.threads_per_sm += 512)
        for (size_t k = 0; k < COUNT_OF(cases); k++) {
            struct shape_of_launch launch = launch_of(cases[k], &gpu);
            assert_in_range(launch.block, 32, 1024);
            assert_int_equal(launch.block % 32, 0);
            assert_in_range(launch.shared_bytes, 0, gpu.shared_bytes_per_sm);
        }
}

static void a_small_tensor_spreads_slow_functions_over_more_threads(void **state) {
    (void)state;
    const char *small = "{\"expr\": \"gelu(x)\", \"dtype\": \"bf16\", \"size\": \"1Mi\"}";
    const char *large = "{\"expr\": \"gelu(x)\", \"dtype\": \"bf16\", \"size\": \"64Mi\"}";
    assert_true(64 * threads_of(small, &h100) > threads_of(large, &h100));
}

static void a_wide_scale_for_each_row_does_not_shorten_the_packs(void **state) {
    (void)state;
    const char *wide = "{\"op\": \"div\", \"dtype\": \"bf16\", \"shape\": [8192, 8192], "
                       "\"inputs\": {\"y\": {\"dtype\": \"f32\", \"shape\": [8192, 1]}}}";
    const char *narrow = "{\"op\": \"div\", \"dtype\": \"bf16\", \"shape\": [8192, 8192], "
                         "\"inputs\": {\"y\": {\"shape\": [8192, 1]}}}";
    assert_int_equal(threads_of(wide, &h100), threads_of(narrow, &h100));
}

static void heavy_arithmetic_is_not_held_back(void **state) {
    (void)state;
    const char *heavy = "{\"expr\": \"erf(x) * erf(y)\", \"dtype\": \"bf16\", \"size\": \"64Mi\"}";
    assert_int_equal(launch_of(heavy, &h100).shared_bytes, 0);
}

/* Whether the case has that plan, of so many kernels. */
static bool is_planned(const char *json, const struct device_facts *facts, const char *name,
                       size_t kernels) {
    struct plan plan = plan_of(json, facts);
    bool matches = strcmp(plan.name, name) == 0 && plan.job.step_count == kernels;
    plan_free(&plan);
    return matches;
}

static void a_row_is_read_once_where_the_gpu_can_hold_it(void **state) {
    (void)state;
    const char *vocabulary =
        "{\"op\": \"softmax\", \"dtype\": \"bf16\", \"shape\": [4096, 128256]}";
    struct device_facts ampere = h100;
    ampere.architecture = 80;
    assert_true(
        is_planned("{\"op\": \"layernorm\", \"shape\": [9999, 4096]}", &h100, "registers", 1));
    assert_true(is_planned(vocabulary, &h100, "cluster", 1));
    assert_true(is_planned(vocabulary, &ampere, "passes", 1));
    assert_true(is_planned("{\"op\": \"softmax\", \"shape\": [9999, 7]}", &h100, "shared", 1));
    assert_true(is_planned("{\"expr\": \"softmax(x, axis=0)\", \"shape\": [200, 65536]}", &h100,
                           "registers", 1));
}

static void few_large_groups_are_split_to_fill_the_gpu(void **state) {
    (void)state;
    const char *cases[] = {"{\"op\": \"dot\", \"size\": \"256Mi\"}",
                           "{\"expr\": \"sum(x, axis=0)\", \"shape\": [1000000, 64]}",
                           "{\"expr\": \"logsumexp(x)\", \"shape\": [3, 100000000]}"};
    assert_true(
        is_planned("{\"op\": \"layernorm\", \"shape\": [3, 100000000]}", &h100, "split", 3));
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        assert_true(is_planned(cases[k], &h100, "split", 2));
        struct plan plan = plan_of(cases[k], &h100);
        const struct kernel_step *parts = &plan.job.steps[0].kernel;
        uint64_t threads = (uint64_t)parts->grid[0] * parts->block[0];
        /* A thread across columns has twice the registers, so half as many fill the GPU. */
        if (strstr(cases[k], "axis=0"))
            assert_int_equal(threads, h100.resident_threads / 2);
        else
            assert_true(threads > h100.resident_threads / 2);
        plan_free(&plan);
    }
}

static bool source_has(const char *text, const char *json) {
    struct plan plan = plan_of(json, &h100);
    bool found = strstr(plan.job.source.text, text) != NULL;
    plan_free(&plan);
    return found;
}

/* A small input that stayed in L2 would push out what the next kernel needs. */
static void only_large_inputs_get_a_priority_in_the_cache(void **state) {
    (void)state;
    assert_true(source_has("with_priority", "{\"op\": \"rmsnorm\", \"shape\": [32768, 4096]}"));
    assert_false(source_has("with_priority", "{\"op\": \"rmsnorm\", \"shape\": [32, 4096]}"));
}

static void one_compile_serves_many_shapes_of_a_sweep(void **state) {
    (void)state;
    const char *json = "{\"op\": \"rmsnorm\", \"shape\": [[3, 1024], [1001, 1000]]}";
    struct case_list list = {0};
    struct plan plans[2];
    struct error err;
    assert_true(config_add_text(&list, json, strlen(json), "test", NULL, &err));
    for (size_t k = 0; k < COUNT_OF(plans); k++) {
        struct bench_case variant = list.cases[k];
        variant.is_variant = true;
        assert_true(plan_case(&variant, &h100, &plans[k], &err));
    }
    assert_string_equal(plans[0].job.source.text, plans[1].job.source.text);
    plan_free(&plans[0]);
    plan_free(&plans[1]);
    case_list_free(&list);
}

static void overrides_win(void **state) {
    (void)state;
    struct shape_of_launch launch = launch_of(
        "{\"op\": \"add\", \"size\": \"256Mi\", \"launch\": {\"block\": 96, \"grid\": 7}}", &h100);
    assert_int_equal(launch.block, 96);
    assert_int_equal(launch.grid, 7);
    assert_int_equal(launch.shared_bytes, 0);
    assert_true(launch.strides);
}

#define DEPENDENT "\"launch\": {\"dependent\": true}"

/* A kernel that starts early without the wait would read its inputs too soon. */
static bool starts_early(const char *keys, const struct device_facts *facts) {
    char *json = xprintf("{\"size\": \"16Mi\", %s}", keys);
    struct plan plan = plan_of(json, facts);
    bool waits = strstr(plan.job.source.text, "wait_for_previous_kernel") != NULL;
    assert_int_equal(plan.is_dependent, waits);
    for (size_t k = 0; k < plan.job.step_count; k++)
        if (plan.job.steps[k].kind == STEP_KERNEL)
            assert_int_equal(plan.job.steps[k].kernel.is_dependent, waits);
    plan_free(&plan);
    free(json);
    return waits;
}

static void dependent_launch_needs_a_new_gpu_and_driver(void **state) {
    (void)state;
    struct device_facts ampere = h100, old_driver = h100;
    ampere.architecture = 89;
    old_driver.cuda_version = 12020;
    assert_true(starts_early("\"op\": \"add\", " DEPENDENT, &h100));
    assert_false(starts_early("\"op\": \"add\", " DEPENDENT, &ampere));
    assert_false(starts_early("\"op\": \"add\", " DEPENDENT, &old_driver));
    assert_false(starts_early("\"op\": \"add\"", &h100));
    assert_false(starts_early("\"op\": \"add\", \"launch\": {\"dependent\": false}", &h100));
    assert_false(starts_early("\"op\": \"add\", \"impl\": \"classic\"", &h100));
    assert_false(starts_early("\"op\": \"randperm\", " DEPENDENT, &h100));
}

static void only_the_later_kernels_of_a_plan_start_early_by_default(void **state) {
    (void)state;
    const char *cases[] = {"\"op\": \"dot\"", "\"expr\": \"mish(x)\", \"dtype\": \"bf16\""};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        char *json = xprintf("{\"size\": \"64Mi\", %s}", cases[k]);
        struct plan plan = plan_of(json, &h100);
        assert_false(plan.is_dependent);
        assert_false(plan.job.steps[0].kernel.is_dependent);
        assert_true(plan.job.steps[1].kernel.is_dependent);
        plan_free(&plan);
        free(json);
    }
    assert_false(starts_early("\"op\": \"dot\", \"launch\": {\"dependent\": false}", &h100));
}

static void a_small_dependent_launch_prefetches_and_does_not_unroll(void **state) {
    (void)state;
    const char *small = "{\"op\": \"add\", \"size\": \"1Mi\", " DEPENDENT "}";
    const char *serial = "{\"op\": \"add\", \"size\": \"1Mi\"}";
    assert_true(source_has("Loop::prefetch", small));
    assert_false(source_has("Loop::prefetch", serial));
    assert_false(
        source_has("Loop::prefetch", "{\"op\": \"add\", \"size\": \"256Mi\", " DEPENDENT "}"));
    assert_true(threads_of(small, &h100) > threads_of(serial, &h100));
}

static bool has_table(const char *formula, const char *keys) {
    char *json = xprintf("{\"expr\": \"%s\", %s}", formula, keys);
    struct plan plan = plan_of(json, &h100);
    bool found = strcmp(plan.name, "table") == 0;
    plan_free(&plan);
    free(json);
    return found;
}

static void a_table_serves_only_a_slow_function_of_16_bits(void **state) {
    (void)state;
    const char *large = "\"dtype\": \"bf16\", \"size\": \"16Mi\"";
    assert_true(has_table("mish(x)", large));
    assert_false(has_table("silu(x)", large));
    assert_true(has_table("mish(x) * y", large));
    assert_true(has_table("mish(x) + i", large));
    assert_false(has_table("mish(x * y)", large));
    assert_false(has_table("mish(x + i)", large));
    assert_false(has_table("mish(x) + rand()", large));
    assert_false(has_table("mish(x)", "\"dtype\": \"f32\", \"size\": \"16Mi\""));
    assert_false(has_table("mish(x)", "\"dtype\": \"bf16\", \"size\": \"1Mi\""));
    assert_false(has_table("mish(x * a)",
                           "\"dtype\": \"bf16\", \"size\": \"16Mi\", \"params\": {\"a\": 2}"));
}

static int lanes_looked_up(const char *formula, int vector, struct device_facts facts) {
    static const char call[] = "look_up<Entries, ";
    char *json = xprintf("{\"expr\": \"%s\", \"dtype\": \"f16\", \"size\": \"128Mi\", "
                         "\"launch\": {\"vector\": %d}}",
                         formula, vector);
    struct plan plan = plan_of(json, &facts);
    const char *found = strstr(plan.job.source.text, call);
    int lanes = found ? (int)strtol(found + strlen(call), NULL, 10) : 0;
    plan_free(&plan);
    free(json);
    return lanes;
}

static void slower_arithmetic_or_faster_memory_looks_more_lanes_up(void **state) {
    (void)state;
    int gelu = lanes_looked_up("gelu(x)", 8, h200());
    assert_int_equal(lanes_looked_up("x * x", 8, h200()), 0);
    assert_true(lanes_looked_up("gelu(x)", 8, h100) < gelu);
    assert_true(lanes_looked_up("mish(x)", 8, h200()) > gelu);
    assert_int_equal(lanes_looked_up("mish(mish(mish(x)))", 8, h200()), 8);
    assert_int_equal(lanes_looked_up("mish(x)", 1, h200()), 1);
}

/* The bits that the device sorts a permutation by. */
static int sorted_bits(const char *keys) {
    char *json = xprintf("{\"op\": \"randperm\", %s}", keys);
    struct plan plan = plan_of(json, &h100);
    int bits = 0;
    for (size_t k = 0; k < plan.job.step_count; k++)
        if (plan.job.steps[k].kind == STEP_HOST) {
            const struct sort_call *sort = plan.job.steps[k].host.arguments;
            bits += sort->end_bit - sort->first_bit;
        }
    plan_free(&plan);
    free(json);
    return bits;
}

static void the_sort_stops_once_bins_fit_a_block(void **state) {
    (void)state;
    int large = sorted_bits("\"size\": 1e8");
    assert_int_equal(sorted_bits("\"size\": 100"), 0);
    assert_in_range(large, 1, ceil_log2(100000000) - 1);
    assert_int_equal(sorted_bits("\"size\": 2e8"), large + 1);
    assert_int_equal(sorted_bits("\"size\": 1e8, \"rng\": {\"stream\": \"torch\"}"), large);
}

static void long_runs_and_broken_warps_get_the_whole_sort(void **state) {
    (void)state;
    assert_int_equal(sorted_bits("\"size\": 1e8, \"params\": {\"key_bits\": 26}"), 26);
    assert_int_equal(sorted_bits("\"size\": 1e8, \"launch\": {\"block\": 100}"), 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_grid_covers_the_tensor_once),
        cmocka_unit_test(faster_memory_gets_more_loads_in_flight),
        cmocka_unit_test(every_launch_fits_the_gpu),
        cmocka_unit_test(a_small_tensor_spreads_slow_functions_over_more_threads),
        cmocka_unit_test(a_wide_scale_for_each_row_does_not_shorten_the_packs),
        cmocka_unit_test(heavy_arithmetic_is_not_held_back),
        cmocka_unit_test(a_row_is_read_once_where_the_gpu_can_hold_it),
        cmocka_unit_test(few_large_groups_are_split_to_fill_the_gpu),
        cmocka_unit_test(only_large_inputs_get_a_priority_in_the_cache),
        cmocka_unit_test(one_compile_serves_many_shapes_of_a_sweep),
        cmocka_unit_test(overrides_win),
        cmocka_unit_test(dependent_launch_needs_a_new_gpu_and_driver),
        cmocka_unit_test(only_the_later_kernels_of_a_plan_start_early_by_default),
        cmocka_unit_test(a_small_dependent_launch_prefetches_and_does_not_unroll),
        cmocka_unit_test(a_table_serves_only_a_slow_function_of_16_bits),
        cmocka_unit_test(slower_arithmetic_or_faster_memory_looks_more_lanes_up),
        cmocka_unit_test(the_sort_stops_once_bins_fit_a_block),
        cmocka_unit_test(long_runs_and_broken_warps_get_the_whole_sort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
