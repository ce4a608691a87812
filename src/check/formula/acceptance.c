#include "check/formula/acceptance.h"

#include "check/judgement.h"
#include "check/prefilter.h"

/* Where the formula as written overflows, `fast` gets this many times the radius of `standard`. */
enum { FAST_RADIUS_SCALE = 4 };
/* The radius around an estimate that MPFR cannot improve on. */
enum { ESTIMATE_RADIUS_ULP = 8 };
enum { MOST_ROUNDINGS = 32 }; /* That count toward the margin for reordering. */

number estimate_truth(const struct strip *strip, size_t lane, int tensor) {
    int node = strip->c->program->results[tensor];
    return strip->values[node].integers ? strip_interval(strip, node, lane).low
                                        : strip_unrounded(strip, tensor)[lane];
}

/* The estimate makes the errors that widen the interval, but in 53 bits in place of `precision`. */
VECTORIZED static void scale_widths(struct values values, int precision, size_t first, size_t count,
                                    double *uncertainty) {
    double scale = ldexp(1, precision - DBL_MANT_DIG);
    EACH_LANE(count)
    uncertainty[k] = (values.high[first + k] - values.low[first + k]) * scale +
                     fabs(values.best[first + k]) * DBL_EPSILON;
}

void estimate_uncertainty(const struct strip *strip, int tensor, size_t first, size_t count,
                          double *uncertainty) {
    scale_widths(strip->values[node_before_store(strip->c->program, tensor)],
                 strip->analysis->precision, first, count, uncertainty);
    for (size_t k = 0; strip->has_deferred && k < count; k++)
        uncertainty[k] = strip->is_deferred[first + k] ? INFINITY : uncertainty[k];
}

bool candidate_is_uncertain(enum dtype dtype, const struct candidate *candidate) {
    number truth = candidate->truth.value;
    if (!isfinite(truth) || !isfinite(candidate->actual))
        return !isfinite(truth) || !(candidate->uncertainty <= 0.01 * fabsl(truth));
    number ulp = ulp_at(dtype, truth);
    return error_is_uncertain((double)(fabsl(candidate->actual - truth) / ulp),
                              (double)(candidate->uncertainty / ulp));
}

void candidate_refine(const struct strip *strict, struct candidate *candidate) {
    number estimate = candidate->truth.value;
    candidate->truth = truth_of(strict, candidate->lane, candidate->tensor);
    if (!candidate->truth.is_known)
        candidate->truth = (struct truth){
            isfinite(estimate) ? estimate : NAN,
            ldexpl(ESTIMATE_RADIUS_ULP * fabsl(estimate), 1 - strict->analysis->precision),
            .is_known = isfinite(estimate)};
    candidate->is_refined = true;
    candidate->uncertainty = 0;
}

/* How far from `truth` the finite ends of an interval lie. A long sum may be many times too small
 * but never 0, so there only the nearer end counts. */
static number reach_of(const struct strip *strip, struct interval set, number truth) {
    if (strip->analysis->has_sums && set.low <= truth && truth <= set.high)
        return fminl(fminl(truth - set.low, set.high - truth), DBL_MAX);
    return fmaxl(isfinite(set.low) ? fabsl(truth - set.low) : 0,
                 isfinite(set.high) ? fabsl(set.high - truth) : 0);
}

/* The dtype's values within `reach` of the true value, and the roundings of those within `radius`.
 * If the formula gives 1 to 1 + 2u in f32, and the true value is 1 + 1.5u, the reach is 1.5u: 1 to
 * 1 + 3u. */
static struct interval near_truth(enum dtype dtype, number truth, number reach, number radius) {
    const struct dtype_info *info = &dtypes[dtype];
    struct interval near = interval_of(dtype_round(dtype, truth));
    if (!isfinite(truth) || !dtype_is_float(dtype))
        return near;
    number low = dtype_round(dtype, truth - reach), high = dtype_round(dtype, truth + reach);
    low = low < truth - reach ? dtype_above(dtype, low) : low;
    high = high > truth + reach ? dtype_below(dtype, high) : high;
    if (reach > 0 && low <= high)
        near = interval_hull(near, (struct interval){low, high, false});
    /* A radius that hides even the sign is no reason to accept an infinity. */
    number limit = radius < fabsl(truth) ? INFINITY : info->highest;
    if (radius > 0 && (info->lowest < 0 || radius < truth))
        near = interval_hull(
            near, (struct interval){fmaxl(dtype_round(dtype, truth - radius), -limit),
                                    fminl(dtype_round(dtype, truth + radius), limit), false});
    return near;
}

static number radius_at(const struct strip *strip, number radius) {
    if (strip->level == ACCURACY_HALF)
        return ldexpl(radius, FLT_MANT_DIG - dtypes[strip->c->dtype].precision);
    return strip->level >= ACCURACY_FAST ? FAST_RADIUS_SCALE * radius : radius;
}

/* The interval has a rounding at each operation, where it stands. A kernel that orders them another
 * way may make them all at the size of the result: w * (1 - a) - b for w - (a * w + b). */
static number reordering_margin(const struct analysis *analysis, number truth) {
    enum dtype type = analysis->precision == FLT_MANT_DIG ? DTYPE_F32 : DTYPE_F64;
    int roundings = analysis->roundings < MOST_ROUNDINGS ? analysis->roundings : MOST_ROUNDINGS;
    return isfinite(truth) ? roundings * ulp_at(type, truth) / 2 : 0;
}

/* How far from the true value a result may be before the store rounds it. */
static number radius_before_store(const struct strip *strip, size_t lane,
                                  const struct candidate *candidate) {
    number truth = candidate->truth.value;
    int node = node_before_store(strip->c->program, candidate->tensor);
    if (!isfinite(truth) || strip->values[node].integers)
        return 0;
    return reordering_margin(strip->analysis, truth) +
           (strip->is_deferred[lane] ? 0
                                     : reach_of(strip, strip_interval(strip, node, lane), truth));
}

static struct interval near_candidate(const struct strip *strip, size_t lane,
                                      struct interval written, const struct candidate *candidate) {
    enum dtype dtype = tensor_element_type(&strip->c->tensors[candidate->tensor]);
    number truth = candidate->truth.value, radius = radius_before_store(strip, lane, candidate);
    if (strip_left_range(strip, lane))
        radius = fmaxl(radius, radius_at(strip, candidate->truth.radius));
    number saturated = isfinite(truth) && isfinite(dtype_round(dtype, truth))
                           ? fminl(fmaxl(truth, dtypes[dtype].lowest), dtypes[dtype].highest)
                           : truth;
    struct interval near =
        near_truth(dtype, saturated, dtype_is_code(dtype) ? 0 : reach_of(strip, written, saturated),
                   fabsl(truth - saturated) < radius ? radius : 0);
    return dtype_is_float(dtype) ? interval_with_either_zero(near) : near;
}

/* Whether MPFR's true value could give another answer than the estimate does. `edge` is about how
 * far from the true value the level accepts. */
static bool estimate_may_mislead(const struct strip *strip, size_t lane, bool is_float, number edge,
                                 const struct candidate *candidate) {
    number truth = candidate->truth.value, error = fabsl(candidate->actual - truth);
    if (is_float && error <= reordering_margin(strip->analysis, truth))
        return false;
    bool is_borderline = is_float && !(fabsl(error - edge) > 2 * candidate->uncertainty);
    return is_borderline || strip_left_range(strip, lane);
}

/* The values that are as near to the true one as `written` is, or else `written` itself. */
static struct interval as_near_as(const struct strip *strict, const struct strip *strip,
                                  size_t lane, struct interval written, bool may_refine,
                                  struct candidate *candidate) {
    bool is_float = dtype_is_float(tensor_element_type(&strip->c->tensors[candidate->tensor]));
    number estimate = candidate->truth.value;
    if (!candidate->is_refined) {
        number edge =
            fmaxl(reach_of(strip, written, estimate), radius_before_store(strip, lane, candidate));
        if (!may_refine && !(fabsl(candidate->actual - estimate) <= 2 * edge))
            return written;
        if (may_refine && estimate_may_mislead(strip, lane, is_float, edge, candidate))
            candidate_refine(strict, candidate);
        else if (!is_float || !isfinite(estimate))
            return written;
    }
    if (!candidate->truth.is_known) /* Nor may an overflow be demanded, so any number will do. */
        return isfinite(written.low) && isfinite(written.high)
                   ? written
                   : (struct interval){-INFINITY, INFINITY, written.has_nan};
    struct interval near = near_candidate(strip, lane, written, candidate);
    return interval_contains(near, candidate->actual) || (is_float && interval_has_numbers(near))
               ? near
               : written;
}

/* A quantiser's code is a step like `round`. Where its operand is exact, or may be beyond what the
 * store holds, the formula as written has said all. */
static bool is_settled_code(const struct strip *strip, size_t lane, int tensor) {
    const struct program *program = strip->c->program;
    const struct node *store = &program->nodes[program->results[tensor]];
    if (!dtype_is_float(store->type) || !dtype_is_code(store->type))
        return false;
    struct interval operand = strip_interval(strip, node_before_store(program, tensor), lane);
    if (store->overflows && !(fmaxl(-operand.low, operand.high) < dtypes[store->type].highest))
        return true;
    return !strip->is_deferred[lane] && operand.low == operand.high &&
           !strip_left_range(strip, lane);
}

/* Whether a float result is the true value, rounded. It first takes this level's estimate. */
static bool is_rounded_truth(const struct strip *strip, size_t lane, struct candidate *candidate) {
    enum dtype dtype = tensor_element_type(&strip->c->tensors[candidate->tensor]);
    if (!dtype_is_float(dtype))
        return false;
    if (!strip->analysis->is_one_operation && !candidate->is_refined) {
        candidate->truth.value = estimate_truth(strip, lane, candidate->tensor);
        estimate_uncertainty(strip, candidate->tensor, lane, 1, &candidate->uncertainty);
    }
    return isfinite(candidate->actual) &&
           candidate->actual == dtype_round(dtype, candidate->truth.value);
}

/* Three things are accepted, tried from the cheapest. Take x + y - x in f32, at x = 2^24 and
 * y = 0.75. As written it is 0, and with a ULP to spare at each operation about -2 to 3. The true
 * value is 0.75, which is always right. And the far end of what is written lies 2.75 from that, so
 * -2 to 3.5 is right as well. */
struct interval acceptance_of(const struct strip *strict, const struct strip *strip, size_t lane,
                              struct interval written, bool may_refine,
                              struct candidate *candidate) {
    if (interval_contains(written, candidate->actual)) {
        candidate->follows_formula = strip->level == ACCURACY_STANDARD;
        return written;
    }
    if (is_settled_code(strip, lane, candidate->tensor))
        return written;
    if (is_rounded_truth(strip, lane, candidate))
        return interval_with_either_zero(interval_of(candidate->actual));
    if (strip->analysis->is_one_operation)
        return written;
    return as_near_as(strict, strip, lane, written, may_refine, candidate);
}
