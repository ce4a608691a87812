/* Code often fails only because the config leaves something unsaid. This judges the outputs that
 * are still on the device against slightly different cases. It searches on the first rows, and
 * confirms on all, so what it offers does pass. */
#include "base/integer.h"
#include "expr/rewrite.h"
#include "run/harness.h"

#include <string.h>

enum {
    SAMPLE_ELEMENTS = 1 << 12,
    /* Where the first rows have no mismatch, the search takes the whole of a case up to this. */
    LARGEST_SEARCH = 1 << 17,
};

struct search {
    struct harness *harness;
    const struct expr *expr;
    struct shape sample;
    struct arena arena;
};

/* A case's formula and tensors, with one change. */
struct change {
    const char *text;
    struct tensor tensors[MAX_TENSORS];
};

static struct change no_change(const struct bench_case *c) {
    struct change change = {.text = c->program->text};
    memcpy(change.tensors, c->tensors, (size_t)c->tensor_count * sizeof *c->tensors);
    return change;
}

static struct shape first_rows(const struct bench_case *c) {
    struct shape shape = c->shape;
    for (int d = 0;
         d < shape.rank && shape_count(&shape) > SAMPLE_ELEMENTS && case_splits_along(c, d); d++)
        shape.extents[d] =
            (int64_t)cdiv(SAMPLE_ELEMENTS, shape_count(&shape) / (uint64_t)shape.extents[d]);
    return shape;
}

/* In the part of the case that has this shape. UINT64_MAX where the change makes no sense. */
static uint64_t count_mismatches(const struct search *search, struct change change,
                                 const struct shape *shape) {
    struct bench_case trial = *search->harness->c;
    for (struct tensor *tensor = change.tensors; tensor < change.tensors + trial.tensor_count;
         tensor++) {
        struct shape *own = &tensor->layout.shape;
        for (int d = 0, at = shape->rank - own->rank; d < own->rank; d++, at++)
            if (at >= 0 && shape->extents[at] < trial.shape.extents[at] && own->extents[d] > 1)
                own->extents[d] = shape->extents[at];
    }
    trial.is_trial = trial.is_variant = true;
    trial.tensors = change.tensors;
    trial.shape = *shape;
    trial.count = shape_count(shape);

    struct result result = {0};
    struct error ignored;
    const struct expr_scope scope = {trial.dtype,  trial.tensors,     trial.tensor_count,
                                     trial.params, trial.param_count, shape->rank};
    const struct expr *expr = expr_parse(change.text, &result.arena, &ignored);
    trial.program = expr ? expr_compile(expr, &scope, &result.arena, &ignored) : NULL;
    bool is_judged =
        trial.program && harness_check_trial(search->harness, &trial, &result, &ignored);
    uint64_t count = is_judged ? result.check.mismatches : UINT64_MAX;
    result_free(&result);
    return count;
}

static bool covers(const struct search *search, struct change change) {
    const struct shape *whole = &search->harness->c->shape;
    return count_mismatches(search, change, &search->sample) == 0 &&
           (shapes_equal(&search->sample, whole) || count_mismatches(search, change, whole) == 0);
}

static const char *find_tie_rule(struct search *search, int t) {
    const struct tensor *output = &search->harness->c->tensors[t];
    struct change change = no_change(search->harness->c);
    for (enum tie_rule ties = TIES_AS_USUAL; ties < TIE_RULE_COUNT; ties++) {
        change.tensors[t].ties = ties;
        if (ties != output->ties && covers(search, change))
            return arena_printf(&search->arena, "\"rounding\": \"%s\"", tie_rule_names[ties]);
    }
    return NULL;
}

/* The key, or NULL. */
static const char *find_key_of(struct search *search, int t) {
    const struct tensor *tensor = &search->harness->c->tensors[t];
    struct change swapped = no_change(search->harness->c), overflowing = swapped;
    swapped.tensors[t].high_nibble_first = !tensor->high_nibble_first;
    overflowing.tensors[t].overflows = !tensor->overflows;
    if (dtypes[tensor->dtype].bits == 4 && covers(search, swapped))
        return tensor->high_nibble_first ? "\"nibbles\": \"low_first\""
                                         : "\"nibbles\": \"high_first\"";
    if (!tensor->is_output || !dtype_is_code(tensor->dtype))
        return NULL;
    if (dtype_is_float(tensor->dtype) && dtypes[tensor->dtype].bits == 8 &&
        covers(search, overflowing))
        return tensor->overflows ? "\"overflow\": \"saturate\"" : "\"overflow\": \"ieee\"";
    return find_tie_rule(search, t);
}

static const char *find_other_round(struct search *search) {
    static const char *const names[] = {"round", "round_away"};
    struct change change = no_change(search->harness->c);
    for (int from = 0; from < 2; from++) {
        change.text = expr_with_function(search->expr, names[from], names[!from], &search->arena);
        if (change.text && covers(search, change))
            return change.text;
    }
    return NULL;
}

/* Each step adds or removes the one cast that leaves the fewest mismatches. */
static const char *find_casts(struct search *search) {
    const struct bench_case *c = search->harness->c;
    struct change change = no_change(c);
    struct shape sample = search->sample;
    uint64_t fewest = count_mismatches(search, change, &sample), casts = 0;
    if (fewest == 0) {
        sample = c->shape;
        fewest = count_mismatches(search, change, &sample);
    }
    while (fewest > 0) {
        uint64_t start = casts;
        for (int k = 0; k < expr_cast_places(search->expr) && fewest > 0 &&
                        shape_count(&sample) <= LARGEST_SEARCH;
             k++) {
            change.text = expr_with_casts(search->expr, start ^ UINT64_C(1) << k, &search->arena);
            uint64_t count = count_mismatches(search, change, &sample);
            casts = count < fewest ? start ^ UINT64_C(1) << k : casts;
            fewest = min_u64(count, fewest);
        }
        if (casts == start)
            return NULL;
    }
    return covers(search, change) ? change.text : NULL;
}

void remedy_find(struct harness *harness, struct result *result) {
    const struct bench_case *c = harness->c;
    struct check_result *check = &result->check;
    if (harness->skips_remedy || c->impl != IMPL_USER || check->mismatches == 0 ||
        case_is_random(c))
        return;
    struct search search = {.harness = harness, .sample = first_rows(c)};
    search.expr = expr_parse(c->program->text, &search.arena, &(struct error){0});
    for (int t = 0; t < c->tensor_count && !check->covering_key; t++) {
        const char *key = find_key_of(&search, t);
        check->covering_key =
            key ? arena_printf(&result->arena, "%s on %s", key, c->tensors[t].name) : NULL;
    }
    /* A built-in op's formula is not the user's to rewrite. */
    bool may_rewrite = !check->covering_key && c->op == &op_expression;
    bool may_round =
        dtype_is_float(c->dtype) && dtypes[c->dtype].bits == 16 && check->accuracy != ACCURACY_NONE;
    const char *text = may_rewrite ? find_other_round(&search) : NULL;
    text = may_rewrite && may_round && !text ? find_casts(&search) : text;
    check->covering_expr = text ? arena_strdup(&result->arena, text) : NULL;
    arena_free(&search.arena);
}
