#include "expr/functions.h"

#include <strings.h>

/* Each row starts with the name, the usage, a summary and the number of arguments.
 *
 * In a definition, slack(value, k) lets the check accept k more ULP there. That covers the other
 * usual forms: x * (1 / d) for x / d, x / sqrt(2), products taken in another order. */
/* clang-format off */
static const struct function functions[] = {
    {"abs", "abs(x)", "magnitude", 1, .op = NODE_ABS},
    {"min", "min(x, y)", "the lesser; NaN if either is", 2, .op = NODE_MIN},
    {"max", "max(x, y)", "the greater; NaN if either is", 2, .op = NODE_MAX},
    {"clamp", "clamp(x, low, high)", "min(max(x, low), high)", 3,
     .definition = "min(max(x, y), z)"},
    {"sign", "sign(x)", "-1, 0 or 1; NaN stays NaN", 1, .definition = "x > 0 ? 1 : x < 0 ? -1 : x"},
    {"copysign", "copysign(x, y)", "the magnitude of x, with the sign of y", 2,
     .op = NODE_COPYSIGN},
    {"fma", "fma(x, y, z)", "x * y + z, rounded once", 3, .op = NODE_FMA},
    {"isnan", "isnan(x)", "whether x is NaN", 1, .definition = "x != x"},
    {"isinf", "isinf(x)", "whether x is infinite", 1, .definition = "abs(x) == 1.0 / 0"},

    /* Rounding */
    {"floor", "floor(x)", "rounds down", 1, .op = NODE_FLOOR},
    {"ceil", "ceil(x)", "rounds up", 1, .op = NODE_CEIL},
    {"trunc", "trunc(x)", "rounds toward zero", 1, .op = NODE_TRUNC},
    {"round", "round(x)", "rounds to the nearest integer, ties to even", 1, .op = NODE_ROUND},
    {"round_away", "round_away(x)", "the same, with ties away from zero, as C's roundf", 1,
     .op = NODE_ROUND_AWAY},
    {"pow2_floor", "pow2_floor(x)", "the power of two at or below abs(x)", 1,
     .op = NODE_POW2_FLOOR},
    {"pow2_ceil", "pow2_ceil(x)", "the power of two at or above abs(x)", 1, .op = NODE_POW2_CEIL},

    /* Powers and logarithms */
    {"sqrt", "sqrt(x)", "square root", 1, .op = NODE_SQRT},
    {"rsqrt", "rsqrt(x)", "1 / sqrt(x)", 1, .op = NODE_RSQRT},
    {"hypot", "hypot(x, y)", "sqrt(x * x + y * y), without overflow", 2, .op = NODE_HYPOT},
    {"pow", "pow(x, y)", "x to the power y", 2, .op = NODE_POW},
    {"exp", "exp(x)", "e to the power x", 1, .op = NODE_EXP},
    {"exp2", "exp2(x)", "2 to the power x", 1, .op = NODE_EXP2},
    {"expm1", "expm1(x)", "exp(x) - 1, accurate near 0", 1, .op = NODE_EXPM1},
    {"log", "log(x)", "natural logarithm", 1, .op = NODE_LOG},
    {"log2", "log2(x)", "logarithm to base 2", 1, .op = NODE_LOG2},
    {"log1p", "log1p(x)", "log(1 + x), accurate near 0", 1, .op = NODE_LOG1P},

    /* Trigonometric, hyperbolic and error functions */
    {"sin", "sin(x)", "sine, in radians", 1, .op = NODE_SIN},
    {"cos", "cos(x)", "cosine, in radians", 1, .op = NODE_COS},
    {"tan", "tan(x)", "tangent, in radians", 1, .op = NODE_TAN},
    {"atan", "atan(x)", "inverse tangent", 1, .op = NODE_ATAN},
    {"sinh", "sinh(x)", "hyperbolic sine", 1, .op = NODE_SINH},
    {"cosh", "cosh(x)", "hyperbolic cosine", 1, .op = NODE_COSH},
    {"tanh", "tanh(x)", "hyperbolic tangent", 1, .op = NODE_TANH},
    {"erf", "erf(x)", "error function", 1, .op = NODE_ERF},
    {"erfc", "erfc(x)", "1 - erf(x), accurate for large x", 1, .op = NODE_ERFC},

    /* Activations */
    {"relu", "relu(x)", "max(x, 0); NaN stays NaN", 1, .definition = "max(x, 0)"},
    {"sigmoid", "sigmoid(x)", "1 / (1 + exp(-x))", 1, .needs_float = true,
     .definition = "slack(1 / (1 + exp(-x)), 1)"},
    {"silu", "silu(x)", "x / (1 + exp(-x))", 1, .needs_float = true,
     .definition = "slack(x / (1 + exp(-x)), 1)"},
    {"gelu", "gelu(x)", "x / 2 * (1 + erf(x / sqrt(2)))", 1, .needs_float = true,
     .definition = "slack(0.5 * x * (1 + erf(slack(x * 0.7071067811865476, 1))), 1)"},
    {"gelu_tanh", "gelu_tanh(x)", "GELU by the tanh approximation", 1, .needs_float = true,
     .definition = "slack(0.5 * x * (1 + tanh("
                   "slack(0.7978845608028654 * (x + 0.044715 * x * x * x), 4))), 1)"},
    {"softplus", "softplus(x)", "log(1 + exp(x)), without overflow", 1, .needs_float = true,
     .definition = "max(x, 0) + log1p(exp(-abs(x)))"},
    {"elu", "elu(x)", "x > 0 ? x : expm1(x)", 1, .needs_float = true,
     .definition = "x > 0 ? x : expm1(x)"},
    {"mish", "mish(x)", "x * tanh(softplus(x))", 1, .needs_float = true,
     .definition = "x * tanh(softplus(x))"},
    {"hardswish", "hardswish(x)", "x * (clamp(x + 3, 0, 6) / 6)", 1, .needs_float = true,
     .definition = "x * slack(clamp(x + 3, 0, 6) / 6, 1)"},

    /* Reductions */
    {"sum", "sum(x, axis=-1)", "the sum of each row, or of other groups", 1, .reduces = true,
     .op = NODE_SUM},
    {"mean", "mean(x, axis=-1)", "the mean of each group", 1, .reduces = true, .op = NODE_MEAN},
    {"amax", "amax(x, axis=-1)", "the greatest of each group; NaN if any is", 1, .reduces = true,
     .op = NODE_AMAX},
    {"amin", "amin(x, axis=-1)", "the least of each group; NaN if any is", 1, .reduces = true,
     .op = NODE_AMIN},
    {"softmax", "softmax(x, axis=-1)", "exp(x) / sum(exp(x)), without overflow", 1,
     .reduces = true, .needs_float = true,
     .definition = "slack(exp(x - amax(x)) / sum(exp(x - amax(x))), 1)"},
    {"log_softmax", "log_softmax(x, axis=-1)", "x - logsumexp(x)", 1,
     .reduces = true, .needs_float = true,
     .definition = "x - amax(x) - log(sum(exp(x - amax(x))))"},
    {"logsumexp", "logsumexp(x, axis=-1)", "log(sum(exp(x))), without overflow", 1,
     .reduces = true, .needs_float = true,
     .definition = "isinf(amax(x)) ? amax(x) : amax(x) + log(sum(exp(x - amax(x))))"},

    /* Random draws */
    {"rand", "rand()", "uniform in [0, 1), from the native stream", 0, .op = NODE_RAND},
    {"randn", "randn()", "standard normal, from the native stream", 0, .op = NODE_RANDN},
};
/* clang-format on */

const struct function *function_find(const char *name) {
    for (size_t k = 0; k < COUNT_OF(functions); k++)
        if (strcasecmp(functions[k].name, name) == 0)
            return &functions[k];
    return NULL;
}

const struct function *function_at(size_t position) {
    return position < COUNT_OF(functions) ? &functions[position] : NULL;
}
