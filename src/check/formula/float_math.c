#include "check/formula/float_math.h"

#include "check/formula/lanes.h"

#include <math.h>

/* glibc has vector forms of these, but declares them only under -ffast-math. They are within 4 ULP
 * of a double, which is 2^-27 of an f32's. */
#if defined(__x86_64__) && __has_attribute(simd) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
__attribute__((simd("notinbranch"))) double exp(double), exp2(double), expm1(double), log(double),
    log2(double), log1p(double), sin(double), cos(double), tanh(double), erf(double);
#endif

static long double reciprocal_root_long(long double x) {
    return 1 / sqrtl(x);
}

/* glibc's powl(-inf, -2^63) is infinite, where 0 is right. */
static long double power_long(double base, double exponent) {
    return isinf(base) ? pow(base, exponent) : powl(base, exponent);
}

/* The errors are the greater of those that the CUDA programming guide and the GNU C library's
 * manual list. */
static const struct library_function {
    long double (*for_f64)(long double);
    int f32_ulp, f64_ulp;
    double lowest, highest; /* Both 0 where the range sets no limit. */
} library[NODE_OP_COUNT] = {
    [NODE_RSQRT] = {reciprocal_root_long, 2, 1, 0, 0},
    [NODE_EXP] = {expl, 2, 1, 0, 0},
    [NODE_EXP2] = {exp2l, 2, 1, 0, 0},
    [NODE_EXPM1] = {expm1l, 1, 1, -1, INFINITY},
    [NODE_LOG] = {logl, 1, 1, 0, 0},
    [NODE_LOG2] = {log2l, 1, 2, 0, 0},
    [NODE_LOG1P] = {log1pl, 1, 1, 0, 0},
    [NODE_POW] = {NULL, 4, 2, 0, 0},
    [NODE_HYPOT] = {NULL, 3, 2, 0, 0},
    [NODE_SINH] = {sinhl, 3, 2, 0, 0},
    [NODE_COSH] = {coshl, 2, 2, 0, 0},
    [NODE_ATAN] = {atanl, 2, 2, 0, 0},
    [NODE_ERFC] = {erfcl, 4, 5, 0, 2},
    [NODE_TAN] = {tanl, 4, 2, 0, 0},
    [NODE_SIN] = {sinl, 2, 2, -1, 1},
    [NODE_COS] = {cosl, 2, 2, -1, 1},
    [NODE_TANH] = {tanhl, 2, 2, -1, 1},
    [NODE_ERF] = {erfl, 2, 2, -1, 1},
};

VECTORIZED static void round_within_f32(const double *values, size_t count, double *results) {
    EACH_LANE(count) {
        double magnitude = fabs(values[k]);
        magnitude = ((magnitude > FLT_MAX) & (magnitude < 2.0 * FLT_MAX)) ? FLT_MAX : magnitude;
        magnitude = ((magnitude > 0) & (magnitude < FLT_TRUE_MIN)) ? FLT_TRUE_MIN : magnitude;
        results[k] = (float)copysign(magnitude, values[k]);
    }
}

static double round_within_f64(long double value) {
    if (value == 0 || !(fabsl(value) < 2.0L * DBL_MAX))
        return (double)value;
    return (double)copysignl(fminl(fmaxl(fabsl(value), DBL_TRUE_MIN), DBL_MAX), value);
}

/* NOLINTBEGIN(bugprone-branch-clone): that check cannot see into an OpenMP loop. */
#define EXACT(formula)                                                                             \
    EACH_LANE(count) out[k] = (formula);                                                           \
    break

VECTORIZED static void call_in_double(enum node_op op, const double *a, const double *b,
                                      size_t count, double *out) {
    // clang-format off
    switch (op) {
    case NODE_RSQRT: EXACT(1 / sqrt(a[k]));
    case NODE_EXP:   EXACT(exp(a[k]));
    case NODE_EXP2:  EXACT(exp2(a[k]));
    case NODE_EXPM1: EXACT(expm1(a[k]));
    case NODE_LOG:   EXACT(log(a[k]));
    case NODE_LOG2:  EXACT(log2(a[k]));
    case NODE_LOG1P: EXACT(log1p(a[k]));
    case NODE_POW:   EXACT(pow(a[k], b[k]));
    case NODE_HYPOT: EXACT(hypot(a[k], b[k]));
    case NODE_SINH:  EXACT(sinh(a[k]));
    case NODE_COSH:  EXACT(cosh(a[k]));
    case NODE_ATAN:  EXACT(atan(a[k]));
    case NODE_ERFC:  EXACT(erfc(a[k]));
    case NODE_TAN:   EXACT(tan(a[k]));
    case NODE_SIN:   EXACT(sin(a[k]));
    case NODE_COS:   EXACT(cos(a[k]));
    case NODE_TANH:  EXACT(tanh(a[k]));
    default:         EXACT(erf(a[k]));
    }
    // clang-format on
}

/* Each reference is one type wider than the result. */
static void call_library(enum node_op op, enum dtype type, const double *const in[3], size_t count,
                         double *results, double *unrounded) {
    const double *a = in[0], *b = in[1];
    double *values = unrounded ? unrounded : results;
    if (type == DTYPE_F32) {
        call_in_double(op, a, b, count, values);
        round_within_f32(values, count, results);
        return;
    }
    for (size_t k = 0; k < count; k++) {
        long double value = op == NODE_POW     ? power_long(a[k], b[k])
                            : op == NODE_HYPOT ? hypotl(a[k], b[k])
                                               : library[op].for_f64(a[k]);
        values[k] = (double)value;
        results[k] = round_within_f64(value);
    }
}

/* The product of two f32 values is exact in a double. The sum then gets an odd last bit if it is
 * inexact, so that rounding it again to f32 is as good as rounding once. */
static ALWAYS_INLINE double fused_f32(double a, double b, double c) {
    double product = a * b, sum = product + c, part = sum - product;
    double lost = (product - (sum - part)) + (c - part);
    uint64_t bits = double_bits(sum);
    uint64_t odd = (bits - ((bits ^ double_bits(lost)) >> 63)) | 1;
    return (float)(fabs(lost) > 0 ? double_from_bits(odd) : sum);
}

VECTORIZED static void apply_fused(const struct form *form, enum dtype type,
                                   const double *const in[3], size_t count, double *out) {
    const double *a = in[0], *b = in[1], *c = in[2];
    double product_sign = form->negates_product ? -1 : 1;
    double addend_sign = form->negates_addend ? -1 : 1;
    if (type == DTYPE_F32) {
        EACH_LANE(count) out[k] = fused_f32(product_sign * a[k], b[k], addend_sign * c[k]);
    } else {
        for (size_t k = 0; k < count; k++)
            out[k] = fma(product_sign * a[k], b[k], addend_sign * c[k]);
    }
}

static double round_inward(double value) {
    return fabs(value - trunc(value)) == 0.5 ? trunc(value) : rint(value);
}

static double power_below(double value) {
    return value == 0 || !isfinite(value) ? fabs(value) : ldexp(1, ilogb(value));
}

static double power_above(double value) {
    return power_below(value) * (power_below(value) < fabs(value) ? 2 : 1);
}

static double nudge(enum dtype type, double value, bool inward) {
    if (value == 0 || !isfinite(value))
        return value;
    return (double)dtype_decode(type, (dtype_encode(type, value) - inward) | 1);
}

/* A double has more than twice the bits of an f32, so rounding twice changes none of these. */
#define ROUNDED(formula)                                                                           \
    if (type == DTYPE_F32) {                                                                       \
        EACH_LANE(count) out[k] = (float)(formula);                                                \
    } else {                                                                                       \
        EACH_LANE(count) out[k] = (formula);                                                       \
    }                                                                                              \
    break

VECTORIZED static void apply_basic_float(enum node_op op, enum dtype type, const double *a,
                                         const double *b, size_t count, double *out) {
    // clang-format off
    switch (op) {
    case NODE_ADD:       ROUNDED(a[k] + b[k]);
    case NODE_SUBTRACT:  ROUNDED(a[k] - b[k]);
    case NODE_MULTIPLY:  ROUNDED(a[k] * b[k]);
    case NODE_DIVIDE:    ROUNDED(a[k] / b[k]);
    case NODE_SQRT:      ROUNDED(sqrt(a[k]));
    case NODE_NEGATE:    EXACT(-a[k]);
    case NODE_REMAINDER: EXACT(fmod(a[k], b[k]));
    case NODE_ABS:       EXACT(fabs(a[k]));
    case NODE_MIN:       EXACT(lesser(a[k], b[k]));
    case NODE_MAX:       EXACT(greater(a[k], b[k]));
    case NODE_FLOOR:     EXACT(floor(a[k]));
    case NODE_CEIL:      EXACT(ceil(a[k]));
    case NODE_TRUNC:     EXACT(trunc(a[k]));
    case NODE_ROUND_AWAY:   EXACT(round(a[k]));
    case NODE_ROUND_INWARD: EXACT(round_inward(a[k]));
    case NODE_POW2_FLOOR:   EXACT(power_below(a[k]));
    case NODE_POW2_CEIL:    ROUNDED(power_above(a[k]));
    case NODE_NUDGE_AWAY:   EXACT(nudge(type, a[k], false));
    case NODE_NUDGE_INWARD: EXACT(nudge(type, a[k], true));
    case NODE_COPYSIGN:  EXACT(copysign(a[k], b[k]));
    default:             EXACT(rint(a[k]));
    }
    // clang-format on
}

void float_math_apply(const struct form *form, enum dtype type, const double *const in[3],
                      size_t count, double *results, double *unrounded) {
    enum node_op op = form->node.op;
    if (node_ops[op].is_approximate)
        call_library(op, type, in, count, results, unrounded);
    else if (op == NODE_FMA)
        apply_fused(form, type, in, count, results);
    else
        apply_basic_float(op, type, in[0], in[1], count, results);
}

int float_math_allowed_ulp(const struct node *node) {
    const struct library_function *function = &library[node->op];
    return node->slack_ulp + (node->type == DTYPE_F32 ? function->f32_ulp : function->f64_ulp);
}

/* Both move `value` up by `steps` values, or down, but neither across zero nor past infinity. */
static ALWAYS_INLINE double step_f32(double value, int32_t steps) {
    union {
        float value;
        int32_t bits;
    } magnitude = {fabsf((float)value)}, infinity = {INFINITY};
    bool moves = (magnitude.bits > 0) & (magnitude.bits < infinity.bits);
    int32_t bits = magnitude.bits + (moves ? ((float)value < 0 ? -steps : steps) : 0);
    bits = bits < 0 ? 0 : bits;
    magnitude.bits = (moves & (bits > infinity.bits)) ? infinity.bits : bits;
    return copysignf(magnitude.value, (float)value);
}

static ALWAYS_INLINE double step_f64(double value, int64_t steps) {
    int64_t bits = (int64_t)double_bits(fabs(value)), infinity = (int64_t)double_bits(INFINITY);
    bool moves = (bits > 0) & (bits < infinity);
    bits += moves ? (value < 0 ? -steps : steps) : 0;
    bits = bits < 0 ? 0 : bits;
    bits = (moves & (bits > infinity)) ? infinity : bits;
    return copysign(double_from_bits((uint64_t)bits), value);
}

VECTORIZED static void step_array(enum dtype type, int steps, size_t count, double *values) {
    if (type == DTYPE_F32) {
        EACH_LANE(count) values[k] = step_f32(values[k], steps);
    } else {
        EACH_LANE(count) values[k] = step_f64(values[k], steps);
    }
}
/* NOLINTEND(bugprone-branch-clone) */

void float_math_step(enum dtype type, int steps, size_t count, double *low, double *high) {
    step_array(type, -steps, count, low);
    step_array(type, steps, count, high);
}

void float_math_confine(enum node_op op, size_t count, double *low, double *high) {
    double lowest = library[op].lowest, highest = library[op].highest;
    if (lowest == highest)
        return;
    EACH_LANE(count) {
        low[k] = low[k] < lowest ? lowest : low[k];
        high[k] = high[k] > highest ? highest : high[k];
    }
}

void float_math_widen(const struct node *node, size_t count, double *low, double *high) {
    int steps = float_math_allowed_ulp(node);
    if (steps == 0)
        return;
    float_math_step(node->type, steps, count, low, high);
    float_math_confine(node->op, count, low, high);
}
