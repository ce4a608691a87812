#include "result/profile.h"

#include "base/simd.h"

#include <math.h>

/* The exponents of one sign's bins: below -160, then -160, -152 ... -32, then -24, -23 ... 23, then
 * 24, 32 ... 152, and infinity. So 3.5 is in bin 1 + 17 + 25 of its side. */
enum { FINE = 24, LIMIT = 160, WIDTH = 8, COARSE_BINS = (LIMIT - FINE) / WIDTH };
enum { FIRST_FINE = 1 + COARSE_BINS, FIRST_LARGE = FIRST_FINE + 2 * FINE };
enum { INFINITE = FIRST_LARGE + COARSE_BINS, SIDE = INFINITE + 1 };

_Static_assert(PROFILE_BINS == 2 * SIDE + 1, "two signs, and NaN");

static int bin_of_exponent(int exponent) {
    if (exponent < -FINE)
        return exponent < -LIMIT ? 0 : 1 + (exponent + LIMIT) / WIDTH;
    if (exponent < FINE)
        return FIRST_FINE + FINE + exponent;
    return exponent < LIMIT ? FIRST_LARGE + (exponent - FINE) / WIDTH : INFINITE - 1;
}

int profile_bin_of(double input) {
    if (isnan(input))
        return PROFILE_NAN_BIN;
    int bin =
        isinf(input) ? INFINITE : bin_of_exponent((int)(double_bits(fabs(input)) >> 52) - 1023);
    return SIDE + (signbit(input) ? ~bin : bin);
}

static double start_on_side(int bin) {
    if (bin == 0 || bin == INFINITE)
        return bin == 0 ? 0 : INFINITY;
    if (bin < FIRST_FINE)
        return ldexp(1, (bin - 1) * WIDTH - LIMIT);
    return ldexp(1,
                 bin < FIRST_LARGE ? bin - FIRST_FINE - FINE : FINE + (bin - FIRST_LARGE) * WIDTH);
}

double profile_bin_start(int bin) {
    if (bin == PROFILE_NAN_BIN)
        return NAN;
    return bin < SIDE ? -start_on_side(SIDE - 1 - bin) : start_on_side(bin - SIDE);
}

static void merge_bin(struct profile_bin *into, struct profile_bin from) {
    into->is_tried |= from.is_tried;
    into->max_ulp = from.max_ulp > into->max_ulp ? from.max_ulp : into->max_ulp;
    if (!from.is_wrong)
        return;
    into->wrong_low = into->is_wrong ? fmin(into->wrong_low, from.wrong_low) : from.wrong_low;
    into->wrong_high = into->is_wrong ? fmax(into->wrong_high, from.wrong_high) : from.wrong_high;
    into->is_wrong = true;
}

void profile_add(struct profile *profile, double input, double ulp, bool is_wrong) {
    merge_bin(&profile->bins[profile_bin_of(input)],
              (struct profile_bin){true, is_wrong, ulp, input, input});
}

/* A branch on each error would be mispredicted often. Few are the largest yet in their bin. */
void profile_add_inexact(struct profile *profile, const double *inputs, const double *ulps,
                         size_t count) {
    enum { BATCH = 256 };
    size_t inexact[BATCH] = {0};
    for (size_t next = 0; next < count;) {
        size_t found = 0;
        for (; next < count && found < BATCH; next++) {
            inexact[found] = next;
            found += ulps[next] > 0.5;
        }
        for (size_t k = 0; k < found; k++)
            if (ulps[inexact[k]] > profile->bins[profile_bin_of(inputs[inexact[k]])].max_ulp)
                profile_add(profile, inputs[inexact[k]], ulps[inexact[k]], false);
    }
}

void profile_merge(struct profile *into, const struct profile *from) {
    for (int k = 0; k < PROFILE_BINS; k++)
        merge_bin(&into->bins[k], from->bins[k]);
}

int profile_wrong_ranges(const struct profile *profile, struct input_range ranges[PROFILE_BINS]) {
    int count = 0;
    bool continues = false;
    for (int k = 0; k < PROFILE_BINS; k++) {
        const struct profile_bin *bin = &profile->bins[k];
        if (bin->is_wrong && continues && k != PROFILE_NAN_BIN)
            ranges[count - 1].high = bin->wrong_high;
        else if (bin->is_wrong)
            ranges[count++] = (struct input_range){bin->wrong_low, bin->wrong_high};
        continues = bin->is_tried ? bin->is_wrong : continues;
    }
    return count;
}

bool profile_has_right_bin(const struct profile *profile) {
    for (int k = 0; k < PROFILE_BINS; k++)
        if (profile->bins[k].is_tried && !profile->bins[k].is_wrong)
            return true;
    return false;
}
