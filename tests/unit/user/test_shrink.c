/* The parent's half of the sweep, against a worker that fails whatever a predicate picks. */
#include "fixture.h"

#include "base/integer.h"
#include "sweep/sweep.h"

#include <math.h>

#define FLAT "{'op': 'add', 'size': 4096, " KERNEL("'args': ['x', 'y', 'out', 'n']") "}"
#define ROWS "{'op': 'add', 'shape': [64, 64], " KERNEL("'args': ['shape[0]', 'shape[1]']") "}"

typedef bool predicate(const struct bench_case *c, enum sweep_mode mode);

static bool is_nan(number value) {
    return isnan(value);
}

struct worker {
    predicate *fails;
    enum fault_kind kind;
    int failures, remedies_sought;
    predicate *declines; /* NULL for never. */
    double seconds;      /* For the whole sweep. */
    int runs_left;       /* Before an interrupt; 0 for none. */
};

static void judge(struct worker *worker, const struct bench_case *c, enum sweep_mode mode,
                  struct result *result) {
    if (worker->declines && worker->declines(c, mode)) {
        result_add_fault(
            result,
            &(struct fault){.kind = FAULT_REFUSED, .is_declined = true, .detail = "checked"});
        result_set_status(result, STATUS_ERROR, "refused: checked");
        return;
    }
    if (!worker->fails(c, mode))
        return;
    worker->failures++;
    struct fault fault = {.kind = worker->kind, .detail = "planted"};
    if (holds(&c->tensors[0], is_nan))
        fault.inputs[fault.input_count++] = (struct fault_input){"x", NAN};
    result_add_fault(result, &fault);
    result_set_status(result, STATUS_FAIL, "planted");
}

static bool compile(void *context, const struct constraints *constraints,
                    const struct variant *variants, size_t count) {
    (void)context, (void)constraints, (void)variants, (void)count;
    return true;
}

static bool run(void *context, const struct constraints *constraints, const struct variant *variant,
                double timeout_seconds, struct result *result) {
    (void)timeout_seconds;
    struct bench_case c = variant_case(constraints, variant, &result->arena);
    struct worker *worker = context;
    judge(worker, &c, variant->mode, result);
    worker->remedies_sought += variant->seeks_remedy && result->status == STATUS_FAIL;
    return worker->runs_left == 0 || --worker->runs_left > 0;
}

struct finding {
    const char *message;
    struct bench_case smallest; /* All zero for a pass. */
    uint64_t variants, left_out;
    const char *limits; /* The `requires` of each. */
};

static struct finding sweep(const char *config, struct worker *worker) {
    const struct bench_case *c = parse(config);
    struct sweep_options options = {.facts = &test_facts,
                                    .level = SWEEP_LARGE,
                                    .timeout_seconds = 60,
                                    .seconds = worker->seconds,
                                    .worker = {compile, run, worker}};
    struct result result = {.id = c->id};
    judge(worker, c, MODE_PLAIN, &result);
    bool is_interrupted = worker->runs_left > 0;
    assert_int_equal(sweep_case(c, &options, &result), !is_interrupted);
    assert_int_equal(result.status == STATUS_PASS, !result.reproducer_json);
    struct finding finding = {arena_strdup(&parsed.arena, result.message ? result.message : ""),
                              result.reproducer_json ? *parse(result.reproducer_json)
                                                     : (struct bench_case){0},
                              result.sweep_variants, result.sweep_left_out, .limits = ""};
    for (int k = 0; k < result.check.limit_count; k++)
        finding.limits = arena_printf(&parsed.arena, "%s%s", finding.limits,
                                      result.check.limits[k].requires_json);
    result_free(&result);
    return finding;
}

#define PREDICATE(name, condition)                                                                 \
    static bool name(const struct bench_case *c, enum sweep_mode mode) {                           \
        (void)c, (void)mode;                                                                       \
        return condition;                                                                          \
    }

PREDICATE(never, false)
PREDICATE(from_777, c->count >= 777)
PREDICATE(from_70001, c->count >= 70001)
PREDICATE(past_int, c->count > INT32_MAX)
PREDICATE(with_a_tail, c->count % 8 != 0)
PREDICATE(below_32, c->count > 0 && c->count < 32)
PREDICATE(y_misaligned, c->count >= 4 && c->tensors[1].layout.offset % 4 != 0)
PREDICATE(on_nan, holds(&c->tensors[0], is_nan))
PREDICATE(at_the_edge, mode == MODE_GUARD_PAGE && c->count >= 6)
PREDICATE(in_three_ways, with_a_tail(c, mode) || y_misaligned(c, mode) || on_nan(c, mode))
PREDICATE(past_grid_y, c->shape.extents[0] > 65535)
PREDICATE(past_a_block, c->shape.extents[1] > 1024)
PREDICATE(narrow_rows, c->count > 0 && c->shape.extents[1] < 8)
PREDICATE(wide_and_tall, c->shape.extents[0] >= 5 && c->shape.extents[1] >= 40)

PREDICATE(when_empty, c->count == 0)
PREDICATE(not_in_twelves, c->count % 12 != 0)
PREDICATE(not_in_fours, c->count % 4 != 0)
PREDICATE(below_100, c->count > 0 && c->count < 100)
PREDICATE(odd_width, __builtin_popcountll((uint64_t)c->shape.extents[1]) > 1)
PREDICATE(width_of_8, c->count > 0 && c->shape.extents[1] == 8)
PREDICATE(x_misaligned, c->tensors[0].layout.offset % 4 != 0)
PREDICATE(here_and_there, c->count != 4096 && mix64(c->count) % 4 == 0 && c->count > 0)

static void a_sound_kernel_passes_every_variant(void **state) {
    (void)state;
    struct finding finding = sweep(FLAT, &(struct worker){.fails = never});
    assert_null(finding.smallest.id);
    assert_in_range(finding.variants, 100, 200);
}

static void failures_shrink_and_name_what_would_cover_them(void **state) {
    (void)state;
    static const struct {
        predicate *fails;
        uint64_t count;
        const char *words;
    } rows[] = {
        {from_777, 777, "planted; shrunk to add/f32/777/user"},
        {from_70001, 70001, "{\"max_size\": 70000}"},
        {past_int, 1ULL << 31, "{\"max_size\": 2147483647}"},
        {with_a_tail, 1, "{\"multiple_of\": 8}"},
        {below_32, 1, "{\"min_size\": 32}"},
        {y_misaligned, 4, "{\"align\": 16}"},
        {at_the_edge, 6, "unmapped page, so run the config with --sweep"},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct finding finding = sweep(FLAT, &(struct worker){.fails = rows[k].fails});
        assert_contains(finding.message, rows[k].words);
        assert_int_equal(finding.smallest.count, rows[k].count);
    }
    assert_contains(sweep(FLAT, &(struct worker){.fails = on_nan}).message, "{\"no_nan\": true}");
}

static void one_run_finds_every_requirement(void **state) {
    (void)state;
    assert_contains(
        sweep(FLAT, &(struct worker){.fails = in_three_ways}).message,
        "{\"align\": 16, \"multiple_of\": 8, \"no_nan\": true} would cover 3 of these 3");
}

static void limits_on_one_extent_are_named(void **state) {
    (void)state;
    assert_contains(sweep(ROWS, &(struct worker){.fails = past_grid_y}).message,
                    "{\"max_shape\": [65535, null]}");
    assert_contains(sweep(ROWS, &(struct worker){.fails = past_a_block}).message,
                    "{\"max_shape\": [null, 1024]}");
    assert_contains(sweep(ROWS, &(struct worker){.fails = narrow_rows}).message,
                    "{\"min_shape\": [null, 8]}");
}

static void each_dimension_shrinks(void **state) {
    (void)state;
    struct finding finding = sweep(ROWS, &(struct worker){.fails = wide_and_tall});
    assert_string_equal(finding.smallest.id, "add/f32/5x40/user");
}

static void shrinking_seeks_no_remedy(void **state) {
    (void)state;
    struct worker worker = {from_777, .kind = FAULT_UNWRITTEN};
    sweep(FLAT, &worker);
    assert_true(worker.failures > 1);
    assert_int_equal(worker.remedies_sought, 0);
}

static void no_requirement_excuses_a_wrong_distribution(void **state) {
    (void)state;
    struct finding finding = sweep(FLAT, &(struct worker){from_70001, .kind = FAULT_DISTRIBUTION});
    assert_null(strstr(finding.message, "requires"));
}

static void few_time_outs_are_spent_on_shrinking(void **state) {
    (void)state;
    struct worker worker = {from_777, .kind = FAULT_TIMEOUT};
    assert_in_range(sweep(FLAT, &worker).smallest.count, 777, 1024);
    assert_in_range(worker.failures, 2, 3);
}

static void a_check_is_a_limit_with_the_requires_that_states_it(void **state) {
    (void)state;
    static const struct {
        const char *config;
        predicate *declines;
        const char *limits;
    } rows[] = {
        {FLAT, when_empty, "{\"min_size\": 1}"},
        {FLAT, with_a_tail, "{\"multiple_of\": 8}"},
        {"{'op': 'add', 'size': 4800, " KERNEL("'args': ['n']") "}", not_in_twelves,
         "{\"multiple_of\": 12}"},
        {FLAT, below_100, "{\"min_size\": 100}"},
        {FLAT, from_70001, "{\"max_size\": 70000}"},
        {FLAT, x_misaligned, "{\"align\": 16}"},
        {FLAT, on_nan, "{\"no_nan\": true}"},
        {ROWS, past_a_block, "{\"max_shape\": [null, 1024]}"},
        {ROWS, odd_width, "{\"min_shape\": [null, 64], \"max_shape\": [null, 64]}"},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct finding finding =
            sweep(rows[k].config, &(struct worker){never, .declines = rows[k].declines});
        assert_null(finding.smallest.id);
        assert_string_equal(finding.limits, rows[k].limits);
    }
}

static void a_limit_hides_no_fault(void **state) {
    (void)state;
    static const struct {
        const char *config;
        predicate *declines, *fails;
    } rows[] = {
        {FLAT, not_in_fours, with_a_tail}, {FLAT, x_misaligned, y_misaligned},
        {FLAT, with_a_tail, on_nan},       {ROWS, odd_width, on_nan},
        {ROWS, odd_width, past_grid_y},    {ROWS, odd_width, width_of_8},
    };
    for (size_t k = 0; k < COUNT_OF(rows); k++) {
        struct worker worker = {rows[k].fails, .declines = rows[k].declines};
        assert_non_null(sweep(rows[k].config, &worker).smallest.id);
    }
}

static void an_empty_tensor_is_a_fault_where_it_is_promised(void **state) {
    (void)state;
    const char *promised =
        "{'op': 'add', 'size': 64, " KERNEL("'args': ['n'], 'requires': {'min_size': 0}") "}";
    assert_null(sweep(FLAT, &(struct worker){when_empty, .kind = FAULT_CRASH}).smallest.id);
    assert_non_null(
        sweep(FLAT, &(struct worker){when_empty, .kind = FAULT_OUT_OF_BOUNDS}).smallest.id);
    assert_non_null(sweep(promised, &(struct worker){never, .declines = when_empty}).smallest.id);
}

static void a_fault_at_scattered_sizes_is_told_once_with_no_requires(void **state) {
    (void)state;
    const char *message = sweep(FLAT, &(struct worker){.fails = here_and_there}).message;
    assert_contains(message, "the sweep fails at");
    assert_null(strstr(message, "also"));
    assert_null(strstr(message, "requires"));
}

static void a_crash_is_never_by_design(void **state) {
    (void)state;
    const char *message = sweep(FLAT, &(struct worker){y_misaligned, .kind = FAULT_CRASH}).message;
    assert_contains(message, "{\"align\": 16}");
    assert_null(strstr(message, "by design"));
}

static void a_sweep_that_is_cut_short_keeps_its_findings_and_counts_the_rest(void **state) {
    (void)state;
    uint64_t all = sweep(FLAT, &(struct worker){.fails = never}).variants;
    struct finding late = sweep(FLAT, &(struct worker){never, .seconds = 1e-9});
    assert_int_equal(late.variants + late.left_out, all);
    assert_true(late.left_out > 0);
    /* The telling variants come first, so these are found within twenty of the hundreds. */
    predicate *faults[] = {with_a_tail, y_misaligned, on_nan, at_the_edge, from_70001};
    for (size_t k = 0; k < COUNT_OF(faults); k++)
        assert_non_null(sweep(FLAT, &(struct worker){faults[k], .runs_left = 20}).smallest.id);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE_TEST(a_sound_kernel_passes_every_variant),
        CASE_TEST(failures_shrink_and_name_what_would_cover_them),
        CASE_TEST(one_run_finds_every_requirement),
        CASE_TEST(limits_on_one_extent_are_named),
        CASE_TEST(each_dimension_shrinks),
        CASE_TEST(shrinking_seeks_no_remedy),
        CASE_TEST(no_requirement_excuses_a_wrong_distribution),
        CASE_TEST(few_time_outs_are_spent_on_shrinking),
        CASE_TEST(a_check_is_a_limit_with_the_requires_that_states_it),
        CASE_TEST(a_limit_hides_no_fault),
        CASE_TEST(an_empty_tensor_is_a_fault_where_it_is_promised),
        CASE_TEST(a_fault_at_scattered_sizes_is_told_once_with_no_requires),
        CASE_TEST(a_crash_is_never_by_design),
        CASE_TEST(a_sweep_that_is_cut_short_keeps_its_findings_and_counts_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
