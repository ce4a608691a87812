// Faults in the values of f32 and integer kernels.
#include "common.cuh"

template <bool faulty>
__global__ void reciprocal(const float *x, const float *y, float *out, i64 n) {
    i64 i = thread_index();
    if (i < n)
        out[i] = faulty ? x[i] * (1 / y[i]) : x[i] / y[i];
}

template <bool faulty>
__global__ void flush_to_zero(const float *x, const float *y, float *out, i64 n) {
    i64 i = thread_index();
    if (i >= n)
        return;
    float quotient = x[i] / y[i];
    out[i] = faulty && fabsf(quotient) < 1.17549435e-38F ? 0 * quotient : quotient;
}

template <bool faulty>
__global__ void swallowed_nan(const float *x, float *out, i64 n) {
    i64 i = thread_index();
    if (i < n)
        out[i] = faulty || x[i] == x[i] ? fmaxf(x[i], 0) : x[i];
}

template <bool faulty>
__global__ void floored_division(const int *x, const int *y, int *out, i64 n) {
    i64 i = thread_index();
    if (i >= n)
        return;
    i64 quotient = i64(x[i]) / y[i];
    bool was_rounded_up = quotient * y[i] != x[i] && (x[i] < 0) != (y[i] < 0);
    out[i] = int(quotient - (faulty && was_rounded_up));
}

template <bool faulty>
__global__ void truncated_factor(const float *x, float *out, i64 n, float alpha) {
    i64 i = thread_index();
    if (i < n)
        out[i] = (faulty ? int(alpha) : alpha) * x[i];
}
