// Faults in how threads and launches follow each other.
#include "common.cuh"

// Each thread stores what a thread of the next warp loaded.
template <bool faulty>
__global__ void staged_copy(const float *x, float *out, i64 n) {
    __shared__ float tile[64];
    i64 first = i64(blockIdx.x) * 64;
    unsigned count = n - first < 64 ? unsigned(n - first) : 64;
    if (threadIdx.x < count)
        tile[threadIdx.x] = x[first + threadIdx.x];
    if (!faulty)
        __syncthreads();
    unsigned other = count > 32 ? (threadIdx.x + 32) % count : threadIdx.x;
    if (threadIdx.x < count)
        out[first + other] = tile[other];
}

__device__ unsigned next_ticket[2];

// atomicInc wraps to 0 as the last ticket goes.
template <bool faulty>
__global__ void work_queue(const float *x, float *out, i64 n) {
    unsigned *counter = &next_ticket[faulty];
    i64 ticket = faulty ? atomicAdd(counter, 1U) : atomicInc(counter, unsigned(thread_count() - 1));
    for (i64 i = 64 * ticket; i < 64 * (ticket + 1) && i < n; i++)
        out[i] = x[i];
}

// volatile, since a compiler may assume that a loop with no other effect ends.
template <bool faulty>
__global__ void byte_counter(const float *x, float *out, i64 n) {
    i64 first = 256 * thread_index();
    i64 count = n - first < 256 ? n - first : 256;
    for (unsigned k = 0; k < count; k = faulty ? (unsigned char)(k + 1) : k + 1)
        const_cast<volatile float *>(out)[first + k] = x[first + k];
}
