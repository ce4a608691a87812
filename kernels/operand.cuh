// A tensor in the tuned loops: the addresses of its packs, their loads and stores, and the
// registers that hold them.
#pragma once

#include "map.cuh"
#include "memory.cuh"

// How a pack's lanes lie in memory: `Step` elements apart, from `Misalignment` elements past a
// multiple of VECTOR, with a jump after every `Period` columns (0 if no pack contains a jump). A
// bias of 1001 values, added to rows of 1001, has Step 1 and Period 1001.
template <class IndexMap, i64 Step, u64 Period, int Misalignment>
struct Access : IndexMap {
    static constexpr bool loads_vectors =
        Step >= -1 && Step <= 1 && (Period == 0 || Period >= VECTOR);
    // Most warps then meet no jump, and skip the code for it.
    static constexpr bool jumps_rarely = Period >= 32 * VECTOR * UNROLL;

    static INLINE bool meets_rare_jump(const Span &span) {
        if constexpr (jumps_rarely)
            return lanes_before_jump(span) < span.end - span.begin;
        else
            return false;
    }

    // Where a lane lies in its row. With at most one jump in a pack, it needs no division.
    static INLINE Offset lane_offset(const Span &span, int lane) {
        if constexpr (Period < VECTOR) {
            return IndexMap::column(span, lane);
        } else {
            int split = lesser(span.begin + lanes_before_jump(span), span.end - 1);
            Index before = lane0_offset(span, span.begin), after = lane0_offset(span, split);
            return Offset((lane < split ? before : after) + lane * Index(Step));
        }
    }

    template <bool Jumps = true, class T>
    static INLINE Words<T, VECTOR> load(const T *row, const Span &span) {
        if constexpr (Period == 0) {
            return load_strided<Step, Misalignment, VECTOR>(row + IndexMap::column(span, 0),
                                                            span.begin, span.end);
        } else if constexpr (jumps_rarely && !Jumps) {
            return load_part(row, span, span.begin, span.end);
        } else if constexpr (loads_vectors) {
            return load_across_jump(row, span);
        } else {
            Pack<T, VECTOR> pack;
            FOR_EACH (k, VECTOR)
                pack[k] = row[lane_offset(span, span.nearest_valid(k))];
            return words_of(pack);
        }
    }

    template <class T>
    static INLINE void store(T *row, const Span &span, const Pack<T, VECTOR> &pack) {
        if constexpr (Period == 0)
            store_strided<Step, Misalignment>(row + IndexMap::column(span, 0), pack, span.begin,
                                              span.end);
        else
            FOR_EACH (k, VECTOR)
                if (k >= span.begin && k < span.end)
                    row[IndexMap::column(span, k)] = pack[k];
    }

  private:
    // Extrapolates from this lane's offset back to lane 0. It may wrap.
    static INLINE Index lane0_offset(const Span &span, int lane) {
        return Index(IndexMap::Columns::at(span.column + lane)) - lane * Index(Step);
    }

    static INLINE int lanes_before_jump(const Span &span) {
        return int(
            lesser(Index(Period) - (span.column + span.begin) % Index(Period), Index(VECTOR)));
    }

    template <class T>
    static INLINE Words<T, VECTOR> load_part(const T *row, const Span &span, int begin, int end) {
        const T *first = row + Offset(lane0_offset(span, begin));
        return load_strided<Step, VARIES, VECTOR>(first, begin, end);
    }

    template <class T>
    static INLINE Words<T, VECTOR> load_across_jump(const T *row, const Span &span) {
        int split = lesser(span.begin + lanes_before_jump(span), span.end);
        return splice(load_part(row, span, span.begin, split),
                      load_part(row, span, lesser(split, span.end - 1), span.end),
                      split * int(sizeof(T)));
    }
};

// An aligned, dense tensor.
using Contiguous = Access<IndexMap<Map<>, Map<>, Map<Term<1, 1>>>, 1, 0, 0>;

// The hooks that a loop calls on every operand, in this order. By default they do nothing.
template <class T>
struct Registers {
    using Reads = Access<IndexMap<Map<>, Map<>, Map<>>, 0, 0, 0>;

    Pack<T, VECTOR> packs[UNROLL];

    INLINE void prefetch(const Arguments &, const Span &) {}
    INLINE void stage(const Arguments &, Index, char *) {}
    template <bool Jumps>
    INLINE void load(const Arguments &, const Span &, int) {}
    INLINE void gather(const Arguments &, const Span &, int, const char *) {}
    INLINE void store(const Arguments &, const Span &, int) {}
};

template <class T, int Slot, Role Use, class Pattern, Eviction Priority = EVICT_NORMAL>
struct Operand : Registers<T> {
    using Reads = Pattern;
    Words<T, VECTOR> loaded[UNROLL];

    static INLINE T *row(const Arguments &a, const Span &span) {
        return (T *)with_priority<Priority>(a.tensors[Slot]) +
               Pattern::row_start(span.tile, span.row);
    }
    INLINE void prefetch(const Arguments &a, const Span &span) {
        if constexpr (Use & READ)
            prefetch_to_l2(row(a, span) + Pattern::column(span, span.begin));
    }
    template <bool Jumps>
    INLINE void load(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & READ)
            loaded[item] = Pattern::template load<Jumps>(row(a, span), span);
    }
    INLINE void gather(const Arguments &, const Span &, int item, const char *) {
        if constexpr (Use & READ)
            this->packs[item] = bits_as<Pack<T, VECTOR>>(loaded[item]);
    }
    INLINE void store(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & WRITE)
            Pattern::store(row(a, span), span, this->packs[item]);
    }
};

// A mask of one bit an element. Its packs are whole bytes, in logical order.
template <int Slot, Role Use>
struct BitOperand : Registers<b8> {
    static INLINE u8 *bytes(const Arguments &a, const Span &span) {
        return (u8 *)a.tensors[Slot] + span.column / 8;
    }
    template <bool Jumps>
    INLINE void load(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & READ)
            FOR_EACH (k, VECTOR)
                packs[item][k] = b8(bytes(a, span)[span.nearest_valid(k & -8) / 8] >> k % 8 & 1);
    }
    INLINE void store(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & WRITE)
            FOR_EACH (byte, VECTOR / 8) {
                u32 bits = 0;
                FOR_EACH (k, 8)
                    bits |= 8 * byte + k < span.end && packs[item][8 * byte + k] ? 1 << k : 0;
                if (8 * byte < span.end)
                    bytes(a, span)[byte] = u8(bits);
            }
    }
};

// Issues every load before the first is needed. The whole warp takes one branch, since a divergent
// warp would wait for memory twice.
template <int Count, class... Operands>
INLINE void load_all(const Arguments &a, const Span (&spans)[Count], Operands &...operands) {
    bool jumps = false;
    FOR_EACH (u, Count)
        jumps |= (Operands::Reads::meets_rare_jump(spans[u]) | ...);
#if PTX_ARCH
    if constexpr ((Operands::Reads::jumps_rarely || ...))
        jumps = __any_sync(__activemask(), jumps);
#endif
    if (jumps)
        FOR_EACH (u, Count)
            (operands.template load<true>(a, spans[u], u), ...);
    else
        FOR_EACH (u, Count)
            (operands.template load<false>(a, spans[u], u), ...);
}

// Runs the body on a loaded pack and stores it. `context` is passed on to the body.
template <class Body, class Context, class... Operands>
INLINE void compute_and_store(const Arguments &a, const Span &span, int item, const char *shared,
                              Context &&context, Operands &...operands) {
    if (!span.active)
        return;
    (operands.gather(a, span, item, shared), ...);
    Body::apply(a, context, operands.packs[item]...);
    (operands.store(a, span, item), ...);
}
