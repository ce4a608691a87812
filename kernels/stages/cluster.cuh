// The blocks of a cluster send each other one value at a time. They use asynchronous stores that
// count down an mbarrier, since the cluster's own barrier waits for all of a thread's stores and
// empties the L1 cache.
#pragma once

#include "types.cuh"

#if PTX_ARCH >= 900
#define CLUSTER_OF(blocks) __cluster_dims__(blocks, 1, 1)

INLINE u32 shared_address(const void *pointer) {
    return u32(__cvta_generic_to_shared(pointer));
}

INLINE u32 in_block(u32 address, u32 rank) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

// Two take turns, as the slots do.
INLINE u32 cluster_mbarrier(u32 turn) {
    __shared__ u64 mbarriers[2];
    return shared_address(&mbarriers[turn % 2]);
}

INLINE void start_cluster() {
    if (threadIdx.x < 2)
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                cluster_mbarrier(threadIdx.x))
            : "memory");
    asm volatile("barrier.cluster.arrive.relaxed;");
}

// Every block's value, in the order of the blocks. A __syncthreads() must lie between two calls. A
// block waits for all that is sent to it, so none is written to after it has ended.
template <int Blocks, class T>
INLINE const T *gather_from_cluster(T value, u32 turn) {
    __shared__ T slots[2][Blocks];
    const u32 mbarrier = cluster_mbarrier(turn), thread = threadIdx.x;
    if (turn == 0) // Until then, another block's mbarriers may not exist.
        asm volatile("barrier.cluster.wait;" ::: "memory");
    if (thread == 0)
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(mbarrier),
                     "n"(Blocks * sizeof(T))
                     : "memory");
    if (thread < Blocks) {
        const u32 slot = in_block(shared_address(&slots[turn % 2][blockIdx.x % Blocks]), thread);
#define SEND(bits, constraint)                                                                     \
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b" #bits                   \
                 " [%0], %1, [%2];" ::"r"(slot),                                                   \
                 constraint(bits_as<u##bits>(value)), "r"(in_block(mbarrier, thread))              \
                 : "memory")
        if constexpr (sizeof(T) == 4)
            SEND(32, "r");
        else
            SEND(64, "l");
    }
    for (u32 has_arrived = 0; !has_arrived;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(has_arrived)
                     : "r"(mbarrier), "r"(turn / 2 % 2)
                     : "memory");
    return slots[turn % 2];
}
#else
#define CLUSTER_OF(blocks)
INLINE void start_cluster() {}
#endif
