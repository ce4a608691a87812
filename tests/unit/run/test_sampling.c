/* The rules of timing, fed synthetic samples. */
#include "../unit.h"

#include "base/integer.h"
#include "run/sampling.h"

#include <math.h>

static const struct device_facts gpu = {
    .kind = DEVICE_CUDA, .l2_bytes = 50 << 20, .peak_gb_per_s = 3352};

static double samples[MAX_SAMPLES];

/* Evenly spread over centre ± percent, in a scrambled order. */
static void scatter(double centre, double percent, uint64_t seed) {
    for (size_t k = 0; k < MAX_SAMPLES; k++) {
        double unit = (double)(mix64(seed * MAX_SAMPLES + k + 1) >> 11) * 0x1p-53;
        samples[k] = centre * (1 + percent / 100 * (2 * unit - 1));
    }
}

static size_t samples_taken(sampling_rule *enough, double seconds_each) {
    size_t count = 0;
    while (count < MAX_SAMPLES &&
           !enough(DEVICE_CUDA, samples, count, (double)count * seconds_each))
        count++;
    return count;
}

static struct timing summary(enum timing_mode mode, uint64_t bytes, size_t count) {
    struct timing timing = {.samples_us = samples, .sample_count = count};
    sampling_summarise(&gpu, mode, bytes, &timing);
    return timing;
}

static struct batch_shape batch_for(enum timing_mode mode, uint64_t bytes) {
    double launch_us = 2 + (double)bytes / 3e6;
    return sampling_batch(&gpu, mode, bytes, sampling_wanted_sets(&gpu, mode, bytes), launch_us);
}

static void a_cold_batch_never_finds_its_data_in_the_cache(void **state) {
    (void)state;
    for (uint64_t bytes = 1; bytes < UINT64_C(1) << 37; bytes += bytes / 3 + 1) {
        struct batch_shape batch = batch_for(TIMING_COLD, bytes);
        assert_in_range(batch.launches, 1, MAX_BATCH_LAUNCHES);
        assert_int_equal(batch.launches % batch.sets, 0);
        if (batch.flush)
            assert_int_equal(batch.launches, batch.sets);
        else
            assert_true(batch.sets * bytes >= 8 * gpu.l2_bytes);
    }
    assert_true(batch_for(TIMING_COLD, 4096).flush);
    assert_false(batch_for(TIMING_COLD, 3 << 20).flush);
}

static void too_few_sets_are_flushed(void **state) {
    (void)state;
    struct batch_shape batch = sampling_batch(&gpu, TIMING_COLD, 25 << 20, 2, 10);
    assert_true(batch.flush);
    assert_int_equal(batch.launches, 2);
}

static void hot_and_single_use_one_set(void **state) {
    (void)state;
    struct batch_shape hot = batch_for(TIMING_HOT, 25 << 20);
    assert_true(hot.sets == 1 && hot.launches > 100 && !hot.flush);
    struct batch_shape single = batch_for(TIMING_SINGLE, 25 << 20);
    assert_true(single.sets == 1 && single.launches == 1 && single.flush);
}

static void warming_up_lasts_while_the_time_falls(void **state) {
    (void)state;
    for (size_t k = 0; k < MAX_SAMPLES; k++)
        samples[k] = k < 10 ? 15 - 0.5 * (double)k : 10;
    assert_int_equal(samples_taken(sampling_is_warm, 0.005), 12);
    for (size_t k = 0; k < MAX_SAMPLES; k++)
        samples[k] = k % 2 ? 10 : 12;
    assert_in_range(samples_taken(sampling_is_warm, 0.005), 30, 40);
}

static void a_heavy_kernel_warms_up_until_the_clock_has_settled(void **state) {
    (void)state;
    for (size_t k = 0; k < MAX_SAMPLES; k++)
        samples[k] = k < 20 ? 494.6 : 498.1;
    assert_in_range(samples_taken(sampling_is_warm, 0.005), 21, 40);
}

static void sampling_stops_when_tight_or_when_time_is_up(void **state) {
    (void)state;
    scatter(1000, 0.02, 0);
    assert_int_equal(samples_taken(sampling_is_done, 0.005), 15);
    scatter(1000, 10, 0);
    assert_in_range(samples_taken(sampling_is_done, 0.005), 59, 61);
    assert_int_equal(samples_taken(sampling_is_done, 0.5), 6);
    assert_int_equal(samples_taken(sampling_is_done, 30), 3);
}

static void medians_repeat_in_spite_of_stray_samples(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        scatter(1000, 0.5, seed);
        for (size_t k = seed % 10; k < MAX_SAMPLES; k += 10)
            samples[k] *= 3;
        struct timing timing = summary(TIMING_COLD, 1, samples_taken(sampling_is_done, 0.005));
        assert_true(fabs(timing.median_us - 1000) < 2.5);
        assert_int_equal(timing.flags, 0);
    }
}

static void rates_count_decimal_gigabytes(void **state) {
    (void)state;
    scatter(1000, 0, 0);
    struct timing timing = summary(TIMING_COLD, 1676000000, 15);
    assert_true(timing.gb_per_s == 1676 && timing.percent_of_peak == 50);
    assert_string_equal(timing.mode, "cold");
    sampling_summarise(&(struct device_facts){.kind = DEVICE_CPU}, TIMING_HOT, 1, &timing);
    assert_true(isnan(timing.percent_of_peak));
}

static void doubtful_figures_are_flagged_and_kept(void **state) {
    (void)state;
    scatter(1000, 10, 0);
    assert_int_equal(summary(TIMING_COLD, 1, 60).flags, FLAG_NOISY);
    scatter(2, 0, 0);
    assert_int_equal(summary(TIMING_COLD, 1, 15).flags, FLAG_LAUNCH_BOUND);
    scatter(10, 0, 0);
    struct timing timing = summary(TIMING_HOT, 40000000, 15);
    assert_int_equal(timing.flags, FLAG_ABOVE_PEAK);
    assert_true(timing.gb_per_s == 4000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cold_batch_never_finds_its_data_in_the_cache),
        cmocka_unit_test(too_few_sets_are_flushed),
        cmocka_unit_test(hot_and_single_use_one_set),
        cmocka_unit_test(warming_up_lasts_while_the_time_falls),
        cmocka_unit_test(a_heavy_kernel_warms_up_until_the_clock_has_settled),
        cmocka_unit_test(sampling_stops_when_tight_or_when_time_is_up),
        cmocka_unit_test(medians_repeat_in_spite_of_stray_samples),
        cmocka_unit_test(rates_count_decimal_gigabytes),
        cmocka_unit_test(doubtful_figures_are_flagged_and_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
