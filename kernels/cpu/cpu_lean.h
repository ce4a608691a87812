// CUDA on the CPU for built-in kernels. It reads no system header: <cmath> alone would double the
// time of a compile.
#pragma once

#include "cpu_keywords.h"
#include "cpu_vectors.h"

typedef decltype(sizeof 0) size_t;

extern "C" {
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
void sincos(double, double *, double *) noexcept;
void sincosf(float, float *, float *) noexcept;
int abs(int) noexcept;
long long llabs(long long) noexcept;
}

#define CPU_LIBM(name, doubles, floats, ...)                                                       \
    extern "C" double name doubles noexcept;                                                       \
    extern "C" float name##f floats noexcept;                                                      \
    inline float name floats {                                                                     \
        return name##f(__VA_ARGS__);                                                               \
    }
#define CPU_UNARY(name) CPU_LIBM(name, (double), (float x), x)
#define CPU_BINARY(name) CPU_LIBM(name, (double, double), (float x, float y), x, y)

// clang-format off
CPU_UNARY(fabs) CPU_UNARY(floor) CPU_UNARY(ceil) CPU_UNARY(trunc) CPU_UNARY(round) CPU_UNARY(rint)
CPU_UNARY(nearbyint) CPU_UNARY(sqrt) CPU_UNARY(cbrt) CPU_UNARY(exp) CPU_UNARY(exp2) CPU_UNARY(exp10)
CPU_UNARY(expm1) CPU_UNARY(log) CPU_UNARY(log2) CPU_UNARY(log10) CPU_UNARY(log1p) CPU_UNARY(sin)
CPU_UNARY(cos) CPU_UNARY(tan) CPU_UNARY(asin) CPU_UNARY(acos) CPU_UNARY(atan) CPU_UNARY(sinh)
CPU_UNARY(cosh) CPU_UNARY(tanh) CPU_UNARY(erf) CPU_UNARY(erfc) CPU_UNARY(lgamma)
CPU_BINARY(fmin) CPU_BINARY(fmax) CPU_BINARY(fmod) CPU_BINARY(pow) CPU_BINARY(copysign)
CPU_BINARY(nextafter) CPU_BINARY(atan2) CPU_BINARY(hypot)
CPU_LIBM(fma, (double, double, double), (float x, float y, float z), x, y, z)
CPU_LIBM(ldexp, (double, int), (float x, int exponent), x, exponent)

inline bool isnan(double x) { return __builtin_isnan(x); }
inline bool isinf(double x) { return __builtin_isinf(x); }
inline bool isfinite(double x) { return __builtin_isfinite(x); }
inline bool signbit(double x) { return __builtin_signbit(x); }
// clang-format on

#include "cpu_intrinsics.h"
#include "cpu_warp.h"

// Philox4x32-10 (Salmon and others, 2011), under the name that cuRAND's header gives it.
inline uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
#pragma GCC unroll 10
    for (int round = 0; round < 10; round++) {
        const unsigned long long first = 0xD2511F53ull * counter.x;
        const unsigned long long second = 0xCD9E8D57ull * counter.z;
        counter = {unsigned(second >> 32) ^ counter.y ^ key.x, unsigned(second),
                   unsigned(first >> 32) ^ counter.w ^ key.y, unsigned(first)};
        key = {key.x + 0x9E3779B9, key.y + 0xBB67AE85};
    }
    return counter;
}
