/* For host loops that touch every element of a tensor. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ADDRESS_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define ADDRESS_SANITIZED
#endif

/* Compiles a function several times, and picks the widest copy that the processor runs. Use it on
 * static functions whose names are unique in the program: clang 14 mislinks any others. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(ADDRESS_SANITIZED) &&                    \
    __has_attribute(target_clones)
#if __GNUC__ >= 12
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#endif
#else
#define VECTORIZED
#endif

/* For what a VECTORIZED loop calls, since a call would keep the loop scalar. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

static ALWAYS_INLINE uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static ALWAYS_INLINE double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static ALWAYS_INLINE float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
