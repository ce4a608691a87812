// randperm by sorting: a kernel makes random keys, the device sorts them, and a second kernel
// shuffles each run of equal keys, which the stable sort left in order.
#pragma once

#include "map.cuh"
#include "native.cuh"
#include "torch_draws.cuh"

enum { OUT, KEYS, INDICES };
enum { COUNT, START, THREADS, FIRST_WORD, KEY_MASK };

// The stream gives `key(a, i)`, and `Ties` objects that pick a partner below a limit.
template <class Key>
struct NativeShuffle {
    NativeStream stream;

    INLINE NativeShuffle(const Arguments &a, Index) : stream{a.values[SEED], a.values[OFFSET]} {}
    INLINE Key key(const Arguments &, Index i) const {
        return stream.fields<Key, 1>(i, 0)[0];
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
    INLINE Key key(const Arguments &a, Index i) const {
        Index threads = Index(a.sizes[THREADS]), row = i / threads;
        Block block = philox(a.values[SEED], a.sizes[FIRST_WORD] / 4 + row / 2, i % threads);
        return Key(torch_bits64(block, row % 2) % Key(~Key(0)));
    }
    INLINE Index partner(Index, Index limit) {
        return Index(words.next() % limit);
    }
};

template <class Key, class Shuffle>
INLINE void make_keys(const Arguments &a) {
    Shuffle shuffle(a, 0);
    for (u64 i = u64(blockIdx.x) * BLOCK + threadIdx.x; i < a.sizes[COUNT];
         i += u64(gridDim.x) * BLOCK) {
        Index element = Index(a.sizes[START] + i);
        ((Key *)a.tensors[KEYS])[element] = shuffle.key(a, Index(i)) & Key(a.sizes[KEY_MASK]);
        ((Index *)a.tensors[INDICES])[element] = element;
    }
}

// The thread at the start of a run shuffles it (Fisher-Yates) and writes it out.
template <class Key, class Shuffle, class D, class Layout>
INLINE void shuffle_ties(const Arguments &a) {
    const Key *keys = (const Key *)a.tensors[KEYS];
    Index *indices = (Index *)a.tensors[INDICES], count = Index(a.sizes[COUNT]);
    D *out = (D *)a.tensors[OUT];
    for (u64 i = u64(blockIdx.x) * BLOCK + threadIdx.x; i < count; i += u64(gridDim.x) * BLOCK) {
        Index start = Index(i), last = start;
        if (start > 0 && keys[start - 1] == keys[start])
            continue;
        while (last + 1 < count && keys[last + 1] == keys[start])
            last++;

        Shuffle shuffle(a, start);
        for (; last > start; last--) {
            Index other = start + shuffle.partner(last, last - start + 1);
            out[Layout::at(last)] = convert<D>(indices[other]);
            indices[other] = indices[last];
        }
        out[Layout::at(start)] = convert<D>(indices[start]);
    }
}
