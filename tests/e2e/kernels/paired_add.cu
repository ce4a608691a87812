// A library's kernel: a template over half and bfloat16 that adds pairs, with its launcher.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

namespace ops {

template <typename T>
struct Pair;
template <>
struct Pair<half> {
    using type = half2;
};
template <>
struct Pair<nv_bfloat16> {
    using type = nv_bfloat162;
};

template <typename T, int kPairsPerThread = 2>
__global__ void __launch_bounds__(256)
    paired_add(const T *__restrict__ a, const T *__restrict__ b, T *__restrict__ c, int64_t count) {
    using P = typename Pair<T>::type;
    int64_t first = (int64_t)blockIdx.x * blockDim.x * kPairsPerThread + threadIdx.x;
#pragma unroll
    for (int k = 0; k < kPairsPerThread; k++) {
        int64_t pair = first + k * blockDim.x;
        if (2 * pair + 1 < count)
            reinterpret_cast<P *>(c)[pair] = __hadd2(__ldg(reinterpret_cast<const P *>(a) + pair),
                                                     __ldg(reinterpret_cast<const P *>(b) + pair));
        else if (2 * pair < count)
            c[2 * pair] = __hadd(a[2 * pair], b[2 * pair]);
    }
}

template <typename T>
void add(const T *a, const T *b, T *c, int64_t count, cudaStream_t stream) {
    paired_add<T><<<(count + 1023) / 1024, 256, 0, stream>>>(a, b, c, count);
}

template void add<half>(const half *, const half *, half *, int64_t, cudaStream_t);

} // namespace ops
