// The loop of a stage. A team of threads takes each group of elements, such as a row or a tile, and
// walks it in slabs of UNROLL packs a thread. `Stage` is generated, and has:
//
//     RANK, axes()  The axes, fastest first. Packs run along axis 0.
//     CUT           Bit d: axis d has several groups.
//     WALKED        Bit d: a group has several packs along axis d.
//     SHORT_RUNS    Bit d: the last group along axis d may be short.
//     TEAM          Threads for each group. More than BLOCK make a cluster.
//     ACROSS        Neighbouring lanes and threads are in different groups, as in column sums.
//     RAGGED        A pack may be partial.
//     MOST_SHIFT    A row's first pack starts up to so many lanes early, to be aligned.
//     shift()       How many that is for one row.
//     RESIDENT      A group is a single slab, which stays in registers.
//     WHOLE_PACKS   How many of a thread's packs surely end within a resident row.
//     ROUNDS        How many groups a team takes, one after the other. See shared.cuh.
//     SPLIT         The last axis numbers the parts of a group, and each part has a team.
#pragma once

#include "arguments.cuh"
#include "cluster.cuh"

// An axis is cut into runs of `length`, and the last run may be short.
struct Axis {
    Index extent, length;
};

// A pack's place. Its first lane may lie before the row, and `at` then wraps.
template <int Rank, int N>
struct Item {
    Pack<Index, Rank> at;
    int begin, end; // The lanes that are within the group.
    bool counts;    // An idle thread loads a valid pack, and neither counts nor stores it.
    bool stores;    // Nor does a spare team store its packs.

    INLINE Pack<Index, Rank> lane(int k) const {
        Pack<Index, Rank> coordinates = at;
        coordinates[0] += k;
        return coordinates;
    }
    INLINE bool has(int k) const {
        return stores & (k >= begin) & (k < end);
    }
};

// An exported launcher shares these with its kernels.
#define ON_HOST_TOO __host__ INLINE

template <class T, class Divisor>
ON_HOST_TOO T cdiv(T a, Divisor b) {
    return (a + T(b) - 1) / T(b);
}

template <class Stage>
ON_HOST_TOO Index groups_along(const Arguments &args, int d) {
    const Axis axis = Stage::axes(args).lanes[d];
    return Stage::CUT >> d & 1 ? cdiv(axis.extent, axis.length) : 1;
}

template <class Stage>
ON_HOST_TOO Index stage_blocks(const Arguments &args) {
    Index groups = 1;
    FOR_EACH (d, Stage::RANK)
        groups *= groups_along<Stage>(args, d);
    if constexpr (Stage::TEAM > Stage::BLOCK)
        return groups * (Stage::TEAM / Stage::BLOCK);
    else
        return cdiv(groups, Stage::BLOCK / Stage::TEAM * Stage::ROUNDS);
}

// A position's coordinates along the axes in `Mask`. The slowest needs no division.
template <u32 Mask, int Rank>
INLINE Pack<Index, Rank> unravel(Index position, const Pack<Index, Rank> &counts) {
    Pack<Index, Rank> coordinates = {};
    FOR_EACH (d, Rank) {
        if (Mask >> d == 1) {
            coordinates[d] = position;
        } else if (Mask >> d & 1) {
            coordinates[d] = position % counts[d];
            position /= counts[d];
        }
    }
    return coordinates;
}

template <u32 Mask, int Rank>
INLINE Index product(const Pack<Index, Rank> &counts) {
    Index all = 1;
    FOR_EACH (d, Rank)
        all *= Mask >> d & 1 ? counts[d] : 1;
    return all;
}

template <class Stage>
struct Group {
    static constexpr int RANK = Stage::RANK, N = Stage::VECTOR;
    // An exported file may be compiled for a GPU without clusters. One block then takes a cluster's
    // group, and reads it again for each pass.
    static constexpr bool LACKS_CLUSTER = Stage::TEAM > Stage::BLOCK &&PTX_ARCH < 900;
    static constexpr bool RESIDENT = Stage::RESIDENT && !LACKS_CLUSTER;
    static constexpr int TEAM = LACKS_CLUSTER ? Stage::BLOCK : Stage::TEAM;
    static constexpr int CLUSTER = TEAM > Stage::BLOCK ? TEAM / Stage::BLOCK : 1;
    static constexpr int TEAMS = CLUSTER > 1 ? 1 : Stage::BLOCK / TEAM; // In a block.
    using Slab = Pack<Item<RANK, N>, Stage::UNROLL>;

    const Arguments &args;
    Pack<Index, RANK> first, lengths, steps;
    Index block;       // Its turn in the grid-stride loop.
    Index member;      // Of the team.
    bool exists;       // The last block's spare teams repeat the last group, to meet its barriers.
    u32 exchanges = 0; // Counts those through shared memory.

    static INLINE Pack<Index, RANK> counts(const Arguments &args) {
        Pack<Index, RANK> groups;
        FOR_EACH (d, RANK)
            groups[d] = groups_along<Stage>(args, d);
        return groups;
    }

    INLINE Group(const Arguments &arguments, Index turn, int round = 0)
        : args(arguments), block(turn) {
        const u32 thread = threadIdx.x;
#if PTX_ARCH
        __builtin_assume(thread < Stage::BLOCK);
#endif
        member = Stage::ACROSS ? thread / TEAMS : block % CLUSTER * Stage::BLOCK + thread % TEAM;
        Index number = (block / CLUSTER * Stage::ROUNDS + round) * TEAMS +
                       (Stage::ACROSS ? thread % TEAMS : thread / TEAM);
        const Index last = product<Stage::CUT>(counts(args)) - 1;
        exists = TEAMS == 1 || number <= last;
        first = unravel<Stage::CUT>(exists ? number : last, counts(args));

        const Pack<Axis, RANK> axes = Stage::axes(args);
        FOR_EACH (d, RANK) {
            first[d] *= axes[d].length;
            steps[d] = lengths[d] = axes[d].length;
            if (Stage::SHORT_RUNS >> d & 1)
                lengths[d] = lesser(axes[d].length, axes[d].extent - first[d]);
        }
        steps[0] = cdiv(steps[0] + Stage::MOST_SHIFT, N);
    }

    // The group's first element, for what is the same in all of it. One thread stores that.
    INLINE Item<RANK, N> item() const {
        return {first, 0, Stage::ACROSS && Stage::RAGGED ? int(lengths[0]) : N, true,
                exists && member == 0};
    }

    // How many elements it has along the axes in `Mask`.
    template <u32 Mask>
    INLINE Index size() const {
        return product<Mask>(lengths);
    }

    template <class Work>
    INLINE void for_each_slab(Work work) const {
        constexpr Index slab_packs = TEAM * Stage::UNROLL;
        Index begin = 0, end = product<Stage::WALKED>(steps);
        if constexpr (Stage::SPLIT) {
            Index parts = Stage::axes(args)[RANK - 1].extent;
            Index share = cdiv(cdiv(end, slab_packs), parts) * slab_packs;
            begin = first[RANK - 1] * share;
            end = lesser(end, begin + share);
        }
        if constexpr (RESIDENT) {
            work(slab());
        } else {
            // Only the last slab can have idle threads, so the loop needs no masks.
            ROLLED
            for (; begin + slab_packs <= end; begin += slab_packs)
                work(slab_at(begin, slab_packs));
            if (slab_packs > 1 && begin < end)
                work(slab_at(begin, end - begin));
        }
    }

    // The only slab of a resident group.
    INLINE Slab slab() const {
        return slab_at(0, product<Stage::WALKED>(steps));
    }

  private:
    INLINE Slab slab_at(Index begin, Index packs) const {
        Slab items;
        FOR_EACH (u, Stage::UNROLL) {
            const Index position = u * TEAM + member;
            const bool active = Index(u + 1) * TEAM <= packs || position < packs;
            items[u] = RESIDENT && u < Stage::WHOLE_PACKS
                           ? inner_item(position, u == 0)
                           : item_at(active ? begin + position : 0, active);
        }
        return items;
    }

    INLINE Item<RANK, N> inner_item(Index position, bool may_start_early) const {
        Item<RANK, N> pack = {first, 0, N, true, exists};
        Offset column = Offset(position * N);
        if constexpr (Stage::MOST_SHIFT > 0) {
            column -= Stage::shift(args, first);
            pack.begin = may_start_early ? int(greater(-column, Offset(0))) : 0;
        }
        pack.at[0] += column;
        return pack;
    }

    INLINE Item<RANK, N> item_at(Index position, bool active) const {
        const Pack<Index, RANK> step = unravel<Stage::WALKED>(position, steps);
        Item<RANK, N> pack = item();
        UNROLLED
        for (int d = 1; d < RANK; d++) {
            bool is_within =
                !((Stage::WALKED & Stage::SHORT_RUNS) >> d & 1) || step[d] < lengths[d];
            pack.at[d] += is_within ? step[d] : 0;
            active &= is_within;
        }
        if constexpr (Stage::WALKED & 1) {
            Offset shift = 0, length = Offset(lengths[0]);
            if constexpr (Stage::MOST_SHIFT > 0)
                shift = Stage::shift(args, pack.at);
            Offset column = Offset(step[0] * N) - shift;
            if ((Stage::SHORT_RUNS & 1 || Stage::MOST_SHIFT) && column >= length) {
                column = -shift;
                active = false;
            }
            pack.at[0] += column;
            if constexpr (Stage::MOST_SHIFT > 0)
                pack.begin = int(greater(-column, Offset(0)));
            if constexpr (Stage::RAGGED)
                pack.end = int(lesser(length - column, Offset(N)));
        }
        pack.counts = active;
        pack.stores = active && exists;
        return pack;
    }
};

template <class Stage>
INLINE void run_stage(const Arguments &args) {
    if constexpr (Group<Stage>::LACKS_CLUSTER)
        if (blockIdx.x >= stage_blocks<Stage>(args) / (Stage::TEAM / Stage::BLOCK))
            return;
    if constexpr (Group<Stage>::CLUSTER > 1)
        start_cluster();
    grid_stride(stage_blocks<Stage>(args), [&](Index block) {
        Group<Stage> group(args, block);
        Stage::apply(args, group);
        if (!ONE_PASS && group.exchanges)
            __syncthreads();
    });
}

// A plain grid-stride loop, for the kernels that prepare memory.
template <class Work>
INLINE void for_each_thread(u64 count, Work work) {
    ROLLED
    for (u64 k = u64(blockIdx.x) * blockDim.x + threadIdx.x; k < count;
         k += u64(gridDim.x) * blockDim.x)
        work(k);
}
