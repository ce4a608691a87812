// Dropout as frameworks write it: a cuRAND state for each thread, and four draws at a time.
#include <curand_kernel.h>

__global__ void dropout(const float *x, float *out, unsigned char *mask, long long n, float keep,
                        unsigned long long seed, unsigned long long offset) {
    long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(seed, thread, offset, &state);
    float4 draws = curand_uniform4(&state);
    const float u[4] = {draws.x, draws.y, draws.z, draws.w};
    for (long long k = 0, i = 4 * thread; k < 4 && i < n; k++, i++) {
        mask[i] = u[k] <= keep;
        out[i] = keep > 0 ? x[i] * mask[i] * (1 / keep) : 0;
    }
}
