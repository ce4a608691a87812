/* What a reduction may give, whatever the order of its terms.
 *
 * An addition is off by at most u times its result, where u is 2^-24 in f32, and by no more than
 * its smaller operand. So k large terms cost k - 1 roundings at the size of the greatest partial
 * sum, and the small terms cost at most their own sum. For 4096 ordinary squares that is 2.4e-4 of
 * the result, as much as one term. For 16 spikes among zeros it is 9e-7. And where all terms are
 * multiples of q, and no partial sum exceeds q / u, nothing is rounded at all. */
#include "check/formula/integer_math.h"
#include "check/stages/terms.h"

enum {
    /* An online softmax may rescale its sum at each term: an exp, its argument and a product. */
    ONLINE_ROUNDINGS = 7,
    /* In a step of Welford's: two differences, a quotient and a product, with as many to spare. */
    WELFORD_ROUNDINGS = 8,
    JOINED_ROUNDINGS = 4 * WELFORD_ROUNDINGS, /* When the parts of a block of threads are joined. */
    TERM_ROUNDINGS = 8, /* What a term's own operations may add, for `radius`. */
};

struct float_sum {
    const struct terms *terms;
    const struct reduction *reduction;
    enum accuracy level;
    double u, count;
    double reach; /* Of the partial sums. */
    double error;
};

static bool is_power_of_two(uint64_t value) {
    return (value & (value - 1)) == 0;
}

static bool is_scaled(const struct float_sum *sum) {
    return sum->reach > 0 && (sum->reduction->is_scaled || (sum->reduction->op == NODE_MEAN &&
                                                            !is_power_of_two(sum->terms->count)));
}

/* Terms that are scaled one by one are no longer exact. A centre has Welford's bound instead. */
static bool is_exact(const struct float_sum *sum) {
    const struct reduction *reduction = sum->reduction;
    return sum->reach * sum->u <= sum->terms->quantum && !reduction->is_online &&
           !reduction->is_variance &&
           !(is_scaled(sum) && sum->level > ACCURACY_STRICT && !reduction->is_centre);
}

/* Welford's sum of squares is rounded at every step once the running mean has left 0, for zeros
 * too. Before that it is not, but a kernel that walks the other way makes such steps, whose
 * roundings are random and grow with the root of their number. */
static double rounding_steps(const struct float_sum *sum) {
    const struct terms *terms = sum->terms;
    double steps = terms->large_count ? (double)terms->large_count - 1 : 0;
    if (sum->reduction->is_online)
        return ONLINE_ROUNDINGS * (steps + 1);
    if (sum->reduction->is_variance)
        return fmax(steps, (double)terms->tail) + sqrt(sum->count) + WELFORD_ROUNDINGS;
    return steps;
}

static double summation_error(const struct float_sum *sum) {
    const struct terms *terms = sum->terms;
    double growth = 1 + sum->count * sum->u;
    double largest_sum = fmin(sum->reach * growth, terms->positive + terms->negative);
    return rounding_steps(sum) * sum->u * largest_sum +
           fmin(terms->small * (2 * growth - 1), sum->count * sum->u * largest_sum);
}

/* The error of a running mean, times the count. Each step rounds the mean so far, and joining two
 * parts may cancel the largest term. But a mean that has strayed by e is pulled back by e / i at
 * step i, until that is less than a rounding. That leaves about the root of the spread times a
 * rounding: 0.007 for 200 give or take 1. */
static double running_mean_error(const struct float_sum *sum) {
    const struct terms *terms = sum->terms;
    double rounding = 2 * sum->u * terms->largest, spread = terms->top_high - terms->bottom_low;
    return sum->count * (4 * rounding + fmin(sum->u * sum->reach, 4 * sqrt(spread * rounding)));
}

static double error_of(const struct float_sum *sum) {
    double least_normal = sum->reduction->type == DTYPE_F64 ? DBL_MIN : FLT_MIN, error = 0;
    if (!is_exact(sum)) {
        /* The sums here are rounded too, which matters in f64. */
        error = summation_error(sum) * (1 + DBL_EPSILON / 2 / sum->u);
        if (sum->level > ACCURACY_STRICT && is_scaled(sum)) /* The terms may underflow. */
            error += sum->count * sum->count * least_normal * sum->u;
    }
    enum fusion fusion = sum->reduction->fusion;
    if (sum->count > 1 &&
        (is_exact(sum) ? fusion == FUSION_SEEMS_EXACT : fusion != FUSION_IS_SHOWN))
        error += sum->u * (sum->terms->positive + sum->terms->negative);
    /* On a GPU, atomicAdd flushes subnormal floats whatever the compiler's options. */
    if (sum->reduction->type == DTYPE_F32 && sum->terms->quantum < least_normal)
        error += sum->count * least_normal;
    /* For some rows, PyTorch's rms_norm adds the squared mean to Welford's variance. */
    if (sum->reduction->is_square && sum->level >= ACCURACY_EAGER)
        error += JOINED_ROUNDINGS * sum->u * sum->reach;
    return sum->reduction->is_centre ? fmax(error, running_mean_error(sum)) : error;
}

/* Terms of one sign cannot cancel, so their sum shrinks by a factor and never reaches 0. */
static struct interval finite_sums(const struct float_sum *sum) {
    const struct terms *terms = sum->terms;
    double low = terms->low - sum->error, high = terms->high + sum->error;
    double shrink = 1 + (rounding_steps(sum) + 2 * sum->count + WELFORD_ROUNDINGS) * sum->u;
    bool may_underflow = sum->reach < sum->count * sum->count * FLT_MIN;
    if (terms->negative == 0)
        low = fmax(low, may_underflow ? 0 : terms->low / shrink);
    if (terms->positive == 0)
        high = fmin(high, may_underflow ? 0 : terms->high / shrink);
    return (struct interval){low == 0 && (terms->negative > 0 || terms->has_negative_zero) ? -0.0
                             : low == 0                                                    ? 0
                                                                                           : low,
                             high == 0 ? 0 : high, false};
}

/* A product with the reciprocal, or a quotient, of a count that may itself be rounded. */
static struct interval divided(const struct float_sum *sum, struct interval set, uint64_t divisor) {
    number slack = is_power_of_two(divisor) && sum->level < ACCURACY_FAST ? 0
                   : sum->level < ACCURACY_FAST                           ? 3 * sum->u
                                                                          : 6 * sum->u;
    return (struct interval){set.low * (set.low < 0 ? 1 + slack : 1 - slack) / divisor,
                             set.high * (set.high < 0 ? 1 - slack : 1 + slack) / divisor, false};
}

static number rounded(enum dtype type, number value) {
    return type == DTYPE_F32 ? (float)value : dtype_round(type, value);
}

static struct bound bound_of(struct interval set, double best, double radius) {
    bool is_number = interval_has_numbers(set);
    return (struct bound){.low = is_number ? (double)set.low : NAN,
                          .high = is_number ? (double)set.high : NAN,
                          .best = best,
                          .radius = (float)radius,
                          .may_be_nan = is_number && set.has_nan};
}

/* A partial sum may overflow although the whole does not. */
static struct interval with_infinities(const struct float_sum *sum, struct interval set) {
    const struct terms *terms = sum->terms;
    double most = (double)dtypes[sum->reduction->type].highest, error = sum->error;
    bool sinks = terms->may_overflow[0] || (terms->negative > 0 && terms->negative + error > most);
    bool rises = terms->may_overflow[1] || (terms->positive > 0 && terms->positive + error > most);
    bool is_running =
        sum->reduction->is_centre || sum->reduction->is_square || sum->reduction->is_variance;
    if (terms->must_be_nan || terms->must_overflow[0] || terms->must_overflow[1])
        set = interval_empty();
    if (sinks && !terms->must_be_nan && !terms->must_overflow[1])
        set = interval_hull(set, interval_of(-INFINITY));
    if (rises && !terms->must_be_nan && !terms->must_overflow[0])
        set = interval_hull(set, interval_of(INFINITY));
    set.has_nan = terms->may_be_nan || (sinks && rises) || (is_running && (sinks || rises));
    return set;
}

static struct bound sum_bound(const struct terms *terms, const struct reduction *reduction,
                              enum accuracy level, uint64_t divisor) {
    struct float_sum sum = {terms,
                            reduction,
                            level,
                            reduction->roundoff,
                            (double)terms->count,
                            .reach = fmax(terms->positive, terms->negative)};
    sum.error = error_of(&sum);
    bool is_mean = reduction->op == NODE_MEAN;
    if (is_mean && divisor == 0)
        return bound_of(interval_of(NAN), NAN, 0);
    struct interval set = finite_sums(&sum);
    set = is_mean ? divided(&sum, set, divisor) : set;
    set = (struct interval){rounded(reduction->type, set.low), rounded(reduction->type, set.high),
                            false};
    double share = terms->best != 0 ? terms->magnitude / fabs(terms->best) : 0;
    return bound_of(with_infinities(&sum, set), terms->best / (is_mean ? (double)divisor : 1),
                    fmin((rounding_steps(&sum) + TERM_ROUNDINGS) * sum.u * share, 1));
}

static struct bound extreme_bound(const struct terms *terms, const struct reduction *reduction) {
    bool is_max = reduction->op == NODE_AMAX;
    struct interval set = {is_max ? terms->top_low : terms->bottom_low,
                           is_max ? terms->top_high : terms->bottom_high, terms->may_be_nan};
    set.low = set.low == 0 ? (terms->has_negative_zero ? -0.0L : 0) : set.low;
    set.high = set.high == 0 ? 0 : set.high;
    double u = reduction->roundoff;
    return bound_of(terms->must_be_nan ? interval_of(NAN) : set,
                    is_max ? terms->top_best : terms->bottom_best,
                    set.low < set.high ? TERM_ROUNDINGS * u : 0);
}

/* A sum wraps. Ends that wrap a different number of times enclose nothing. */
static struct bound integer_bound(const struct terms *terms, enum dtype type) {
    const struct dtype_info *info = &dtypes[type];
    if (terms->least != terms->greatest &&
        (terms->least < (__int128)info->lowest || terms->greatest > (__int128)info->highest))
        return (struct bound){.least = integer_from_number(info->lowest),
                              .greatest = integer_from_number(info->highest)};
    return (struct bound){.least = (uint64_t)terms->least, .greatest = (uint64_t)terms->greatest};
}

struct bound terms_bound(const struct terms *terms, const struct reduction *reduction,
                         enum accuracy level, uint64_t divisor) {
    if (terms->is_undefined)
        return (struct bound){.undefined = terms->undefined, .is_undefined = true};
    if (!dtype_is_float(reduction->type))
        return integer_bound(terms, reduction->type);
    return node_ops[reduction->op].sums ? sum_bound(terms, reduction, level, divisor)
                                        : extreme_bound(terms, reduction);
}
