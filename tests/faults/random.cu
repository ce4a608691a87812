// Faults in random kernels.
#include "draws.cuh"

template <bool faulty>
__global__ void drop_all(const float *x, float *out, bool *mask, i64 n, double p, u64 seed,
                         u64 offset) {
    i64 i = thread_index();
    if (i >= n)
        return;
    float keep = float(1 - p);
    mask[i] = unit(draw(seed, i, offset)) < keep;
    out[i] = faulty || keep > 0 ? x[i] * mask[i] * (1 / keep) : 0;
}

template <bool faulty>
__global__ void swapped_chance(const float *x, float *out, bool *mask, i64 n, double p, u64 seed,
                               u64 offset) {
    i64 i = thread_index();
    if (i >= n)
        return;
    float keep = float(1 - p);
    mask[i] = unit(draw(seed, i, offset)) < (faulty ? p : keep);
    out[i] = keep > 0 ? x[i] * mask[i] / keep : 0;
}

// Each thread takes one position for each of its elements. The fault is in the config's
// offset_increment.
__global__ void words_per_thread(i64 *out, i64 n, u64 seed, u64 offset) {
    for (i64 i = thread_index(); i < n; i += thread_count())
        out[i] = i64(draw(seed, thread_index(), offset++) >> 32);
}

template <bool faulty>
__global__ void stuck_counter(float *out, i64 n, u64 seed, u64 offset) {
    for (i64 i = thread_index(); i < n; i += thread_count(), offset += !faulty)
        out[i] = unit(draw(seed, thread_index(), offset));
}

template <bool faulty>
__global__ void modulo(unsigned char *out, i64 n, unsigned high, u64 seed, u64 offset) {
    i64 i = thread_index();
    if (i < n)
        out[i] = (draw(seed, i, offset) >> (faulty ? 56 : 0)) % high;
}

// Fisher and Yates's shuffle, inside out, by one thread.
template <bool faulty>
__global__ void narrow_values(i64 *out, i64 n, u64 seed, u64 offset) {
    for (i64 i = 0; i < n; i++) {
        i64 other = i64(draw(seed, i, offset) % u64(i + 1));
        out[i] = out[other];
        out[other] = faulty ? i % 1024 : i;
    }
}

// A stable sort by random keys, by counting. The faulty keys have no more values than there are
// elements, so ties are common.
template <bool faulty>
__global__ void ordered_ties(i64 *out, i64 n, u64 seed, u64 offset) {
    i64 i = thread_index(), place = 0;
    if (i >= n)
        return;
    u64 keys = faulty ? u64(n) : ~0ULL, own = draw(seed, i, offset) % keys;
    for (i64 other = 0; other < n; other++) {
        u64 key = draw(seed, other, offset) % keys;
        place += key < own || (key == own && other < i);
    }
    out[place] = i;
}
