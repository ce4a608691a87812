// Two reductions in one pass, for a group that does not fit in registers. The second depends on the
// first's result, so it is kept relative to the result so far, and corrected when that moves.
#pragma once

#include "reduce.cuh"

// amax(x) and sum(exp(x - amax(x))) (Milakov and Gimelshein, 2018).
template <class T, class Stage, class Exp>
struct OnlineSoftmax {
    using Maximum = Reduction<Greatest, T, Stage>;
    using Terms = typename Maximum::Terms;
    static constexpr int N = Maximum::N, GROUPS = Maximum::GROUPS;

    Exp exponential;
    Maximum maximum;
    Reduction<Sum, T, Stage> sum;

    // `weights` are the sums of a split group's parts, whose maxima are then `x`.
    INLINE void add(Terms x, const typename Maximum::Slab &slab, const Terms *weights = nullptr) {
        const Pack<T, GROUPS> before = maximum.own;
        maximum.add(x, slab);
        rescale<false>(before);
        FOR_EACH (u, Stage::UNROLL)
            FOR_EACH (k, N) {
                x[u][k] = exponential(fn::subtract(x[u][k], base<false>(k % GROUPS)));
                if (weights)
                    x[u][k] = fn::multiply(x[u][k], (*weights)[u][k]);
            }
        sum.add(x, slab);
    }

    // Gives the maximum. `sum` is then ready to be finished.
    INLINE Pack<T, N> finish(Group<Stage> &group) {
        const Pack<T, GROUPS> before = maximum.own;
        const Pack<T, N> result = maximum.finish(group);
        rescale<!Stage::SPLIT>(before);
        return result;
    }

  private:
    // A run of -inf must not give NaN, as -inf - -inf would, unless it is the whole group.
    template <bool IsFinal>
    INLINE T base(int k) const {
        return !IsFinal && maximum.own[k] == -highest<T>() ? T(0) : maximum.own[k];
    }

    template <bool IsFinal>
    INLINE void rescale(const Pack<T, GROUPS> &before) {
        FOR_EACH (k, GROUPS)
            sum.own[k] =
                fn::multiply(sum.own[k], exponential(fn::subtract(before[k], base<IsFinal>(k))));
    }
};

template <class T, class Stage, class Exp>
INLINE OnlineSoftmax<T, Stage, Exp> online_softmax(Exp exponential) {
    return {exponential, {}, {}};
}

// mean(x) and the sum of (x - mean(x)) squared (Chan, Golub and LeVeque, 1979). When the mean of n
// values moves by d, their squares grow by n * d * d.
template <class Stage>
struct OnlineVariance {
    using Sums = Reduction<Sum, f32, Stage>;
    using Terms = typename Sums::Terms;
    using Slab = typename Sums::Slab;
    static constexpr int N = Sums::N, GROUPS = Sums::GROUPS;

    // What a part of a split group leaves, beside its total.
    struct Squares {
        f32 sum;
        u32 count;
    };

    Sums total, sum;
    Pack<f32, GROUPS> mean = {};
    Index count = 0;

    INLINE void add(Terms x, const Slab &slab) {
        Index more = 0;
        FOR_EACH (u, Stage::UNROLL)
            more += !slab[u].counts ? 0 : Stage::ACROSS ? 1 : slab[u].end - slab[u].begin;
        total.add(x, slab);
        move_mean(count + more);
        FOR_EACH (u, Stage::UNROLL)
            FOR_EACH (k, N)
                x[u][k] = fn::subtract(x[u][k], mean[k % GROUPS]);
        sum.add_products(x, x, slab);
    }

    INLINE void add(Terms totals, const Slab &slab,
                    const Pack<Pack<u64, 1>, Stage::UNROLL> *words) {
        const auto parts = bits_as<Pack<Squares, Stage::UNROLL>>(*words);
        Index more = 0;
        FOR_EACH (u, Stage::UNROLL)
            more += slab[u].counts ? parts[u].count : 0;
        total.add(totals, slab);
        move_mean(count + more);
        FOR_EACH (u, Stage::UNROLL) {
            const f32 size = f32(parts[u].count);
            totals[u][0] = moved(parts[u].sum, size, totals[u][0] / fmaxf(size, 1) - mean[0]);
        }
        sum.add(totals, slab);
    }

    // These two give a part's total and a group's mean. `sum` is then ready to be finished.
    INLINE Pack<f32, N> finish(Group<Stage> &group) {
        const Pack<f32, N> result = total.finish(group);
        move_mean(reduce_team<Sum>(count, group));
        return result;
    }
    INLINE Pack<f32, N> finish_mean(Group<Stage> &group, Index size) {
        const Pack<f32, N> result = total.finish_mean(group, size);
        FOR_EACH (k, GROUPS)
            sum.own[k] = moved(sum.own[k], f32(count), result[k] - mean[k]);
        return result;
    }

    INLINE Pack<u64, N> finish_part(Group<Stage> &group) {
        const Pack<f32, N> sums = sum.finish(group);
        Pack<u64, N> words;
        FOR_EACH (k, N)
            words[k] = bits_as<u64>(Squares{sums[k], u32(count)});
        return words;
    }

  private:
    static INLINE f32 moved(f32 squares, f32 size, f32 distance) {
        return fmaf(fn::multiply(size, distance), distance, squares);
    }

    INLINE void move_mean(Index new_count) {
        FOR_EACH (k, GROUPS) {
            const f32 next = total.own[k] / fmaxf(f32(new_count), 1);
            sum.own[k] = moved(sum.own[k], f32(count), next - mean[k]);
            mean[k] = next;
        }
        count = new_count;
    }
};
