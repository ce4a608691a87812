#include "result/errors.h"

#include "base/list.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_RANGES_SHOWN = 4 };

/* A kernel that needs a wider tolerance than this computes something else. */
static const double WIDEST_TOLERANCE = 0.05;
/* Up to this, a tolerance is tighter than `half`, which also passes another activation. */
static const double TIGHTER_THAN_HALF_ULP = 4;
/* Above this, a tolerance in ULP is mostly for results near zero, which `atol` describes better. */
static const double WIDEST_ULP = 4096;

struct profile *result_profile(struct result *result, const char *input) {
    struct check_result *check = &result->check;
    for (int k = 0; k < check->profile_count; k++)
        if (strcmp(check->profiles[k].input, input) == 0)
            return &check->profiles[k];
    struct profile *profile = LIST_ADD(&result->arena, check->profiles, check->profile_count);
    profile->input = arena_strdup(&result->arena, input);
    return profile;
}

void result_set_worst(struct result *result, const struct fault *element) {
    struct fault *copy = arena_alloc(&result->arena, 1, sizeof *copy);
    *copy = fault_copy(element, &result->arena);
    result->check.worst = copy;
}

static bool is_among(const char *note, const char *const *notes, int count) {
    for (int k = 0; k < count; k++)
        if (notes[k] && strcmp(notes[k], note) == 0)
            return true;
    return false;
}

void result_note_instability(struct result *result, enum instability cause, const char *note) {
    if (result->check.instabilities[cause])
        return;
    result->check.instabilities[cause] = arena_strdup(&result->arena, note);
    result_add_note(result, "%s", note);
}

uint64_t check_count_mismatches(const struct check_result *check) {
    uint64_t count = 0;
    for (int kind = 0; kind < MISMATCH_KINDS; kind++)
        count += check->mismatch_counts[kind];
    return count;
}

bool check_may_be_covered(const struct check_result *check) {
    return check_count_mismatches(check) == 0 || check->covering_expr || check->covering_key;
}

/* A change covers the whole only if it covers each part that failed. A small variant may do with
 * fewer casts than the first, so two expressions need not be the same. */
static void merge_covers(struct result *into, const struct check_result *other) {
    struct check_result *check = &into->check;
    if (check_count_mismatches(other) == 0)
        return;
    if (check_count_mismatches(check) == 0) {
        check->covering_expr =
            other->covering_expr ? arena_strdup(&into->arena, other->covering_expr) : NULL;
        check->covering_key =
            other->covering_key ? arena_strdup(&into->arena, other->covering_key) : NULL;
    }
    if (!other->covering_expr)
        check->covering_expr = NULL;
    if (check->covering_key && !is_among(check->covering_key, &other->covering_key, 1))
        check->covering_key = NULL;
}

void check_merge(struct result *into, const struct result *variant) {
    merge_covers(into, &variant->check);
    struct check_result *check = &into->check;
    const struct check_result *other = &variant->check;
    if (other->is_graded && other->accuracy > check->accuracy)
        check->accuracy = other->accuracy;
    if (other->worst && (!check->worst || other->worst->ulp > check->worst->ulp))
        result_set_worst(into, other->worst);
    check->max_ulp = fmax(check->max_ulp, other->max_ulp);
    check->max_scaled_error = fmax(check->max_scaled_error, other->max_scaled_error);
    check->sweep_unconstrained += other->unconstrained;
    for (int kind = 0; kind < MISMATCH_KINDS; kind++)
        check->mismatch_counts[kind] += other->mismatch_counts[kind];
    for (int k = 0; k < other->profile_count; k++)
        profile_merge(result_profile(into, other->profiles[k].input), &other->profiles[k]);
    for (int cause = 0; cause < INSTABILITY_CAUSES; cause++)
        if (other->instabilities[cause])
            result_note_instability(into, cause, other->instabilities[cause]);
    for (int k = 0; k < other->note_count; k++)
        if (!is_among(other->notes[k], other->instabilities, INSTABILITY_CAUSES) &&
            !is_among(other->notes[k], check->notes, check->note_count))
            result_add_note(into, "%s", other->notes[k]);
}

static void describe_input(const struct profile *profile, const char *lead, struct text *out) {
    struct input_range ranges[PROFILE_BINS];
    int count = profile_wrong_ranges(profile, ranges);
    for (int k = 0; k < count && k < MAX_RANGES_SHOWN; k++) {
        if (k == 0)
            text_printf(out, "%s%s %s ", lead, profile->input,
                        ranges[0].low < ranges[0].high ? "in" : "=");
        else
            text_add(out, " or ");
        if (isnan(ranges[k].low))
            text_add(out, "nan");
        else if (ranges[k].low == ranges[k].high)
            text_printf(out, "%.9g", ranges[k].low);
        else
            text_printf(out, "[%.6g, %.6g]", ranges[k].low, ranges[k].high);
    }
    if (count > MAX_RANGES_SHOWN)
        text_printf(out, " or %d more", count - MAX_RANGES_SHOWN);
}

/* An input that is wrong over all its range says nothing, unless all are. */
void check_describe_ranges(const struct check_result *check, struct text *out) {
    size_t start = out->length;
    for (int any = 0; any < 2 && out->length == start; any++)
        for (int k = 0; k < check->profile_count; k++)
            if (any || profile_has_right_bin(&check->profiles[k]))
                describe_input(&check->profiles[k], out->length > start ? " and " : "", out);
}

/* 0.00043 becomes 0.0005. */
static double round_up_to_one_digit(double value) {
    double unit = pow(10, floor(log10(value)));
    return (floor(value / unit) + 1) * unit;
}

/* False where none would do. The level decides on NaNs and infinities, whatever the tolerance. */
static bool describe_tolerance(const struct check_result *check, double most_ulp,
                               struct text *out) {
    const uint64_t *counts = check->mismatch_counts;
    uint64_t slight = counts[MISMATCH_ACCURACY] + counts[MISMATCH_ZERO_SIGN];
    if (slight + counts[MISMATCH_VALUE] < check_count_mismatches(check))
        return false;
    /* An integer that is off by one counts as a wrong value. */
    if (check->max_ulp <= (counts[MISMATCH_VALUE] ? 2 : most_ulp)) {
        text_printf(out, "\"tolerance\": {\"ulp\": %.0f}", ceil(check->max_ulp));
        return true;
    }
    if (most_ulp < WIDEST_ULP || check->max_scaled_error > WIDEST_TOLERANCE)
        return false;
    double tolerance = round_up_to_one_digit(check->max_scaled_error);
    text_printf(out, "\"tolerance\": {\"rtol\": %.1g, \"atol\": %.1g}", tolerance, tolerance);
    return true;
}

static bool has_known_cause(const struct check_result *check) {
    for (int k = 0; k < check->fault_count; k++)
        if (check->faults[k].has_cause)
            return true;
    return false;
}

/* From the tightest to the loosest. */
static bool describe_change(const struct check_result *check, struct text *out) {
    bool has_level = check->is_graded && check->accuracy != ACCURACY_NONE && !check->has_tolerance;
    if (check->covering_key) {
        text_add(out, check->covering_key);
    } else if (check->covering_expr) {
        text_printf(out, "\"expr\": \"%s\"", check->covering_expr);
    } else if (has_known_cause(check)) {
        return false;
    } else if (!has_level) {
        return describe_tolerance(check, WIDEST_ULP, out);
    } else if (check->accuracy < ACCURACY_HALF ||
               !describe_tolerance(check, TIGHTER_THAN_HALF_ULP, out)) {
        text_printf(out, "\"accuracy\": \"%s\"", accuracy_names[check->accuracy]);
    }
    return true;
}

void check_describe_remedy(const struct check_result *check, struct text *out) {
    if (check_count_mismatches(check) > 0 && describe_change(check, out))
        text_add(out, " would cover it");
}

/* NULL where the faults hold none of this kind. */
static const struct fault *worst_of_kind(const struct check_result *check,
                                         enum mismatch_kind kind) {
    const struct fault *worst = NULL;
    for (int k = 0; k < check->fault_count; k++) {
        const struct fault *fault = &check->faults[k];
        if (fault->kind == FAULT_MISMATCH && fault->mismatch == kind &&
            (!worst || fault->ulp > worst->ulp))
            worst = fault;
    }
    return worst;
}

static void add_clause(const struct check_result *check, const char *lead,
                       void (*describe)(const struct check_result *, struct text *),
                       struct text *out) {
    struct text clause = {0};
    describe(check, &clause);
    if (clause.length > 0)
        text_printf(out, "%s%s", lead, clause.data);
    text_free(&clause);
}

void check_describe_mismatches(const struct check_result *check, struct text *out) {
    if (check->fault_count == 0 || check->faults[0].kind != FAULT_MISMATCH)
        return;
    if (check->mismatches > 1) {
        text_printf(out, "; %" PRIu64 " elements are wrong", check->mismatches);
        add_clause(check, ", for ", check_describe_ranges, out);
    }
    for (enum mismatch_kind kind = 0; kind < MISMATCH_KINDS; kind++) {
        const struct fault *worst = worst_of_kind(check, kind);
        if (!worst || kind == check->faults[0].mismatch)
            continue;
        char *line = fault_describe(worst);
        text_printf(out, "; also %s", line);
        free(line);
    }
    add_clause(check, "; ", check_describe_remedy, out);
}
