// randperm by sorting: a kernel makes random keys, the device sorts them, and a second kernel
// shuffles each run of equal keys, which the stable sort left in order.
#pragma once

#include "map.cuh"
#include "memory.cuh"
#include "native.cuh"
#include "torch_draws.cuh"

enum { OUT, KEYS, INDICES };
enum { COUNT, START, THREADS, FIRST_WORD, KEY_MASK };

// The stream gives keys, and within a run of ties a partner below a limit.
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
            Block block =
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
    grid_stride((count + BLOCK * VECTOR - 1) / (BLOCK * VECTOR), [&](Index chunk) {
        Index first = (chunk * BLOCK + threadIdx.x) * VECTOR;
        if (first >= count)
            return;
        Pack<Key, VECTOR> keys = Shuffle(a, 0).keys(a, first);
        Pack<Index, VECTOR> indices;
        FOR_EACH (k, VECTOR) {
            keys[k] &= Key(a.sizes[KEY_MASK]);
            indices[k] = start + first + k;
        }
        constexpr int phase = COLUMN_ALIGNMENT == VECTOR ? 0 : PHASE_VARIES;
        int end = int(lesser(count - first, Index(VECTOR)));
        store_line<1, phase>((Key *)a.tensors[KEYS] + start + first, keys, 0, end);
        store_line<1, phase>((Index *)a.tensors[INDICES] + start + first, indices, 0, end);
    });
}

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

// Most keys have no equal, and their indices go straight out. The first thread of a run does it
// all.
template <class Key, class Shuffle, class D, class Layout>
INLINE void shuffle_ties(const Arguments &a) {
    const Key *keys = (const Key *)a.tensors[KEYS];
    Index last = Index(a.sizes[COUNT]) - 1;
    grid_stride(last / (BLOCK * VECTOR) + 1, [&](Index chunk) {
        Index first = chunk * BLOCK * VECTOR + threadIdx.x, indices[VECTOR];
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
