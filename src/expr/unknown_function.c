/* What to write for a function of C, NumPy, PyTorch or Triton that expressions do not have. */
#include "expr/functions.h"

#include "base/suggest.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SPELLINGS = 4 };

static const struct {
    const char *names[MAX_SPELLINGS], *formula;
} equivalents[] = {
    {{"where", "select", "if", "ifelse"}, "condition ? x : y"},
    {{"masked_fill"}, "mask ? value : x"},
    {{"maximum", "clamp_min"}, "max(x, y)"},
    {{"minimum", "clamp_max"}, "min(x, y)"},
    {{"fmax"}, "isnan(y) || x > y ? x : y, or max(x, y) to keep NaN"},
    {{"fmin"}, "isnan(y) || x < y ? x : y, or min(x, y) to keep NaN"},
    {{"clip", "hardtanh", "relu6", "saturate"}, "clamp(x, low, high)"},
    {{"fabs", "absolute"}, "abs(x)"},
    {{"rint", "nearbyint"}, "round(x)"},
    {{"roundf", "lroundf", "lround"}, "round_away(x)"},
    {{"frac"}, "x - trunc(x)"},
    {{"add"}, "x + y"},
    {{"sub", "subtract"}, "x - y"},
    {{"mul", "multiply"}, "x * y"},
    {{"div", "divide", "true_divide", "fdivide"}, "x / y"},
    {{"neg", "negative"}, "-x"},
    {{"reciprocal", "rcp"}, "1 / x"},
    {{"square"}, "x * x"},
    {{"power"}, "pow(x, y)"},
    {{"fmod"}, "x % y"},
    {{"mod", "remainder"}, "x % y, which has the sign of x"},
    {{"lerp"}, "x + weight * (y - x)"},
    {{"ln"}, "log(x)"},
    {{"log10"}, "log(x) / log(10)"},
    {{"exp10"}, "pow(10, x)"},
    {{"arctan"}, "atan(x)"},
    {{"isfinite"}, "!isnan(x) && !isinf(x)"},
    {{"logical_and"}, "x && y"},
    {{"logical_or"}, "x || y"},
    {{"logical_not"}, "!x"},
    {{"expit", "logistic"}, "sigmoid(x)"},
    {{"swish"}, "silu(x)"},
    {{"gelu_new", "gelu_fast", "gelu_approx"}, "gelu_tanh(x)"},
    {{"quick_gelu", "gelu_quick"}, "x * sigmoid(1.702 * x)"},
    {{"leaky_relu", "prelu"}, "x > 0 ? x : slope * x"},
    {{"hardsigmoid"}, "clamp(x + 3, 0, 6) / 6"},
    {{"logsigmoid", "log_sigmoid"}, "-softplus(-x)"},
    {{"softsign"}, "x / (1 + abs(x))"},
    {{"cast", "to", "astype"}, "the dtype as a function, such as bf16(x)"},
};

/* NULL where there is none. */
static const char *equivalent_of(const char *name) {
    for (size_t k = 0; k < COUNT_OF(equivalents); k++)
        for (int s = 0; s < MAX_SPELLINGS && equivalents[k].names[s]; s++)
            if (strcasecmp(equivalents[k].names[s], name) == 0)
                return equivalents[k].formula;
    const struct function *function = function_find(name);
    return function ? function->usage : NULL;
}

/* The same, for CUDA's spellings: __expf is exp. */
static const char *equivalent_of_cuda(const char *name) {
    char *plain = xprintf("%s", name + strspn(name, "_"));
    size_t length = strlen(plain);
    if (length > 0 && plain[length - 1] == 'f')
        plain[length - 1] = '\0';
    const char *formula = equivalent_of(plain);
    free(plain);
    return formula;
}

void function_suggest(const char *name, struct text *out) {
    const char *formula = equivalent_of(name) ? equivalent_of(name) : equivalent_of_cuda(name);
    struct suggestion nearest = {.word = name};
    for (size_t k = 0; function_at(k); k++)
        suggestion_offer(&nearest, function_at(k)->name);
    for (int k = 0; k < DTYPE_COUNT; k++)
        suggestion_offer(&nearest, dtypes[k].name);

    if (formula)
        text_printf(out, "write %s", formula);
    else if (nearest.distance <= (strlen(name) + 1) / 4)
        text_printf(out, "did you mean '%s'?", nearest.best);
    else
        text_add(out, "write it with those of `gpuelem list functions`");
}
