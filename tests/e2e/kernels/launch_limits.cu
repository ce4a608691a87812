// A copy through dynamic shared memory, and launchers that let a test choose its launch.
template <int LIMIT>
__global__ void __launch_bounds__(LIMIT > 64 ? LIMIT : 64, 2) copy(const float *, float *, int);

template <int LIMIT>
__launch_bounds__(LIMIT > 64 ? LIMIT : 64, 2) __global__
    void copy(const float *x, float *out, int n) {
    extern __shared__ float staged[];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = i < n ? x[i] : 0;
    __syncthreads();
    if (i < n)
        out[i] = staged[threadIdx.x];
}

enum Way { CHEVRONS, TYPED, CAST, NAMED_CAST, HELD };

void launch_copy(Way way, const float *x, float *out, int n, int block, size_t shared_bytes) {
    const int grid = (n + block - 1) / block;
    void *args[] = {&x, &out, &n};
    const void *held = (const void *)copy<128>;
    if (way == CHEVRONS)
        copy<128><<<grid, block, shared_bytes>>>(x, out, n);
    if (way == TYPED)
        ::cudaLaunchKernel(copy<128>, grid, block, args, shared_bytes);
    if (way == CAST)
        cudaLaunchKernel((const void *)copy<128>, grid, block, args, shared_bytes);
    if (way == NAMED_CAST)
        cudaLaunchKernel(reinterpret_cast<void *>(&copy<128>), grid, block, args, shared_bytes, 0);
    if (way == HELD)
        cudaLaunchKernel(held, grid, block, args, shared_bytes);
}
