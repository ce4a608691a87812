// The one parameter of every built-in kernel. The prelude defines Index and the constants.
#pragma once

#include "types.cuh"

// An exported kernel may be compiled for a GPU whose SMs hold fewer blocks than it asks for.
[[maybe_unused]] constexpr int THREADS_PER_SM =
    PTX_ARCH < 800                                            ? 1024
    : PTX_ARCH == 800 || (PTX_ARCH >= 900 && PTX_ARCH < 1100) ? 2048
                                                              : 1536;
#define LAUNCH_BOUNDS(threads, blocks)                                                             \
    __launch_bounds__(threads,                                                                     \
                      (threads) * (blocks) > THREADS_PER_SM ? THREADS_PER_SM / (threads) : blocks)
#define KERNEL __global__ void LAUNCH_BOUNDS(BLOCK, LEAST_BLOCKS_PER_SM)

using Offset = Conditional<sizeof(Index) == 8, i64, i32>;

struct Arguments {
    void *tensors[TENSOR_COUNT];
    u64 sizes[SIZE_COUNT];   // Extents and counts, for the loop.
    u64 values[VALUE_COUNT]; // The body's: passed at run time, so a new param needs no compile.

    template <class T>
    INLINE T value(int slot) const {
        return bits_as<T>(Unsigned<sizeof(T)>(values[slot]));
    }
};

// Programmatic dependent launch. In a plain launch these two functions do nothing.
INLINE void let_next_kernel_start() {
#if PTX_ARCH >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// This kernel may have started before the last one finished, so it waits before it touches a
// tensor.
INLINE void wait_for_previous_kernel() {
#if PTX_ARCH >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// A grid-stride loop over `count` pieces of work. ONE_PASS says that each has its own block, which
// saves the loop's registers.
template <class Work>
INLINE void grid_stride([[maybe_unused]] Index count, Work work) {
    if constexpr (ONE_PASS) {
        work(Index(blockIdx.x));
    } else {
        ROLLED
        for (Index piece = blockIdx.x; piece < count; piece += gridDim.x)
            work(piece);
    }
}

INLINE u32 thread_in_block() {
#if PTX_ARCH
    __builtin_assume(threadIdx.x < BLOCK);
#endif
    return threadIdx.x;
}

enum Role { READ = 1, WRITE = 2, UPDATE = READ | WRITE };
