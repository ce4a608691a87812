#include "check/verdict.h"

static number clamp(number value, number low, number high) {
    return number_precedes(value, low) ? low : number_precedes(high, value) ? high : value;
}

/* In units of the dtype's spacing at `reference`, which is 1 for integers. */
static double distance_ulp(enum dtype dtype, number reference, number value) {
    if (!dtype_is_float(dtype))
        return (double)fabsl(value - reference);
    int exponent = reference == 0 ? dtypes[dtype].min_exponent : ilogbl(reference);
    exponent = exponent < dtypes[dtype].min_exponent ? dtypes[dtype].min_exponent : exponent;
    number ulp = ldexpl(fabsl(value - reference), dtypes[dtype].precision - 1 - exponent);
    return (double)fminl(ulp, DBL_MAX);
}

static number nearest_accepted(struct interval accepted, number value) {
    if (isnan(value) && !accepted.has_nan)
        return accepted.low;
    return interval_has_numbers(accepted) ? clamp(value, accepted.low, accepted.high) : NAN;
}

/* Libraries state their errors from the true value or from its rounding: either will do. */
static bool within_tolerance(enum dtype dtype, const struct tolerance *tolerance, number truth,
                             number actual) {
    number rounded = dtype_round(dtype, truth);
    if (tolerance->kind == TOLERANCE_ULP)
        return fmin(distance_ulp(dtype, truth, actual), distance_ulp(dtype, rounded, actual)) <=
               tolerance->ulp;
    return fminl(fabsl(actual - truth), fabsl(actual - rounded)) <=
           tolerance->atol + tolerance->rtol * fabsl(truth);
}

struct verdict verdict_of(enum dtype dtype, const struct tolerance *tolerance,
                          struct interval accepted, number best, number actual) {
    const struct dtype_info *info = &dtypes[dtype];
    struct verdict verdict = {.passed = interval_contains(accepted, actual),
                              .expected = nearest_accepted(accepted, dtype_round(dtype, best))};
    if (tolerance->kind == TOLERANCE_DERIVED)
        verdict.is_unconstrained = accepted.low <= info->lowest && accepted.high >= info->highest;
    if (verdict.is_unconstrained || !isfinite(verdict.expected) || !isfinite(actual))
        return verdict;

    number truth = isfinite(best) ? clamp(best, info->lowest, info->highest) : verdict.expected;
    verdict.ulp = distance_ulp(dtype, truth, actual);
    if (tolerance->kind != TOLERANCE_DERIVED) {
        verdict.passed = within_tolerance(dtype, tolerance, truth, actual);
        verdict.expected = dtype_round(dtype, truth);
    }
    return verdict;
}
