// The grid-stride skeleton behind the vector, broadcast and strided plans. It walks the output in
// memory order, a pack a thread, and each operand's Access does the rest.
#pragma once

#include "operand.cuh"

enum { ITEMS, COLUMNS, FIRST_WHOLE_CHUNK, WHOLE_CHUNKS };

// `RowPacks` is 0 when the output is a single row, whose length is then free to vary.
template <class Body, class Numbering, class Heads, u64 RowPacks, bool RaggedRows>
struct Flat {
    // A chunk is what one block does at a time. Counting chunks, not elements, cannot wrap.
    template <class... Operands>
    static INLINE void run(const Arguments &a, Operands... operands) {
        constexpr Index chunk_items = BLOCK * UNROLL;
        Index chunks = (Index(a.sizes[ITEMS]) + chunk_items - 1) / chunk_items;
        ROLLED
        for (Index chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) {
            Index item = chunk * chunk_items + threadIdx.x;
            if constexpr (RaggedRows) {
                step<true, UNROLL>(a, item, operands...);
            } else if (chunk - Index(a.sizes[FIRST_WHOLE_CHUNK]) < Index(a.sizes[WHOLE_CHUNKS])) {
                step<false, UNROLL>(a, item, operands...);
            } else {
                ROLLED
                for (int u = 0; u < UNROLL; u++)
                    step<true, 1>(a, item + u * BLOCK, operands...);
            }
        }
    }

  private:
    template <bool Ragged>
    static INLINE Span locate(const Arguments &a, Index item) {
        Index row = 0;
        if constexpr (RowPacks != 0)
            row = item / Index(RowPacks);
        Span span = span_in_row<Ragged>(0, row, item - row * Index(RowPacks), Heads::of(0, row),
                                        Index(a.sizes[COLUMNS]), item < Index(a.sizes[ITEMS]));
        span.active = span.active || !Ragged;
        return span;
    }

    // Every load is issued before the first is needed.
    template <bool Ragged, int Count, class... Operands>
    static INLINE void step(const Arguments &a, Index item, Operands &...operands) {
        Span spans[Count];
        FOR_EACH (u, Count) {
            spans[u] = locate<Ragged>(a, item + u * BLOCK);
            if (spans[u].active)
                (operands.load(a, spans[u], u), ...);
        }
        FOR_EACH (u, Count)
            if (spans[u].active) {
                Body::apply(a, Numbering{spans[u]}, operands.packs[u]...);
                (operands.store(a, spans[u], u), ...);
            }
    }
};
