// Faults in which elements a kernel touches.
#include "common.cuh"

// With 16 bits, the first two faults show at sizes that the CPU device runs quickly.
#ifdef SHORT_INDEX
using Index = short;
using UnsignedIndex = unsigned short;
#else
using Index = int;
using UnsignedIndex = unsigned;
#endif

template <bool faulty>
__global__ void narrow_index(const signed char *x, signed char *out, i64 n) {
    i64 i = faulty ? UnsignedIndex(thread_index()) : thread_index();
    if (i < n)
        out[i] = x[i];
}

template <bool faulty>
__global__ void rounded_bound(const signed char *x, signed char *out, Index n) {
    int quads = faulty ? Index(unsigned(n) + 3) / 4 : n / 4 + (n % 4 != 0);
    if (thread_index() >= quads)
        return;
    for (i64 i = 4 * thread_index(); i < 4 * thread_index() + 4 && i < n; i++)
        out[i] = x[i];
}

// The fault is in the config's grid.
__global__ void row_per_block(const float *x, float *out, i64 rows, i64 columns) {
    for (i64 row = blockIdx.y; row < rows && thread_index() < columns; row += gridDim.y)
        out[row * columns + thread_index()] = x[row * columns + thread_index()];
}

template <bool faulty>
__global__ void overrun_tail(const float *x, const float *y, float *out, i64 n) {
    i64 first = 4 * thread_index();
    for (i64 i = first; first < n && i < first + 4 && (faulty || i < n); i++)
        out[i] = x[i] + y[i];
}

template <bool faulty>
__global__ void wide_access(const float *x, float *out, i64 n) {
    i64 first = 4 * thread_index();
    bool aligned = faulty || (u64(x) | u64(out)) % sizeof(float4) == 0;
    if (aligned && first + 4 <= n) {
        *reinterpret_cast<float4 *>(out + first) = *reinterpret_cast<const float4 *>(x + first);
        return;
    }
    for (i64 i = first; i < first + 4 && i < n; i++)
        out[i] = x[i];
}

template <bool faulty>
__global__ void ignored_stride(const float *x, float *out, i64 n, i64 columns, i64 row_stride,
                               i64 column_stride) {
    i64 i = thread_index();
    if (i < n)
        out[i] = x[i / columns * row_stride + i % columns * (faulty ? 1 : column_stride)];
}

template <bool faulty>
__global__ void input_as_scratch(float *x, const float *y, float *out, i64 n) {
    i64 i = thread_index();
    if (i >= n)
        return;
    float *sum = faulty ? x + i : out + i;
    *sum = x[i] + y[i];
    out[i] = *sum;
}

// The neighbour never wins, so no value shows that it was read.
template <bool faulty>
__global__ void stray_read(const float *x, float *out, i64 n) {
    i64 i = thread_index();
    if (i < n)
        out[i] = fmaxf(fabsf(x[i]), -1 - fabsf(x[faulty || i + 1 < n ? i + 1 : i]));
}

template <bool faulty>
__global__ void inverted_guard(const float *x, float *out, i64 n) {
    i64 i = thread_index();
    if (faulty ? n < 0 : i < n)
        out[i] = x[i];
}
