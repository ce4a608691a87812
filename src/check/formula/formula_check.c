#include "check/formula/formula_check.h"

#include "base/integer.h"
#include "check/formula/float_math.h"
#include "check/formula/instability.h"
#include "check/formula/judge.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

struct formula_checker {
    const struct bench_case *c;
    struct analysis analysis;
    struct tally *tally;
    _Atomic uint64_t first_zero_divisor; /* UINT64_MAX for none. */
};

struct formula_checker *formula_checker_create(const struct bench_case *c) {
    struct formula_checker *checker = xcalloc(1, sizeof *checker);
    checker->c = c;
    checker->analysis = analysis_of(c->program, c->params);
    checker->tally = tally_create(c);
    checker->first_zero_divisor = UINT64_MAX;
    return checker;
}

void formula_checker_feed(struct formula_checker *checker, const struct chunk *chunk) {
    formula_checker_feed_stage(checker, checker->c, &checker->analysis, chunk);
}

void formula_checker_add_unnamed(struct formula_checker *checker, int tensor, uint64_t index,
                                 number before, number after) {
    struct judgement judgement =
        judgement_of(checker->c->tensors[tensor].dtype, &(struct tolerance){0}, interval_of(before),
                     before, after);
    judgement.passed = false;
    judgement.grade = ACCURACY_NONE;
    judgement.is_unnamed = true;
    struct tally_part part;
    struct chunk chunk = {.start = index, .count = 1};
    tally_begin(checker->tally, &chunk, false, &part);
    tally_add(&part, tensor, 0, &judgement);
    tally_end(&part);
}

void formula_checker_feed_stage(struct formula_checker *checker, const struct bench_case *stage,
                                const struct analysis *analysis, const struct chunk *chunk) {
    struct judge judge;
    judge_open(&judge, stage, analysis, checker->tally, chunk);
    /* Past a zero divisor nothing matters: the case has no right answer. */
    for (size_t first = 0; first < chunk->count && judge.first_zero_divisor == UINT64_MAX &&
                           chunk->start + first < checker->first_zero_divisor;
         first += LANES)
        judge_strip(&judge, first, min_u64(chunk->count - first, LANES));
    uint64_t first = checker->first_zero_divisor;
    while (judge.first_zero_divisor < first &&
           !atomic_compare_exchange_weak(&checker->first_zero_divisor, &first,
                                         judge.first_zero_divisor)) {
    }
    judge_close(&judge);
}

/* Built-in kernels compute each node as it stands, but stay free to fuse a sum. */
static bool is_same_on_every_device(const struct bench_case *c, const struct node *node) {
    if (node->is_stochastic && c->rng.stream != STREAM_NATIVE)
        return false;
    if (!dtype_is_float(node->type))
        return true;
    if (node_ops[node->op].reduces || node_ops[node->op].sums)
        return false;
    struct form forms[MAX_FORMS];
    if (float_math_allowed_ulp(node) > 0 || node->op == NODE_RANDN || node->op == NODE_MIN ||
        node->op == NODE_MAX || forms_of(c->program, node, forms) > 1)
        return false;
    return c->impl == IMPL_TUNED || c->impl == IMPL_CLASSIC ||
           (product_mask(c->program, node) < 0 && !cast_may_skip_f32(c->program, node));
}

/* A variant's values are chosen to be hard, and many of them prove nothing. */
static void report_unconstrained(const struct bench_case *c, const struct totals *totals,
                                 struct result *result) {
    uint64_t values = 0;
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_output)
            values += min_u64(shape_count(&c->tensors[t].layout.shape), max_u64(c->count, 1));
    if (c->is_variant || totals->unconstrained <= values / 2)
        return;
    char *detail =
        xprintf("checked nothing: any result would pass for %" PRIu64 " of %" PRIu64
                " values, because the formula's own rounding errors cover the whole range "
                "of the dtype on these inputs. Give the inputs another \"range\", write the "
                "formula in a stable form, or give a \"tolerance\"",
                totals->unconstrained, values);
    result->check.accuracy = ACCURACY_NONE;
    result_add_fault(result, &(struct fault){.kind = FAULT_UNCONSTRAINED, .detail = detail});
    free(detail);
}

bool formula_checker_finish(const struct formula_checker *checker, struct result *result,
                            struct error *err) {
    const struct bench_case *c = checker->c;
    uint64_t first_zero_divisor = checker->first_zero_divisor;
    if (first_zero_divisor != UINT64_MAX && c->is_variant)
        return error_set(err, ERROR_UNSUPPORTED, "its data make an integer divisor zero");
    if (first_zero_divisor != UINT64_MAX)
        return error_set(err, ERROR_INPUT,
                         "integer division by zero at index %" PRIu64
                         ": keep zero out of the divisor's data, or guard it with ?:",
                         first_zero_divisor);
    const struct totals *totals = tally_finish(checker->tally, result);
    result->check.is_graded = true;
    result->check.accuracy = totals->grade;
    instability_report(c, totals, result);
    report_unconstrained(c, totals, result);
    result->check.exact = c->impl == IMPL_USER
                              ? !result->check.has_tolerance &&
                                    (totals->grade == ACCURACY_STRICT || totals->mismatches > 0)
                              : c->accuracy < ACCURACY_FAST;
    for (int k = 0; k < c->program->node_count; k++)
        result->check.exact &= is_same_on_every_device(c, &c->program->nodes[k]);
    return true;
}

void formula_checker_destroy(struct formula_checker *checker) {
    tally_destroy(checker->tally);
    free(checker->analysis.roles);
    free(checker);
}
