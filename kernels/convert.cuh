// Conversions between any two element types, each with one rounding to nearest even.
#pragma once

#include "types.cuh"

// A narrow float's fields. fp8 saturates, so its `limit` is the largest finite code.
template <class T>
struct Format {
    static constexpr int fraction = same<T, f16>      ? 10
                                    : same<T, bf16>   ? 7
                                    : same<T, f8e4m3> ? 3
                                    : same<T, f8e5m2> ? 2
                                                      : 1;
    static constexpr int sign = is_half_byte<T> ? 3 : 8 * sizeof(T) - 1;
    static constexpr int bias = (1 << (sign - fraction - 1)) - 1;
    static constexpr u32 nan = (1u << sign) - 1;
    static constexpr u32 infinity = nan >> fraction << fraction; // Finite in f8e4m3.
    static constexpr u32 limit = same<T, f8e4m3> ? nan - 1 : infinity - is_fp8<T>;
};

template <class T>
INLINE f32 widen_in_software(T value) {
    using F = Format<T>;
    u32 code = value.bits & F::nan, aligned = code << (23 - F::fraction);
    bool special = code >= (same<T, f8e4m3> ? F::nan : F::infinity);
    f32 scaled = bits_as<f32>(aligned) * bits_as<f32>(u32(254 - F::bias) << 23);
    u32 magnitude = special ? aligned | 0x7F800000 : bits_as<u32>(scaled);
    return bits_as<f32>(magnitude | u32(value.bits) >> F::sign << 31);
}

template <class T>
INLINE T narrow_in_software(f32 value) {
    using F = Format<T>;
    constexpr int dropped = 23 - F::fraction;
    constexpr u32 rebias = u32(127 - F::bias) << 23, least_normal = rebias + (1 << 23);
    u32 bits = bits_as<u32>(value), magnitude = bits & 0x7FFFFFFF;

    u32 code = (magnitude - rebias + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    if (!same<T, bf16> && magnitude < least_normal) {
        // Adding a number whose last place is the least subnormal lets the hardware round.
        constexpr u32 anchor = least_normal + (dropped << 23);
        code = bits_as<u32>(bits_as<f32>(magnitude) + bits_as<f32>(anchor)) - anchor;
    }
    code = magnitude > 0x7F800000 ? F::nan : lesser(code, u32(F::limit));
    return {Unsigned<sizeof(T)>(code | bits >> 31 << F::sign)};
}

template <class T>
INLINE Pack<f32, 2> widen_pair(Pack<T, 2> pair) {
    if constexpr (same<T, bf16>) {
        u32 both = bits_as<u32>(pair);
        return {{bits_as<f32>(both << 16), bits_as<f32>(both & 0xFFFF0000)}};
    }
#if PTX_ARCH >= 890
    if constexpr (is_fp8<T>) {
        u32 halves;
        if constexpr (same<T, f8e4m3>)
            asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(bits_as<u16>(pair)));
        else
            asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(halves) : "h"(bits_as<u16>(pair)));
        return widen_pair(bits_as<Pack<f16, 2>>(halves));
    }
#endif
#if PTX_ARCH
    if constexpr (same<T, f16>) {
        Pack<f32, 2> wide;
        FOR_EACH (k, 2)
            asm("cvt.f32.f16 %0, %1;" : "=f"(wide[k]) : "h"(pair[k].bits));
        return wide;
    }
#endif
    return {{widen_in_software(pair[0]), widen_in_software(pair[1])}};
}

template <class T>
INLINE Pack<T, 2> narrow_pair(f32 low, f32 high) {
    [[maybe_unused]] Unsigned<2 * sizeof(T)> both;
#if PTX_ARCH >= 890
    if constexpr (same<T, f8e4m3>)
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(both) : "f"(high), "f"(low));
    if constexpr (same<T, f8e5m2>)
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(both) : "f"(high), "f"(low));
    if constexpr (is_fp8<T>)
        return bits_as<Pack<T, 2>>(both);
#endif
#if PTX_ARCH >= 800
    if constexpr (same<T, f16>)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    if constexpr (same<T, bf16>)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    if constexpr (!is_fp8<T>)
        return bits_as<Pack<T, 2>>(both);
#elif PTX_ARCH
    if constexpr (same<T, f16>) {
        Pack<f16, 2> pair;
        FOR_EACH (k, 2)
            asm("cvt.rn.f16.f32 %0, %1;" : "=h"(pair[k].bits) : "f"(k ? high : low));
        return pair;
    }
#endif
    return {{narrow_in_software<T>(low), narrow_in_software<T>(high)}};
}

// Four values as a word. The compiler would take two pairs apart into bytes to join them.
template <class T>
INLINE u32 narrow_quad(const Pack<f32, 4> &values) {
    const u16 low = bits_as<u16>(narrow_pair<T>(values[0], values[1]));
    const u16 high = bits_as<u16>(narrow_pair<T>(values[2], values[3]));
    u32 word = low | u32(high) << 16;
#if PTX_ARCH >= 890
    asm("mov.b32 %0, {%1, %2};" : "=r"(word) : "h"(low), "h"(high));
#endif
    return word;
}

// Converts to f32 and sets the last bit if that was inexact, so that a second rounding, to a narrow
// float, gives what rounding `value` directly would.
template <class From>
INLINE f32 round_to_odd(From value) {
    if constexpr (is_narrow<From>) {
        return widen_pair(splat<2>(value))[0];
    } else if constexpr (same<From, f32> || sizeof(From) <= 2) {
        return f32(value);
    } else if constexpr (same<From, i64>) {
        return value < 0 ? -round_to_odd(0 - u64(value)) : round_to_odd(u64(value));
    } else if constexpr (same<From, u64>) {
        return round_to_odd(
            f64(value >> 53 ? (value | ((value & 0x7FF) + 0x7FF)) & ~0x7FFull : value));
    } else {
        f64 exact = f64(value);
        f32 near = f32(exact);
        if (near == exact || exact != exact)
            return near;
        return bits_as<f32>((bits_as<u32>(near) - (fabs(f64(near)) > fabs(exact))) | 1);
    }
}

#if PTX_ARCH
// The instruction truncates and saturates, and from f32 to at most 32 bits it takes NaN to 0.
#define SATURATE_F32(To, suffix)                                                                   \
    INLINE To saturate(f32 value, To) {                                                            \
        u32 bits;                                                                                  \
        asm("cvt.rzi." suffix ".f32 %0, %1;" : "=r"(bits) : "f"(value));                           \
        return To(bits);                                                                           \
    }
SATURATE_F32(i8, "s8")
SATURATE_F32(u8, "u8")
SATURATE_F32(i16, "s16")
SATURATE_F32(u16, "u16")
SATURATE_F32(i32, "s32")
SATURATE_F32(u32, "u32")
#endif

// The second argument only names the type.
template <class Real, class To>
INLINE To saturate(Real value, To) {
    constexpr u64 highest = ~0ull >> (64 - 8 * sizeof(To) + is_signed<To>);
    constexpr To lowest = To(is_signed<To> ? ~highest : 0);
    if (value != value)
        return 0;
    return value <= Real(lowest) ? lowest : value >= Real(highest) ? To(highest) : To(value);
}

// These have no instructions of their own on most GPUs, so they convert in software, one by one.
template <class T>
constexpr bool is_coarse = is_half_byte<T> || same<T, f8e8m0>;

INLINE i8 widen_coarse(i4 value) {
    return i8((value.bits ^ 8) - 8);
}

INLINE u8 widen_coarse(u4 value) {
    return value.bits;
}

// The three low bits land on the last two of the exponent and the first of the fraction.
INLINE f32 widen_coarse(f4e2m1 value) {
    u32 code = value.bits & 7, magnitude = code < 2 ? code * 0x3F000000 : (code << 22) + 0x3F000000;
    return bits_as<f32>(magnitude | u32(value.bits) >> 3 << 31);
}

// Byte 0 is 2^-127, an f32 subnormal, and byte 255 is NaN. The same bit makes both.
INLINE f32 widen_coarse(f8e8m0 value) {
    bool is_end = value.bits == 0 || value.bits == 255;
    return bits_as<f32>(u32(value.bits) << 23 | u32(is_end) << 22);
}

// The code of a magnitude m is the least of three lines: 2m, m + 2, and one that rises from 6 to 7
// as m goes from 4 to 6. Adding each to 2^23 rounds it, and leaves the code in the low bits: 2.5
// gives 4.5, which is a tie, and so 4. Eight codes are summed into one word, which leaves the busy
// integer units some room, and funnel shifts collect their signs in another.
template <class Real, int N>
INLINE Pack<f4e2m1, N> narrow_to_fp4(const Pack<Real, N> &from) {
    constexpr int LANES = lesser(N, 8);
    Pack<f4e2m1, N> to;
    FOR_EACH (word, N / LANES) {
        u32 codes = 0, signs = 0;
        Pack<f32, LANES> capped;
        FOR_EACH (lane, LANES) {
            const f32 single = round_to_odd(from[word * LANES + lane]);
            capped[lane] = single < 6 ? single : 6; // That takes NaN to +6.
            const f32 m = fabsf(capped[lane]);
            const u32 low = bits_as<u32>(fmaf(m, 2, 0x1p23f));
            const u32 middle = bits_as<u32>(m + (0x1p23f + 2));
            const u32 high = bits_as<u32>(__saturatef(fmaf(m, 0.5f, -2)) + (0x1p23f + 6));
            codes += (lesser(lesser(low, middle), high) - bits_as<u32>(0x1p23f)) << 4 * lane;
        }
        FOR_EACH (lane, LANES)
            signs = __funnelshift_r(bits_as<u32>(capped[LANES - 1 - lane]), signs, 28);
        const u32 both = codes | (signs & 0x88888888);
        FOR_EACH (lane, LANES)
            to[word * LANES + lane].bits = u8(both >> 4 * lane & 15);
    }
    return to;
}

template <class To, class From>
INLINE To narrow_to_coarse(From value) {
    if constexpr (same<To, f4e2m1>) {
        return narrow_to_fp4(Pack<From, 1>{{value}})[0];
    } else if constexpr (same<To, f8e8m0>) {
        u32 magnitude = bits_as<u32>(round_to_odd(value)) & 0x7FFFFFFF;
        // Each tie is 1.5 times a power of two, and the least is a subnormal.
        u32 code = magnitude < 0x00600000 ? 0 : lesser((magnitude + 0x00400000) >> 23, 254u);
        return {u8(magnitude > 0x7F800000 ? 255 : code)};
    } else if constexpr (is_real<From>) {
        int lowest = same<To, i4> ? -8 : 0;
        return {u8(clamped(int(saturate(value, i8())), lowest, lowest + 15) & 15)};
    } else {
        return {u8(u8(value) & 15)};
    }
}

template <class To, class From>
INLINE To convert(From value) {
    if constexpr (same<To, From>)
        return value;
    else if constexpr (is_coarse<From>)
        return convert<To>(widen_coarse(value));
    else if constexpr (is_coarse<To> && (is_narrow<From> || same<From, b8>))
        return narrow_to_coarse<To>(convert<f32>(value));
    else if constexpr (is_coarse<To>)
        return narrow_to_coarse<To>(value);
    else if constexpr (is_narrow<To>)
        return narrow_pair<To>(round_to_odd(value), 0)[0];
    else if constexpr (is_narrow<From>)
        return convert<To>(round_to_odd(value));
    else if constexpr (same<To, b8>)
        return b8(value != 0);
    else if constexpr (same<From, b8>)
        return value ? To(1) : To(0);
    else if constexpr (is_real<From> && !is_real<To>)
        return saturate(value, To());
    else
        return To(value);
}

// Narrow floats go two at a time, as the hardware converts them.
template <class To, class From, int N>
INLINE Pack<To, N> convert(const Pack<From, N> &from) {
    Pack<To, N> to;
    if constexpr (same<To, f4e2m1> && is_real<From>) {
        to = narrow_to_fp4(from);
    } else if constexpr (same<To, From> || N == 1 || is_coarse<From> ||
                         !(is_narrow<To> || is_narrow<From>)) {
        FOR_EACH (k, N)
            to[k] = convert<To>(from[k]);
    } else if constexpr (is_narrow<From>) {
        Pack<Pack<f32, 2>, N / 2> wide;
        FOR_EACH (k, N / 2)
            wide[k] = widen_pair(Pack<From, 2>{{from[2 * k], from[2 * k + 1]}});
        to = convert<To>(bits_as<Pack<f32, N>>(wide));
    } else if constexpr (is_fp8<To> && N % 4 == 0) {
        Pack<u32, N / 4> words;
        FOR_EACH (k, N / 4) {
            Pack<f32, 4> quad;
            FOR_EACH (lane, 4)
                quad[lane] = round_to_odd(from[4 * k + lane]);
            words[k] = narrow_quad<To>(quad);
        }
        to = bits_as<Pack<To, N>>(words);
    } else {
        Pack<Pack<To, 2>, N / 2> pairs;
        FOR_EACH (k, N / 2)
            pairs[k] = narrow_pair<To>(round_to_odd(from[2 * k]), round_to_odd(from[2 * k + 1]));
        to = bits_as<Pack<To, N>>(pairs);
    }
    return to;
}

// To fp8 without saturation: past the largest value comes infinity in f8e5m2, and NaN in the
// others.
template <class To, class Real, int N>
INLINE Pack<To, N> convert_overflowing(const Pack<Real, N> &from) {
    Pack<To, N> to = convert<To>(from);
    FOR_EACH (k, N) {
        // f8e4m3's last value is even, so it takes the tie at 464.
        Real magnitude = from[k] < 0 ? -from[k] : from[k];
        bool overflows = same<To, f8e4m3> ? magnitude > 464
                                          : magnitude >= Real(same<To, f8e5m2> ? 61440 : 0x1.8p127);
        to[k].bits += overflows;
    }
    return to;
}
