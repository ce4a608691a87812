/* An output's error as a function of one input. Inputs fall into bins by sign and exponent: one
 * binade wide from 2^-24 to 2^24, and eight wide beyond. */
#pragma once

#include "base/text.h"

enum { PROFILE_BINS = 169, PROFILE_NAN_BIN = PROFILE_BINS - 1 }; /* The others ascend. */

struct profile_bin {
    bool is_tried, is_wrong;
    double max_ulp;
    double wrong_low, wrong_high; /* The least and greatest input with a wrong result. */
};

struct profile {
    const char *input;
    struct profile_bin bins[PROFILE_BINS];
};

struct input_range {
    double low, high; /* Both NaN for the NaNs. */
};

int profile_bin_of(double input);
/* The bin's input nearest to zero: 0 for the two innermost, and infinite or NaN for the last. */
double profile_bin_start(int bin);

void profile_add(struct profile *profile, double input, double ulp, bool is_wrong);
/* Adds those of these right results that are not correctly rounded. */
void profile_add_inexact(struct profile *profile, const double *inputs, const double *ulps,
                         size_t count);
void profile_merge(struct profile *into, const struct profile *from);

/* Joins the wrong bins that have no right one between them, and returns how many ranges result. */
int profile_wrong_ranges(const struct profile *profile, struct input_range ranges[PROFILE_BINS]);
/* Whether some bin was tried and had no wrong result. */
bool profile_has_right_bin(const struct profile *profile);
