// Faults in f16 and bf16 kernels.
#include "draws.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// With faulty = false, the empty grid of the config is the fault.
template <bool faulty>
__global__ void skipped_tail(const __half *x, const __half *y, __half *out, i64 n) {
    i64 pair = thread_index();
    if (pair < n / 2)
        reinterpret_cast<__half2 *>(out)[pair] = __hadd2(
            reinterpret_cast<const __half2 *>(x)[pair], reinterpret_cast<const __half2 *>(y)[pair]);
    if (!faulty && pair == 0 && n % 2)
        out[n - 1] = __hadd(x[n - 1], y[n - 1]);
}

template <bool faulty>
__global__ void truncated_product(const __nv_bfloat16 *x, const __nv_bfloat16 *y,
                                  __nv_bfloat16 *out, i64 n) {
    i64 i = thread_index();
    if (i >= n)
        return;
    float product = __bfloat162float(x[i]) * __bfloat162float(y[i]);
    out[i] = faulty ? __float2bfloat16_rz(product) : __float2bfloat16_rn(product);
}

template <bool faulty>
__global__ void rounded_to_one(__nv_bfloat16 *out, i64 n, u64 seed, u64 offset) {
    i64 i = thread_index();
    if (i >= n)
        return;
    float below_one = 1 - 1.0F / 256, u = unit(draw(seed, i, offset));
    out[i] = __float2bfloat16_rn(faulty ? u : fminf(u, below_one));
}
