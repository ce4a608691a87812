#include "check/formula/allowance.h"

#include "check/formula/eager.h"
#include "check/formula/float_math.h"
#include "check/rounding.h"

/* Beyond this exponent, __log2f's absolute error leaves nothing of a power whose base is near 1. */
static const double HUGE_POWER = 0x1p20;

static ALWAYS_INLINE double magnitude_of(const double *low, const double *high, size_t k) {
    return greater(fabs(low[k]), fabs(high[k]));
}

static ALWAYS_INLINE double argument_magnitude(const struct widening *lanes, int position,
                                               size_t k) {
    return magnitude_of(lanes->argument_low[position], lanes->argument_high[position], k);
}

/* Moves each finite end outward by errors[k]. With `keeps_sign`, it stops at zero. */
VECTORIZED static void spread_lanes(const struct widening *lanes, enum dtype type,
                                    const double *errors, bool keeps_sign) {
    double *low = lanes->low, *high = lanes->high;
    EACH_LANE(lanes->count) {
        double error = errors[k] > 0 ? errors[k] : 0, below = low[k] - error,
               above = high[k] + error;
        below = (keeps_sign & (low[k] >= 0) & (below < 0)) ? 0 : below;
        above = (keeps_sign & (high[k] <= 0) & (above > 0)) ? -0.0 : above;
        low[k] = fabs(low[k]) < INFINITY ? lesser(low[k], below) : low[k];
        high[k] = fabs(high[k]) < INFINITY ? greater(high[k], above) : high[k];
    }
    round_array(type, low, lanes->count, low);
    round_array(type, high, lanes->count, high);
}

static void allow_one_rounding(const struct strip *strip, int node, const struct widening *lanes) {
    enum dtype type = strip->c->program->nodes[node].type;
    const struct dtype_info *info = &dtypes[type];
    double errors[LANES], roundoff = ldexp(1, -info->precision);
    if (strip->analysis->roles[node].in_long_sum) {
        EACH_LANE(lanes->count)
        errors[k] = roundoff * (argument_magnitude(lanes, 0, k) + argument_magnitude(lanes, 1, k));
        spread_lanes(lanes, type, errors, false);
    }
    if (strip->analysis->underflow_scale > 2) {
        double error =
            ldexp(strip->analysis->underflow_scale, info->min_exponent - info->precision);
        EACH_LANE(lanes->count) errors[k] = lanes->best[k] != 0 ? error : 0;
        spread_lanes(lanes, type, errors, true);
    }
    /* At `standard`, an operation that already has a ULP to spare needs no second. */
    if (strip->level > ACCURACY_STANDARD ||
        float_math_allowed_ulp(&strip->c->program->nodes[node]) == 0)
        float_math_step(type, 1, lanes->count, lanes->low, lanes->high);
}

static void allow_rounding_if_inexact(const struct strip *strip, int node,
                                      const struct widening *lanes) {
    double *low = lanes->low, *high = lanes->high, exact[LANES];
    EACH_LANE(lanes->count)
    exact[k] = ((low[k] == high[k]) & (low[k] == lanes->best[k])) ? low[k] : NAN;
    allow_one_rounding(strip, node, lanes);
    EACH_LANE(lanes->count) {
        low[k] = isnan(exact[k]) ? low[k] : exact[k];
        high[k] = isnan(exact[k]) ? high[k] : exact[k];
    }
}

/* The CUDA programming guide bounds __sinf and __cosf on [-pi, pi]. Beyond, the error grows with
 * the rounding of x / (2 pi). */
static double sine_error(double x) {
    return exp2(-21.19) + (x > M_PI ? x * 0x1p-22 : 0);
}

/* The guide's bound for the intrinsic, at arguments and a result of these magnitudes. */
static double intrinsic_error(enum node_op op, double x, double y, double result) {
    double ulp = result > 0 ? fmax(result * FLT_EPSILON, FLT_TRUE_MIN) : 0;
    switch (op) {
    case NODE_DIVIDE:
        return 2 * ulp;
    case NODE_SQRT:
        return ulp;
    case NODE_EXP: /* Beyond 128, the result has long been zero or infinite. */
        return floor(1.173 * fmin(x, 128)) * ulp;
    case NODE_LOG:
        return exp2(-21.41) + 2 * ulp;
    case NODE_LOG2:
        return 0x1p-22 + ulp;
    case NODE_POW: /* exp2f(y * __log2f(x)) */
        return result * expm1(M_LN2 * FLT_EPSILON *
                              (2 * fmin(y, HUGE_POWER) + 3 * fmin(fabs(log2(result)), 150)));
    case NODE_SIN:
    case NODE_COS:
        return sine_error(x);
    case NODE_TAN: { /* __sinf(x) * (1 / __cosf(x)) */
        double relative = sine_error(x) * hypot(1, result);
        return relative < 0.5 ? 2 * relative * (1 + result) : INFINITY;
    }
    case NODE_TANH:
        /* The guide's 2^-11 would pass exact GELU as the tanh form. An H100 is within 2^-16.4. */
        return result * 0x1p-14;
    default:
        return 0;
    }
}

static void allow_intrinsic(const struct node *node, const struct widening *lanes) {
    enum node_op op = node->op;
    double errors[LANES];
    for (size_t k = 0; k < lanes->count; k++) {
        double x = argument_magnitude(lanes, 0, k), y = argument_magnitude(lanes, 1, k);
        double result = magnitude_of(lanes->low, lanes->high, k);
        errors[k] = intrinsic_error(op, x, y, fmin(result, FLT_MAX));
        /* A quotient just under half the least subnormal rounds to zero, but its estimate may not.
         */
        if (op == NODE_DIVIDE && result == 0 && fabs(lanes->best[k]) > FLT_TRUE_MIN / 4.0)
            *(lanes->best[k] > 0 ? &lanes->high[k] : &lanes->low[k]) =
                copysign(FLT_TRUE_MIN, lanes->best[k]);
        if (op == NODE_DIVIDE && y > FAST_DIVISOR_LIMIT) {
            lanes->low[k] = lesser(lanes->low[k], copysign(0, lanes->low[k]));
            lanes->high[k] = greater(lanes->high[k], copysign(0, lanes->high[k]));
        } else if (op == NODE_POW && y > HUGE_POWER && fabs(x - 1) < 0x1p-10 &&
                   lanes->low[k] >= 0) {
            lanes->low[k] = 0;
            lanes->high[k] = INFINITY;
        }
    }
    spread_lanes(lanes, DTYPE_F32, errors,
                 op != NODE_LOG && op != NODE_LOG2 && !node_ops[op].is_periodic);
}

VECTORIZED static void allow_flush_to_zero(const struct widening *lanes) {
    double *low = lanes->low, *high = lanes->high;
    EACH_LANE(lanes->count) {
        low[k] = ((low[k] > 0) & (low[k] < FLT_MIN)) ? 0 : low[k];
        high[k] = ((high[k] < 0) & (high[k] > -FLT_MIN)) ? -0.0 : high[k];
    }
}

/* The value may also be rounded to `narrow`, after as many other roundings to it. */
static void allow_narrow(enum dtype narrow, int roundings, const struct widening *lanes) {
    double low[LANES], high[LANES], relative = ldexp(roundings, -dtypes[narrow].precision);
    EACH_LANE(lanes->count) {
        low[k] = lanes->low[k] * (lanes->low[k] < 0 ? 1 + relative : 1 - relative);
        high[k] = lanes->high[k] * (lanes->high[k] < 0 ? 1 - relative : 1 + relative);
    }
    round_array(narrow, low, lanes->count, low);
    round_array(narrow, high, lanes->count, high);
    EACH_LANE(lanes->count) {
        lanes->low[k] = lesser(lanes->low[k], lesser(low[k], high[k]));
        lanes->high[k] = greater(lanes->high[k], greater(low[k], high[k]));
    }
}

static void allow_framework_library(const struct node *node, const struct widening *lanes) {
    if (eager_library_error(node, 1) == 0)
        return;
    double errors[LANES];
    for (size_t k = 0; k < lanes->count; k++)
        errors[k] = eager_library_error(node, magnitude_of(lanes->low, lanes->high, k));
    spread_lanes(lanes, node->type, errors, node->op != NODE_ERF);
}

/* The usual form of sinh and cosh halves exp(x), which overflows first. */
static void allow_early_overflow(enum dtype type, const struct widening *lanes) {
    double limit = (double)dtypes[type].highest / 2;
    EACH_LANE(lanes->count) {
        lanes->low[k] = lanes->low[k] < -limit ? -INFINITY : lanes->low[k];
        lanes->high[k] = lanes->high[k] > limit ? INFINITY : lanes->high[k];
    }
}

/* A caller may work out `1 - beta` in double, from the number as the config has it. */
static void allow_unrounded_constant(const struct strip *strip, const struct node *node,
                                     const struct widening *lanes) {
    double value =
        node->op == NODE_PARAM ? (double)strip->c->params[node->slot].value : node->unrounded;
    EACH_LANE(lanes->count) {
        lanes->low[k] = lesser(lanes->low[k], value);
        lanes->high[k] = greater(lanes->high[k], value);
    }
}

static ALWAYS_INLINE bool is_power_of_two(double value) {
    return double_bits(value) << (64 - (DBL_MANT_DIG - 1)) == 0;
}

/* Arithmetic that needed no rounding is exact in any form, so a step must get just that value.
 * With x * scale at 2.5, `round` must give 2, and a kernel that rounds ties away from zero fails.
 * A quotient may also be a product with the reciprocal, which is exact for a power of two. */
static void keep_exact_values(const struct strip *strip, const struct node *node,
                              const struct widening *lanes) {
    bool divides = node->op == NODE_DIVIDE, is_fast = strip->level >= ACCURACY_FAST;
    double least = is_fast ? FLT_MIN : 0; /* Below it, a result may be flushed. */
    for (size_t k = 0; k < lanes->count; k++) {
        double x = lanes->argument_low[0][k], y = lanes->argument_low[1][k], best = lanes->best[k];
        if (x != lanes->argument_high[0][k] || y != lanes->argument_high[1][k] ||
            (float)best != best || isinf(best) || fabs(best) < least ||
            !(lanes->low[k] <= best && best <= lanes->high[k]))
            continue;
        double other =
            divides ? (double)dtype_round(node->type, x * dtype_round(node->type, 1 / y)) : best;
        bool is_inexact = divides && is_fast && !is_power_of_two(y) && !is_power_of_two(best);
        if (is_inexact || !isfinite(other) || (divides && is_fast && fabs(y) > FAST_DIVISOR_LIMIT))
            continue;
        lanes->low[k] = lesser(best, other);
        lanes->high[k] = greater(best, other);
    }
}

/* Beside a stored scale of amax / 448, the codes may come from 448 / amax, which has roundings of
 * its own. A power of two has none, unless amax is so large that its reciprocal is subnormal. */
static void allow_other_scale(const struct strip *strip, enum dtype type,
                              const struct widening *lanes) {
    bool is_fast = strip->level >= ACCURACY_FAST;
    for (size_t k = 0; k < lanes->count; k++)
        if (!is_power_of_two(lanes->best[k]) || (is_fast && lanes->best[k] > 0x1p110))
            float_math_step(type, is_fast ? 6 : 3, 1, &lanes->low[k], &lanes->high[k]);
}

static bool must_keep_exact_values(const struct strip *strip, int position) {
    const struct node_role *role = &strip->analysis->roles[position];
    enum node_op op = strip->c->program->nodes[position].op;
    if (op == NODE_SQRT)
        return role->feeds_step && strip->level == ACCURACY_STANDARD;
    bool is_basic =
        op == NODE_ADD || op == NODE_SUBTRACT || op == NODE_MULTIPLY || op == NODE_DIVIDE;
    return is_basic && (role->in_long_sum ? role->feeds_step && strip->level == ACCURACY_STANDARD
                                          : role->leads_to_step);
}

void allowance_widen(const struct strip *strip, int position, const struct widening *lanes) {
    const struct node *node = &strip->c->program->nodes[position];
    const struct analysis *analysis = strip->analysis;
    bool feeds_step = analysis->roles[position].feeds_step, rounds = node_rounds(node);
    if ((node->op == NODE_PARAM || node->op == NODE_CONSTANT) && !feeds_step)
        allow_unrounded_constant(strip, node, lanes);
    if (node->op == NODE_INPUT && !strip->c->tensors[node->slot].is_input &&
        dtypes[node->type].bits >= 32)
        allow_other_scale(strip, node->type, lanes);
    if (rounds && !analysis->is_one_operation)
        (analysis->keeps_exact ? allow_rounding_if_inexact : allow_one_rounding)(strip, position,
                                                                                 lanes);
    if (node->op == NODE_SINH || node->op == NODE_COSH)
        allow_early_overflow(node->type, lanes);

    if (strip->level >= ACCURACY_FAST && node->type == DTYPE_F32) {
        if (node->op == NODE_DIVIDE || node_ops[node->op].gives_real)
            allow_intrinsic(node, lanes);
        allow_flush_to_zero(lanes);
    }
    if (strip->level >= ACCURACY_EAGER)
        allow_framework_library(node, lanes);
    if (rounds && must_keep_exact_values(strip, position))
        keep_exact_values(strip, node, lanes);
    if (strip->narrows)
        eager_allow_roundings(strip, position, lanes);
    if (strip->level == ACCURACY_HALF && node->type == DTYPE_F32) {
        int roundings = 1 + (node->slack_ulp > 0 || node_ops[node->op].is_approximate);
        allow_narrow(strip->c->dtype, rounds && !analysis->is_one_operation ? roundings : 0, lanes);
    }
    float_math_confine(node->op, lanes->count, lanes->low, lanes->high);
}
