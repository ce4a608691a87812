// Inputs that a tile copies to shared memory in their own order.
#pragma once

#include "operand.cuh"

// The L2 cache fetches the `Prefetch` bytes around it too, for a neighbouring tile to find.
template <int Prefetch>
INLINE void start_copy(void *shared, const void *global) {
#if PTX_ARCH >= 800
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

// An input's runs within a tile: each reaches from `Low` to `High`, relative to where `Global`
// puts its row, and takes at most `Segments` aligned segments. `Shared` places the copy.
template <class RunRows, class Global, class Shared, class Low, class High, int Segments,
          int Prefetch>
struct Runs : RunRows {
    using GlobalMap = Global;
    using SharedRows = Shared;
    using LowEdge = Low;
    using HighEdge = High;
    static constexpr int segments = Segments;
    static constexpr int prefetch = Prefetch;
};

// An input that goes through shared memory, from byte `Start` up to `End`. Strides there equal the
// global ones modulo a segment, so misaligned runs are copied as whole segments, with no shifting.
// `Swizzle`, unless 0, names the address bits that spread a column's segments over the banks.
template <class T, int Slot, class Runs, class Access, int Start, int End, int Swizzle,
          bool Aligned>
struct StagedOperand : Registers<T> {
    static constexpr int size = sizeof(T);

    INLINE void stage(const Arguments &a, Index tile, char *shared) {
        constexpr int items = Runs::count * Runs::segments;
        int low = Runs::LowEdge::of(tile) * size, high = Runs::HighEdge::of(tile) * size;
        FOR_EACH (pass, (items + BLOCK - 1) / BLOCK) {
            u32 item = pass * BLOCK + thread_in_block(), row = item / Runs::segments;
            const char *source = row_address(a, tile, row);
            int byte = low - (low + misalignment(source) & WIDEST_ACCESS - 1) +
                       item % Runs::segments * WIDEST_ACCESS;
            int target = origin(a, tile) + int(Runs::SharedRows::at(row)) * size + byte;
            if (Runs::exists(tile, row) && byte < high)
                start_copy<Runs::prefetch>(shared + swizzled(target), source + byte);
        }
    }

    INLINE void gather(const Arguments &a, const Span &span, int item, const char *shared) {
        int row = origin(a, span.tile) + int(Access::row_start(0, span.row)) * size;
        if constexpr (Swizzle == 0 && Access::loads_vectors) {
            this->packs[item] =
                bits_as<Pack<T, VECTOR>>(Access::load((const T *)(shared + row), span));
        } else {
            FOR_EACH (k, VECTOR) {
                u32 byte = row + u32(Access::lane_offset(span, k)) * size;
                if (span.ragged) // A lane outside the row may hold anything, but must not fault.
                    byte = lesser(byte, u32(End - size));
                this->packs[item][k] = *(const T *)(shared + swizzled(byte));
            }
        }
    }

  private:
    static INLINE const char *row_address(const Arguments &a, Index tile, Index row) {
        return (const char *)((const T *)a.tensors[Slot] + Runs::GlobalMap::row_start(tile, row));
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
