/* Philox4x32-10, written from its definition and sharing nothing with the kernels' generator. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct philox_block {
    uint32_t words[4];
};

/* `low` and `high` are the halves of the 128-bit counter, and `seed` is the key. */
struct philox_block philox(uint64_t seed, uint64_t low, uint64_t high);

/* The same for many counters, several times faster. */
void philox_many(uint64_t seed, const uint64_t *lows, const uint64_t *highs, size_t count,
                 struct philox_block *blocks);
