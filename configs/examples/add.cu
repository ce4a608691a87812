// out = x + y, four elements a thread.
__global__ void add(const float *x, const float *y, float *out, long long n) {
    long long first = 4 * ((long long)blockIdx.x * blockDim.x + threadIdx.x);
    if (first + 4 <= n) {
        float4 a = *(const float4 *)(x + first), b = *(const float4 *)(y + first);
        *(float4 *)(out + first) = make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
    } else {
        for (long long i = first; i < n; i++)
            out[i] = x[i] + y[i];
    }
}
