// Divisions of a whole pack by way of a reciprocal. Each tests the pack once for values that could
// overflow or underflow on the way, where CUDA's own division has a test and a branch for each
// lane.
#pragma once

#include "approximate.cuh"

// `Different` is how many of the lanes differ: 1 or all.
template <int Different, class T, int N>
INLINE Pack<T, N> reciprocal_of(Pack<T, N> values) {
    FOR_EACH (k, N)
        values[k] = k < Different ? 1 / values[k] : values[0];
    return values;
}

template <class T, int N>
INLINE Pack<T, N> times(Pack<T, N> a, const Pack<T, N> &b) {
    FOR_EACH (k, N)
        a[k] = fn::multiply(a[k], b[k]);
    return a;
}

// With the rounded reciprocal of a positive `b`, one fused correction gives the exact quotient's
// rounding (Brisebarre, Muller and Raina, 2004). The correction of a zero is -0, which leaves its
// sign alone.
INLINE f32 corrected_quotient(f32 a, f32 b, f32 reciprocal) {
    const f32 estimate = fn::multiply(a, reciprocal);
    return fmaf(fmaf(b, estimate, -a), -reciprocal, estimate);
}

// A bound on every lane's magnitude. Additions issue twice as fast as comparisons.
template <int N>
INLINE f32 sum_of_magnitudes(const Pack<f32, N> &a) {
    f32 total = fabsf(a[0]);
    FOR_EACH (k, N - 1)
        total = fn::add(total, fabsf(a[k + 1]));
    return total;
}

// a / b, correctly rounded, for a `b` that is likely to be the same in every lane. Dividends that
// were converted from integers are always in range.
template <bool FromIntegers = false, int N>
INLINE Pack<f32, N> divide_by_uniform(const Pack<f32, N> &a, const Pack<f32, N> &b) {
    const f32 sign = copysignf(1, b[0]), magnitude = fabsf(b[0]), reciprocal = 1 / magnitude;
    bool is_safe = (magnitude >= 0x1p-40f) & (magnitude <= 0x1p40f);
    Pack<f32, N> quotients;
    FOR_EACH (k, N) {
        quotients[k] = corrected_quotient(a[k] * sign, magnitude, reciprocal);
        is_safe &= bits_as<u32>(b[k]) == bits_as<u32>(b[0]);
        is_safe &= FromIntegers | (fabsf(a[k]) >= 0x1p-78f) | (a[k] == 0);
    }
    if (!(is_safe & (FromIntegers | (sum_of_magnitudes(a) <= 0x1p80f))))
        FOR_EACH (k, N)
            quotients[k] = a[k] / b[k];
    return quotients;
}

// The same for a quantiser, given a bound on the lanes' magnitudes. A quotient below 2^-38 may be
// inexact, since its code is a zero whatever its last bits.
template <int N>
INLINE Pack<f32, N> divide_for_codes(Pack<f32, N> a, f32 scale, f32 reciprocal, f32 bound) {
    if ((scale >= 0x1p-60f) & (scale <= 0x1p60f) & (bound <= 0x1p60f)) {
        FOR_EACH (k, N)
            a[k] = corrected_quotient(a[k], scale, reciprocal);
        return a;
    }
    // A block of zeros often has a scale of 0 or a tiny power of two, whose reciprocal is exact.
    if ((bits_as<u32>(scale) & 0x007FFFFF) == 0)
        return times(a, splat<N>(reciprocal));
    // The lanes rotate, so that this rare path has the code of one division.
    ROLLED
    for (int turn = 0; turn < N; turn++) {
        const f32 quotient = a[0] / scale;
        FOR_EACH (k, N - 1)
            a[k] = a[k + 1];
        a[N - 1] = quotient;
    }
    return a;
}

// a / b to within 1 ULP, for a `b` of at least 1, as in a sigmoid. The hardware's reciprocal is 0
// from 2^126 on, and the first test lets that through only where the quotient is 0 too.
template <int N>
INLINE Pack<f32, N> divide_nearly(Pack<f32, N> a, const Pack<f32, N> &b) {
    f32 total = 0;
    FOR_EACH (k, N)
        total = fmaf(fabsf(a[k]), b[k], total);
    if (total <= 0x1p100f) {
        FOR_EACH (k, N)
            a[k] = corrected_quotient(a[k], b[k], approximate::reciprocal(b[k]));
        return a;
    }
    // Masked values are common enough that this has no slow path either. Where an operand is
    // infinite, the correction is NaN and the estimate is right.
    FOR_EACH (k, N) {
        const f32 scale = b[k] > 4 ? 0.25f : 1, divisor = fn::multiply(b[k], scale);
        const f32 reciprocal = approximate::reciprocal(divisor);
        const f32 quotient = corrected_quotient(a[k], divisor, reciprocal);
        a[k] = fn::multiply(quotient == quotient ? quotient : a[k] * reciprocal, scale);
    }
    return a;
}
