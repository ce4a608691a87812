/* Tells of a sweep's failures in a few lines, the worst first. */
#include "base/text.h"
#include "result/errors.h"
#include "sweep/failures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TOLD = 3 };

static const char *const mode_conditions[MODE_COUNT] = {
    [MODE_REPEATS] = "on repeated launches",
    [MODE_GUARD_PAGE] = "in buffers that end at an unmapped page",
    [MODE_TWO_CALLS] = "across two calls",
    [MODE_MANY_SEEDS] = "over many seeds",
    [MODE_BATCHES] = "between batches",
};

/* What harms the rest of a program comes first, then what fails outright, then wrong values. */
static int severity(const struct fault *fault) {
    static const int of_kind[FAULT_KINDS] = {[FAULT_OUT_OF_BOUNDS] = 9,
                                             [FAULT_CRASH] = 9,
                                             [FAULT_TIMEOUT] = 9,
                                             [FAULT_INPUT_MODIFIED] = 8,
                                             [FAULT_EARLY_READ] = 8,
                                             [FAULT_WRONG_STREAM] = 8,
                                             [FAULT_STALE] = 7,
                                             [FAULT_REFUSED] = 7,
                                             [FAULT_UNWRITTEN] = 6,
                                             [FAULT_NONDETERMINISTIC] = 6,
                                             [FAULT_NOT_A_PERMUTATION] = 5,
                                             [FAULT_DISTRIBUTION] = 4};
    static const int of_mismatch[MISMATCH_KINDS] = {
        [MISMATCH_VALUE] = 5,    [MISMATCH_NAN] = 4,           [MISMATCH_INFINITY] = 4,
        [MISMATCH_ACCURACY] = 3, [MISMATCH_LOST_INFINITY] = 2, [MISMATCH_LOST_NAN] = 2,
        [MISMATCH_ZERO_SIGN] = 1};
    if (!fault)
        return of_kind[FAULT_REFUSED];
    return fault->kind == FAULT_MISMATCH ? of_mismatch[fault->mismatch] : of_kind[fault->kind];
}

/* A wrong result on the user's own data is plainer than what the same cause does to a variant. */
static int rank_of(const struct failure *failure) {
    enum { PLAINLY_WRONG = 5, OUTRIGHT = 7 };
    int rank = severity(failure->probe.fault);
    return failure->is_own && rank >= PLAINLY_WRONG && rank < OUTRIGHT ? OUTRIGHT : rank;
}

static void sort_worst_first(struct failures *failures) {
    struct failure *list = failures->list;
    for (int k = 1; k < failures->count; k++)
        for (int at = k; at > 0 && rank_of(&list[at]) > rank_of(&list[at - 1]); at--) {
            struct failure worse = list[at];
            list[at] = list[at - 1];
            list[at - 1] = worse;
        }
}

/* What a failure needs in order to show. Failures that need the same most likely have one cause. */
enum trigger { BY_LAYOUT, BY_OFFSET, BY_PARAMS, BY_SHAPE, BY_ROUNDING, BY_VALUES, BY_NOT_FINITE };

static enum trigger trigger_of(const struct failure *failure) {
    const struct variant *variant = &failure->probe.variant;
    const struct fault *fault = failure->probe.fault;
    if (fault && fault->kind == FAULT_MISMATCH && fault->mismatch == MISMATCH_ACCURACY &&
        !failure->is_in_reduction)
        return BY_ROUNDING;
    for (int k = 0; fault && failure->needs_values && k < fault->input_count; k++)
        if (!isfinite(fault->inputs[k].value))
            return BY_NOT_FINITE;
    if (failure->needs_values)
        return BY_VALUES;
    if (variant_has(variant, CHANGE_LAYOUT, ALL_TENSORS) ||
        variant_has(variant, CHANGE_DIRECTION, ALL_TENSORS))
        return BY_LAYOUT;
    return variant->param_count > 0                           ? BY_PARAMS
           : variant_has(variant, CHANGE_OFFSET, ALL_TENSORS) ? BY_OFFSET
                                                              : BY_SHAPE;
}

/* One that a `requires` covers is always told. */
static bool repeats_a_cause(const struct failures *failures, const struct failure *failure) {
    for (const struct failure *worse = failures->list; worse < failure; worse++)
        if (!failure->keys && !worse->keys && trigger_of(worse) == trigger_of(failure))
            return true;
    return false;
}

struct teller {
    const struct constraints *constraints;
    struct result *result;
    struct text message;
};

static const char *describe_keys(struct teller *teller, unsigned keys) {
    return keys ? requirements_describe(&teller->constraints->requirements, keys,
                                        teller->constraints->c->shape.rank, &teller->result->arena)
                : NULL;
}

/* The case's own failure is told as it was found, and not as it was shrunk. */
static const struct result *found_in(const struct teller *teller, const struct failure *failure) {
    return failure->is_own ? teller->result : &failure->probe.result;
}

static const struct fault *fault_of(const struct teller *teller, const struct failure *failure) {
    return failure->is_own ? teller->result->check.faults : failure->probe.fault;
}

static void tell_requirement(struct teller *teller, const struct failure *failure) {
    enum fault_kind kind = failure->probe.fault->kind;
    bool does_harm =
        kind == FAULT_CRASH || kind == FAULT_OUT_OF_BOUNDS || kind == FAULT_INPUT_MODIFIED;
    text_printf(&teller->message,
                does_harm ? "; it is safe only under \"requires\": %s, which it does not check"
                          : "; if that is by design, \"requires\": %s would cover it",
                describe_keys(teller, failure->keys));
}

/* A mismatch's own message speaks of one variant's ranges and grade, which the whole sweep
 * replaces. The lines after a message's first, such as a traceback, are kept for the worst failure
 * alone. */
static void tell(struct teller *teller, const struct failure *failure, bool is_first) {
    struct text *out = &teller->message;
    const struct fault *fault = fault_of(teller, failure);
    const char *message = found_in(teller, failure)->message, *id = failure->reproducer.id;
    char *text = fault && fault->kind == FAULT_MISMATCH ? fault_describe(fault)
                                                        : xstrdup(message ? message : "");
    int headline = (int)strcspn(text, "\n");
    if (!failure->is_own)
        text_printf(out,
                    is_first ? "the sweep fails at %s: " : "\nthe sweep also fails at %s: ", id);
    else if (!is_first)
        text_add(out, "\nthe case itself fails: ");
    text_printf(out, "%.*s", headline, text);
    if (failure->is_own && is_first && strcmp(id, teller->constraints->c->id) != 0)
        text_printf(out, "; shrunk to %s", id);
    const char *condition = failure->reproducer.has_values
                                ? mode_conditions[failure->probe.variant.mode]
                                : "on the sweep's own values";
    if (!condition && fault && fault->kind == FAULT_NONDETERMINISTIC)
        condition = mode_conditions[MODE_REPEATS];
    if (condition)
        text_printf(out, "; it shows only %s%s", condition,
                    is_first ? ", so run the config with --sweep" : "");
    if (failure->keys && failure->probe.fault)
        tell_requirement(teller, failure);
    if (is_first)
        text_add(out, text + headline);
    free(text);
}

/* Over the case and all its variants, but for those that a `requires` would cover. */
static void tell_mismatches(struct teller *teller) {
    const struct check_result *check = &teller->result->check;
    struct text ranges = {0}, remedy = {0};
    uint64_t wrong = check_count_mismatches(check);
    check_describe_ranges(check, &ranges);
    check_describe_remedy(check, &remedy);
    if (wrong > 0 && ranges.length + remedy.length > 0)
        text_printf(&teller->message, "\nin all, %" PRIu64 " of the values tried %s wrong%s%s%s%s",
                    wrong, wrong == 1 ? "is" : "are", ranges.length ? ", for " : "",
                    text_string(&ranges), remedy.length ? "; " : "", text_string(&remedy));
    text_free(&ranges);
    text_free(&remedy);
}

/* The ranges of the inputs say nothing of an element that was read from the wrong place. */
static bool has_wrong_arithmetic(const struct failures *failures) {
    for (const struct failure *failure = failures->list; failure < failures->list + failures->count;
         failure++)
        if (failure->probe.fault && failure->probe.fault->kind == FAULT_MISMATCH &&
            !failure->keys && trigger_of(failure) > BY_OFFSET)
            return true;
    return false;
}

static void tell_summary(struct teller *teller, const struct failures *failures) {
    struct check_result *check = &teller->result->check;
    if (has_wrong_arithmetic(failures))
        tell_mismatches(teller);
    unsigned keys = 0;
    int covered = 0;
    for (const struct failure *failure = failures->list; failure < failures->list + failures->count;
         failure++) {
        enum accuracy grade = failure->probe.result.check.accuracy;
        if (failure->keys && failure->probe.fault->kind == FAULT_MISMATCH &&
            grade > check->accuracy)
            check->accuracy = grade;
        keys |= failure->keys;
        covered += failure->keys != 0;
    }
    if (covered > 1)
        text_printf(&teller->message, "\ntogether, \"requires\": %s would cover %d of these %d",
                    describe_keys(teller, keys), covered, failures->count);
}

/* One fault for each failure, and then the others that came with the worst. */
static void list_faults(struct teller *teller, const struct failures *failures) {
    struct fault faults[MAX_FAILURES + MAX_FAULTS];
    int count = 0;
    for (const struct failure *failure = failures->list; failure < failures->list + failures->count;
         failure++) {
        const struct fault *fault = fault_of(teller, failure);
        if (!fault)
            continue;
        faults[count] = *fault;
        faults[count].variant = failure->is_own ? NULL : failure->reproducer.id;
        faults[count++].requires_json = describe_keys(teller, failure->keys);
    }
    const struct failure *worst = failures->list;
    const struct check_result *found = &found_in(teller, worst)->check;
    /* A filled input is wrong in the same way at every element. */
    for (int k = 0;
         k < found->fault_count && (worst->is_own || worst->probe.variant.values != VALUES_FILL);
         k++)
        if (&found->faults[k] != fault_of(teller, worst))
            faults[count++] = found->faults[k];
    teller->result->check.fault_count = 0;
    for (int k = 0; k < count; k++)
        result_add_fault(teller->result, &faults[k]);
}

void failures_tell(struct failures *failures, const struct sweep *sweep, struct result *result) {
    if (failures->count == 0)
        return;
    sort_worst_first(failures);
    struct teller teller = {.constraints = &sweep->constraints, .result = result};
    int causes = 0;
    for (const struct failure *failure = failures->list; failure < failures->list + failures->count;
         failure++)
        if (!repeats_a_cause(failures, failure) && causes++ < MAX_TOLD)
            tell(&teller, failure, causes == 1);
    if (causes > MAX_TOLD)
        text_printf(&teller.message, "\nthe JSON report has %d more", causes - MAX_TOLD);
    tell_summary(&teller, failures);
    list_faults(&teller, failures);

    const struct result *worst = found_in(&teller, failures->list);
    if (result->status == STATUS_PASS)
        result->check.mismatches = worst->check.mismatches;
    result->reproducer_json = arena_strdup(&result->arena, failures->list[0].reproducer.config);
    result_set_status(result, worst->status, "%s", text_string(&teller.message));
    text_free(&teller.message);
    for (int k = 0; k < failures->count; k++)
        result_free(&failures->list[k].probe.result);
}
