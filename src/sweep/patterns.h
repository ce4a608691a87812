/* The bit patterns that the sweep may give an input: to count through, or to sample by exponent. */
#pragma once

#include "sweep/constraints.h"

/* Neighbouring values of one sign. A magnitude is a float's bits without the sign, or an integer's
 * absolute value. */
struct magnitudes {
    bool is_negative;
    uint64_t first, last;
};

/* What the input's `range`, the kernel's `finite` or `no_nan`, and the formula's integer divisions
 * allow. */
struct patterns {
    enum dtype dtype;
    struct magnitudes by_sign[2];
    int sign_count;
    bool has_range;
    uint64_t count; /* UINT64_MAX stands for 2^64 too. */
};

struct patterns patterns_of(const struct constraints *constraints, int tensor);
bool patterns_include(const struct patterns *patterns, uint64_t bits);
/* `position` is below their count. */
uint64_t patterns_at(const struct patterns *patterns, uint64_t position);

/* The patterns cut into strata, which all get as many samples: one for each exponent or bit length,
 * several for each exponent near 0, and one for each value that deserves its own. */
struct strata {
    enum dtype dtype;
    struct magnitudes *list;
    size_t count;
};

struct strata strata_of(const struct patterns *patterns, struct arena *arena);
/* Adds a stratum of one pattern, if the patterns include it. */
void strata_add(struct strata *strata, const struct patterns *patterns, uint64_t bits,
                struct arena *arena);
/* Sample `position % samples_each` of stratum `position / samples_each`. */
uint64_t strata_sample(const struct strata *strata, uint64_t position, uint64_t samples_each);

/* The op's own choice of data for an input that the config does not describe. */
struct data_source case_default_data(const struct bench_case *c, int tensor);
