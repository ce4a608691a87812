// The grid-stride loop behind the vector, broadcast and strided plans. It walks the output in
// memory order, a pack a thread, and each operand's Access does the rest.
#pragma once

#include "operand.cuh"

// The hot path reads only the first three, so it touches one constant-cache line.
enum { FIRST_WHOLE_SLAB, WHOLE_SLABS, IDLE_ITEMS, SLABS, ITEMS, COLUMNS };

// `RowPacks` is 0 when the output is a single row, whose length is then free to vary.
template <class Body, class Indices, class Alignment, class SlabOrder, u64 RowPacks,
          bool RaggedRows>
struct Flat {
    // A slab is what one block does at a time. Counting slabs, not elements, cannot wrap.
    template <class... Operands>
    static INLINE void run(const Arguments &a, Operands... operands) {
        grid_stride(Index(a.sizes[SLABS]), [&](Index turn) {
            Index slab = SlabOrder::at(turn), item = first_item(a, slab);
            if constexpr (RaggedRows) {
                step<true, UNROLL>(a, item, operands...);
            } else {
                bool whole = slab - Index(a.sizes[FIRST_WHOLE_SLAB]) < Index(a.sizes[WHOLE_SLABS]);
                if (whole)
                    step<false, UNROLL>(a, item, operands...);
#if PTX_ARCH
                // Keeps the hot path first in the binary, where it is fetched soonest.
                asm volatile("" ::: "memory");
#endif
                if (whole)
                    return;
                ROLLED
                for (int u = 0; u < UNROLL; u++)
                    step<true, 1>(a, item + u * BLOCK, operands...);
            }
        });
    }

    // For a launch in which WHOLE_SLABS equals SLABS.
    template <class... Operands>
    static INLINE void run_whole_slabs(const Arguments &a, Operands... operands) {
        grid_stride(Index(a.sizes[SLABS]), [&](Index turn) {
            step<false, UNROLL>(a, SlabOrder::at(turn) * BLOCK * UNROLL + thread_in_block(),
                                operands...);
        });
    }

    // The first `Blocks` do this before they wait for the previous kernel, whose last blocks leave
    // the memory idle. L2 is coherent, so the loads still see whatever that kernel writes.
    template <u32 Blocks, class... Operands>
    static INLINE void prefetch(const Arguments &a, Operands... operands) {
        if (blockIdx.x >= Blocks)
            return;
        Index item = first_item(a, SlabOrder::at(blockIdx.x));
        FOR_EACH (u, UNROLL)
            (operands.prefetch(a, locate<true>(a, item + u * BLOCK)), ...);
    }

  private:
    // The first threads idle, so that warps start on cache lines. Their item wraps.
    static INLINE Index first_item(const Arguments &a, Index slab) {
        return slab * BLOCK * UNROLL + thread_in_block() - Index(a.sizes[IDLE_ITEMS]);
    }

    template <bool Ragged>
    static INLINE Span locate(const Arguments &a, Index item) {
        Index row = 0;
        if constexpr (RowPacks != 0)
            row = item / Index(RowPacks);
        Index k = item - row * Index(RowPacks);
        if (!Ragged)
            return whole_span(0, row, k * VECTOR - Alignment::shift(0, row));
        return span_in_row<true, Alignment>(0, row, k, 0, Offset(a.sizes[COLUMNS]),
                                            item < Index(a.sizes[ITEMS]));
    }

    template <bool Ragged, int Count, class... Operands>
    static INLINE void step(const Arguments &a, Index item, Operands &...operands) {
        Span spans[Count];
        FOR_EACH (u, Count)
            spans[u] = locate<Ragged>(a, item + u * BLOCK);
        load_all(a, spans, operands...);
        FOR_EACH (u, Count)
            compute_and_store<Body>(a, spans[u], u, nullptr, Indices{spans[u]}, operands...);
    }
};
