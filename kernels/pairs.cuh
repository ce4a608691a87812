// Arithmetic on f16 and bf16 that rounds once, two lanes an instruction where the GPU has one.
#pragma once

#include "functions.cuh"

#if PTX_ARCH
template <class T>
constexpr bool has_pair_instructions = same<T, f16> || (same<T, bf16> && PTX_ARCH >= 900);
#define ON_PAIR(instruction, x, y) asm(instruction " %0, %0, %1;" : "+r"(x) : "r"(y))
#else
template <class T>
constexpr bool has_pair_instructions = false;
#define ON_PAIR(instruction, x, y) void()
#endif

#define IN_PAIRS(name, instruction)                                                                \
    template <class T, int N>                                                                      \
    INLINE Pack<T, N> name(const Pack<T, N> &a, const Pack<T, N> &b) {                             \
        if constexpr (N > 1 && has_pair_instructions<T>) {                                         \
            auto x = bits_as<Pack<u32, N / 2>>(a), y = bits_as<Pack<u32, N / 2>>(b);               \
            FOR_EACH (k, N / 2) {                                                                  \
                if constexpr (same<T, f16>)                                                        \
                    ON_PAIR(instruction ".rn.f16x2", x[k], y[k]);                                  \
                else                                                                               \
                    ON_PAIR(instruction ".rn.bf16x2", x[k], y[k]);                                 \
            }                                                                                      \
            return bits_as<Pack<T, N>>(x);                                                         \
        } else {                                                                                   \
            Pack<f32, N> x = convert<f32>(a), y = convert<f32>(b);                                 \
            FOR_EACH (k, N)                                                                        \
                x[k] = fn::name(x[k], y[k]);                                                       \
            return convert<T>(x);                                                                  \
        }                                                                                          \
    }

namespace pairs {

IN_PAIRS(add, "add")
IN_PAIRS(subtract, "sub")
IN_PAIRS(multiply, "mul")

constexpr bool can_compare = PTX_ARCH >= 860;

#define EXTREME(operation, type)                                                                   \
    if constexpr (Magnitudes)                                                                      \
        ON_PAIR(operation ".NaN.xorsign.abs." type, x, y);                                         \
    else                                                                                           \
        ON_PAIR(operation ".NaN." type, x, y)

// In each half, the greater or lesser value, or NaN. By magnitudes, its sign means nothing.
template <class T, bool IsGreater, bool Magnitudes>
INLINE u32 extreme(u32 x, [[maybe_unused]] u32 y) {
    if constexpr (IsGreater && same<T, f16>) {
        EXTREME("max", "f16x2");
    } else if constexpr (IsGreater) {
        EXTREME("max", "bf16x2");
    } else if constexpr (same<T, f16>) {
        EXTREME("min", "f16x2");
    } else {
        EXTREME("min", "bf16x2");
    }
    return x;
}

} // namespace pairs
