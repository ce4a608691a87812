// The loop for PyTorch's standard layout, in which the UNROLL words of a Philox block go to
// elements that lie a whole grid apart. One of our threads stands for VECTOR of PyTorch's, so that
// it wastes no word and still stores whole packs.
#pragma once

#include "operand.cuh"
#include "torch_draws.cuh"

enum { ITEMS, PIECE_START, PIECE_COUNT, PIECE_THREADS, PIECE_OFFSET };

// `Threads` is PyTorch's number where that is known when compiling, else 0.
template <class Body, class Draws, u64 Threads>
struct TorchLanes {
    template <class... Operands>
    static INLINE void run(const Arguments &a, Operands... operands) {
        Index items = Index(a.sizes[ITEMS]), threads = imitated_threads(a);
        grid_stride((items + BLOCK - 1) / BLOCK, [&](Index slab) {
            Index item = slab * BLOCK + threadIdx.x;
            if (item >= items)
                return;
            Index round = item * VECTOR / threads, thread = item * VECTOR % threads;
            Draws draws(a.value<u64>(SEED), a.sizes[PIECE_OFFSET], thread, round);
            Index first = round * UNROLL * threads + thread;
            if (first + (UNROLL - 1) * threads + VECTOR <= Index(a.sizes[PIECE_COUNT]))
                step<false>(a, draws, first, operands...);
            else
                step<true>(a, draws, first, operands...);
        });
    }

  private:
    static INLINE Index imitated_threads(const Arguments &a) {
        return Index(Threads ? Threads : a.sizes[PIECE_THREADS]);
    }

    template <bool Ragged, class... Operands>
    static INLINE void step(const Arguments &a, Draws &draws, Index first, Operands &...operands) {
        Span spans[UNROLL];
        FOR_EACH (lane, UNROLL) {
            Index position = first + lane * imitated_threads(a);
            spans[lane] = !Ragged
                              ? whole_span(0, 0, position)
                              : span_in_row<true, NoAlignment>(0, 0, position / VECTOR, 0,
                                                               Offset(a.sizes[PIECE_COUNT]), true);
            spans[lane].column += Index(a.sizes[PIECE_START]);
        }
        load_all(a, spans, operands...);
        FOR_EACH (lane, UNROLL) {
            draws.lane = lane;
            compute_and_store<Body>(a, spans[lane], lane, nullptr, draws, operands...);
        }
    }
};
