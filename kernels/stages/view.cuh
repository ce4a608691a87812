// A tensor as a stage sees it: a map from coordinates to offsets, and how a pack's lanes lie.
#pragma once

#include "elements.cuh"
#include "group.cuh"

// All lanes are one element; they are neighbours in memory; or each needs an offset of its own.
enum Lanes { SHARED, ADJACENT, SCATTERED };

// The values of i or index[k], which are offsets with no tensor behind them.
template <Lanes Kind, int Misalignment, class Map, int Rank, int N>
struct Positions {
    static constexpr bool consecutive = Kind == ADJACENT && Misalignment == 0;
    Map offset;
    Item<Rank, N> item;

    INLINE Index index(int lane) const {
        if constexpr (Kind == SCATTERED)
            return offset(item.lane(clamped(lane, item.begin, item.end - 1)));
        else
            return offset(item.lane(item.begin)) + (Kind == ADJACENT ? lane - item.begin : 0);
    }
    INLINE Pack<i64, N> pack() const {
        Pack<i64, N> values;
        // Written so, a gather can see that adjacent lanes count up.
        const i64 first = i64(index(item.begin)) - item.begin;
        FOR_EACH (k, N)
            values[k] = Kind == ADJACENT ? i64(u64(first) + k) : i64(index(k));
        return values;
    }
};

template <Lanes Kind, int Misalignment, class Map, int Rank, int N>
INLINE Positions<Kind, Misalignment, Map, Rank, N> positions(Map offset, Item<Rank, N> item) {
    return {offset, item};
}

// The packs of a resident group, which every pass finds in registers.
template <class Packs>
struct Held {
    Packs packs;

    template <class Slab>
    INLINE Packs load(const Slab &) const {
        return packs;
    }
};

// Where elements share one of the tensor's, the first of them stores it.
template <Lanes Kind, int Misalignment, class Elements, class Map, class IsFirst>
struct View {
    using T = typename Elements::Type;
    Elements elements;
    Map offset;
    IsFirst is_first;

    template <int Rank, int N>
    INLINE Loaded<T, N> load(const Item<Rank, N> &item) const {
        const auto lanes = positions<Kind, Misalignment>(offset, item);
        if constexpr (Kind == ADJACENT) {
            return elements.template load_run<Misalignment, N>(Offset(lanes.index(0)), item.begin,
                                                               item.end);
        } else {
            Pack<T, N> pack;
            FOR_EACH (k, N)
                pack[k] = Kind == SHARED && k > 0 ? pack[0] : elements.load(Offset(lanes.index(k)));
            return Loaded<T, N>::from(pack);
        }
    }

    template <int Rank, int N>
    INLINE void store(const Item<Rank, N> &item, const Pack<T, N> &pack) const {
        const auto lanes = positions<Kind, Misalignment>(offset, item);
        if constexpr (Kind == SCATTERED) {
            FOR_EACH (k, N)
                if (item.has(k) && is_first(item.lane(k)))
                    elements.store(Offset(lanes.index(k)), pack[k]);
        } else if (item.stores && is_first(item.lane(item.begin))) {
            if constexpr (Kind == SHARED)
                elements.store(Offset(lanes.index(0)), pack[0]);
            else
                elements.template store_run<Misalignment>(Offset(lanes.index(0)), pack, item.begin,
                                                          item.end);
        }
    }

    template <int Rank, int N, int Count>
    INLINE Pack<Loaded<T, N>, Count> load(const Pack<Item<Rank, N>, Count> &slab) const {
        Pack<Loaded<T, N>, Count> packs;
        FOR_EACH (u, Count)
            packs[u] = load(slab[u]);
        return packs;
    }

    // What the passes load from.
    template <class Stage>
    INLINE auto open(const Group<Stage> &group) const {
        if constexpr (Group<Stage>::RESIDENT)
            return Held<decltype(load(group.slab()))>{load(group.slab())};
        else
            return *this;
    }

    template <int Rank, int N, int Count>
    INLINE void store(const Pack<Item<Rank, N>, Count> &slab,
                      const Pack<Pack<T, N>, Count> &packs) const {
        FOR_EACH (u, Count)
            store(slab[u], packs[u]);
    }
};

struct EveryElement {
    template <class Coordinates>
    INLINE bool operator()(const Coordinates &) const {
        return true;
    }
};

template <Lanes Kind, int Misalignment, class Elements, class Map, class IsFirst = EveryElement>
INLINE View<Kind, Misalignment, Elements, Map, IsFirst> view(Elements elements, Map offset,
                                                             IsFirst is_first = {}) {
    return {elements, offset, is_first};
}
