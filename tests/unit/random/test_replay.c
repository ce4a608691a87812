/* The replay takes right values, worked out here in the plainest way, and refuses near misses. */
#include "fixture.h"

#include "check/random/native.h"
#include "check/random/torch.h"

#include <math.h>

enum { VICTIM = 1500 };

static double open_at(const struct rng *rng, uint64_t i) {
    return native_open32(native_bits_of(rng, 32, 0, i));
}

static double uniform(const struct rng *rng, uint64_t i) {
    return (double)(native_bits_of(rng, 32, 0, i) >> 8) * 0x1p-24;
}

static double normal(const struct rng *rng, uint64_t i) {
    const double angle = M_PI * (float)(int32_t)native_bits_of(rng, 32, 0, i | 1) * 0x1p-31;
    return sqrt(-2 * log(open_at(rng, i - i % 2))) * (i % 2 ? sin(angle) : cos(angle));
}

static double log_normal(const struct rng *rng, uint64_t i) {
    return exp(normal(rng, i));
}

static double exponential(const struct rng *rng, uint64_t i) {
    return -log(open_at(rng, i));
}

static double cauchy(const struct rng *rng, uint64_t i) {
    return tan(M_PI * (open_at(rng, i) - 0.5));
}

static double geometric(const struct rng *rng, uint64_t i) {
    return ceil(exponential(rng, i) / M_LN2);
}

static double bernoulli(const struct rng *rng, uint64_t i) {
    return native_bits_of(rng, 16, 0, i) < 0x8000;
}

static double randint(const struct rng *rng, uint64_t i) {
    return (double)(native_bits_of(rng, 32, 0, i) >> 22);
}

static void one_near_miss_fails(void **state) {
    (void)state;
    static const struct {
        const char *op, *params;
        double (*value)(const struct rng *, uint64_t);
        double miss;
    } ops[] = {
        {"uniform", "", uniform, 0x1p-24},    {"normal", "", normal, 1e-5},
        {"log_normal", "", log_normal, 2e-5}, {"exponential", "", exponential, 2e-6},
        {"cauchy", "", cauchy, 1e-5},         {"geometric", "\"p\": 0.5", geometric, 1},
        {"bernoulli", "", bernoulli, 1},      {"randint", "\"high\": 1024", randint, 1},
    };
    for (size_t k = 0; k < COUNT_OF(ops); k++) {
        char *config =
            xprintf("{\"op\": \"%s\", \"size\": 2001, \"params\": {%s}}", ops[k].op, ops[k].params);
        struct made_up made = made_up_open(config);
        for (uint64_t i = 0; i < made.c->count; i++)
            made_up_set(&made, "out", i, ops[k].value(&made.c->rng, i));
        assert_passes(&made);
        made_up_set(&made, "out", VICTIM, ops[k].value(&made.c->rng, VICTIM) + ops[k].miss);
        assert_fails_with(&made, "mismatch in out[1500]");
        made_up_close(&made);
        free(config);
    }
}

static void pytorchs_permutation_is_known(void **state) {
    (void)state;
    const int64_t known[] = {8, 1, 2, 6, 3, 4, 9, 0, 5, 7};
    struct made_up made = made_up_open(
        "{\"op\": \"randperm\", \"size\": 10, \"rng\": {\"stream\": \"torch\", \"seed\": 42}}");
    memcpy(made.data[0], known, sizeof known);
    assert_passes(&made);
    made_up_set(&made, "out", 1, 2);
    made_up_set(&made, "out", 2, 1);
    assert_fails_with(&made, "mismatch in out[1]: expected 1, got 2");
    made_up_close(&made);
}

/* The recording's one case that is too large for the CPU device. */
static void pytorch_splits_a_launch_above_2_gib(void **state) {
    (void)state;
    const char config[] = "{\"op\": \"uniform\", \"size\": 536871939, \"rng\": "
                          "{\"stream\": \"torch\", \"seed\": 1099511627781, \"offset\": 16}}";
    struct case_list list = {0};
    struct error err;
    assert_true(config_add_text(&list, config, strlen(config), "test", NULL, &err));
    const struct torch_stream stream = {
        list.cases, stream_torch_layout(list.cases, RESIDENT_THREADS, &list.arena)};
    double first, last;
    torch_units(&stream, 0, 1, &first);
    torch_units(&stream, list.cases->count - 1, 1, &last);
    assert_true(fmaf((float)first, 0.7F + 1.5F, -1.5F) == (float)-0.6581712365150452);
    assert_true(fmaf((float)last, 0.7F + 1.5F, -1.5F) == (float)0.6601422429084778);
    assert_int_equal(stream.layout.offset_after, 3996);
    case_list_free(&list);
}

static void a_binomial_of_another_stream_fails(void **state) {
    (void)state;
    const char *const streams[] = {"native", "torch"};
    for (size_t k = 0; k < COUNT_OF(streams); k++) {
        char *config = xprintf(
            "{\"op\": \"binomial\", \"size\": 20, \"rng\": {\"stream\": \"%s\"}}", streams[k]);
        struct made_up made = made_up_open(config);
        for (uint64_t i = 0; i < made.c->count; i++) {
            made_up_set(&made, "count", i, 100);
            made_up_set(&made, "prob", i, 0.5);
            made_up_set(&made, "out", i, 45 + i % 10);
        }
        assert_fails_with(&made, "mismatch in out[");
        made_up_close(&made);
        free(config);
    }
}

static float divides(float x, bool kept) {
    return kept ? x / 0.9F : 0;
}

static float multiplies(float x, bool kept) {
    return x * (float)kept * (1 / (1 - 0.1F));
}

static float scales_too_little(float x, bool kept) {
    return x * (float)kept * 1.11111F;
}

static float ignores_the_mask(float x, bool kept) {
    return divides(x, kept || x == 1);
}

static void fill_dropout(struct made_up *made, float (*dropout)(float, bool)) {
    const float special[] = {1, INFINITY, -INFINITY, NAN, FLT_MAX, -0.0F, FLT_TRUE_MIN};
    for (uint64_t i = 0; i < made->c->count; i++) {
        const float x = i < 1000 ? special[i % COUNT_OF(special)] : (float)i * -0.37F;
        const bool kept = mix64(i + 1) % 10 != 0;
        made_up_set(made, "x", i, x);
        made_up_set(made, "mask", i, kept);
        made_up_set(made, "out", i, dropout(x, kept));
    }
}

static void a_dropout_is_held_to_its_own_mask(void **state) {
    (void)state;
    struct made_up made =
        made_up_open("{\"op\": \"dropout\", \"impl\": \"classic\", \"size\": 2000}");
    fill_dropout(&made, scales_too_little);
    assert_fails_with(&made, "mismatch in out[");
    fill_dropout(&made, ignores_the_mask);
    assert_fails_with(&made, "x = 1, expected 0");
    fill_dropout(&made, divides);
    assert_passes(&made);
    fill_dropout(&made, multiplies);
    assert_passes(&made);
    memset(made.data[case_tensor(made.c, "mask")] + VICTIM, 0xFF, 1);
    assert_fails_with(&made, "mask[1500]: 255 is outside the support");
    made.c->rng.stream = STREAM_NATIVE;
    assert_fails_with(&made, "mismatch in mask[");
    made_up_close(&made);
}

static void dropping_everything_gives_no_nan(void **state) {
    (void)state;
    struct made_up made = made_up_open(
        "{\"op\": \"dropout\", \"impl\": \"classic\", \"size\": 3, \"params\": {\"p\": 1}}");
    made_up_set(&made, "x", 2, INFINITY);
    assert_passes(&made);
    made_up_set(&made, "out", 2, NAN);
    assert_fails_with(&made, "mismatch in out[2]");
    made_up_close(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_near_miss_fails),
        cmocka_unit_test(pytorchs_permutation_is_known),
        cmocka_unit_test(pytorch_splits_a_launch_above_2_gib),
        cmocka_unit_test(a_binomial_of_another_stream_fails),
        cmocka_unit_test(a_dropout_is_held_to_its_own_mask),
        cmocka_unit_test(dropping_everything_gives_no_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
