// CUDA's keywords on the CPU. Those defined as themselves are left to the translation that follows
// preprocessing, and being defined keeps the toolkit's headers from defining them.
#pragma once

#define __global__ __global__
#define __shared__ __shared__
#define __noinline__ __noinline__

#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
