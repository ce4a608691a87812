// The end of randperm where the device has sorted by the keys' leading bits alone. Keys that agree
// in those form a bin, which one block finishes in shared memory. Uniform keys make that cheap:
// counting by the next bits leaves about one key to a cell, and within a cell all are compared.
//
// The planner takes just enough bits to leave bins of at most 1536 keys on average, and a block has
// room for 2048. A bin overflows with a chance below 10^-33, and its case would fail the check.
// When `key_bits` is under log2 n, or the block is no multiple of 32, the keys are sorted whole and
// randperm_runs.cuh finishes instead. The permutation is the same either way.
#pragma once

#include "randperm.cuh"

// A thread for each bin searches for its first key.
template <class Key>
INLINE void find_bins(const Arguments &a) {
    const Key *keys = (const Key *)a.tensors[KEYS];
    Index bins = Index(a.sizes[BIN_COUNT]);
    grid_stride((bins + BLOCK - 1) / BLOCK, [&](Index slab) {
        Index bin = slab * BLOCK + threadIdx.x, low = 0, high = Index(a.sizes[COUNT]);
        if (bin >= bins)
            return;
        while (low < high) {
            Index middle = low + (high - low) / 2;
            if (keys[middle] >> a.sizes[BITS_IN_BIN] < bin)
                low = middle + 1;
            else
                high = middle;
        }
        ((Index *)a.tensors[BIN_STARTS])[bin] = low;
    });
}

// The sum of `value` over the block's earlier threads. Every warp must be whole.
INLINE u32 sum_before_thread(u32 value) {
    constexpr int lanes = 32;
    __shared__ u32 warp_sums[BLOCK / lanes];
    u32 lane = thread_in_block() % lanes, warp = thread_in_block() / lanes, sum = value;
    UNROLLED
    for (u32 distance = 1; distance < lanes; distance *= 2) {
        u32 earlier = __shfl_up_sync(~0u, sum, distance);
        sum += lane >= distance ? earlier : 0;
    }
    if (lane == lanes - 1)
        warp_sums[warp] = sum;
    __syncthreads();
    FOR_EACH (k, BLOCK / lanes - 1)
        sum += u32(k) < warp ? warp_sums[k] : 0;
    return sum - value;
}

// Where Fisher-Yates takes the entry at `place` in the run of `length` that begins at `start`.
template <class Shuffle>
INLINE u32 place_after_shuffle(const Arguments &a, Index start, u32 length, u32 place) {
    Shuffle shuffle(a, start);
    ROLLED
    for (u32 last = length - 1; last > 0; last--) {
        u32 other = u32(shuffle.partner(start + last, last + 1));
        place = place == last ? other : place == other ? last : place;
    }
    return place;
}

// Has room for 2^CellBits entries, and as many cells.
template <class Key, int CellBits>
struct Bin {
    static constexpr u32 capacity = 1 << CellBits;
    static constexpr int per_thread = (capacity + BLOCK - 1) / BLOCK;
    struct alignas(8) Entry {
        Key key;
        Index index;
    };
    using Counts = Pack<u32, per_thread>;

    alignas(16) u32 cell_starts[BLOCK * per_thread + 1];
    Entry entries[capacity];

    static INLINE u32 cell_of(const Arguments &a, Key key) {
        return u32(key >> greater(int(a.sizes[BITS_IN_BIN]) - CellBits, 0)) % capacity;
    }

    INLINE void turn_counts_into_starts() {
        u32 *cells = cell_starts + thread_in_block() * per_thread, sum = 0;
        Counts before;
        FOR_EACH (k, per_thread) {
            before[k] = sum;
            sum += cells[k];
        }
        u32 start = sum_before_thread(sum);
        FOR_EACH (k, per_thread)
            cells[k] = start + before[k];
        if (thread_in_block() == BLOCK - 1)
            cells[per_thread] = start + sum;
    }

    // A counting sort by cell. Within a cell, the order is left to chance.
    INLINE void fill(const Arguments &a, Index first, u32 count) {
        Entry mine[per_thread];
        const Key *keys = (const Key *)a.tensors[KEYS] + first + thread_in_block();
        const Index *indices = (const Index *)a.tensors[INDICES] + first + thread_in_block();
        int left = int(count - thread_in_block());
        FOR_EACH (k, per_thread) {
            mine[k] = {};
            if (k * BLOCK < left)
                mine[k] = {keys[k * BLOCK], indices[k * BLOCK]};
        }
        FOR_EACH (k, per_thread)
            cell_starts[thread_in_block() * per_thread + k] = 0;
        __syncthreads();
        Counts arrivals = {};
        FOR_EACH (k, per_thread)
            if (k * BLOCK < left)
                arrivals[k] = atomicAdd(&cell_starts[cell_of(a, mine[k].key)], 1u);
        __syncthreads();
        turn_counts_into_starts();
        __syncthreads();
        FOR_EACH (k, per_thread)
            if (k * BLOCK < left)
                entries[cell_starts[cell_of(a, mine[k].key)] + arrivals[k]] = mine[k];
        __syncthreads();
    }

    // Where an entry ends up, in a bin that begins at `first`.
    template <class Shuffle>
    INLINE Index place_of(const Arguments &a, Index first, Entry entry) const {
        u32 cell = cell_of(a, entry.key), start = cell_starts[cell], end = cell_starts[cell + 1];
        u32 smaller = 0, equal = 0, earlier = 0;
        ROLLED
        for (u32 k = start; k < end; k++) {
            Entry other = entries[k];
            smaller += other.key < entry.key;
            equal += other.key == entry.key;
            earlier += other.key == entry.key && other.index < entry.index;
        }
        Index run = first + start + smaller;
        return equal == 1 ? run : run + place_after_shuffle<Shuffle>(a, run, equal, earlier);
    }
};

template <class Key, int CellBits, class Shuffle, class D, class Layout>
INLINE void finish_bins(const Arguments &a) {
    __shared__ Bin<Key, CellBits> bin;
    const Index *starts = (const Index *)a.tensors[BIN_STARTS];
    Index bins = Index(a.sizes[BIN_COUNT]);
    grid_stride(bins, [&](Index number) {
        Index first = number > 0 ? starts[number] : 0;
        Index end = number + 1 < bins ? starts[number + 1] : Index(a.sizes[COUNT]);
        // The planner makes an overflow all but impossible. It would leave outputs unwritten.
        u32 count = u32(lesser(end - first, Index(bin.capacity)));
        bin.fill(a, first, count);
        ROLLED
        for (u32 k = thread_in_block(); k < count; k += BLOCK) {
            auto entry = bin.entries[k];
            Index place = bin.template place_of<Shuffle>(a, first, entry);
            ((D *)a.tensors[OUT])[Layout::at(place)] = convert<D>(entry.index);
        }
        if constexpr (!ONE_PASS)
            __syncthreads();
    });
}
