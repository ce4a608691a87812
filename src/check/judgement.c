#include "check/judgement.h"

/* A result within this share of the true value is inaccurate, and one beyond it is wrong. */
static const number NEAR = 1.0 / 64;

static number clamp(number value, number low, number high) {
    return number_precedes(value, low) ? low : number_precedes(high, value) ? high : value;
}

number ulp_at(enum dtype dtype, number value) {
    const struct dtype_info *info = &dtypes[dtype];
    if (!dtype_is_float(dtype))
        return 1;
    int exponent = value == 0 ? info->min_exponent : ilogb((double)fminl(fabsl(value), DBL_MAX));
    exponent = exponent < info->min_exponent ? info->min_exponent : exponent;
    return ldexp(1, exponent + 1 - info->precision);
}

static double distance_ulp(enum dtype dtype, number reference, number value) {
    return (double)fminl(fabsl(value - reference) / ulp_at(dtype, reference), DBL_MAX);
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

struct judgement judgement_of(enum dtype dtype, const struct tolerance *tolerance,
                              struct interval accepted, number truth, number actual) {
    const struct dtype_info *info = &dtypes[dtype];
    bool is_inside = interval_contains(accepted, actual);
    struct judgement judgement = {.passed = is_inside,
                                  .grade = is_inside ? ACCURACY_STRICT : ACCURACY_NONE,
                                  .accepted = accepted,
                                  .truth = truth,
                                  .expected = nearest_accepted(accepted, dtype_round(dtype, truth)),
                                  .actual = actual};
    if (tolerance->kind == TOLERANCE_UNSET || isnan(truth))
        judgement.is_unconstrained = accepted.low <= info->lowest && accepted.high >= info->highest;
    if (judgement.is_unconstrained || isnan(truth) || !isfinite(judgement.expected) ||
        !isfinite(actual))
        return judgement;

    truth = isfinite(truth) ? clamp(truth, info->lowest, info->highest) : judgement.expected;
    judgement.truth = truth;
    judgement.ulp = distance_ulp(dtype, truth, actual);
    if (tolerance->kind != TOLERANCE_UNSET) {
        judgement.passed = within_tolerance(dtype, tolerance, truth, actual);
        judgement.expected = dtype_round(dtype, truth);
    }
    return judgement;
}

enum mismatch_kind judgement_mismatch_kind(enum dtype dtype, const struct judgement *judgement) {
    if (isnan(judgement->actual) || isnan(judgement->expected))
        return isnan(judgement->actual) ? MISMATCH_NAN : MISMATCH_LOST_NAN;
    if (isinf(judgement->actual) || isinf(judgement->expected))
        return isinf(judgement->actual) ? MISMATCH_INFINITY : MISMATCH_LOST_INFINITY;
    if (judgement->actual == judgement->expected)
        return MISMATCH_ZERO_SIGN;
    bool is_near = judgement->ulp <= 2 ||
                   fabsl(judgement->actual - judgement->truth) <= NEAR * fabsl(judgement->truth);
    return judgement->grade != ACCURACY_NONE || (is_near && dtype_is_float(dtype))
               ? MISMATCH_ACCURACY
               : MISMATCH_VALUE;
}
