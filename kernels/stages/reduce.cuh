// Reductions over a group: in each thread, then over its team. The order of the terms is fixed, so
// every launch gives the same bytes.
#pragma once

#include "pairs.cuh"
#include "team.cuh"

template <class T>
INLINE T highest() {
    if constexpr (is_real<T>)
        return T(bits_as<f32>(0x7F800000u));
    else
        return T(~0ull >> (64 - 8 * sizeof(T) + is_signed<T>));
}

struct Sum {
    template <class T>
    static INLINE T identity() {
        return T(0);
    }
    template <class T>
    static INLINE T apply(T a, T b) {
        return fn::add(a, b);
    }
};

struct Greatest {
    template <class T>
    static INLINE T identity() {
        if constexpr (is_real<T>)
            return -highest<T>();
        else
            return T(~highest<T>());
    }
    template <class T>
    static INLINE T apply(T a, T b) {
        return fn::max(a, b);
    }
};

struct Least {
    template <class T>
    static INLINE T identity() {
        return highest<T>();
    }
    template <class T>
    static INLINE T apply(T a, T b) {
        return fn::min(a, b);
    }
};

// What a thread has seen of its groups: of one, or of one for each lane.
template <class Op, class T, class Stage>
struct Reduction {
    static constexpr int N = Stage::VECTOR, GROUPS = Stage::ACROSS ? N : 1;
    using Terms = Pack<Pack<T, N>, Stage::UNROLL>;
    using Slab = typename Group<Stage>::Slab;

    Pack<T, GROUPS> own = splat<GROUPS>(Op::template identity<T>());

    INLINE void add(const Terms &terms, const Slab &slab) {
        accumulate(slab, [&](T so_far, int u, int k) { return Op::apply(so_far, terms[u][k]); });
    }

    INLINE void add_products(const Terms &a, const Terms &b, const Slab &slab) {
        accumulate(slab, [&](T sum, int u, int k) { return fn::fma(a[u][k], b[u][k], sum); });
    }

    // The extreme of f16 or bf16 values, or of their magnitudes. Where they are compared in pairs,
    // they also wait for the next pass in half the registers.
    template <bool Magnitudes, class Narrow>
    INLINE void add_narrow(const Pack<Pack<Narrow, N>, Stage::UNROLL> &terms, const Slab &slab) {
        const auto widened = [](f32 value) { return Magnitudes ? fabsf(value) : value; };
        if constexpr (pairs::can_compare && N > 1 && !Stage::ACROSS && !Stage::RAGGED) {
            // An idle thread's pack is one of its group's too, so it changes no extreme.
            const auto words = bits_as<Pack<u32, Stage::UNROLL * N / 2>>(terms);
            u32 pair = words[0];
            FOR_EACH (k, Stage::UNROLL * N / 2 - 1)
                pair = pairs::extreme<Narrow, same<Op, Greatest>, Magnitudes>(pair, words[k + 1]);
            const Pack<f32, 2> both = widen_pair(bits_as<Pack<Narrow, 2>>(pair));
            own[0] = Op::apply(own[0], Op::apply(widened(both[0]), widened(both[1])));
        } else {
            accumulate(slab, [&](T so_far, int u, int k) {
                return Op::apply(so_far, widened(convert<f32>(terms[u])[k]));
            });
        }
    }

    INLINE Pack<T, N> finish(Group<Stage> &group) {
        FOR_EACH (k, GROUPS)
            own[k] = reduce_team<Op>(own[k], group);
        return by_lane();
    }

    INLINE Pack<T, N> finish_mean(Group<Stage> &group, Index count) {
        FOR_EACH (k, GROUPS)
            own[k] = reduce_team<Op>(own[k], group) / T(count);
        return by_lane();
    }

  private:
    // `step` gives a group's value after lane k of pack u.
    template <class Step>
    INLINE void accumulate(const Slab &slab, Step step) {
        FOR_EACH (u, Stage::UNROLL) {
            Pack<T, GROUPS> more = own;
            // One instruction turns a mask into predicates, where comparisons take two a lane.
            const u32 valid = Stage::ACROSS ? ~0u : (1u << slab[u].end) - (1u << slab[u].begin);
            FOR_EACH (k, N)
                if (valid >> k & 1)
                    more[k % GROUPS] = step(more[k % GROUPS], u, k);
            FOR_EACH (k, GROUPS)
                own[k] = slab[u].counts ? more[k] : own[k];
        }
    }

    INLINE Pack<T, N> by_lane() const {
        Pack<T, N> result;
        FOR_EACH (k, N)
            result[k] = own[k % GROUPS];
        return result;
    }
};
