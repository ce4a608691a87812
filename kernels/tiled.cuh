// The skeleton for inputs whose fast dimension is not the output's. A block takes a box of any
// rank: it copies those inputs to shared memory in their own order, then walks the box in the
// output's order, so both sides of memory see long runs.
#pragma once

#include "operand.cuh"

enum { TILES };

// The part of a tile that lies within the tensor, along one dimension. `Position` counts the
// tiles, which lie `Step` apart; the first starts `Apron` early.
template <class Position, u64 Size, u64 Step, u64 Apron, u64 Extent>
struct Interval {
    static INLINE int begin(Index tile) {
        return Position::at(tile) == 0 ? Apron : 0;
    }
    static INLINE int end(Index tile) {
        if constexpr (Apron == 0 && Extent % Size == 0)
            return Size;
        else
            return int(lesser(Index(Apron + Extent - Step * Position::at(tile)), Index(Size)));
    }
};

// One end of a run, which moves with an Interval.
template <int Base, int BeginWeight, int EndWeight, class Interval>
struct Edge {
    static INLINE int of(Index tile) {
        return Base + BeginWeight * Interval::begin(tile) + EndWeight * Interval::end(tile);
    }
};

template <class Coordinate, class Interval>
struct Bound {
    static INLINE bool holds(Index tile, Index row) {
        return Coordinate::at(row) >= Interval::begin(tile) &&
               Coordinate::at(row) < Interval::end(tile);
    }
};

// The rows of a tile, of which some lie outside the tensor when the tile is at its edge.
template <int Count, class... Bounds>
struct Rows {
    static constexpr int count = Count;

    static INLINE bool exists([[maybe_unused]] Index tile, Index row) {
        return ((row < Count) && ... && Bounds::holds(tile, row));
    }
};

// Which pack of which row is whose. A warp spreads over `WarpRows` rows, or goes on along one.
template <u32 RowPacks, u32 WarpRows>
struct Seats {
    static constexpr u32 width = WarpRows == 1 ? RowPacks : 32 / WarpRows;

    static INLINE u32 row(u32 item) {
        return item / (RowPacks * WarpRows) * WarpRows + item / width % WarpRows;
    }
    static INLINE u32 pack(u32 item) {
        return item / (width * WarpRows) * width % RowPacks + item % width;
    }
};

// The L2 cache fetches the `Prefetch` bytes around it too, for a neighbouring tile to find.
template <int Prefetch>
INLINE void start_copy(void *shared, const void *global) {
#if __CUDA_ARCH__ >= 800
#define COPY_ASYNC(qualifier)                                                                      \
    asm volatile("cp.async.cg.shared.global" qualifier                                             \
                 " [%0], [%1], 16;" ::"r"(u32(__cvta_generic_to_shared(shared))),                  \
                 "l"(global)                                                                       \
                 : "memory")
    if constexpr (Prefetch == 256)
        COPY_ASYNC(".L2::256B");
    else if constexpr (Prefetch == 128)
        COPY_ASYNC(".L2::128B");
    else
        COPY_ASYNC("");
#else
    *(uint4 *)shared = *(const uint4 *)global;
#endif
}

INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

// An input's runs within a tile: each reaches from `Low` to `High`, relative to where `Global`
// puts its row, and takes at most `Granules` aligned granules. `Shared` places the copy.
template <class RunRows, class Global, class Shared, class Low, class High, int Granules,
          int Prefetch>
struct Runs : RunRows {
    using GlobalCourse = Global;
    using SharedRows = Shared;
    using LowEdge = Low;
    using HighEdge = High;
    static constexpr int granules = Granules;
    static constexpr int prefetch = Prefetch;
};

// An input that goes through shared memory, from byte `Start` up to `End`. Strides there equal the
// global ones modulo a granule, so misaligned runs are copied as whole granules, with no shifting.
// `Swizzle`, unless 0, names the address bits that spread a column's granules over the banks.
template <class T, int Slot, class Runs, class Access, int Start, int End, int Swizzle,
          bool Aligned>
struct StagedOperand : Registers<T> {
    static constexpr int size = sizeof(T);

    INLINE void stage(const Arguments &a, Index tile, char *shared) {
        constexpr int items = Runs::count * Runs::granules;
        int low = Runs::LowEdge::of(tile) * size, high = Runs::HighEdge::of(tile) * size;
        FOR_EACH (pass, (items + BLOCK - 1) / BLOCK) {
            u32 item = pass * BLOCK + thread_in_block(), row = item / Runs::granules;
            const char *source = row_address(a, tile, row);
            int byte = low - (low + misalignment(source) & WIDEST_ACCESS - 1) +
                       item % Runs::granules * WIDEST_ACCESS;
            int target = origin(a, tile) + int(Runs::SharedRows::at(row)) * size + byte;
            if (Runs::exists(tile, row) && byte < high)
                start_copy<Runs::prefetch>(shared + swizzled(target), source + byte);
        }
    }

    INLINE void gather(const Arguments &a, const Span &span, int item, const char *shared) {
        int row = origin(a, span.tile) + int(Access::row_start(0, span.row)) * size;
        if constexpr (Swizzle == 0 && Access::in_lines) {
            this->packs[item] =
                bits_as<Pack<T, VECTOR>>(Access::load((const T *)(shared + row), span));
        } else {
            FOR_EACH (k, VECTOR) {
                u32 byte = row + u32(Access::place(span, k)) * size;
                if (span.ragged) // A lane outside the row may hold anything, but must not fault.
                    byte = lesser(byte, u32(End - size));
                this->packs[item][k] = *(const T *)(shared + swizzled(byte));
            }
        }
    }

  private:
    static INLINE const char *row_address(const Arguments &a, Index tile, Index row) {
        return (const char *)((const T *)a.tensors[Slot] +
                              Runs::GlobalCourse::row_start(tile, row));
    }
    static INLINE int misalignment(const char *address) {
        return Aligned ? 0 : int(u64(address) % WIDEST_ACCESS);
    }
    static INLINE int origin(const Arguments &a, Index tile) {
        return Start + misalignment(row_address(a, tile, 0));
    }
    static INLINE u32 swizzled(u32 byte) {
        if constexpr (Swizzle == 0)
            return byte;
        else
            return byte ^ (byte >> (Swizzle - 4) & 0x70);
    }
};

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
