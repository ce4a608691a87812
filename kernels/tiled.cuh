// The skeleton for inputs whose fast dimension is not the output's. A block takes a box of any
// rank: it copies those inputs to shared memory in their own order, then walks the box in the
// output's order, so both sides of memory see long runs.
#pragma once

#include "operand.cuh"

enum { TILES };

// A tile's length along one dimension: `Size`, but for the last. `Position` counts tiles along it.
template <class Position, u64 Size, u64 Extent>
struct Length {
    static INLINE int of(Index tile) {
        if constexpr (Extent % Size == 0)
            return Size;
        else
            return int(lesser(Index(Extent - Size * Position::at(tile)), Index(Size)));
    }
};

// A figure that grows with a Length: the end of a run.
template <i64 Base, i64 Weight, class Length>
struct Edge {
    static INLINE int of(Index tile) {
        return int(Base) + int(Weight) * Length::of(tile);
    }
};

template <class Coordinate, class Length>
struct Bound {
    static INLINE bool holds(Index tile, Index row) {
        return Coordinate::at(row) < Length::of(tile);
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

INLINE void start_copy(void *shared, const void *global) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(u32(__cvta_generic_to_shared(shared))),
        "l"(global)
        : "memory");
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
template <class RunRows, class Global, class Shared, class Low, class High, int Granules>
struct Runs : RunRows {
    using GlobalCourse = Global;
    using SharedRows = Shared;
    using LowEdge = Low;
    using HighEdge = High;
    static constexpr int granules = Granules;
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
            int byte = low - misalignment(source + low) + item % Runs::granules * WIDEST_ACCESS;
            int target = origin(a, tile) + int(Runs::SharedRows::at(row)) * size + byte;
            if (Runs::exists(tile, row) && byte < high)
                start_copy(shared + swizzled(target), source + byte);
        }
    }

    INLINE void gather(const Arguments &a, const Span &span, int item, const char *shared) {
        int row = origin(a, span.tile) + int(Access::row_start(0, span.row)) * size;
        if constexpr (Swizzle == 0 && Access::in_lines) {
            this->packs[item] = Access::load((const T *)(shared + row), span);
        } else {
            FOR_EACH (k, VECTOR) {
                u32 byte = row + int(Access::column(span, k)) * size;
                if (RAGGED_TILES) // A lane outside the row may hold anything, but must not fault.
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

template <class Body, class Numbering, class Heads, class Rows, class Columns, int RowPacks,
          int SharedBytes>
struct Tiled {
    template <class... Operands>
    static INLINE void run(const Arguments &a, Operands... operands) {
        __shared__ uint4 granules[SharedBytes / WIDEST_ACCESS];
        char *shared = (char *)granules;
        grid_stride(Index(a.sizes[TILES]), [&](Index tile) {
            if (tile != blockIdx.x)
                __syncthreads(); // The last tile is still being read.
            (operands.stage(a, tile, shared), ...);

            Span spans[UNROLL];
            FOR_EACH (u, UNROLL) {
                u32 item = u * BLOCK + thread_in_block(), row = item / RowPacks;
                spans[u] = span_in_row<RAGGED_TILES, Heads>(
                    tile, row, item % RowPacks, Columns::of(tile), Rows::exists(tile, row));
            }
            load_all(a, spans, operands...);
            finish_copies();

            FOR_EACH (u, UNROLL)
                if (spans[u].active) {
                    (operands.gather(a, spans[u], u, shared), ...);
                    Body::apply(a, Numbering{spans[u]}, operands.packs[u]...);
                    (operands.store(a, spans[u], u), ...);
                }
        });
    }
};
