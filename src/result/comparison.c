/* Pairs the cases of two reports, and gathers their changes. compare.c judges each one. */
#include "result/compare.h"

#include "base/list.h"
#include "result/index.h"
#include "result/settings.h"

#include <stdlib.h>
#include <strings.h>

const struct change **comparison_worst_first(const struct comparison *comparison,
                                             struct arena *arena) {
    const struct change **sorted =
        arena_alloc(arena, comparison->change_count, sizeof(struct change *));
    for (size_t k = 0; k < comparison->change_count; k++)
        sorted[k] = &comparison->changes[k];
    qsort(sorted, comparison->change_count, sizeof(struct change *), change_worst_first);
    return sorted;
}

static void note_settings(struct comparison *c) {
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *old = setting_value(c->base, setting, &c->arena),
                   *new = setting_value(c->current, setting, &c->arena);
        bool must_match = (c->options.fail_on & FAIL_ON_MISMATCH) && setting < MATCHED_SETTINGS;
        bool are_known = old[0] != '\0' && new[0] != '\0';
        struct setting_change change = {setting_names[setting], *old ? old : "unknown",
                                        *new ? new : "unknown", .fails = must_match &&are_known};
        if (strcasecmp(old, new) != 0) {
            *LIST_ADD(&c->arena, c->settings, c->setting_count) = change;
            c->failure_count += change.fails;
        }
    }
}

static void add_change(struct comparison *c, const struct result *base,
                       const struct result *current) {
    struct change change = compare_results(base, current, c->current->device.kind, &c->options);
    *LIST_ADD(&c->arena, c->changes, c->change_count) = change;
    c->failure_count += change.fails;
}

/* Old code that is wrong, or that crashes, has run, and the new code may be its cure. */
static bool has_run(const struct result *result) {
    return result->status == STATUS_PASS || result->status == STATUS_FAIL ||
           result->check.fault_count > 0;
}

/* One old case that does not build is a new case. If none does, the checkout is at fault. */
static void check_old_code_ran(struct comparison *c) {
    struct change *end = c->changes + c->change_count;
    for (const struct change *change = c->changes; change < end; change++)
        if (change->base && change->current && has_run(change->base))
            return;
    for (struct change *change = c->changes; change < end; change++) {
        if (!change->base || !change->current || change->current->status != STATUS_PASS)
            continue;
        c->never_ran = c->never_ran ? c->never_ran : change->base;
        c->failure_count += !change->fails;
        change->fails = true;
        change->verdict = VERDICT_MISSING;
        change->reason = "the old code never ran";
    }
}

bool compare_reports(const struct report *base, const struct report *current,
                     const struct compare_options *options, struct comparison *comparison,
                     struct error *err) {
    *comparison = (struct comparison){.base = base, .current = current, .options = *options};
    if (!compare_check_devices(&base->device, &current->device, options, err))
        return false;
    /* A run that stopped early has lost its cases, not removed them. */
    comparison->options.allow_missing &= current->complete;

    struct result_index old = index_build(base, &comparison->arena),
                        new = index_build(current, &comparison->arena);
    for (size_t k = 0; k < current->result_count; k++)
        add_change(comparison, index_find(&old, current->results[k].id), &current->results[k]);
    for (size_t k = 0; k < base->result_count; k++)
        if (!index_find(&new, base->results[k].id) && !base->results[k].allowed_missing)
            add_change(comparison, &base->results[k], NULL);
    if (options->paired && comparison->change_count)
        check_old_code_ran(comparison);
    note_settings(comparison);
    return true;
}

void comparison_free(struct comparison *comparison) {
    arena_free(&comparison->arena);
    *comparison = (struct comparison){0};
}
