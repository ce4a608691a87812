#include "result/compare.h"

#include "result/paired.h"
#include "result/settings.h"
#include "result/stats.h"
#include "result/words.h"

#include <math.h>
#include <stdlib.h>

const char *const verdict_names[VERDICT_COUNT] = {"same",   "faster",  "slower", "noisy",
                                                  "broken", "missing", "new"};

/* A run's samples agree far better than two runs do, as addresses, clocks and temperature change
 * between runs. An H100's medians repeat within 0.5%; a CPU shares its memory with everything. */
double compare_drift_percent(enum device_kind kind) {
    return kind == DEVICE_CUDA ? 0.5 : 4.0;
}

/* A tiny kernel's time is mostly the launch, or on a CPU the waking of its threads. */
double compare_floor_us(enum device_kind kind) {
    return kind == DEVICE_CUDA ? 0.5 : 2.0;
}

bool compare_parse_fail_on(const char *list, unsigned *fail_on, struct error *err) {
    static const char *const names[] = {"skip",  "noisy",     "new",    "limit",
                                        "stale", "throttled", "shared", "mismatch"};
    for (const char *word = list;; word++) {
        size_t length = strcspn(word, ",");
        int bit;
        if (!word_parse(word, length, names, COUNT_OF(names), &bit, err))
            return error_wrap(err, "--fail-on");
        *fail_on |= 1U << bit;
        word += length;
        if (!*word)
            return true;
    }
}

bool compare_check_devices(const struct device_facts *base, const struct device_facts *current,
                           const struct compare_options *options, struct error *err) {
    if (options->across_devices ||
        (base->kind == current->kind && strcasecmp(base->name, current->name) == 0))
        return true;
    return error_set(err, ERROR_INPUT,
                     "the baseline ran on \"%s\", not on \"%s\"; add --across-devices to compare "
                     "different models",
                     base->name, current->name);
}

bool compare_check_timed(const struct report *base, struct error *err) {
    bool could_be_timed = !base->complete;
    for (size_t k = 0; k < base->result_count; k++) {
        const struct result *result = &base->results[k];
        bool is_empty = false;
        for (int d = 0; d < result->shape.rank; d++)
            is_empty |= result->shape.extents[d] == 0;
        could_be_timed |= !result_is_bad(result) && !is_empty; /* Neither ever has a time. */
    }
    return report_is_timed(base) || !could_be_timed ||
           error_set(err, ERROR_INPUT,
                     "the baseline %s has no times, so it cannot show a slow-down; make it with "
                     "`gpuelem bench`",
                     base->path);
}

/* How far below and above the reported median the true one may lie. They are logarithms of ratios,
 * so that no error, however large, can take the whole of a time away. */
struct median_error {
    double below, above;
};

static struct median_error median_error_of(const struct timing *timing, const struct stats *stats,
                                           double high) {
    const double widest = 20; /* A sample of 0 would make it infinite. */
    if (timing->sample_count < 2 || stats->median <= 0) {
        double noise = fmin(log1p(fmax(timing->noise_percent, 0) / 100), widest);
        return (struct median_error){noise, noise};
    }
    return (struct median_error){fmin(log(stats->median / stats->low), widest),
                                 fmin(log(high / stats->median), widest)};
}

/* Sets the change and its interval, and returns what they mean. Each condition rises or stays level
 * with every new sample, so a slower run never gets a milder verdict. For that reason none asks how
 * much the new samples scatter.
 *
 * Say the baseline is 100 us, at most 101, and the new time 104 us, at least 103. The errors are
 * 1.0% each and 1.4% together, so the change is at least 2.6%, or 2.1% after a GPU's drift. That
 * is short of a 3% threshold, but above zero with a steady baseline, and +4% is slower. */
static enum verdict judge_times(struct change *change, enum device_kind kind) {
    const struct timing *base = &change->base->timing, *current = &change->current->timing;
    struct stats old = stats_of(base->samples_us, base->sample_count),
                 new = stats_of(current->samples_us, current->sample_count);
    struct median_error old_error = median_error_of(base, &old, old.high_without_outliers),
                        new_error = median_error_of(current, &new, new.high);
    double ratio = current->median_us / base->median_us;
    double lowest = 100 * (ratio * exp(-hypot(new_error.below, old_error.above)) - 1),
           highest = 100 * (ratio * exp(hypot(new_error.above, old_error.below)) - 1);
    double floor_percent = 100 * compare_floor_us(kind) / base->median_us;
    double allowance = fmax(compare_drift_percent(kind), floor_percent);
    change->percent = 100 * (current->median_us - base->median_us) / base->median_us;
    change->low_percent = fmax(lowest - allowance, -100);
    change->high_percent = highest + allowance;

    double threshold = change->threshold_percent, tolerated = fmax(threshold, floor_percent);
    double resolved = fmax(tolerated, compare_drift_percent(DEVICE_CUDA));
    bool steady_base =
        !(base->flags & FLAG_NOISY) && 100 * fmax(old_error.above, old_error.below) <= resolved;
    bool all_past = base->sample_count && new.min > old.max *(1 + resolved / 100);
    if (all_past || change->low_percent > threshold ||
        (steady_base && change->percent > tolerated && change->low_percent > 0))
        return VERDICT_SLOWER;
    if (change->high_percent < -threshold ||
        (steady_base && change->percent < -tolerated && change->high_percent < 0))
        return VERDICT_FASTER;
    if ((base->flags | current->flags) & FLAG_NOISY || change->percent > tolerated ||
        highest > resolved)
        return VERDICT_NOISY;
    if (change->percent > threshold)
        change->reason = "under the floor";
    return VERDICT_SAME;
}

static enum verdict judge_pair(struct change *change, enum device_kind kind) {
    const struct timing *base = &change->base->timing, *current = &change->current->timing;
    struct paired_change paired =
        paired_judge(base->samples_us, current->samples_us, base->sample_count / SAMPLES_PER_ROUND,
                     kind, change->threshold_percent);
    change->percent = paired.percent;
    change->low_percent = paired.low_percent;
    change->high_percent = paired.high_percent;
    return paired.verdict;
}

static enum verdict with_reason(struct change *change, enum verdict verdict, const char *reason) {
    change->reason = reason;
    return verdict;
}

/* Overlap only ever shortens a time. So a case that keeps up with an overlapped baseline is no
 * slower, and one that trails in spite of its own overlap is. Nothing else follows. */
static enum verdict judge_unlike(struct change *change, enum verdict by_time) {
    if (result_overlaps(change->current))
        return with_reason(change, by_time == VERDICT_SLOWER ? VERDICT_SLOWER : VERDICT_MISSING,
                           "its launches overlap each other, and the baseline's did not");
    if (by_time == VERDICT_SLOWER || change->percent > change->threshold_percent)
        return with_reason(change, VERDICT_MISSING,
                           "only the baseline's launches overlapped; record it again");
    return with_reason(change, by_time == VERDICT_NOISY ? VERDICT_NOISY : VERDICT_SAME,
                       "no slower, though only the baseline's launches overlapped");
}

static bool only_one_overlaps(const struct change *change) {
    return result_is_timed(change->base) && result_is_timed(change->current) &&
           result_overlaps(change->base) != result_overlaps(change->current);
}

static enum verdict judge(struct change *change, enum device_kind kind, bool paired) {
    const struct result *base = change->base, *current = change->current;
    bool both_timed = result_is_timed(base) && result_is_timed(current);
    enum verdict by_time =
        both_timed ? (paired ? judge_pair : judge_times)(change, kind) : VERDICT_SAME;

    if (!current)
        return with_reason(change, VERDICT_MISSING, "not in the new report");
    if (result_is_bad(current))
        return with_reason(change, VERDICT_BROKEN,
                           result_is_bad(base) ? "failed before too" : NULL);
    if (!base)
        return with_reason(change, VERDICT_NEW, current->status == STATUS_SKIP ? "skipped" : NULL);
    if (current->status == STATUS_SKIP)
        return base->status == STATUS_SKIP ? with_reason(change, VERDICT_SAME, "skipped in both")
                                           : with_reason(change, VERDICT_MISSING, "now skipped");
    if (both_timed)
        return only_one_overlaps(change) ? judge_unlike(change, by_time) : by_time;
    if (result_is_timed(base))
        return with_reason(change, VERDICT_MISSING, "no longer timed");
    if (base->status != STATUS_PASS)
        return with_reason(change, VERDICT_NEW, "did not pass before");
    return result_is_timed(current) ? with_reason(change, VERDICT_NEW, "not timed before")
                                    : with_reason(change, VERDICT_SAME, "not timed");
}

static bool was_disturbed(const struct result *result, unsigned fail_on) {
    unsigned flags = result ? result->timing.flags : 0;
    return (fail_on & FAIL_ON_THROTTLED && flags & FLAG_THROTTLED) ||
           (fail_on & FAIL_ON_SHARED && flags & FLAG_SHARED);
}

bool compare_fails_on(const struct result *result, unsigned fail_on) {
    return result && (was_disturbed(result, fail_on) ||
                      (fail_on & FAIL_ON_SKIP && result->status == STATUS_SKIP) ||
                      (fail_on & FAIL_ON_LIMIT && result->check.limit_count > 0) ||
                      (fail_on & FAIL_ON_NOISY && result->timing.flags & FLAG_NOISY));
}

static bool fails_gate(const struct change *change, const struct compare_options *options) {
    unsigned fail_on = options->fail_on;
    if (!change->current)
        return !options->allow_missing;
    /* A noisy run can still settle a change, so its verdict counts and its flag does not. */
    if (compare_fails_on(change->current, fail_on & ~FAIL_ON_NOISY) ||
        was_disturbed(change->base, fail_on) ||
        (result_is_skipped_user_code(change->current) && !options->allow_skip))
        return true;
    if (change->verdict == VERDICT_MISSING && only_one_overlaps(change))
        return !options->allow_missing;
    if (change->verdict == VERDICT_NOISY)
        return fail_on & FAIL_ON_NOISY;
    if (change->verdict == VERDICT_NEW)
        return fail_on & FAIL_ON_NEW;
    return change->verdict != VERDICT_SAME && change->verdict != VERDICT_FASTER;
}

static bool has_checksum(const struct result *result) {
    return result && result->status == STATUS_PASS && result->check.checksum != 0;
}

struct change compare_results(const struct result *base, const struct result *current,
                              enum device_kind kind, const struct compare_options *options) {
    struct change change = {
        .id = current ? current->id : base->id,
        .base = base,
        .current = current,
        .percent = NAN,
        .low_percent = NAN,
        .high_percent = NAN,
        .threshold_percent = options->threshold_percent,
        .checksum_changed = has_checksum(base) && has_checksum(current) &&
                            base->check.checksum != current->check.checksum,
    };
    if (current && !isnan(current->threshold_percent))
        change.threshold_percent = current->threshold_percent;
    change.verdict = judge(&change, kind, options->paired);
    if (only_one_overlaps(&change))
        change.percent = change.low_percent = change.high_percent = NAN;
    change.fails = fails_gate(&change, options);
    return change;
}

bool compare_only_noise_clears(const struct result *base, const struct result *first,
                               const struct result *again, enum device_kind kind,
                               const struct compare_options *options) {
    if (options->paired) /* The baseline has been measured again too. */
        return false;
    struct change change = compare_results(base, again, kind, options);
    return change.verdict == VERDICT_NOISY && change.percent > change.threshold_percent &&
           compare_results(base, first, kind, options).verdict == VERDICT_SLOWER;
}

double change_severity(const struct change *change) {
    return change->verdict == VERDICT_BROKEN ? INFINITY : fmax(change->percent, -INFINITY);
}

int change_worst_first(const void *left, const void *right) {
    const struct change *a = *(const struct change **)left, *b = *(const struct change **)right;
    int order =
        (change_severity(a) < change_severity(b)) - (change_severity(a) > change_severity(b));
    return a->fails != b->fails ? b->fails - a->fails : order ? order : (a > b) - (a < b);
}
