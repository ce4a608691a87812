// Short rows that are not aligned for wide accesses go through shared memory. A block's rows are
// neighbours in memory, so it copies them as one run, 16 bytes a thread.
#pragma once

#include "elements.cuh"
#include "group.cuh"

// This goes round the L1 cache, which is small when shared memory is large.
INLINE void start_copy(uint4 *shared, const uint4 *global) {
#if PTX_ARCH >= 800
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(u32(__cvta_generic_to_shared(shared))),
        "l"(__cvta_generic_to_global(global))
        : "memory");
#else
    *shared = *global;
#endif
}

// The block's run of a dense tensor. Each `Operand` has its own shared memory, in which the run is
// as misaligned as it is in the tensor.
template <int Operand, class T, class Stage>
struct InShared {
    using Type = T;
    static constexpr int LANES = WIDEST_ACCESS / sizeof(T);
    static constexpr int SEGMENTS =
        Stage::ROUNDS * Stage::BLOCK * Stage::UNROLL * Stage::VECTOR / LANES + 1;

    Plain<T> tensor;
    Index first, count;

    INLINE T load(Offset offset) const {
        return run().load(offset - Offset(first));
    }
    INLINE void store(Offset offset, T value) const {
        run().store(offset - Offset(first), value);
    }
    template <int Misalignment, int N>
    INLINE Loaded<T, N> load_run(Offset offset, int begin, int end) const {
        return run().template load_run<Misalignment, N>(offset - Offset(first), begin, end);
    }
    template <int Misalignment, int N>
    INLINE void store_run(Offset offset, const Pack<T, N> &pack, int begin, int end) const {
        // Plain's widest store is an instruction for global memory.
        constexpr int bytes = lesser<int>(sizeof pack, WIDEST_ACCESS);
        using Whole = Pack<Segment<bytes>, sizeof pack / bytes>;
        if (Misalignment == 0 && end - begin == N) {
            *(Whole *)run().at(offset - Offset(first)) = bits_as<Whole>(pack);
            return;
        }
        FOR_EACH (k, N)
            if (k >= begin && k < end)
                store(offset + k, pack[k]);
    }

    INLINE void copy_in() const {
        for_each_segment(
            [&](u32 k, T *place) { start_copy(segments() + k, (const uint4 *)place); });
    }
    INLINE void copy_out() const {
        for_each_segment([&](u32 k, T *place) {
            store_strided<1, 0>(place, bits_as<Pack<T, LANES>>(segments()[k]), k ? 0 : lead(),
                                int(lesser<u32>(lead() + u32(count) - k * LANES, LANES)));
        });
    }

  private:
    static INLINE uint4 *segments() {
        __shared__ uint4 all[SEGMENTS];
        return all;
    }
    // The lanes of the first segment that lie before the run.
    INLINE u32 lead() const {
        return u32(u64(tensor.at(Offset(first)))) % WIDEST_ACCESS / sizeof(T);
    }
    INLINE Plain<T> run() const {
        return {(T *)segments() + lead()};
    }

    template <class Work>
    INLINE void for_each_segment(Work work) const {
        ROLLED
        for (u32 k = threadIdx.x; k * LANES < lead() + u32(count); k += Stage::BLOCK)
            work(k, tensor.at(Offset(first)) - lead() + k * LANES);
    }
};

template <int Operand, class T, class Stage>
INLINE InShared<Operand, T, Stage> in_shared(Plain<T> tensor, const Group<Stage> &group) {
    const Pack<Axis, Stage::RANK> axes = Stage::axes(group.args);
    Index all = 1;
    FOR_EACH (d, Stage::RANK)
        all *= axes[d].extent;
    const Index most = Stage::ROUNDS * Group<Stage>::TEAMS * axes[0].length,
                first = group.block * most;
    return {tensor, first, lesser(most, all - first)};
}

template <class Stage>
INLINE void run_stage_in_shared(const Arguments &args) {
    grid_stride(stage_blocks<Stage>(args), [&](Index block) {
        Stage::copy_in(args, Group<Stage>(args, block));
        finish_copies();
        ROLLED
        for (int round = 0; round < Stage::ROUNDS; round++) {
            Group<Stage> group(args, block, round);
            Stage::apply(args, group);
        }
        __syncthreads();
        Stage::copy_out(args, Group<Stage>(args, block));
    });
}
