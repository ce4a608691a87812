// A tensor as the tuned skeletons see it: where its packs are, how they move, and the registers
// that hold them meanwhile.
#pragma once

#include "map.cuh"
#include "memory.cuh"

// How a pack's lanes lie in memory: `Step` apart, with a jump after every `Period` columns
// (0 when no pack has a jump inside it), and `Phase` past a multiple of VECTOR.
template <class Course, i64 Step, u64 Period, int Phase>
struct Access : Course {
    template <class T>
    static INLINE Pack<T, VECTOR> load(const T *row, const Span &span) {
        if constexpr (Period == 0) {
            return load_line<Step, Phase, VECTOR>(row + Course::column(span, 0), span.begin,
                                                  span.end);
        } else if constexpr (Period >= VECTOR && Step >= -1 && Step <= 1) {
            return load_two_lines(row, span);
        } else {
            Pack<T, VECTOR> pack = {};
            FOR_EACH (k, VECTOR)
                if (k >= span.begin && k < span.end)
                    pack[k] = row[Course::column(span, k)];
            return pack;
        }
    }

    template <class T>
    static INLINE void store(T *row, const Span &span, const Pack<T, VECTOR> &pack) {
        if (Period == 0 && Step == 1 && span.begin == 0 && span.end == VECTOR)
            return store_run<Phase>(row + Course::column(span, 0), pack);
        FOR_EACH (k, VECTOR)
            if (k >= span.begin && k < span.end) {
                if constexpr (Period == 0)
                    (row + Course::column(span, 0))[k * Step] = pack[k];
                else
                    row[Course::column(span, k)] = pack[k];
            }
    }

  private:
    template <class T>
    static INLINE Pack<T, VECTOR> load_part(const T *row, const Span &span, int begin, int end) {
        const T *first = row + Course::Columns::at(span.column + begin) - begin * Step;
        return load_line<Step, PHASE_VARIES, VECTOR>(first, begin, end);
    }

    template <class T>
    static INLINE Pack<T, VECTOR> load_two_lines(const T *row, const Span &span) {
        Index room = Index(Period) - (span.column + span.begin) % Index(Period);
        int split = span.begin + int(lesser(room, Index(span.end - span.begin)));
        Pack<T, VECTOR> low = load_part(row, span, span.begin, split);
        // Where most warps meet a jump, a branch would only make them wait for memory twice.
        constexpr bool jumps_are_rare = Period >= 128 * VECTOR;
        if (jumps_are_rare && split == span.end)
            return low;
        return splice(low, load_part(row, span, split, span.end), split);
    }
};

// What the skeletons call on every operand, in this order. Most need only some of it.
template <class T>
struct Registers {
    Pack<T, VECTOR> packs[UNROLL];

    INLINE void stage(const Arguments &, Index, char *) {}
    INLINE void load(const Arguments &, const Span &, int) {}
    INLINE void gather(const Arguments &, const Span &, int, const char *) {}
    INLINE void store(const Arguments &, const Span &, int) {}
};

template <class T, int Slot, Role Use, class Access>
struct Operand : Registers<T> {
    static INLINE T *row(const Arguments &a, const Span &span) {
        return (T *)a.tensors[Slot] + Access::row_start(span.tile, span.row);
    }
    INLINE void load(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & READ)
            this->packs[item] = Access::load(row(a, span), span);
    }
    INLINE void store(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & WRITE)
            Access::store(row(a, span), span, this->packs[item]);
    }
};

// A mask of one bit an element. Its packs are whole bytes, in logical order.
template <int Slot, Role Use>
struct BitOperand : Registers<b8> {
    static INLINE u8 *bytes(const Arguments &a, const Span &span) {
        return (u8 *)a.tensors[Slot] + span.column / 8;
    }
    INLINE void load(const Arguments &a, const Span &span, int item) {
        if constexpr (Use & READ)
            FOR_EACH (k, VECTOR)
                packs[item][k] = b8(k / 8 * 8 < span.end && bytes(a, span)[k / 8] >> k % 8 & 1);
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
