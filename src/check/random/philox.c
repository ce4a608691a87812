#include "check/random/philox.h"

enum { ROUNDS = 10 };

static const uint64_t multipliers[2] = {0xD2511F53, 0xCD9E8D57};
static const uint32_t key_steps[2] = {0x9E3779B9, 0xBB67AE85};

struct philox_block philox(uint64_t seed, uint64_t low, uint64_t high) {
    uint32_t c0 = (uint32_t)low, c1 = low >> 32, c2 = (uint32_t)high, c3 = high >> 32;
    uint32_t k0 = (uint32_t)seed, k1 = seed >> 32;
#pragma GCC unroll 10
    for (int round = 0; round < ROUNDS; round++) {
        const uint64_t first = c0 * multipliers[0], second = c2 * multipliers[1];
        c0 = (uint32_t)(second >> 32) ^ c1 ^ k0;
        c1 = (uint32_t)second;
        c2 = (uint32_t)(first >> 32) ^ c3 ^ k1;
        c3 = (uint32_t)first;
        k0 += key_steps[0];
        k1 += key_steps[1];
    }
    return (struct philox_block){{c0, c1, c2, c3}};
}

#ifdef __x86_64__
#include <immintrin.h>

/* Each word sits in the low half of a 64-bit lane, whose high half the multiplier ignores. */
typedef uint64_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
enum { LANES = 4, GROUPS = 2 }; /* A second group fills the wait for the first one's products. */

/* Compilers do not find this widening multiply by themselves. Returns how many it has done. */
__attribute__((target("avx2"))) static size_t philox_avx2(uint64_t seed, const uint64_t *lows,
                                                          const uint64_t *highs, size_t count,
                                                          struct philox_block *blocks) {
    const __m256i m0 = _mm256_set1_epi64x((long long)multipliers[0]);
    const __m256i m1 = _mm256_set1_epi64x((long long)multipliers[1]);
    size_t done = 0;
    for (; done + (size_t)LANES * GROUPS <= count; done += (size_t)LANES * GROUPS) {
        lanes c0[GROUPS], c1[GROUPS], c2[GROUPS], c3[GROUPS];
#pragma GCC unroll 2
        for (size_t g = 0; g < GROUPS; g++) {
            c0[g] = *(const lanes *)&lows[done + g * LANES], c1[g] = c0[g] >> 32;
            c2[g] = *(const lanes *)&highs[done + g * LANES], c3[g] = c2[g] >> 32;
        }
#pragma GCC unroll 10
        for (uint64_t round = 0; round < ROUNDS; round++)
#pragma GCC unroll 2
            for (size_t g = 0; g < GROUPS; g++) {
                const lanes first = (lanes)_mm256_mul_epu32((__m256i)c0[g], m0);
                const lanes second = (lanes)_mm256_mul_epu32((__m256i)c2[g], m1);
                c0[g] = (second >> 32) ^ c1[g] ^ (seed + round * key_steps[0]);
                c1[g] = second;
                c2[g] = (first >> 32) ^ c3[g] ^ ((seed >> 32) + round * key_steps[1]);
                c3[g] = first;
            }
#pragma GCC unroll 2
        for (size_t g = 0; g < GROUPS; g++) {
            const lanes low = (c0[g] & UINT32_MAX) | c1[g] << 32;
            const lanes high = (c2[g] & UINT32_MAX) | c3[g] << 32;
            lanes *out = (lanes *)&blocks[done + g * LANES];
            out[0] = (lanes){low[0], high[0], low[1], high[1]};
            out[1] = (lanes){low[2], high[2], low[3], high[3]};
        }
    }
    return done;
}
#endif

void philox_many(uint64_t seed, const uint64_t *lows, const uint64_t *highs, size_t count,
                 struct philox_block *blocks) {
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        done = philox_avx2(seed, lows, highs, count, blocks);
#endif
    for (; done < count; done++)
        blocks[done] = philox(seed, lows[done], highs[done]);
}
