// Moves a pack between memory and registers in the widest accesses that its address allows. Only
// the lanes in [begin, end) belong to the tensor, and there is at least one. The others load a
// valid lane again, because a branch around each load would serialise them.
#pragma once

#include "types.cuh"

constexpr int WIDEST_ACCESS = 16;
constexpr int VARIES = -1;

// What one aligned load or store moves.
template <int Bytes>
using Segment = Conditional<Bytes == 16, uint4, Conditional<Bytes == 8, uint2, Unsigned<Bytes>>>;

// A loaded pack, kept as 32-bit words: 8- or 16-bit lanes would each take a register.
template <class T, int N>
using Words = Pack<Unsigned<(N * sizeof(T) < 4 ? N * sizeof(T) : 4)>, (N * sizeof(T) + 3) / 4>;

template <class T, int N>
INLINE Words<T, N> words_of(const Pack<T, N> &pack) {
    return bits_as<Words<T, N>>(pack);
}

INLINE void prefetch_to_l2([[maybe_unused]] const void *address) {
#if PTX_ARCH
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// Keeps the loads before it ahead of those after it. The compiler would otherwise wait for a
// subscript, as if that came from L1, before it loads a row that does not need it.
INLINE void issue_loads() {
#if PTX_ARCH
    __syncwarp(__activemask());
#endif
}

enum Eviction { EVICT_FIRST, EVICT_NORMAL, EVICT_LAST };

// The same address, with a priority in L2 for the lines that are loaded through it.
template <Eviction Priority>
INLINE void *with_priority(void *address) {
#if PTX_ARCH >= 800
    if constexpr (Priority != EVICT_NORMAL) {
        u64 policy;
        if constexpr (Priority == EVICT_LAST)
            asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy));
        else
            asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        address = __nv_associate_access_property(address, policy);
    }
#endif
    return address;
}

template <i64 Step, int N, class T>
INLINE Words<T, N> load_lanes(const T *first, int begin, int end) {
    Pack<T, N> pack;
    FOR_EACH (k, N)
        pack[k] = first[clamped(k, begin, end - 1) * Step];
    return words_of(pack);
}

// Drops the first `shift` bytes.
template <int SegmentBytes, int ElementBytes, int N>
INLINE void drop_bytes(Pack<u32, N> &words, int shift) {
    UNROLLED
    for (int distance = SegmentBytes / 8; distance > 0; distance /= 2)
        FOR_EACH (k, N - distance)
            words[k] = shift & 4 * distance ? words[k + distance] : words[k];
    if (ElementBytes < 4)
        FOR_EACH (k, N - 1)
            words[k] = __funnelshift_r(words[k], words[k + 1], 8 * shift);
}

// Consecutive elements, from `Misalignment` past a multiple of N. A misaligned pack is cut from the
// aligned segments around it. A segment with no valid lane may be unmapped, so it is not read.
template <int Misalignment, int N, class T>
INLINE Words<T, N> load_contiguous(const T *first, int begin, int end) {
    constexpr int size = sizeof(T), bytes = lesser(N * size, WIDEST_ACCESS);
    constexpr bool aligned =
        bytes == size || (Misalignment != VARIES && Misalignment * size % bytes == 0);
    if constexpr (!aligned && bytes < 4) {
        return load_lanes<1, N>(first, begin, end);
    } else {
        constexpr int count = N * size / bytes + !aligned;
        u32 shift =
            aligned ? 0
                    : (Misalignment == VARIES ? u32(u64(first)) : u32(Misalignment * size)) % bytes;
        auto *source = (const Segment<bytes> *)((const char *)first - shift);
        u32 lowest = (begin * size + shift) / bytes, highest = (end * size + shift - 1) / bytes;

        Pack<Segment<bytes>, count> segments;
        FOR_EACH (k, count)
            segments[k] = source[count == 1 ? 0 : clamped(u32(k), lowest, highest)];
        if constexpr (aligned) {
            return bits_as<Words<T, N>>(segments);
        } else {
            auto words = bits_as<Pack<u32, count * bytes / 4>>(segments);
            drop_bytes<bytes, size>(words, shift);
            return bits_as<Words<T, N>>(words);
        }
    }
}

// Elements `Step` apart. `Misalignment` is that of the lowest one.
template <i64 Step, int Misalignment, int N, class T>
INLINE Words<T, N> load_strided(const T *first, int begin, int end) {
    if constexpr (Step == 0) {
        return words_of(splat<N>(*first));
    } else if constexpr (Step == 1) {
        return load_contiguous<Misalignment, N>(first, begin, end);
    } else if constexpr (Step == -1) {
        auto run = bits_as<Pack<T, N>>(
            load_contiguous<Misalignment, N>(first - (N - 1), N - end, N - begin));
        Pack<T, N> reversed;
        FOR_EACH (k, N)
            reversed[k] = run[N - 1 - k];
        return words_of(reversed);
    } else if constexpr (Step == 2 && Misalignment != VARIES) {
        auto run = bits_as<Pack<T, 2 * N>>(
            load_contiguous<Misalignment, 2 * N>(first, 2 * begin, 2 * end - 1));
        Pack<T, N> even;
        FOR_EACH (k, N)
            even[k] = run[2 * k];
        return words_of(even);
    } else {
        return load_lanes<Step, N>(first, begin, end);
    }
}

// The first `bytes` of `low`, and the rest of `high`.
template <class Word, int Count>
INLINE Pack<Word, Count> splice(Pack<Word, Count> low, const Pack<Word, Count> &high, int bytes) {
    FOR_EACH (k, Count) {
        int kept_bits = greater(8 * bytes - 32 * k, 0);
        u32 taken = kept_bits < 32 ? ~0u << kept_bits : 0;
        low[k] = Word((low[k] & ~taken) | (high[k] & taken));
    }
    return low;
}

// Left to itself, the compiler may split a wide store to share code with a narrow one.
template <class Word>
INLINE void store_segment(Word *target, Word word) {
#if PTX_ARCH
    if constexpr (sizeof word == WIDEST_ACCESS)
        asm volatile(
            "st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(target)),
            "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w)
            : "memory");
    else
#endif
        *target = word;
}

// All N lanes. Unlike a load, a store cannot touch its neighbours, so misalignment narrows it.
template <int Misalignment, class T, int N>
INLINE void store_contiguous(T *first, const Pack<T, N> &pack) {
    constexpr int size = sizeof(T);
    constexpr int lanes = Misalignment == VARIES ? 1
                          : Misalignment == 0    ? N
                                                 : Misalignment & -Misalignment;
    constexpr int bytes = lesser(lanes * size, WIDEST_ACCESS), count = N * size / bytes;
    auto segments = bits_as<Pack<Segment<bytes>, count>>(pack);
    FOR_EACH (k, count)
        store_segment((Segment<bytes> *)first + k, segments[k]);
}

// Stores the part of an aligned 16 bytes that is below, or above, the element at byte `gap`, in
// pieces of 8, 4, 2 and 1 bytes: below byte 14 they are 8, 4 and 2. One store for each lane would
// swamp the L2 cache with requests.
template <int ElementBytes, int Bytes = WIDEST_ACCESS / 2>
INLINE void store_partial(char *start, const Pack<u32, 4> &words, u32 gap, bool below) {
    u32 byte = gap / Bytes * Bytes ^ Bytes;
    if (bool(gap & Bytes) == below)
        *(Segment<Bytes> *)(start + byte) = extract<Segment<Bytes>>(words, byte);
    if constexpr (Bytes > ElementBytes)
        store_partial<ElementBytes, Bytes / 2>(start, words, gap, below);
}

template <i64 Step, int Misalignment, class T, int N>
INLINE void store_strided(T *first, const Pack<T, N> &pack, int begin, int end) {
    if (Step == 1 && end - begin == N)
        return store_contiguous<Misalignment>(first, pack);
    if constexpr (Step == 1 && Misalignment == 0 && sizeof pack == WIDEST_ACCESS && N > 2)
        if (begin == 0 || end == N)
            return store_partial<sizeof(T)>((char *)first, bits_as<Pack<u32, 4>>(pack),
                                            (begin == 0 ? end : begin - 1) * sizeof(T), begin == 0);
    FOR_EACH (k, N)
        if (k >= begin && k < end)
            first[k * Step] = pack[k];
}

// Waits for the whole block's asynchronous copies to shared memory.
INLINE void finish_copies() {
#if PTX_ARCH >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}
