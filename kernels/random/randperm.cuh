// randperm by sorting: indices go in the order of their random keys, and each run of equal keys is
// then shuffled. Here are the keys and the shuffle's draws, for each stream.
//
// The native stream's frozen definition, in the terms of docs/random-streams.md: key i is the low
// `key_bits` bits of bits32(i, 0), or of bits64(i, 0) for more than 32 bits. The default is
// ceil(log2 n) rounded up to a multiple of 8, and at least 8. The indices are sorted stably by key.
// Then in each run of m equal keys that starts at position s, for k = m - 1 down to 1, entry s + k
// is swapped with entry s + (bits64(s + k, 1) * (k + 1) >> 64).
//
// A seed and an offset pick one of at most 2^128 permutations, which is fewer than 35!.
#pragma once

#include "map.cuh"
#include "memory.cuh"
#include "native.cuh"
#include "torch_draws.cuh"

enum { OUT, KEYS, INDICES, BIN_STARTS };
enum { COUNT, START, THREADS, FIRST_WORD, KEY_MASK, BIN_COUNT, BITS_IN_BIN };

// A Shuffle draws the keys, and the Fisher-Yates partner of each entry in a run of ties.
template <class Key>
struct NativeShuffle {
    NativeStream stream;

    INLINE NativeShuffle(const Arguments &a, Index) : stream{a.values[SEED], a.values[OFFSET]} {}
    INLINE Pack<Key, VECTOR> keys(const Arguments &, Index first) const {
        return stream.fields<Key, VECTOR>(first, 0);
    }
    INLINE Index partner(Index position, Index limit) const {
        return Index(__umul64hi(stream.fields<u64, 1>(position, 1)[0], limit));
    }
};

template <class Key>
struct TorchShuffle {
    TorchSequence words;

    INLINE TorchShuffle(const Arguments &a, Index run)
        : words(a.values[SEED], a.sizes[FIRST_WORD], run) {}
    // PyTorch's keys span all of their type but one value, and that type is the least that fits.
    INLINE Pack<Key, VECTOR> keys(const Arguments &a, Index first) const {
        Pack<Key, VECTOR> keys;
        FOR_EACH (k, VECTOR) {
            Index threads = Index(a.sizes[THREADS]), row = (first + k) / threads;
            PhiloxBlock block =
                philox(a.values[SEED], a.sizes[FIRST_WORD] / 4 + row / 2, (first + k) % threads);
            keys[k] = Key(torch_bits64(block, row % 2) % Key(~Key(0)));
        }
        return keys;
    }
    INLINE Index partner(Index, Index limit) {
        return Index(words.next() % limit);
    }
};

template <class Key, class Shuffle>
INLINE void make_keys(const Arguments &a) {
    Index count = Index(a.sizes[COUNT]), start = Index(a.sizes[START]);
    grid_stride((count + BLOCK * VECTOR - 1) / (BLOCK * VECTOR), [&](Index slab) {
        Index first = (slab * BLOCK + threadIdx.x) * VECTOR;
        if (first >= count)
            return;
        Pack<Key, VECTOR> keys = Shuffle(a, 0).keys(a, first);
        Pack<Index, VECTOR> indices;
        FOR_EACH (k, VECTOR) {
            keys[k] &= Key(a.sizes[KEY_MASK]);
            indices[k] = start + first + k;
        }
        constexpr int misalignment = COLUMN_ALIGNMENT == VECTOR ? 0 : VARIES;
        int end = int(lesser(count - first, Index(VECTOR)));
        store_strided<1, misalignment>((Key *)a.tensors[KEYS] + start + first, keys, 0, end);
        store_strided<1, misalignment>((Index *)a.tensors[INDICES] + start + first, indices, 0,
                                       end);
    });
}
