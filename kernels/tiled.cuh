// The skeleton for inputs whose fast dimension is not the output's. A block takes a box of any
// rank: it copies those inputs to shared memory in their own order, then walks the box in the
// output's order, so both sides of memory see long runs.
#pragma once

#include "staged.cuh"
#include "tile.cuh"

enum { TILES };

// A row has the columns from `Begin` to `End`. A tile that has all `WholeColumns` has only whole
// packs; -1 says that none does, and 0 that all do.
template <class Body, class Numbering, class Heads, class Rows, class Begin, class End,
          int WholeColumns, class Seats, int Rounds>
struct Tiled {
    template <class... Operands>
    static INLINE void run(const Arguments &a, Operands... operands) {
        extern __shared__ uint4 granules[];
        char *shared = (char *)granules;
        grid_stride(Index(a.sizes[TILES]), [&](Index tile) {
            if (tile != blockIdx.x)
                __syncthreads(); // The last tile is still being read.
            (operands.stage(a, tile, shared), ...);
            if constexpr (WholeColumns <= 0)
                walk<(WholeColumns < 0)>(a, tile, shared, operands...);
            else if (End::of(tile) - Begin::of(tile) == WholeColumns)
                walk<false>(a, tile, shared, operands...);
            else
                walk<true>(a, tile, shared, operands...);
        });
    }

  private:
    template <bool Ragged, class... Operands>
    static INLINE void walk(const Arguments &a, Index tile, const char *shared,
                            Operands &...operands) {
        ROLLED
        for (int round = 0; round < Rounds; round++) {
            Span spans[UNROLL];
            FOR_EACH (u, UNROLL) {
                u32 item = (round * UNROLL + u) * BLOCK + thread_in_block(), row = Seats::row(item);
                spans[u] = span_in_row<Ragged, Heads>(tile, row, Seats::pack(item), Begin::of(tile),
                                                      End::of(tile), Rows::exists(tile, row));
            }
            load_all(a, spans, operands...);
            if (round == 0)
                finish_copies();

            FOR_EACH (u, UNROLL)
                compute_and_store<Body>(a, spans[u], u, shared, Numbering{spans[u]}, operands...);
        }
    }
};
