/* Later launches must give the first one's bytes. Digests tell; the host only explains. */
#include "run/contents.h"
#include "run/difference.h"
#include "run/locate.h"
#include "run/trial.h"

#include <inttypes.h>
#include <stdio.h>

static void report_unwritten(struct trial *trial, int t, const struct differing *unwritten) {
    const struct bench_case *c = trial->c;
    char detail[96];
    snprintf(detail, sizeof detail, "%" PRIu64 " of %" PRIu64 " elements never written",
             unwritten->count, c->count);
    struct fault fault =
        fault_at_index(FAULT_UNWRITTEN, c->tensors[t].name, &c->shape, unwritten->index);
    fault.detail = detail;
    result_add_fault(&trial->findings, &fault);
    trial->findings.check.mismatches += unwritten->count;
    trial->poison_is_suspect = true;
}

static void report_changed(struct trial *trial, int t, const struct differing *changed,
                           const char *when) {
    const struct tensor *tensor = &trial->c->tensors[t];
    char detail[256];
    snprintf(detail, sizeof detail, "the same inputs gave both %s and %s %s",
             number_format(dtype_decode(tensor->dtype, changed->live_bits)).text,
             number_format(dtype_decode(tensor->dtype, changed->kept_bits)).text, when);
    struct fault fault =
        fault_at_index(FAULT_NONDETERMINISTIC, tensor->name, &trial->c->shape, changed->index);
    fault.detail = detail;
    result_add_fault(&trial->findings, &fault);
}

/* The first launch is gone, but the checker may find what is wrong with the latest. */
static bool report_unlike_first(struct trial *trial, const char *when, struct error *err) {
    struct result latest = {0};
    bool ok = trial_judge(trial, &(struct verify_options){0}, &latest, err);
    char detail[128];
    snprintf(detail, sizeof detail, "the first launch's output was not repeated %s", when);
    struct fault fault = latest.check.fault_count ? latest.check.faults[0] : (struct fault){0};
    fault.kind = FAULT_NONDETERMINISTIC;
    fault.detail = detail;
    result_add_fault(&trial->findings, &fault);
    result_free(&latest);
    return ok;
}

/* The first set holds outputs, launched on `poison`, that are not the first launch's. One more
 * launch on POISON brings those back, unless the kernel has changed its ways. */
static bool explain(struct trial *trial, unsigned char poison, const char *when,
                    struct error *err) {
    const struct buffers *buffers = &trial->buffers;
    int known_faults = trial->findings.check.fault_count;
    struct kept_outputs kept = {0};
    struct differences differences = {0};
    uint64_t digest = 0;
    bool has_copy = outputs_keep(buffers, &kept, err);
    bool ok = (has_copy || err->kind == ERROR_UNSUPPORTED) && frames_check_outputs(trial, err) &&
              trial_launch(trial, POISON, &digest, err) &&
              (!has_copy || outputs_compare(buffers, &kept, poison, &differences, err));
    outputs_release(buffers, &kept);
    if (!ok)
        return false;

    bool came_back = digest == trial->first_digest;
    if (came_back && !has_copy && poison == OTHER_POISON) {
        struct fault fault = {.kind = FAULT_UNWRITTEN,
                              .detail = "the output depends on what it held before the launch"};
        result_add_fault(&trial->findings, &fault);
        trial->poison_is_suspect = true;
    }
    for (int t = 0; t < trial->c->tensor_count; t++) {
        if (came_back && differences.unwritten[t].count)
            report_unwritten(trial, t, &differences.unwritten[t]);
        if (differences.changed[t].count)
            report_changed(trial, t, &differences.changed[t], when);
    }
    return trial->findings.check.fault_count > known_faults ||
           report_unlike_first(trial, when, err);
}

bool repeat_launches(struct trial *trial, int count, struct error *err) {
    for (int launch = 0; launch < count; launch++) {
        unsigned char poison = launch == 0 ? OTHER_POISON : POISON;
        uint64_t digest;
        if (!trial_launch(trial, poison, &digest, err))
            return false;
        if (digest != trial->first_digest)
            return explain(trial, poison, "in later launches", err);
    }
    return true;
}

/* Each set began as a copy of the first and was launched as often. They are all alike when the
 * range without the last set equals the range without the first. */
static bool check_sets_alike(struct trial *trial, const struct region *region, size_t set_count,
                             struct error *err) {
    struct device *device = trial->device;
    uint64_t first = region->sets.address, second = first + region->bytes;
    uint64_t bytes = (set_count - 1) * region->bytes, digests[2], position;
    if (!device->ops->digest(device, first, bytes, &digests[0], err) ||
        !device->ops->digest(device, second, bytes, &digests[1], err))
        return false;
    if (digests[0] == digests[1])
        return true;
    if (!locate_difference(device, first, second, bytes, &position, err))
        return false;
    struct fault fault = locate_fault(trial->c, region, position % region->bytes);
    if (!fault.detail)
        fault.detail = "differs between the buffer sets after timing";
    result_add_fault(&trial->findings, &fault);
    return true;
}

bool repeat_after_timing(struct trial *trial, size_t set_count, struct error *err) {
    const char *when = "during timing";
    for (int r = 0; set_count > 1 && r < trial->buffers.region_count; r++) {
        const struct region *region = &trial->buffers.regions[r];
        if (region->owner != OPERAND_SCRATCH && !check_sets_alike(trial, region, set_count, err))
            return false;
    }
    uint64_t digest;
    if (!trial_survey(trial, &digest, err))
        return false;
    /* In place, a batch feeds its outputs back in, so only the launch below can be compared. */
    if (digest != trial->first_digest && !case_is_in_place(trial->c))
        return explain(trial, POISON, when, err);
    if (!frames_check_outputs(trial, err) || !trial_launch(trial, POISON, &digest, err))
        return false;
    return digest == trial->first_digest || explain(trial, POISON, when, err);
}
