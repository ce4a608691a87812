#include "check/formula/eager.h"

#include "check/formula/float_math.h"
#include "check/rounding.h"

double eager_library_error(const struct node *node, double result) {
    if (node->type == DTYPE_F32) /* On the CPU, erf is Abramowitz and Stegun's formula 7.1.26. */
        return node->op == NODE_ERF ? 0x5p-23 : 0;
    /* Division by a scalar, and of one, goes through a reciprocal. MKL's sqrt may be a ULP off. */
    return node->op == NODE_DIVIDE || node->op == NODE_SQRT ? dtype_spacing(DTYPE_F64, result) : 0;
}

/* From this magnitude on, rounding to the dtype overflows or saturates. */
static double overflow_threshold(enum dtype dtype) {
    double highest = (double)dtypes[dtype].highest;
    return highest + dtype_spacing(dtype, highest) / 2;
}

/* With `steps`, the rounded value may be that many values of f32 off. */
static void allow_rounded_result(enum dtype narrow, int steps, const struct widening *lanes) {
    double low[LANES], high[LANES], overflow = overflow_threshold(narrow);
    round_array(narrow, lanes->low, lanes->count, low);
    round_array(narrow, lanes->high, lanes->count, high);
    if (steps > 0)
        float_math_step(DTYPE_F32, steps, lanes->count, low, high);
    EACH_LANE(lanes->count) {
        double least = lanes->low[k], greatest = lanes->high[k];
        lanes->low[k] = fabs(least) < overflow ? lesser(least, low[k]) : least;
        lanes->high[k] = fabs(greatest) < overflow ? greater(greatest, high[k]) : greatest;
    }
}

/* A factor of an operation's result that a framework rounds by itself: an argument to a power. */
struct hidden_factor {
    int argument;
    double power; /* 0 where there is none. */
    bool divides;
};

static struct hidden_factor hidden_factor_of(const struct strip *strip, int position) {
    const struct node *node = &strip->c->program->nodes[position];
    const struct node_role *roles = strip->analysis->roles;
    bool is_constant[] = {roles[node->arguments[0]].is_constant,
                          roles[node->arguments[1]].is_constant};
    if (roles[position].is_constant)
        return (struct hidden_factor){0};
    if (node->op == NODE_DIVIDE && is_constant[0]) /* PyTorch's 3 / x is x.reciprocal() * 3. */
        return (struct hidden_factor){.argument = 1, .power = -1};
    if (node->op == NODE_RSQRT) /* On the CPU, its last few elements get 1 / x.sqrt(). */
        return (struct hidden_factor){.power = 0.5, .divides = true};
    if (node->op == NODE_POW && is_constant[1]) { /* Its x ** 3 and x ** -2 start from x * x. */
        double exponent = strip_argument(strip, node, 1)->best[0];
        double power = exponent == 3 || exponent == -2 ? 2 : exponent == -0.5 ? 0.5 : 0;
        return (struct hidden_factor){0, power, exponent < 0};
    }
    /* NumPy rounds the beta of `beta * m`, which `1 - beta` elsewhere needs unrounded. */
    for (int a = 0; a < 2 && node->op == NODE_MULTIPLY; a++)
        if (is_constant[a] && !roles[node->arguments[a]].may_be_narrow &&
            strip->c->program->nodes[node->arguments[a]].is_written)
            return (struct hidden_factor){.argument = a, .power = 1};
    return (struct hidden_factor){0};
}

/* Scales the ends by what that rounding can do. For 3 / x at x = 3 in bf16, the reciprocal rounds
 * from 0.33333 to 0.33398, so the result may be 1.002 as well as 1. */
static void allow_rounded_factor(enum dtype narrow, struct hidden_factor factor,
                                 const struct widening *lanes) {
    double overflow = overflow_threshold(narrow);
    for (size_t k = 0; k < lanes->count; k++) {
        double a = pow(fabs(lanes->argument_low[factor.argument][k]), factor.power);
        double b = pow(fabs(lanes->argument_high[factor.argument][k]), factor.power);
        double least = fmin(a, b), greatest = fmax(a, b);
        least = least > 0 ? least : greatest; /* An end that was flushed needs no rounding. */
        greatest = greatest < INFINITY ? greatest : least;
        if (!(least > 0 && greatest < overflow))
            continue;
        /* A framework may compute the factor in f32 first. */
        double down = fmin((double)dtype_round(narrow, least * (1 - FLT_EPSILON)) / greatest, 1);
        double up = fmax((double)dtype_round(narrow, greatest * (1 + FLT_EPSILON)) / least, 1);
        double shrink = factor.divides ? 1 / up : down, grow = factor.divides ? 1 / down : up;
        double low = lanes->low[k], high = lanes->high[k];
        if (isfinite(low) && low != 0)
            lanes->low[k] = (float)(low * (low < 0 ? grow : shrink));
        if (isfinite(high) && high != 0)
            lanes->high[k] = (float)(high * (high < 0 ? shrink : grow));
    }
}

static void allow_unrounded_argument(const struct widening *lanes) {
    EACH_LANE(lanes->count) {
        lanes->low[k] = lesser(lanes->low[k], lanes->argument_low[0][k]);
        lanes->high[k] = greater(lanes->high[k], lanes->argument_high[0][k]);
    }
}

void eager_allow_roundings(const struct strip *strip, int position, const struct widening *lanes) {
    if (strip->analysis->has_optional_cast &&
        cast_is_optional(strip->c->program, &strip->c->program->nodes[position]))
        allow_unrounded_argument(lanes);
    if (!strip->analysis->roles[position].may_be_narrow ||
        !dtype_is_computed_narrow(strip->c->dtype))
        return;
    struct hidden_factor factor = hidden_factor_of(strip, position);
    if (factor.power != 0)
        allow_rounded_factor(strip->c->dtype, factor, lanes);
    /* PyTorch's group_norm is x * a + (b - mean * a), which rounds at the size of the mean. The
     * mean's own bound has room for that, and its rounded value needs the same. */
    bool may_be_folded = node_ops[strip->c->program->nodes[position].op].sums &&
                         !strip->analysis->roles[position].leads_to_step;
    allow_rounded_result(strip->c->dtype, may_be_folded ? 2 : 0, lanes);
}
