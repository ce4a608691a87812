#include "check/formula/instability.h"

#include "check/prefilter.h"
#include "result/errors.h"

#include <stdlib.h>

enum { ANY = NODE_OP_COUNT, ONE, MAX_PATTERN = 8 };

/* Patterns are in prefix order, and a sum's terms match either way round. */
static const struct stable_form {
    bool is_for_cancellation; /* Otherwise for overflow and underflow. */
    int pattern[MAX_PATTERN];
    const char *advice;
} stable_forms[] = {
    {false, {NODE_LOG1P, NODE_EXP, ANY}, "softplus(x) for log1p(exp(x))"},
    {false, {NODE_LOG, NODE_ADD, ONE, NODE_EXP, ANY}, "softplus(x) for log(1 + exp(x))"},
    {false,
     {NODE_DIVIDE, NODE_EXP, ANY, NODE_ADD, ONE, NODE_EXP, ANY},
     "sigmoid(x) for exp(x) / (1 + exp(x))"},
    {false,
     {NODE_SQRT, NODE_ADD, NODE_MULTIPLY, ANY, ANY, NODE_MULTIPLY, ANY, ANY},
     "hypot(x, y) for sqrt(x * x + y * y)"},
    {false,
     {NODE_LOG, NODE_ADD, NODE_EXP, ANY, NODE_EXP, ANY},
     "max(x, y) + log1p(exp(-abs(x - y))) for log(exp(x) + exp(y))"},
    {true, {NODE_LOG, NODE_ADD, ONE, NODE_EXP, ANY}, "softplus(x) for log(1 + exp(x))"},
    {true, {NODE_LOG, NODE_ADD, ONE, ANY}, "log1p(x) for log(1 + x)"},
    {true, {NODE_SUBTRACT, NODE_EXP, ANY, ONE}, "expm1(x) for exp(x) - 1"},
    {true, {NODE_SUBTRACT, ONE, NODE_EXP, ANY}, "-expm1(x) for 1 - exp(x)"},
    {true, {NODE_SUBTRACT, ONE, NODE_ERF, ANY}, "erfc(x) for 1 - erf(x)"},
    {true, {NODE_ADD, ONE, NODE_ERF, ANY}, "erfc(-x) for 1 + erf(x)"},
    {true, {NODE_ADD, ONE, NODE_TANH, ANY}, "2 * sigmoid(2 * x) for 1 + tanh(x)"},
    {true, {NODE_SUBTRACT, ONE, NODE_COS, ANY}, "2 * pow(sin(x / 2), 2) for 1 - cos(x)"},
};

/* Returns the rest of the pattern, or NULL. */
static const int *match(const struct node *nodes, const struct node *node, const int *pattern) {
    if (*pattern == ANY || (*pattern == ONE && node->op == NODE_CONSTANT && node->value == 1))
        return pattern + 1;
    for (int swap = 0; *pattern == (int)node->op && swap <= (node->op == NODE_ADD); swap++) {
        const int *rest = pattern + 1;
        for (int k = 0; rest && k < node->argument_count; k++)
            rest = match(nodes, &nodes[node->arguments[k ^ swap]], rest);
        if (rest)
            return rest;
    }
    return NULL;
}

static const char *find_advice(const struct program *program, enum instability cause) {
    for (size_t form = 0; form < COUNT_OF(stable_forms); form++)
        for (int k = 0; k < program->node_count; k++)
            if (stable_forms[form].is_for_cancellation == (cause == INSTABILITY_CANCELLATION) &&
                program->nodes[k].is_written &&
                match(program->nodes, &program->nodes[k], stable_forms[form].pattern))
                return stable_forms[form].advice;
    return NULL;
}

double instability_threshold(const struct analysis *analysis) {
    return exp2(-analysis->precision / 3.0); /* Two thirds of the bits are lost. */
}

bool instability_shows(const struct analysis *analysis, enum dtype dtype,
                       const struct judgement *judgement) {
    number size = fabsl(judgement->truth);
    if (!dtype_is_float(dtype) || analysis->is_one_operation || judgement->is_unconstrained ||
        !(size >= ldexp(1, dtypes[dtype].min_exponent) && size < dtypes[dtype].highest / 2))
        return false;
    return !isfinite(judgement->actual) ||
           (judgement->ulp > FAR_ULP &&
            fabsl(judgement->actual - judgement->truth) > instability_threshold(analysis) * size);
}

static const enum instability NO_CAUSE = INSTABILITY_CAUSES;

/* A sum has cancelled when it is this much smaller than a term. */
static const double CANCELLED = 1.0 / 16;

/* How large a node may be; infinite for NaN too. */
static double size_at(const struct strip *strip, int node, size_t lane) {
    struct interval set = strip_interval(strip, node, lane);
    return set.has_nan ? INFINITY : (double)fmaxl(fabsl(set.low), fabsl(set.high));
}

/* Whether the result is far smaller than what its arguments' roundings are relative to. */
static bool cancels(enum node_op op, double size, double largest_argument) {
    if (op == NODE_LOG || op == NODE_LOG2)
        return size < CANCELLED;
    bool subtracts = op == NODE_ADD || op == NODE_SUBTRACT || op == NODE_FMA ||
                     op == NODE_REMAINDER || op == NODE_SIN || op == NODE_COS || op == NODE_TAN;
    return subtracts && size < CANCELLED * largest_argument;
}

/* Why a node may be far from its true value, given the `causes` of those before it. */
static enum instability cause_at(const struct strip *strip, size_t lane, int position,
                                 const enum instability *causes) {
    const struct node *node = &strip->c->program->nodes[position];
    if (node->op == NODE_SELECT)
        return causes[node->arguments[strip_argument(strip, node, 0)->integers[lane] ? 1 : 2]];
    bool is_sum = node->op == NODE_ADD || node->op == NODE_SUBTRACT;
    enum instability inherited = NO_CAUSE;
    double size = size_at(strip, position, lane), smallest = INFINITY, largest = 0;
    for (int a = 0; a < node->argument_count; a++) {
        double argument = size_at(strip, node->arguments[a], lane);
        smallest = fmin(smallest, argument);
        largest = fmax(largest, argument);
        bool is_negligible = is_sum && argument < CANCELLED * size;
        if (!is_negligible && (inherited == NO_CAUSE || isinf(argument)))
            inherited = causes[node->arguments[a]];
    }
    if (inherited != NO_CAUSE || isinf(largest) || !dtype_is_float(node->type) ||
        (!node_rounds(node) && node->op != NODE_REMAINDER && node->op != NODE_CAST))
        return inherited;
    if (cancels(node->op, size, largest))
        return INSTABILITY_CANCELLATION;
    if (smallest == 0 && !is_sum) /* A product with zero and a pole are both exact. */
        return NO_CAUSE;
    if (isinf(size))
        return strip_interval(strip, position, lane).has_nan ? NO_CAUSE : INSTABILITY_OVERFLOW;
    bool is_tiny = size < ldexp(1, dtypes[node->type].min_exponent);
    return is_tiny && !is_sum ? INSTABILITY_UNDERFLOW : NO_CAUSE;
}

enum instability instability_cause(const struct strip *strip, size_t lane, int tensor,
                                   const struct judgement *judgement) {
    if (judgement->is_regrouped)
        return isfinite(judgement->actual) ? INSTABILITY_UNDERFLOW : INSTABILITY_OVERFLOW;
    const struct program *program = strip->c->program;
    int result = program->results[tensor];
    enum instability *causes = xcalloc((size_t)result + 1, sizeof *causes);
    for (int k = 0; k <= result; k++)
        causes[k] =
            program->nodes[k].argument_count == 0 ? NO_CAUSE : cause_at(strip, lane, k, causes);
    enum instability cause = causes[result];
    free(causes);
    return cause;
}

void instability_report(const struct bench_case *c, const struct totals *totals,
                        struct result *result) {
    static const char *const causes[] = {"an overflow", "an underflow", "a cancellation"};
    /* A built-in op's formula is not the user's to rewrite. */
    for (int cause = 0; cause < INSTABILITY_CAUSES && c->op == &op_expression; cause++) {
        const struct example *example = &totals->unstable[cause];
        /* Rows such as those with a large mean are made to cancel. */
        if (!example->is_set || (cause == INSTABILITY_CANCELLATION && rows_apply(c)))
            continue;
        struct fault fault = example_fault(c, example);
        struct text note = {0};
        if (example->judgement.is_regrouped)
            text_add(&note, "it passes as a regrouped product, which overflows or underflows: ");
        else
            text_printf(&note, "the kernel follows the formula into %s: ", causes[cause]);
        for (int k = 0; k < fault.input_count; k++)
            text_printf(&note, "%s%s = %s, ", k ? "" : "at ", fault.inputs[k].name,
                        number_format(fault.inputs[k].value).text);
        text_printf(&note, "%s is %s, and the true value is %.9Lg", fault.tensor,
                    number_format(fault.actual).text, example->judgement.truth);
        const char *advice =
            example->judgement.is_regrouped ? NULL : find_advice(c->program, cause);
        if (advice)
            text_printf(&note, "; a stable form is %s", advice);
        result_note_instability(result, cause, note.data);
        text_free(&note);
    }
}
