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
                match(program->nodes, &program->nodes[k], stable_forms[form].pattern))
                return stable_forms[form].advice;
    return NULL;
}

double instability_threshold(const struct analysis *analysis) {
    return exp2(-analysis->precision / 3.0); /* Two thirds of the bits are lost. */
}

bool instability_shows(const struct analysis *analysis, enum dtype dtype,
                       const struct verdict *verdict) {
    number size = fabsl(verdict->truth);
    if (!dtype_is_float(dtype) || analysis->is_one_operation || verdict->is_unconstrained ||
        !(size >= ldexp(1, dtypes[dtype].min_exponent) && size < dtypes[dtype].highest / 2))
        return false;
    return !isfinite(verdict->actual) ||
           (verdict->ulp > FAR_ULP &&
            fabsl(verdict->actual - verdict->truth) > instability_threshold(analysis) * size);
}

/* By the first operation that leaves the normal numbers. */
enum instability instability_cause(const struct strip *strip, size_t lane) {
    for (int k = 0; k < strip->c->program->node_count; k++) {
        const struct node *node = &strip->c->program->nodes[k];
        if (!strip->values[k].low) /* An integer or a bool. */
            continue;
        double size = fabs(strip->values[k].low[lane]);
        /* Zero times an infinite input is NaN at once, with no infinite result on the way. */
        if (node->op == NODE_INPUT && size == INFINITY)
            return INSTABILITY_OVERFLOW;
        if (!node_rounds(node))
            continue;
        bool is_difference = node->op == NODE_ADD || node->op == NODE_SUBTRACT ||
                             node->op == NODE_FMA || node->op == NODE_LOG || node->op == NODE_LOG2;
        if (size == INFINITY || isinf(strip->values[k].high[lane]))
            return INSTABILITY_OVERFLOW;
        if (size < ldexp(1, dtypes[node->type].min_exponent))
            return is_difference ? INSTABILITY_CANCELLATION : INSTABILITY_UNDERFLOW;
    }
    return INSTABILITY_CANCELLATION;
}

void instability_report(const struct bench_case *c, const struct totals *totals,
                        struct result *result) {
    static const char *const causes[] = {"an overflow", "an underflow", "a cancellation"};
    /* A built-in op's formula is not the user's to rewrite. */
    for (int cause = 0; cause < INSTABILITY_CAUSES && c->op == &op_expression; cause++) {
        const struct example *example = &totals->unstable[cause];
        if (!example->is_set)
            continue;
        struct fault fault = example_fault(c, example);
        struct text note = {0};
        text_printf(&note, "the kernel follows the formula into %s: ", causes[cause]);
        for (int k = 0; k < fault.input_count; k++)
            text_printf(&note, "%s%s = %s, ", k ? "" : "at ", fault.inputs[k].name,
                        number_format(fault.inputs[k].value).text);
        text_printf(&note, "%s is %s, and the true value is %.9Lg", fault.tensor,
                    number_format(fault.actual).text, example->verdict.truth);
        const char *advice = find_advice(c->program, cause);
        if (advice)
            text_printf(&note, "; a stable form is %s", advice);
        result_note_instability(result, cause, note.data);
        text_free(&note);
    }
}
