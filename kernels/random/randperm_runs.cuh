// The end of randperm where the device has sorted the keys whole, as it does for long runs of ties.
#pragma once

#include "randperm.cuh"

// Fisher-Yates on the run of equal keys that begins at `start`.
template <class Key, class Shuffle, class D, class Layout>
INLINE void shuffle_run(const Arguments &a, Index start) {
    const Key *keys = (const Key *)a.tensors[KEYS];
    Index *indices = (Index *)a.tensors[INDICES], last = start + 1;
    D *out = (D *)a.tensors[OUT];
    while (last + 1 < Index(a.sizes[COUNT]) && keys[last + 1] == keys[start])
        last++;

    Shuffle shuffle(a, start);
    for (; last > start; last--) {
        Index other = start + shuffle.partner(last, last - start + 1);
        out[Layout::at(last)] = convert<D>(indices[other]);
        indices[other] = indices[last];
    }
    out[Layout::at(start)] = convert<D>(indices[start]);
}

// A key with no equal is stored at once. Each run of ties is shuffled by its first thread.
template <class Key, class Shuffle, class D, class Layout>
INLINE void shuffle_ties(const Arguments &a) {
    const Key *keys = (const Key *)a.tensors[KEYS];
    Index last = Index(a.sizes[COUNT]) - 1;
    grid_stride(last / (BLOCK * VECTOR) + 1, [&](Index slab) {
        Index first = slab * BLOCK * VECTOR + threadIdx.x, indices[VECTOR];
        u32 follows = 0, leads = 0;
        FOR_EACH (k, VECTOR) {
            Index i = lesser(first + k * BLOCK, last);
            Key before = keys[i - (i > 0)], key = keys[i], after = keys[i + (i < last)];
            follows |= u32(first + k * BLOCK > last || (i > 0 && before == key)) << k;
            leads |= u32(i < last && after == key) << k;
            indices[k] = ((const Index *)a.tensors[INDICES])[i]; // Unused within a run.
        }
        FOR_EACH (k, VECTOR)
            if (!((follows | leads) >> k & 1))
                ((D *)a.tensors[OUT])[Layout::at(first + k * BLOCK)] = convert<D>(indices[k]);
        for (u32 runs = leads & ~follows; runs; runs &= runs - 1)
            shuffle_run<Key, Shuffle, D, Layout>(a, first + (__ffs(int(runs)) - 1) * BLOCK);
    });
}
