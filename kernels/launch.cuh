// The host side of an exported kernel. gpuelem's own planner does this for its built-in ones.
#pragma once

#include "arguments.cuh"
#include "flat_sizes.h"

// Whether the pointer lies `past` bytes after a multiple of 16.
inline bool is_aligned(const void *pointer, unsigned past = 0) {
    return u64(pointer) % 16 == past;
}

template <class T>
void set_value(Arguments &args, int slot, T value) {
    memcpy(&args.values[slot], &value, sizeof value);
}

// What the flat loop needs to know of the output, beside its size.
struct FlatShape {
    u64 row_length, row_packs; // 0 when it is a single row.
    u64 row_shift;             // How many lanes early a single row's first pack starts.
    u64 idle_items;            // Threads that go before the first pack.
    u64 slab_multiple;         // Where slabs are interleaved, they come in groups of so many.
};

// These two set the loop's sizes, and return the blocks that it needs.
inline u64 flat_blocks(Arguments &args, u64 count, FlatShape shape = {0, 0, 0, 0, 1}) {
    auto cdiv = [](u64 a, u64 b) { return (a + b - 1) / b; };
    const u64 slab = BLOCK * UNROLL, idle = shape.idle_items;
    const u64 columns = shape.row_length ? shape.row_length : count;
    const u64 items = shape.row_length ? count / columns * shape.row_packs
                                       : cdiv(count + shape.row_shift, VECTOR);
    const u64 slabs = cdiv(cdiv(idle + items, slab), shape.slab_multiple) * shape.slab_multiple;
    const bool ragged = shape.row_shift || columns % VECTOR;
    uint64_t sizes[FLAT_SIZE_COUNT];
    flat_sizes({columns, items, idle, slabs, slab, shape.row_shift > 0, ragged}, sizes);
    for (int k = 0; k < SIZE_COUNT; k++)
        args.sizes[k] = sizes[k];
    return slabs;
}

inline u64 tiled_blocks(Arguments &args, u64 tiles) {
    return args.sizes[0] = tiles;
}

// The oldest GPU that this file is compiled for: 750 for sm_75. The code may run on any newer one.
constexpr int oldest_architecture() {
#ifdef __CUDA_ARCH_LIST__
    constexpr int ascending[] = {__CUDA_ARCH_LIST__};
    return ascending[0];
#else
    return 800;
#endif
}

// What a block can have on all of those. sm_86, sm_89 and sm_120 have less than sm_80 and sm_90.
constexpr int most_shared_bytes() {
    return (oldest_architecture() >= 800 ? 99 : oldest_architecture() >= 700 ? 64 : 48) << 10;
}

// Code that is built for a GPU before sm_90 lacks the wait. A graph can capture a dependent launch
// from the driver of CUDA 12.3 on, and a newer toolkit may run on an older driver.
inline bool can_launch_early() {
#ifdef __CUDA_ARCH_LIST__
    int driver = 0;
    return oldest_architecture() >= 900 && cudaDriverGetVersion(&driver) == cudaSuccess &&
           driver >= 12030;
#else
    return false;
#endif
}

// The kernel does not use SpareBytes of shared memory. They keep fewer blocks on an SM.
template <void (*Kernel)(Arguments), int UsedBytes, bool Dependent, int SpareBytes = 0,
          int Block = BLOCK>
cudaError_t launch(const Arguments &args, u64 blocks, cudaStream_t stream) {
    static_assert(UsedBytes <= most_shared_bytes(),
                  "this kernel needs more shared memory than a GPU that it is compiled for has: "
                  "compile for sm_80 or later, or export it with that GPU's --arch");
    constexpr int wanted = UsedBytes + SpareBytes;
    constexpr int SharedBytes = wanted < most_shared_bytes() ? wanted : most_shared_bytes();
    if (blocks > 0x7FFFFFFF)
        return cudaErrorInvalidValue;
    if constexpr (SharedBytes > 48 << 10) {
        cudaError_t status =
            cudaFuncSetAttribute(Kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, SharedBytes);
        if (status != cudaSuccess)
            return status;
    }
    cudaLaunchAttribute dependent = {};
    dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependent.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {
        unsigned(blocks), Block, SharedBytes, stream, &dependent, Dependent && can_launch_early()};
    return cudaLaunchKernelEx(&config, Kernel, args);
}

// A kernel of a formula with reductions or subscripts, whose shared memory is static.
template <void (*Kernel)(Arguments), int Block, bool Dependent>
cudaError_t launch_stage(const Arguments &args, u64 blocks, cudaStream_t stream) {
    return launch<Kernel, 0, Dependent, 0, Block>(args, blocks, stream);
}
