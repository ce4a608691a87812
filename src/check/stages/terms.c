#include "check/stages/terms.h"

#include "check/formula/lanes.h"

static void merge_integers(struct terms *terms, enum node_op op, const struct terms *later) {
    if (node_ops[op].sums) {
        terms->least += later->least;
        terms->greatest += later->greatest;
        return;
    }
    bool is_max = op == NODE_AMAX;
    terms->least = (later->least > terms->least) == is_max ? later->least : terms->least;
    terms->greatest =
        (later->greatest > terms->greatest) == is_max ? later->greatest : terms->greatest;
}

/* The side whose largest term is small beside the other's has no large terms any more. */
static void merge_sizes(struct terms *terms, double roundoff, const struct terms *later,
                        bool is_in_order) {
    bool keeps_own = terms->large_count > 0 && terms->largest >= roundoff * later->largest;
    bool keeps_later = later->large_count > 0 && later->largest >= roundoff * terms->largest;
    terms->small = (keeps_own ? terms->small : terms->positive + terms->negative) +
                   (keeps_later ? later->small : later->positive + later->negative);
    terms->tail = !is_in_order ? terms->count + later->count
                  : keeps_own  ? terms->tail + later->count
                               : later->tail;
    terms->large_count =
        (keeps_own ? terms->large_count : 0) + (keeps_later ? later->large_count : 0);
    terms->largest = greater(terms->largest, later->largest);
}

void terms_merge(struct terms *terms, const struct reduction *reduction, const struct terms *later,
                 bool is_in_order) {
    if (later->is_undefined)
        terms_add_undefined(terms, later->undefined);
    if (later->count == 0 || terms->is_undefined)
        return;
    if (terms->count == 0) {
        *terms = *later;
        return;
    }
    merge_integers(terms, reduction->op, later);
    merge_sizes(terms, reduction->roundoff, later, is_in_order);
    terms->count += later->count;
    terms->low += later->low;
    terms->high += later->high;
    terms->best += later->best;
    terms->magnitude += later->magnitude;
    terms->positive += later->positive;
    terms->negative += later->negative;
    terms->top_low = greater(terms->top_low, later->top_low);
    terms->top_high = greater(terms->top_high, later->top_high);
    terms->top_best = greater(terms->top_best, later->top_best);
    terms->bottom_low = lesser(terms->bottom_low, later->bottom_low);
    terms->bottom_high = lesser(terms->bottom_high, later->bottom_high);
    terms->bottom_best = lesser(terms->bottom_best, later->bottom_best);
    terms->quantum = lesser(terms->quantum, later->quantum);
    terms->must_be_nan |= later->must_be_nan;
    terms->may_be_nan |= later->may_be_nan;
    terms->has_negative_zero |= later->has_negative_zero;
    for (int side = 0; side < 2; side++) {
        terms->must_overflow[side] |= later->must_overflow[side];
        terms->may_overflow[side] |= later->may_overflow[side];
    }
}

void terms_add_undefined(struct terms *terms, struct undefined undefined) {
    if (!terms->is_undefined)
        terms->undefined = undefined;
    terms->is_undefined = true;
}

/* The value of its lowest set bit: 0.25 for 2.75. Infinite for 0, which is a multiple of all. */
static ALWAYS_INLINE double quantum_of(double value) {
    uint64_t bits = double_bits(fabs(value));
    double rest = bits << 12 ? double_from_bits(bits & (bits - 1)) : 0;
    return value == 0 ? INFINITY : fabs(value) - rest;
}

static ALWAYS_INLINE double above(double a, double b) {
    return a > b ? a : b;
}

static ALWAYS_INLINE double below(double a, double b) {
    return a < b ? a : b;
}

/* An FMA adds a product without rounding it, so each term's interval takes in its true value. */
static ALWAYS_INLINE void sum_finite(const double *lows, const double *highs, const double *bests,
                                     size_t count, double least, struct terms *run) {
    double low = 0, high = 0, best = 0, magnitude = 0, positive = 0, negative = 0;
    double top = -INFINITY, bottom = INFINITY, quantum = INFINITY;
#pragma omp simd reduction(+ : low, high, best, magnitude, positive, negative)                     \
    reduction(max : top) reduction(min : bottom, quantum)
    for (size_t k = 0; k < count; k++) {
        double a = above(below(lows[k], bests[k]), least), b = above(highs[k], bests[k]);
        low += a;
        high += b;
        best += bests[k];
        magnitude += fabs(bests[k]);
        positive += above(b, 0);
        negative += above(-a, 0);
        top = above(top, b);
        bottom = below(bottom, a);
        quantum = below(quantum, a == b ? quantum_of(a) : 0);
    }
    *run = (struct terms){count,
                          low,
                          high,
                          best,
                          magnitude,
                          positive,
                          negative,
                          .top_high = top,
                          .bottom_low = bottom,
                          .quantum = quantum,
                          .largest = above(top, -bottom)};
}

static ALWAYS_INLINE void sort_by_size(const double *lows, const double *highs, const double *bests,
                                       size_t count, double threshold, struct terms *run) {
    double small = 0, first_large = (double)count, large_count = 0;
#pragma omp simd reduction(+ : small, large_count) reduction(min : first_large)
    for (size_t k = 0; k < count; k++) {
        double size = above(above(-lows[k], highs[k]), fabs(bests[k]));
        small += size > threshold ? 0 : size;
        large_count += size > threshold ? 1 : 0;
        first_large = below(first_large, size > threshold ? (double)(int)k : (double)count);
    }
    run->small = small;
    run->large_count = (uint64_t)large_count;
    run->tail = count - (uint64_t)first_large;
}

VECTORIZED static void find_extremes(const double *lows, const double *highs, const double *bests,
                                     size_t count, struct terms *run) {
    double top_low = -INFINITY, top_high = -INFINITY, top_best = -INFINITY;
    double bottom_low = INFINITY, bottom_high = INFINITY, bottom_best = INFINITY;
#pragma omp simd reduction(max                                                                     \
                           : top_low, top_high, top_best)                                          \
    reduction(min                                                                                  \
              : bottom_low, bottom_high, bottom_best)
    for (size_t k = 0; k < count; k++) {
        top_low = above(top_low, lows[k]);
        top_high = above(top_high, highs[k]);
        top_best = above(top_best, bests[k]);
        bottom_low = below(bottom_low, lows[k]);
        bottom_high = below(bottom_high, highs[k]);
        bottom_best = below(bottom_best, bests[k]);
    }
    *run = (struct terms){count,
                          .top_low = top_low,
                          .top_high = top_high,
                          .top_best = top_best,
                          .bottom_low = bottom_low,
                          .bottom_high = bottom_high,
                          .bottom_best = bottom_best};
}

enum { HAS_NEGATIVE_ZERO = 1, HAS_NON_FINITE = 2 };

VECTORIZED static uint64_t find_specials(const double *lows, const double *highs,
                                         const double *bests, size_t count) {
    uint64_t found = 0;
#pragma omp simd reduction(| : found)
    for (size_t k = 0; k < count; k++)
        found |= (double_bits(lows[k]) == double_bits(-0.0) ? HAS_NEGATIVE_ZERO : 0) |
                 (fabs(lows[k]) + fabs(highs[k]) + fabs(bests[k]) < INFINITY ? 0 : HAS_NON_FINITE);
    return found;
}

static ALWAYS_INLINE void set_to_sum(struct terms *run, const struct reduction *reduction,
                                     const double *low, const double *high, const double *best,
                                     size_t count) {
    sum_finite(low, high, best, count, reduction->is_square ? 0 : -INFINITY, run);
    sort_by_size(low, high, best, count, reduction->roundoff * run->largest, run);
}

VECTORIZED static void set_to_long_sum(struct terms *run, const struct reduction *reduction,
                                       const double *low, const double *high, const double *best,
                                       size_t count) {
    set_to_sum(run, reduction, low, high, best, count);
}

/* A scatter's terms come one by one, and setting up vectors would take most of their time. */
static void set_to_finite(struct terms *run, const struct reduction *reduction, const double *low,
                          const double *high, const double *best, size_t count) {
    if (!node_ops[reduction->op].sums)
        find_extremes(low, high, best, count, run);
    else if (count == 1)
        set_to_sum(run, reduction, low, high, best, 1);
    else
        set_to_long_sum(run, reduction, low, high, best, count);
}

void terms_add_floats(struct terms *terms, const struct reduction *reduction, const double *low,
                      const double *high, const double *best, size_t count) {
    uint64_t specials = find_specials(low, high, best, count);
    for (size_t k = 0; specials & HAS_NON_FINITE && k < count; k++)
        terms_add(terms, reduction,
                  isnan(low[k]) ? interval_of(NAN) : (struct interval){low[k], high[k], false},
                  best[k]);
    if (specials & HAS_NON_FINITE)
        return;
    /* A short row is one run, and copying that would cost as much as adding it up. */
    struct terms later, *run = terms->count == 0 && !terms->is_undefined ? terms : &later;
    set_to_finite(run, reduction, low, high, best, count);
    run->has_negative_zero = specials & HAS_NEGATIVE_ZERO;
    if (run == &later)
        terms_merge(terms, reduction, run, true);
}

/* An infinity is kept apart from the sums, and an end that is infinite counts as the largest
 * number. A term that is certainly infinite or NaN counts as 0. */
static struct terms any_float(const struct reduction *reduction, struct interval set, double best) {
    double low = (double)set.low, high = (double)set.high;
    bool is_number = interval_has_numbers(set);
    struct terms term = {.count = 1};
    if (node_ops[reduction->op].sums) {
        double most = (double)dtypes[reduction->type].highest;
        bool is_finite = is_number && low < INFINITY && high > -INFINITY;
        double least = is_finite ? fmax(low, -most) : 0,
               greatest = is_finite ? fmin(high, most) : 0;
        double within = best >= -most && best <= most ? best : least;
        set_to_finite(&term, reduction, &least, &greatest, is_finite ? &within : &least, 1);
        term.best = best;
        term.magnitude = fabs(best);
    } else if (is_number) {
        set_to_finite(&term, reduction, &low, &high, &best, 1);
    }
    if (isnan(best) || !is_number)
        term.top_best = term.bottom_best = best;
    term.must_be_nan = !is_number;
    term.may_be_nan = set.has_nan;
    term.has_negative_zero = is_number && interval_contains(set, -0.0L);
    term.may_overflow[0] = is_number && low == -INFINITY;
    term.may_overflow[1] = is_number && high == INFINITY;
    term.must_overflow[0] = is_number && high == -INFINITY;
    term.must_overflow[1] = is_number && low == INFINITY;
    return term;
}

void terms_add(struct terms *terms, const struct reduction *reduction, struct interval set,
               double best) {
    struct terms term =
        dtype_is_float(reduction->type)
            ? any_float(reduction, set, best)
            : (struct terms){1, .least = (__int128)set.low, .greatest = (__int128)set.high};
    terms_merge(terms, reduction, &term, true);
}
