// A counter-based generator that compiles quickly: SplitMix64's finalizer, three times.
#pragma once

#include "common.cuh"

__device__ inline u64 scramble(u64 bits) {
    bits += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
}

__device__ inline u64 draw(u64 seed, u64 sequence, u64 position) {
    return scramble(scramble(scramble(seed) + sequence) + position);
}

// In [0, 1).
__device__ inline float unit(u64 bits) {
    return float(bits >> 40) / (1 << 24);
}
