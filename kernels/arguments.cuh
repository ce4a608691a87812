// The one parameter of every built-in kernel. The prelude defines Index and the three counts.
#pragma once

#include "types.cuh"

#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK)

using Offset = Either<sizeof(Index) == 8, i64, i32>;

struct Arguments {
    void *tensors[TENSOR_COUNT];
    u64 sizes[SIZE_COUNT];   // The skeleton's.
    u64 values[VALUE_COUNT]; // The body's: passed at run time, so a new param needs no compile.

    template <class T>
    INLINE T value(int slot) const {
        return bits_as<T>(Unsigned<sizeof(T)>(values[slot]));
    }
};

enum Role { READ = 1, WRITE = 2, UPDATE = READ | WRITE };
