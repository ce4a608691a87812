// From an offset, which counts elements, to memory: plain, swizzled, or two elements to a byte.
// Each kind loads, stores and adds to one element. A run is N neighbours, of which the lanes in
// [begin, end) are valid, from `Misalignment` past a multiple of N.
#pragma once

#include "arguments.cuh"
#include "functions.cuh"
#include "memory.cuh"

// A pack as it was loaded, which takes the fewest registers.
template <class T, int N, bool = is_half_byte<T>>
struct Loaded {
    Words<T, N> words;

    static INLINE Loaded from(const Pack<T, N> &pack) {
        return {words_of(pack)};
    }
    INLINE Pack<T, N> pack() const {
        return bits_as<Pack<T, N>>(words);
    }
};

template <class T, int N>
struct Loaded<T, N, true> {
    using Bits = Unsigned<(N + 1) / 2>;
    Bits bits; // Lane 0 is the lowest.

    static INLINE Loaded from(const Pack<T, N> &pack) {
        Pack<u32, (N + 7) / 8> words = {};
        FOR_EACH (k, N)
            words[k / 8] |= u32(pack[k].bits) << k % 8 * 4;
        return {bits_as<Bits>(words)};
    }
    INLINE Pack<T, N> pack() const {
        Pack<T, N> lanes;
        FOR_EACH (k, N)
            lanes[k].bits = u8(bits >> 4 * k & 15);
        return lanes;
    }
};

// There are no atomics on less than a word. This replaces `Bits` bits, from bit `first` of a byte.
template <int Bits, class Update>
INLINE void update_atomically(void *byte, u32 first, Update update) {
    const u32 shift = u64(byte) % 4 * 8 + first, mask = (1u << Bits) - 1;
    u32 *word = (u32 *)((char *)byte - u64(byte) % 4);
    for (u32 seen = *word, expected = ~seen; seen != expected;) {
        expected = seen;
        u32 replaced = (seen & ~(mask << shift)) | u32(update(seen >> shift & mask)) << shift;
        seen = atomicCAS(word, expected, replaced);
    }
}

template <class T, class Term>
INLINE Unsigned<sizeof(T)> add_to_bits(u32 element, Term term) {
    return bits_as<Unsigned<sizeof(T)>>(
        convert<T>(fn::add(convert<Term>(bits_as<T>(element)), term)));
}

template <class T>
struct Plain {
    using Type = T;
    void *data;

    INLINE T *at(Offset offset) const {
        return (T *)data + offset;
    }
    INLINE T load(Offset offset) const {
        return *at(offset);
    }
    INLINE void store(Offset offset, T value) const {
        *at(offset) = value;
    }
    template <class Term>
    INLINE void add(Offset offset, Term term) const {
        if constexpr (is_real<T>)
            atomicAdd(at(offset), term);
        else if constexpr (sizeof(T) >= 4)
            atomicAdd((Unsigned<sizeof(T)> *)at(offset), Unsigned<sizeof(T)>(term));
        else
            update_atomically<8 * sizeof(T)>(at(offset), 0,
                                             [&](u32 old) { return add_to_bits<T>(old, term); });
    }

    template <int N>
    INLINE bool is_aligned(Offset offset) const {
        return u64(at(offset)) % lesser<int>(N * sizeof(T), WIDEST_ACCESS) == 0;
    }
    template <int Misalignment, int N>
    INLINE Loaded<T, N> load_run(Offset offset, int begin, int end) const {
        return {load_contiguous<Misalignment, N>(at(offset), begin, end)};
    }
    template <int Misalignment, int N>
    INLINE void store_run(Offset offset, const Pack<T, N> &pack, int begin, int end) const {
        store_strided<1, Misalignment>(at(offset), pack, begin, end);
    }
};

// The block scales of cuBLAS and CUTLASS, in tiles of 128 rows and 4 columns. They have no runs.
template <class T>
struct Swizzled {
    using Type = T;
    Plain<T> memory;
    Index columns;

    // In a tile, rows 0, 32, 64 and 96 come first, so (33, 2) lies at 16 + 4 + 2.
    INLINE Offset position(Index row, Index column) const {
        Index tile = row / 128 * ((columns + 3) / 4) + column / 4;
        return Offset(tile * 512 + row % 32 * 16 + row / 32 % 4 * 4 + column % 4);
    }
    INLINE Offset position(Offset offset) const {
        return position(Index(offset) / columns, Index(offset) % columns);
    }
    INLINE T load(Offset offset) const {
        return memory.load(position(offset));
    }
    INLINE void store(Offset offset, T value) const {
        memory.store(position(offset), value);
    }
    template <class Term>
    INLINE void add(Offset offset, Term term) const {
        memory.add(position(offset), term);
    }

    INLINE Index padding(Index rows) const {
        return (rows + 127) / 128 * 128 * ((columns + 3) / 4 * 4) - rows * columns;
    }
    // The padding's element `k`: first those after each row, and then the rows after the last.
    INLINE void clear_padding(Index k, Index rows) const {
        const Index padded = (columns + 3) / 4 * 4, spare = padded - columns;
        if (k < rows * spare)
            return memory.store(position(k / spare, columns + k % spare), T());
        k -= rows * spare;
        memory.store(position(rows + k / padded, k % padded), T());
    }
};

// Offset 0 is the element `First` of its byte. A thread stores whole bytes only for a full, aligned
// run. Otherwise the other half may be another thread's, so it takes an atomic.
template <class T, int First, bool HighFirst>
struct HalfBytes {
    using Type = T;
    void *data;

    INLINE u8 *at(Offset offset) const {
        return (u8 *)data + ((offset + First) >> 1);
    }
    static INLINE u32 shift(Offset offset) {
        return ((offset + First + HighFirst) & 1) * 4;
    }
    INLINE T load(Offset offset) const {
        return {u8(*at(offset) >> shift(offset) & 15)};
    }
    INLINE void store(Offset offset, T value) const {
        update_atomically<4>(at(offset), shift(offset), [&](u32) { return value.bits; });
    }
    template <class Term>
    INLINE void add(Offset offset, Term term) const {
        update_atomically<4>(at(offset), shift(offset),
                             [&](u32 old) { return add_to_bits<T>(old, term); });
    }

    template <int N>
    INLINE bool is_aligned(Offset offset) const {
        return (offset + First) % 2 == 0 && u64(at(offset)) % (N / 2) == 0;
    }
    template <int Misalignment, int N>
    INLINE Loaded<T, N> load_run(Offset offset, int begin, int end) const {
        if constexpr (Misalignment == 0) {
            return {in_order(*(const typename Loaded<T, N>::Bits *)at(offset))};
        } else {
            Pack<T, N> pack;
            FOR_EACH (k, N)
                pack[k] = load(offset + clamped(k, begin, end - 1));
            return Loaded<T, N>::from(pack);
        }
    }
    template <int Misalignment, int N>
    INLINE void store_run(Offset offset, const Pack<T, N> &pack, int begin, int end) const {
        const auto bits = Loaded<T, N>::from(pack).bits;
        if (Misalignment == 0 && end - begin == N) {
            *(typename Loaded<T, N>::Bits *)at(offset) = in_order(bits);
            return;
        }
        ROLLED
        for (int k = begin; k < end; k++)
            store(offset + k, {u8(bits >> 4 * k & 15)});
    }

  private:
    template <class Bits>
    static INLINE Bits in_order(Bits bits) {
        constexpr Bits low = Bits(0x0F0F0F0F0F0F0F0F);
        return HighFirst ? Bits((bits & low) << 4 | (bits >> 4 & low)) : bits;
    }
};
