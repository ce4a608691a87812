// Joins the values of a team's threads: by shuffles in a warp, and through shared memory beyond.
#pragma once

#include "group.cuh"

// Two sets of slots take turns, so one barrier is enough for each exchange: a thread that writes a
// set again has passed a barrier that all reached after reading it.
template <class T, int Count>
INLINE T *exchange_slots(u32 turn) {
    __shared__ T slots[2][Count];
    return slots[turn % 2];
}

template <class Op, int Count, class T>
INLINE T fold(const T *values, int stride = 1) {
    T result = values[0];
    FOR_EACH (k, Count - 1)
        result = Op::apply(result, values[(k + 1) * stride]);
    return result;
}

// Every member of the team gets the result.
template <class Op, class Stage, class T>
INLINE T reduce_team(T value, Group<Stage> &group) {
    // In a block, members lie `stride` threads apart, and `span` threads hold whole teams.
    constexpr int stride = Stage::ACROSS ? Group<Stage>::TEAMS : 1;
    constexpr int span = lesser(stride * Group<Stage>::TEAM, +Stage::BLOCK);
    using Shuffled = Conditional<(sizeof(T) < 4), i32, T>;
    UNROLLED
    for (int distance = stride; distance < lesser(span, 32); distance *= 2)
        value = Op::apply(value, T(__shfl_xor_sync(~0u, Shuffled(value), distance)));

    if constexpr (span > greater(stride, 32)) {
        constexpr int apart = greater(stride, 32), count = span / apart;
        const u32 thread = threadIdx.x, row = thread / apart, column = thread % stride;
        T *slots = exchange_slots<T, Stage::BLOCK / apart * stride>(group.exchanges);
        if (thread % apart < stride)
            slots[row * stride + column] = value;
        __syncthreads();
        value = fold<Op, count>(slots + row / count * count * stride + column, stride);
#if PTX_ARCH >= 900
        if constexpr (constexpr int blocks = Group<Stage>::CLUSTER; blocks > 1)
            value =
                T(fold<Op, blocks>(gather_from_cluster<blocks>(Shuffled(value), group.exchanges)));
#endif
        group.exchanges++;
    }
    return value;
}
