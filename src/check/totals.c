#include "check/totals.h"

#include "result/errors.h"

#include <stdlib.h>

bool example_is_earlier(uint64_t index, int tensor, const struct example *kept) {
    return !kept->is_set || (index != kept->index ? index < kept->index : tensor < kept->tensor);
}

bool example_is_worse(double ulp, uint64_t index, int tensor, const struct example *kept) {
    return ulp != kept->judgement.ulp ? ulp > kept->judgement.ulp
                                      : example_is_earlier(index, tensor, kept);
}

static void keep_worse(struct example *kept, const struct example *example) {
    if (example->is_set &&
        example_is_worse(example->judgement.ulp, example->index, example->tensor, kept))
        *kept = *example;
}

static bool is_same_element(const struct example *a, const struct example *b) {
    return a->is_set && b->is_set && a->index == b->index && a->tensor == b->tensor;
}

void totals_keep_if_early(struct totals *totals, const struct example *example) {
    struct example *first = totals->first;
    int place = 0;
    while (place < MAX_FAULTS &&
           !example_is_earlier(example->index, example->tensor, &first[place]))
        place++;
    if (!example->is_set || place == MAX_FAULTS)
        return;
    memmove(&first[place + 1], &first[place], (MAX_FAULTS - 1 - place) * sizeof *first);
    first[place] = *example;
}

void totals_merge(struct totals *into, const struct totals *from) {
    into->mismatches += from->mismatches;
    into->unconstrained += from->unconstrained;
    into->grade = from->grade > into->grade ? from->grade : into->grade;
    into->max_scaled_error = fmax(into->max_scaled_error, from->max_scaled_error);
    keep_worse(&into->worst, &from->worst);
    for (int k = 0; k < MAX_FAULTS; k++)
        totals_keep_if_early(into, &from->first[k]);
    for (int kind = 0; kind < MISMATCH_KINDS; kind++) {
        into->mismatch_counts[kind] += from->mismatch_counts[kind];
        keep_worse(&into->worst_of_kind[kind], &from->worst_of_kind[kind]);
    }
    for (int cause = 0; cause < INSTABILITY_CAUSES; cause++) {
        const struct example *example = &from->unstable[cause];
        if (example->is_set &&
            example_is_earlier(example->index, example->tensor, &into->unstable[cause]))
            into->unstable[cause] = *example;
    }
}

struct fault example_fault(const struct bench_case *c, const struct example *example) {
    const struct tensor *tensor = &c->tensors[example->tensor];
    struct shape shape = tensor_logical_shape(tensor, &c->shape);
    struct fault fault = {
        .kind = FAULT_MISMATCH,
        .mismatch = judgement_mismatch_kind(tensor_element_type(tensor), &example->judgement),
        .tensor = tensor->name,
        .has_mismatch = true,
        .has_index = true,
        .has_values = true,
        .index = (int64_t)example->index,
        .coordinates.rank = shape.rank,
        .expected = example->judgement.expected,
        .actual = example->judgement.actual,
        .ulp = example->judgement.ulp,
    };
    shape_unravel(&shape, example->index, fault.coordinates.extents);
    for (int k = 0; k < c->tensor_count && c->tensors[k].is_input; k++)
        if (example->has_input[k])
            fault.inputs[fault.input_count++] =
                (struct fault_input){c->tensors[k].name, example->inputs[k]};
    return fault;
}

static void report_mismatch(const struct bench_case *c, const struct example *example,
                            struct result *result) {
    struct fault fault = example_fault(c, example);
    struct interval accepted = example->judgement.accepted;
    char *range = NULL;
    if (case_tolerance(c, example->tensor)->kind == TOLERANCE_UNSET && accepted.low < accepted.high)
        fault.detail = range =
            xprintf("the check accepts %s to %s", number_format(accepted.low).text,
                    number_format(accepted.high).text);
    if (example->judgement.is_unnamed)
        fault.detail = "no subscript names this element, so it must not change";
    result_add_fault(result, &fault);
    free(range);
}

/* The first mismatch and the worst of each kind; then the next ones, while there is room. */
static void report_mismatches(const struct bench_case *c, const struct totals *totals,
                              struct result *result) {
    _Static_assert(1 + MISMATCH_KINDS <= MAX_FAULTS, "every kind has a place");
    struct totals chosen = {.first[0] = totals->first[0]};
    for (int k = 0; k < MISMATCH_KINDS + MAX_FAULTS && !chosen.first[MAX_FAULTS - 1].is_set; k++) {
        const struct example *example =
            k < MISMATCH_KINDS ? &totals->worst_of_kind[k] : &totals->first[k - MISMATCH_KINDS];
        bool is_new = true;
        for (int place = 0; place < MAX_FAULTS; place++)
            is_new &= !is_same_element(&chosen.first[place], example);
        if (is_new)
            totals_keep_if_early(&chosen, example);
    }
    for (int k = 0; k < MAX_FAULTS && chosen.first[k].is_set; k++)
        report_mismatch(c, &chosen.first[k], result);
}

void totals_report(const struct bench_case *c, const struct totals *totals, struct result *result) {
    struct check_result *check = &result->check;
    check->mismatches += totals->mismatches;
    check->unconstrained += totals->unconstrained;
    check->max_ulp = fmax(check->max_ulp, totals->worst.judgement.ulp);
    check->max_scaled_error = fmax(check->max_scaled_error, totals->max_scaled_error);
    for (int kind = 0; kind < MISMATCH_KINDS; kind++)
        check->mismatch_counts[kind] += totals->mismatch_counts[kind];
    for (int t = 0; t < c->tensor_count; t++)
        check->has_tolerance |= case_tolerance(c, t)->kind != TOLERANCE_UNSET;
    if (totals->worst.is_set) {
        struct fault worst = example_fault(c, &totals->worst);
        worst.expected = (double)totals->worst.judgement.truth;
        result_set_worst(result, &worst);
    }
    report_mismatches(c, totals, result);
}
