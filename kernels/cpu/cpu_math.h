// The functions that CUDA adds to C's. Approximate ones are exact here, which their bounds allow.
#pragma once

namespace gpuelem {

// sin(pi * (x + quarter_turns / 2)). The reduction is exact, so zeros and ones are too.
inline double sine_of_half_turns(double x, int quarter_turns) {
    const double reduced = __builtin_fmod(x, 2.0), nearest = __builtin_rint(2 * reduced);
    if (reduced != reduced)
        return reduced;
    const long double angle = (reduced - nearest / 2) * 3.14159265358979323846264338327950288L;
    const int quadrant = (int(nearest) + quarter_turns) & 3;
    if (angle == 0 && quadrant % 2 == 0)
        return quarter_turns ? 0.0 : __builtin_copysign(0.0, x);
    const double size = quadrant % 2 ? __builtin_cosl(angle) : __builtin_sinl(angle);
    return quadrant < 2 ? size : -size;
}

} // namespace gpuelem

// Newer C libraries declare these too.
extern "C" {
inline double rsqrt(double x) noexcept {
    return 1 / __builtin_sqrtl(x);
}
inline float rsqrtf(float x) noexcept {
    return 1 / __builtin_sqrt(x);
}
inline double sinpi(double x) noexcept {
    return gpuelem::sine_of_half_turns(x, 0);
}
inline double cospi(double x) noexcept {
    return gpuelem::sine_of_half_turns(x, 1);
}
inline float sinpif(float x) noexcept {
    return gpuelem::sine_of_half_turns(x, 0);
}
inline float cospif(float x) noexcept {
    return gpuelem::sine_of_half_turns(x, 1);
}
}

inline float rsqrt(float x) {
    return rsqrtf(x);
}
inline float sinpi(float x) {
    return sinpif(x);
}
inline float cospi(float x) {
    return cospif(x);
}
inline void sincospi(double x, double *sine, double *cosine) {
    *sine = sinpi(x), *cosine = cospi(x);
}
inline void sincospif(float x, float *sine, float *cosine) {
    *sine = sinpif(x), *cosine = cospif(x);
}
inline double normcdf(double x) {
    return __builtin_erfcl(x * -0.707106781186547524400844362L) / 2;
}
inline float normcdff(float x) {
    return normcdf(x);
}
inline double rcbrt(double x) {
    return 1 / __builtin_cbrtl(x);
}
inline float rcbrtf(float x) {
    return rcbrt(x);
}
inline float fdividef(float x, float y) {
    return x / y;
}
inline float __fdividef(float x, float y) {
    return x / y;
}
inline float __saturatef(float x) {
    return x > 0 ? (x < 1 ? x : 1) : 0;
}

// Macros, because the C library has these names for its own use.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf

#define CPU_ROUNDED_TO_NEAREST(letter, Real)                                                       \
    inline Real __##letter##add_rn(Real x, Real y) {                                               \
        return x + y;                                                                              \
    }                                                                                              \
    inline Real __##letter##sub_rn(Real x, Real y) {                                               \
        return x - y;                                                                              \
    }                                                                                              \
    inline Real __##letter##mul_rn(Real x, Real y) {                                               \
        return x * y;                                                                              \
    }                                                                                              \
    inline Real __##letter##div_rn(Real x, Real y) {                                               \
        return x / y;                                                                              \
    }                                                                                              \
    inline Real __##letter##rcp_rn(Real x) {                                                       \
        return 1 / x;                                                                              \
    }                                                                                              \
    inline Real __##letter##sqrt_rn(Real x) {                                                      \
        return sqrt(x);                                                                            \
    }

CPU_ROUNDED_TO_NEAREST(f, float)
CPU_ROUNDED_TO_NEAREST(d, double)
inline float __frsqrt_rn(float x) {
    return rsqrtf(x);
}
inline float __fmaf_rn(float x, float y, float z) {
    return fmaf(x, y, z);
}
inline double __fma_rn(double x, double y, double z) {
    return fma(x, y, z);
}

#define CPU_MIN_MAX(Result, Left, Right)                                                           \
    inline Result min(Left x, Right y) {                                                           \
        return (Result)x < (Result)y || y != y ? x : y;                                            \
    }                                                                                              \
    inline Result max(Left x, Right y) {                                                           \
        return (Result)x > (Result)y || y != y ? x : y;                                            \
    }
#define CPU_MIN_MAX_PAIR(Narrow, Wide)                                                             \
    CPU_MIN_MAX(Narrow, Narrow, Narrow)                                                            \
    CPU_MIN_MAX(Wide, Wide, Wide)                                                                  \
    CPU_MIN_MAX(Wide, Narrow, Wide)                                                                \
    CPU_MIN_MAX(Wide, Wide, Narrow)

CPU_MIN_MAX_PAIR(int, unsigned)
CPU_MIN_MAX_PAIR(long, unsigned long)
CPU_MIN_MAX_PAIR(long long, unsigned long long)
CPU_MIN_MAX_PAIR(float, double)
