/* The checks of a permutation, and the fairness of the native stream's. */
#include "fixture.h"

#include "check/random/replay.h"

#include <math.h>

enum { N = 20000 };

static const char unknown_stream[] =
    "{\"op\": \"randperm\", \"size\": 20000, \"rng\": {\"stream\": \"any\"}}";

static uint64_t draw(uint64_t below) {
    static uint64_t counter;
    return mix64(++counter) % below;
}

/* Fisher and Yates's, inside out. A partner is at most `reach` places back. */
static void shuffle(uint64_t *values, uint64_t reach) {
    for (uint64_t i = 0; i < N; i++) {
        const uint64_t other = i - draw(min_u64(i, reach) + 1);
        values[i] = values[other];
        values[other] = i;
    }
}

static void fair_shuffles_pass(void **state) {
    (void)state;
    struct made_up made = made_up_open(unknown_stream);
    for (int round = 0; round < 50; round++) {
        shuffle((uint64_t *)made.data[0], N);
        assert_passes(&made);
    }
    made_up_close(&made);
}

static void a_repeated_or_stray_value_is_no_permutation(void **state) {
    (void)state;
    struct made_up made = made_up_open(unknown_stream);
    uint64_t *values = (uint64_t *)made.data[0], place = 0;
    shuffle(values, N);
    while (values[place] != N - 1)
        place++;
    values[place] = 3;
    assert_fails_with(&made, "not_a_permutation in out: 19999 never appears (1 of 20000");
    values[place] = UINT64_MAX;
    assert_fails_with(&made, "]: -1 is outside the support");
    made_up_close(&made);
}

static void biased_shuffles_fail(void **state) {
    (void)state;
    struct made_up made = made_up_open(unknown_stream);
    uint64_t *values = (uint64_t *)made.data[0];
    shuffle(values, N / 4);
    assert_fails_with(&made, "values that are alike");

    for (uint64_t i = 0; i < N; i++)
        values[i] = (7919 * i + 5) % N;
    assert_fails_with(&made, "distances between neighbours");

    shuffle(values, N);
    for (uint64_t i = 0; i < N; i += 2) { /* Pairs with equal keys stay in order. */
        const uint64_t least = min_u64(values[i], values[i + 1]);
        values[i + 1] = max_u64(values[i], values[i + 1]);
        values[i] = least;
    }
    assert_fails_with(&made, "neighbours in ascending order");
    made_up_close(&made);
}

/* The end-to-end tests hold the kernels to these references, which can afford far more seeds. */
static void draw_permutation(const struct bench_case *c, uint64_t *values) {
    const struct law law = law_of(c);
    if (c->algorithm == SHUFFLE_FEISTEL)
        replay_feistel(c, 0, c->count, values);
    else
        replay_sort(&(struct replay){.law = &law, .sorted = values});
}

/* Pearson's statistic, within five of its standard deviations. */
static void assert_flat(const unsigned *counts, size_t bins, double expected) {
    double sum = 0;
    for (size_t k = 0; k < bins; k++)
        sum += pow(counts[k] - expected, 2) / expected;
    const double freedom = (double)bins - 1;
    if (sum > freedom + 5 * sqrt(2 * freedom))
        fail_msg("chi-square is %g in %zu bins", sum, bins);
}

static struct made_up open_permutation(const char *params, int size) {
    char *config = xprintf("{\"op\": \"randperm\", \"size\": %d, \"params\": {%s}}", size, params);
    struct made_up made = made_up_open(config);
    free(config);
    return made;
}

static const char *const algorithms[] = {"\"algorithm\": \"feistel\"", "\"key_bits\": 1"};

static void all_small_orders_are_equally_likely(void **state) {
    (void)state;
    enum { EACH = 200 };
    for (size_t a = 0; a < COUNT_OF(algorithms); a++)
        for (int n = 2, orders = 2; n <= 5; orders *= ++n) {
            struct made_up made = open_permutation(algorithms[a], n);
            uint64_t *values = (uint64_t *)made.data[0];
            unsigned counts[120] = {0};
            for (int seed = 0; seed < EACH * orders; seed++) {
                made.c->rng.seed = seed;
                draw_permutation(made.c, values);
                int order = 0;
                for (int i = 0; i < n; i++) {
                    order *= n - i;
                    for (int later = i + 1; later < n; later++)
                        order += values[later] < values[i];
                }
                counts[order]++;
            }
            assert_flat(counts, orders, EACH);
            made_up_close(&made);
        }
}

/* The Feistel network's rectangle has rows of 16 here, so that lag is its weakest. */
static void distances_are_uniform(void **state) {
    (void)state;
    enum { SIZE = 150, SEEDS = 10000, FAR = 16 };
    for (size_t a = 0; a < COUNT_OF(algorithms); a++) {
        struct made_up made = open_permutation(algorithms[a], SIZE);
        uint64_t *values = (uint64_t *)made.data[0];
        unsigned near[SIZE] = {0}, far[SIZE] = {0};
        for (int seed = 0; seed < SEEDS; seed++) {
            made.c->rng.seed = seed;
            draw_permutation(made.c, values);
            for (int i = 0; i < SIZE; i++) {
                near[(values[(i + 1) % SIZE] + SIZE - values[i]) % SIZE]++;
                far[(values[(i + FAR) % SIZE] + SIZE - values[i]) % SIZE]++;
            }
        }
        assert_flat(near + 1, SIZE - 1, (double)SEEDS * SIZE / (SIZE - 1));
        assert_flat(far + 1, SIZE - 1, (double)SEEDS * SIZE / (SIZE - 1));
        made_up_close(&made);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fair_shuffles_pass),
        cmocka_unit_test(a_repeated_or_stray_value_is_no_permutation),
        cmocka_unit_test(biased_shuffles_fail),
        cmocka_unit_test(all_small_orders_are_equally_likely),
        cmocka_unit_test(distances_are_uniform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
