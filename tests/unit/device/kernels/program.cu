// A whole program. None of its host code may run, and much of it could not link.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#include <curand_kernel.h>
#include <device_launch_parameters.h>
#include <iostream>
#include <math.h>
#include <vector>

using namespace std;

__device__ unsigned launches;

__global__ void compute(float *out) {
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 530
    __shared__ half2 pairs[32];
    const auto block = cooperative_groups::this_thread_block();
    pairs[block.thread_rank()] = __floats2half2_rn(threadIdx.x, 1);
    block.sync();
    if (threadIdx.x > 0)
        return;
    const half2 pair = __hfma2(pairs[31], pairs[2], pairs[3]);
    curandStatePhilox4_32_10_t state;
    curand_init(0, 0, 0, &state);
    out[0] = __low2float(pair);
    out[1] = hsqrt(__float2bfloat16(49));
    out[2] = float(__nv_fp8_e4m3(1000.0f));
    out[3] = curand(&state) >> 24;
    out[4] = max(SECOND(PAIR), min(1, 2));
    out[5] = ++launches;
#endif
}

__global__ void misaligned(float *out) {
    *(float4 *)(out + 1) = make_float4(1, 2, 3, 4);
}

__global__ void with_ptx(unsigned *out) {
    asm("mov.u32 %0, %%laneid;" : "=r"(*out));
}

void defined_elsewhere(vector<float> &values);

static struct Setup {
    Setup() {
        abort();
    }
} setup;

int main() {
    vector<float> values(6);
    defined_elsewhere(values);
    float *out;
    int blocks, threads;
    cudaMalloc(&out, 24);
    cudaMemcpyToSymbol(launches, out, 4);
    cudaFuncSetAttribute(compute, cudaFuncAttributeMaxDynamicSharedMemorySize, 100);
    cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, compute);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, compute, 32, 0);
    compute<<<dim3(1, 1), 32, 0, 0>>>(out);
    cout << cudaGetErrorString(cudaDeviceSynchronize()) << endl;
}
