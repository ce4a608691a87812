// The primitives of the expression language, with every integer edge defined.
#pragma once

#include "convert.cuh"

namespace fn {

// Unsigned arithmetic wraps, where signed overflow would be undefined.
template <class T>
using Wrapping = Conditional<is_real<T>, T, Conditional<sizeof(T) == 8, u64, u32>>;

template <class T>
INLINE T negate(T a) {
    return T(-Wrapping<T>(a));
}

// Whatever nvcc's --fmad, these intrinsics are never fused into an FMA, even with a product that
// ends a library function.
#define NEVER_FUSED(name, symbol, single, twice)                                                   \
    template <class T>                                                                             \
    INLINE T name(T a, T b) {                                                                      \
        if constexpr (PTX_ARCH && same<T, f32>)                                                    \
            return single(a, b);                                                                   \
        else if constexpr (PTX_ARCH && same<T, f64>)                                               \
            return twice(a, b);                                                                    \
        else                                                                                       \
            return T(Wrapping<T>(a) symbol Wrapping<T>(b));                                        \
    }

NEVER_FUSED(add, +, __fadd_rn, __dadd_rn)
NEVER_FUSED(subtract, -, __fsub_rn, __dsub_rn)
NEVER_FUSED(multiply, *, __fmul_rn, __dmul_rn)

// The check reports a zero divisor; here it only must not trap.
template <class T>
INLINE bool would_trap(T divisor) {
    return divisor == 0 || (is_signed<T> && divisor == T(-1));
}

template <class T>
INLINE T divide(T a, T b) {
    if constexpr (is_real<T>) {
        return a / b;
    } else {
        T quotient = T(a / (would_trap(b) ? T(1) : b));
        return would_trap(b) ? negate(quotient) : quotient;
    }
}

template <class T>
INLINE T remainder(T a, T b) {
    if constexpr (same<T, f32>)
        return fmodf(a, b);
    else if constexpr (same<T, f64>)
        return fmod(a, b);
    else
        return T(a % (would_trap(b) ? T(1) : b));
}

template <class T>
INLINE T invert(T a) {
    return same<T, b8> ? T(!a) : T(~a);
}

template <class T>
INLINE T shift_left(T a, T count) {
    return u64(count) < 8 * sizeof(T) ? T(Wrapping<T>(a) << count) : T(0);
}

template <class T>
INLINE T shift_right(T a, T count) {
    return u64(count) < 8 * sizeof(T) ? T(a >> count) : T(is_signed<T> && i64(a) < 0 ? -1 : 0);
}

template <class T>
INLINE T abs(T a) {
    if constexpr (same<T, f32>)
        return fabsf(a);
    else if constexpr (same<T, f64>)
        return fabs(a);
    else
        return is_signed<T> && i64(a) < 0 ? negate(a) : a;
}

// Unlike fmin and fmax, these pass a NaN on.
template <class T>
INLINE T min(T a, T b) {
#if PTX_ARCH >= 800
    if constexpr (same<T, f32>) {
        asm("min.NaN.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));
        return a;
    } else
#endif
        return a < b || a != a ? a : b;
}

template <class T>
INLINE T max(T a, T b) {
#if PTX_ARCH >= 800
    if constexpr (same<T, f32>) {
        asm("max.NaN.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));
        return a;
    } else
#endif
        return a > b || a != a ? a : b;
}

#define FROM_MATH_LIBRARY(name, single, twice)                                                     \
    template <class T, class... Rest>                                                              \
    INLINE T name(T a, Rest... rest) {                                                             \
        if constexpr (same<T, f32>)                                                                \
            return ::single(a, rest...);                                                           \
        else                                                                                       \
            return ::twice(a, rest...);                                                            \
    }

FROM_MATH_LIBRARY(fma, fmaf, fma)
FROM_MATH_LIBRARY(fmin, fminf, fmin)
FROM_MATH_LIBRARY(fmax, fmaxf, fmax)
FROM_MATH_LIBRARY(floor, floorf, floor)
FROM_MATH_LIBRARY(ceil, ceilf, ceil)
FROM_MATH_LIBRARY(round, rintf, rint)
FROM_MATH_LIBRARY(sqrt, sqrtf, sqrt)
FROM_MATH_LIBRARY(rsqrt, rsqrtf, rsqrt)
FROM_MATH_LIBRARY(exp, expf, exp)
FROM_MATH_LIBRARY(exp2, exp2f, exp2)
FROM_MATH_LIBRARY(expm1, expm1f, expm1)
FROM_MATH_LIBRARY(log, logf, log)
FROM_MATH_LIBRARY(log2, log2f, log2)
FROM_MATH_LIBRARY(log1p, log1pf, log1p)
FROM_MATH_LIBRARY(pow, powf, pow)
FROM_MATH_LIBRARY(sin, sinf, sin)
FROM_MATH_LIBRARY(cos, cosf, cos)
FROM_MATH_LIBRARY(tan, tanf, tan)
FROM_MATH_LIBRARY(sinpi, sinpif, sinpi)
FROM_MATH_LIBRARY(cospi, cospif, cospi)
FROM_MATH_LIBRARY(tanh, tanhf, tanh)
FROM_MATH_LIBRARY(erf, erff, erf)
FROM_MATH_LIBRARY(erfc, erfcf, erfc)
FROM_MATH_LIBRARY(sinh, sinhf, sinh)
FROM_MATH_LIBRARY(cosh, coshf, cosh)
FROM_MATH_LIBRARY(atan, atanf, atan)
FROM_MATH_LIBRARY(hypot, hypotf, hypot)
FROM_MATH_LIBRARY(trunc, truncf, trunc)
FROM_MATH_LIBRARY(copysign, copysignf, copysign)
FROM_MATH_LIBRARY(round_away, roundf, round)

template <class T>
INLINE T round_inward(T a) {
    return abs(a - trunc(a)) == T(0.5) ? trunc(a) : round(a);
}

// A subnormal is scaled into the normal numbers, where its exponent alone is the power.
template <class T>
INLINE T pow2_floor(T a) {
    using Bits = Unsigned<sizeof(T)>;
    constexpr Bits exponent = Bits(same<T, f32> ? 0x7F800000 : 0x7FF0000000000000);
    bool is_subnormal = (bits_as<Bits>(a) & exponent) == 0;
    T power = bits_as<T>(bits_as<Bits>(is_subnormal ? a * T(0x1p60) : a) & exponent);
    return a != a ? a : is_subnormal ? power * T(0x1p-60) : power;
}

template <class T>
INLINE T pow2_ceil(T a) {
    T power = pow2_floor(a);
    return power < abs(a) ? 2 * power : power;
}

// With an odd last bit a value is no tie, so the conversion that follows takes it this way.
template <bool Inward, class T>
INLINE T nudge(T a) {
    using Bits = Unsigned<sizeof(T)>;
    return a == 0 || a - a != 0 ? a : bits_as<T>(Bits(bits_as<Bits>(a) - Inward) | 1);
}

} // namespace fn
