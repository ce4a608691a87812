/* The sweep of one case, in the parent. It goes on after a failure, so that one run finds every
 * kind. */
#include "base/clock.h"
#include "base/integer.h"
#include "base/list.h"
#include "result/errors.h"
#include "sweep/failures.h"
#include "sweep/limits.h"
#include "sweep/values.h"
#include "sweep/variants.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Under --sweep-time, built-in kernels are compiled this many variants ahead. */
enum { COMPILE_BATCH = 16 };

static const char *const group_names[GROUP_COUNT] = {
    [GROUP_SMALL_SIZES] = "small sizes",
    [GROUP_ROW_LENGTHS] = "row lengths",
    [GROUP_ROW_VALUES] = "kinds of rows",
    [GROUP_SUBSCRIPTS] = "subscripts",
    [GROUP_BATCHES] = "batches",
    [GROUP_ALIGNMENTS] = "alignments",
    [GROUP_LAYOUTS] = "layouts",
    [GROUP_SPECIAL_VALUES] = "special values",
    [GROUP_GUARD_PAGES] = "guard pages",
    [GROUP_REPEATS] = "repeats",
    [GROUP_PARAMS] = "params",
    [GROUP_GRID_SIZES] = "sizes of whole grids",
    [GROUP_VALUES] = "values",
    [GROUP_SEEDS] = "seeds and offsets",
    [GROUP_LARGE_SIZES] = "large sizes",
};

struct progress {
    struct sweep sweep;
    struct result *result;
    struct failures failures;
    struct limits limits;
    bool ignores_limits;
    uint64_t *hashes; /* Of the variants that are done. */
    size_t done;
    unsigned closed_groups;
    size_t skips;
    char *first_skip;
    size_t left_out[GROUP_COUNT];
};

enum rounds_end {
    ROUNDS_WHOLE,
    ROUNDS_ENDED_EARLY,
    ROUNDS_NOT_TAKEN,
    ROUNDS_CUT_SHORT,
    ROUNDS_REPLAN
};

static struct boundaries find_boundaries(const struct sweep *sweep) {
    const struct device_facts *facts = sweep->options->facts;
    uint64_t imitated = sweep->constraints.c->rng.threads;
    return (struct boundaries){
        .block_threads = sweep->constraints.traits.block_threads,
        .grid_threads = sweep->constraints.traits.grid_threads,
        .resident_threads =
            imitated ? min_u64(imitated, MODEST_ELEMENTS / 8) : facts->resident_threads,
        .is_gpu = facts->kind == DEVICE_CUDA,
        .level = sweep->options->level,
    };
}

static bool is_among(uint64_t hash, const uint64_t *hashes, size_t count) {
    for (size_t k = 0; k < count; k++)
        if (hashes[k] == hash)
            return true;
    return false;
}

static bool is_out_of_time(const struct progress *progress) {
    return progress->sweep.is_stopped || clock_seconds() > progress->sweep.end_seconds;
}

static bool is_known(const struct progress *progress, enum fault_kind kind) {
    return progress->sweep.known_kinds & failure_kind(&(struct fault){.kind = kind});
}

/* After a time-out, each further variant could take as long. */
static bool has_seen_enough(const struct progress *progress) {
    return progress->failures.met == MAX_FAILURES || is_known(progress, FAULT_TIMEOUT);
}

static void count_skip(struct progress *progress, struct probe *probe) {
    if (progress->skips++ == 0)
        progress->first_skip = xprintf(
            "%s: %s",
            variant_reproducer(&progress->sweep.constraints, &probe->variant, &probe->result.arena)
                .id,
            probe->result.message);
}

static bool has_limit(const struct result *result, enum limit_kind kind) {
    for (int k = 0; k < result->check.limit_count; k++)
        if (result->check.limits[k].kind == kind)
            return true;
    return false;
}

/* Each holds only if it holds in every variant. Bytes that differ between launches differ between
 * batches. */
static void keep_sameness(struct check_result *check, const struct check_result *variant) {
    if (variant->has_repeatable)
        check->repeatable = variant->repeatable && (check->repeatable || !check->has_repeatable);
    if (variant->has_batch_invariant)
        check->batch_invariant =
            variant->batch_invariant && (check->batch_invariant || !check->has_batch_invariant);
    check->has_repeatable |= variant->has_repeatable;
    check->has_batch_invariant |= variant->has_batch_invariant;
    check->batch_invariant &= check->repeatable || !check->has_repeatable;
}

/* The statistics' notes are about the variant's size, and other params make another formula.
 * Neither says anything of the case. */
static void keep_findings(struct progress *progress, struct probe *probe) {
    struct check_result *check = &probe->result.check;
    bool has_params = probe->variant.param_count > 0;
    if (has_params ||
        (case_is_random(progress->sweep.constraints.c) && probe->variant.mode != MODE_TWO_CALLS))
        check->note_count = 0;
    if (has_params)
        memset(check->instabilities, 0, sizeof check->instabilities);
    check_merge(progress->result, &probe->result);
    keep_sameness(&progress->result->check, check);
    for (int k = 0; k < check->limit_count; k++)
        if (!has_limit(progress->result, check->limits[k].kind))
            result_add_limit(progress->result, &check->limits[k]);
}

/* Takes in the probe and frees its result. True when that has tightened the constraints. */
static bool take_in(struct progress *progress, struct probe *probe, enum probe_status status) {
    struct sweep *sweep = &progress->sweep;
    if (status < PROBE_DECLINED)
        limits_accept(&progress->limits, sweep, &probe->variant);
    if (status == PROBE_FAILED && probe->variant.mode == MODE_BATCHES)
        keep_sameness(&progress->result->check, &probe->result.check);
    if (status == PROBE_FAILED)
        return failures_add(&progress->failures, sweep, probe);
    bool is_tighter = status == PROBE_DECLINED && !progress->ignores_limits &&
                      limits_add(&progress->limits, sweep, probe);
    if (status == PROBE_SKIPPED)
        count_skip(progress, probe);
    else if (status == PROBE_PASSED)
        keep_findings(progress, probe);
    result_free(&probe->result);
    return is_tighter;
}

static enum rounds_end run_rounds(struct progress *progress, struct variant variant) {
    while (variant.round <= variant.more_rounds) {
        if (has_seen_enough(progress))
            return ROUNDS_ENDED_EARLY;
        if (is_out_of_time(progress))
            return ROUNDS_CUT_SHORT;
        struct probe probe;
        variant.seeks_remedy = check_may_be_covered(&progress->result->check);
        enum probe_status status = sweep_probe(&progress->sweep, &variant, &probe);
        bool is_mismatch = probe.fault && probe.fault->kind == FAULT_MISMATCH;
        if (take_in(progress, &probe, status))
            return ROUNDS_REPLAN;
        /* The same round runs again, as it may hold a second kind of mismatch. */
        if (status == PROBE_FAILED && is_mismatch)
            continue;
        /* The rest of the group would most likely fail too, and each crash costs a worker. */
        if (status == PROBE_FAILED || status == PROBE_FAILED_AGAIN) {
            progress->closed_groups |= 1U << variant.group;
            return ROUNDS_ENDED_EARLY;
        }
        if (status != PROBE_PASSED)
            return status == PROBE_NOT_RUN ? ROUNDS_CUT_SHORT : ROUNDS_NOT_TAKEN;
        variant.round++;
    }
    return ROUNDS_WHOLE;
}

/* A read that strays as far as a guard page is no news once a write is known to. Nor are more wrong
 * rows, which are slow to judge, once a reduction is known to give wrong values. */
static bool is_closed(const struct progress *progress, enum variant_group group) {
    bool looks_for_values =
        group == GROUP_ROW_LENGTHS || group == GROUP_VALUES || group == GROUP_BATCHES;
    return progress->closed_groups >> group & 1 ||
           (group == GROUP_GUARD_PAGES && is_known(progress, FAULT_OUT_OF_BOUNDS)) ||
           (looks_for_values && progress->sweep.constraints.summed &&
            is_known(progress, FAULT_MISMATCH));
}

/* Leaves in the list those that have yet to run, once each, and returns their hashes. */
static uint64_t *keep_pending(const struct progress *progress, struct variant_list *list) {
    uint64_t *hashes = arena_alloc(&list->arena, list->count + 1, sizeof *hashes);
    size_t kept = 0;
    for (size_t k = 0; k < list->count; k++) {
        uint64_t hash = variant_hash(list->constraints, &list->variants[k]);
        if (is_closed(progress, list->variants[k].group) || is_among(hash, hashes, kept) ||
            is_among(hash, progress->hashes, progress->done))
            continue;
        hashes[kept] = hash;
        list->variants[kept++] = list->variants[k];
    }
    list->count = kept;
    return hashes;
}

static void note_exhaustive(const struct constraints *constraints, struct result *result) {
    result_add_note(result,
                    "the sweep was exhaustive: it tried all %" PRIu64
                    " values that the inputs can take",
                    values_combinations(constraints, constraints->c->tensor_count));
}

/* False when the constraints have changed, so that the variants must be made anew. */
static bool run_list(struct progress *progress, struct variant_list *list) {
    struct sweep *sweep = &progress->sweep;
    const struct sweep_watcher *watcher = &sweep->options->watcher;
    const uint64_t *hashes = keep_pending(progress, list);
    size_t batch = sweep->options->seconds > 0 ? COMPILE_BATCH : list->count,
           earlier = progress->done;
    for (size_t k = 0; k < list->count && !has_seen_enough(progress); k++) {
        const struct variant *variant = &list->variants[k];
        if (watcher->show && !is_out_of_time(progress))
            watcher->show(watcher->context, list->constraints->c, earlier + k,
                          earlier + list->count);
        if (k % batch == 0 && sweep->constraints.traits.compiles_per_layout &&
            !is_out_of_time(progress))
            sweep_compile(sweep, variant, min_u64(batch, list->count - k));
        if (is_closed(progress, variant->group))
            continue;
        enum rounds_end end = run_rounds(progress, *variant);
        if (end == ROUNDS_REPLAN)
            return false;
        progress->left_out[variant->group] += end == ROUNDS_CUT_SHORT;
        progress->result->sweep_variants += end == ROUNDS_WHOLE || end == ROUNDS_ENDED_EARLY;
        *HEAP_LIST_ADD(progress->hashes, progress->done) = hashes[k];
        if (end == ROUNDS_WHOLE && variant->values == VALUES_EXHAUSTIVE &&
            sweep->options->level == SWEEP_EXHAUSTIVE)
            note_exhaustive(list->constraints, progress->result);
    }
    for (size_t k = 0; k < list->note_count && !progress->ignores_limits; k++)
        result_add_note(progress->result, "%s", list->notes[k]);
    return true;
}

static void run_variants(struct progress *progress) {
    struct boundaries boundaries = find_boundaries(&progress->sweep);
    for (bool is_finished = false; !is_finished;) {
        struct variant_list list = variants_of(&progress->sweep.constraints, &boundaries);
        is_finished = run_list(progress, &list);
        arena_free(&list.arena);
    }
}

/* No `requires` states a check such as "a power of two", so the sweep may have kept to less than
 * the code accepts. Its sizes are therefore offered once more as they were at first. */
static void run_unfitted_sizes(struct progress *progress) {
    struct constraints *constraints = &progress->sweep.constraints;
    *constraints = constraints_of(constraints->c, progress->sweep.options->facts);
    constraints->requirements.min_size = max_u64(constraints->requirements.min_size, 1);
    progress->ignores_limits = true;
    progress->closed_groups =
        ~(1U << GROUP_SMALL_SIZES | 1U << GROUP_ROW_LENGTHS | 1U << GROUP_GRID_SIZES);
    run_variants(progress);
}

static void note_left_out(const struct progress *progress) {
    struct result *result = progress->result;
    struct text groups = {0};
    for (int group = 0; group < GROUP_COUNT; group++) {
        size_t count = progress->left_out[group];
        if (count)
            text_printf(&groups, "%s%s (%zu)", groups.length ? ", " : "", group_names[group],
                        count);
        result->sweep_left_out += count;
    }
    if (result->sweep_left_out > 0) {
        result_add_warning(
            result, "the sweep %s, and left out %" PRIu64 " of its %" PRIu64 " variants: %s",
            progress->sweep.is_stopped ? "was interrupted" : "reached its --sweep-time",
            result->sweep_left_out, result->sweep_left_out + result->sweep_variants, groups.data);
    }
    text_free(&groups);
}

static void add_own_failure(struct progress *progress) {
    const struct result *result = progress->result;
    struct probe failure = {.variant = variant_of_case(progress->sweep.constraints.c),
                            .is_the_case = true};
    result_add_fault(&failure.result, &result->check.faults[0]);
    result_set_status(&failure.result, result->status, "%s", result->message);
    failure.fault = failure.result.check.faults;
    failures_add(&progress->failures, &progress->sweep, &failure);
}

bool sweep_case(const struct bench_case *c, const struct sweep_options *options,
                struct result *result) {
    struct progress progress = {.sweep = {.constraints = constraints_of(c, options->facts),
                                          .options = options,
                                          .end_seconds = options->seconds > 0
                                                             ? clock_seconds() + options->seconds
                                                             : INFINITY},
                                .result = result};
    bool has_faults = result->status != STATUS_PASS && result->check.fault_count > 0;
    /* A case that the code turns down has no smaller form that would tell more. */
    if (has_faults && !result->check.faults[0].is_declined)
        add_own_failure(&progress);
    /* A case that cannot even run to its end at its own size has nothing more to show. */
    if (result->status == STATUS_PASS ||
        (has_faults && result->check.faults[0].kind == FAULT_MISMATCH))
        run_variants(&progress);
    bool is_fitted = progress.limits.fittings > 0;
    limits_finish(&progress.limits, &progress.sweep, result);
    if (is_fitted && progress.failures.count == 0)
        run_unfitted_sizes(&progress);
    failures_tell(&progress.failures, &progress.sweep, result);
    if (progress.skips)
        result_add_note(result, "the sweep skipped %zu variant%s, such as %s", progress.skips,
                        progress.skips == 1 ? "" : "s", progress.first_skip);
    if (c->must_be_batch_invariant && result->status == STATUS_PASS &&
        !result->check.has_batch_invariant)
        result_add_note(result, "expect.batch_invariant was not checked: it needs rows that do not "
                                "depend on each other, and code that takes a single row");
    note_left_out(&progress);
    free(progress.hashes);
    free(progress.first_skip);
    return !progress.sweep.is_stopped;
}
