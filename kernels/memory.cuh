// Moves a pack between memory and registers in the widest accesses that its address allows.
// Only the lanes in [begin, end) belong to the tensor.
#pragma once

#include "types.cuh"

constexpr int WIDEST_ACCESS = 16;
constexpr int PHASE_VARIES = -1;

template <int Bytes>
using Granule = Either<Bytes == 16, uint4, Either<Bytes == 8, uint2, Unsigned<Bytes>>>;

template <i64 Step, int N, class T>
INLINE Pack<T, N> load_lanes(const T *first, int begin, int end) {
    Pack<T, N> pack = {};
    FOR_EACH (k, N)
        if (k >= begin && k < end)
            pack[k] = first[k * Step];
    return pack;
}

// Drops the first `shift` bytes. Selects stand in for indexing, which would leave the registers.
template <int GranuleBytes, int ElementBytes, int N>
INLINE void drop_bytes(Pack<u32, N> &words, int shift) {
    UNROLLED
    for (int distance = GranuleBytes / 8; distance > 0; distance /= 2)
        FOR_EACH (k, N - distance)
            words[k] = shift & 4 * distance ? words[k + distance] : words[k];
    if (ElementBytes < 4)
        FOR_EACH (k, N - 1)
            words[k] = __funnelshift_r(words[k], words[k + 1], 8 * shift);
}

// Neighbouring elements, `Phase` elements past a multiple of N. A misaligned run is cut from the
// aligned granules around it; one that holds no valid lane may be unmapped, and is left alone.
template <int Phase, int N, class T>
INLINE Pack<T, N> load_run(const T *first, int begin, int end) {
    constexpr int size = sizeof(T), bytes = lesser(N * size, WIDEST_ACCESS);
    constexpr bool aligned = bytes == size || (Phase != PHASE_VARIES && Phase * size % bytes == 0);
    if constexpr (!aligned && bytes < 4) {
        return load_lanes<1, N>(first, begin, end);
    } else {
        constexpr int count = N * size / bytes + !aligned;
        int shift = aligned ? 0 : int((Phase == PHASE_VARIES ? u64(first) : Phase * size) % bytes);
        auto *source = (const Granule<bytes> *)((const char *)first - shift);

        Pack<Granule<bytes>, count> granules = {};
        FOR_EACH (k, count)
            if (begin < end && k * bytes - shift < end * size &&
                (k + 1) * bytes - shift > begin * size)
                granules[k] = source[k];
        if constexpr (aligned) {
            return bits_as<Pack<T, N>>(granules);
        } else {
            auto words = bits_as<Pack<u32, count * bytes / 4>>(granules);
            drop_bytes<bytes, size>(words, shift);
            return bits_as<Pack<T, N>>(words);
        }
    }
}

// Elements `Step` apart. `Phase` is that of the lowest one.
template <i64 Step, int Phase, int N, class T>
INLINE Pack<T, N> load_line(const T *first, int begin, int end) {
    if constexpr (Step == 0) {
        return splat<N>(begin < end ? *first : T{});
    } else if constexpr (Step == 1) {
        return load_run<Phase, N>(first, begin, end);
    } else if constexpr (Step == -1) {
        Pack<T, N> run = load_run<Phase, N>(first - (N - 1), N - end, N - begin), reversed;
        FOR_EACH (k, N)
            reversed[k] = run[N - 1 - k];
        return reversed;
    } else {
        return load_lanes<Step, N>(first, begin, end);
    }
}

// The lanes of `low` below `split`, and those of `high` from there on.
template <class T, int N>
INLINE Pack<T, N> splice(Pack<T, N> low, const Pack<T, N> &high, int split) {
    if constexpr (sizeof(T) >= 4 || sizeof low < 4) {
        FOR_EACH (k, N)
            low[k] = k < split ? low[k] : high[k];
        return low;
    } else {
        using Words = Pack<u32, sizeof low / 4>;
        Words words = bits_as<Words>(low), others = bits_as<Words>(high);
        FOR_EACH (k, int(sizeof low / 4)) {
            int kept_bits = greater(8 * int(sizeof(T)) * split - 32 * k, 0);
            u32 taken = kept_bits < 32 ? ~0u << kept_bits : 0;
            words[k] = (words[k] & ~taken) | (others[k] & taken);
        }
        return bits_as<Pack<T, N>>(words);
    }
}

// All N lanes. Unlike a load, a store cannot touch its neighbours, so misalignment narrows it.
template <int Phase, class T, int N>
INLINE void store_run(T *first, const Pack<T, N> &pack) {
    constexpr int size = sizeof(T);
    constexpr int lanes = Phase == PHASE_VARIES ? 1 : Phase == 0 ? N : Phase & -Phase;
    constexpr int bytes = lesser(lanes * size, WIDEST_ACCESS), count = N * size / bytes;
    auto granules = bits_as<Pack<Granule<bytes>, count>>(pack);
    FOR_EACH (k, count)
        ((Granule<bytes> *)first)[k] = granules[k];
}
