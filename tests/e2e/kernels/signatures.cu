// Kernels whose parameters take every kind of argument. Each computes alpha * x.
#include <cuda_fp16.h>
#include <stddef.h>
#include <stdint.h>

extern "C" __global__ void scalars(const void *x, float *out, size_t n, bool yes, int8_t minus_one,
                                   double alpha, __half two, const float *absent) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && yes && minus_one == -1 && __half2float(two) == 2 && !absent)
        out[i] = float(alpha) * static_cast<const float *>(x)[i];
}

__global__ void vectors(const float4 *x, float4 *out, unsigned quads, float alpha) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < quads)
        out[i] = make_float4(alpha * x[i].x, alpha * x[i].y, alpha * x[i].z, alpha * x[i].w);
}

struct Matrix {
    float *data;
    int64_t strides[2];
};

struct Problem {
    short rows;
    Matrix from, to;
    int columns;
    float alpha;
};

__global__ void structs(Problem p) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < p.rows && column < p.columns)
        p.to.data[row * p.to.strides[0] + column * p.to.strides[1]] =
            p.alpha * p.from.data[row * p.from.strides[0] + column * p.from.strides[1]];
}

// Each thread stores what its mirror image in the block loaded.
__global__ void shared(const float *x, float *out, int n, float alpha) {
    extern __shared__ float tile[];
    int first = blockIdx.x * blockDim.x, mirror = blockDim.x - 1 - threadIdx.x;
    if (first + threadIdx.x < n)
        tile[threadIdx.x] = x[first + threadIdx.x];
    __syncthreads();
    if (first + mirror < n)
        out[first + mirror] = alpha * tile[mirror];
}
