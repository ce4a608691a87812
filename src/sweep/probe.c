/* Asks the worker about variants, within a budget of time. */
#include "sweep/probe.h"

#include "base/clock.h"
#include "base/integer.h"
#include "device/launch.h"

#include <math.h>

/* A failure that is found at the last moment still gets GRACE_SECONDS to be explored. */
enum { SHORT_TIMEOUTS = 2, GRACE_SECONDS = 1 };

void sweep_compile(struct sweep *sweep, const struct variant *variants, size_t count) {
    const struct sweep_worker *worker = &sweep->options->worker;
    sweep->is_stopped = sweep->is_stopped ||
                        !worker->compile(worker->context, &sweep->constraints, variants, count);
    sweep->worker_is_new = false;
}

void sweep_allow(struct sweep *sweep, double seconds) {
    if (sweep->deadline_seconds == 0)
        sweep->timeouts_left = SHORT_TIMEOUTS;
    double now = clock_seconds();
    sweep->deadline_seconds = fmin(now + seconds, fmax(sweep->end_seconds, now + GRACE_SECONDS));
}

/* Far longer than a kernel that ends takes, even on the CPU. */
static double short_timeout_seconds(uint64_t count) {
    return 2 + floor((double)count * 1e-6);
}

/* In elements. However short a row is, a whole block of threads may go through its barriers. */
static uint64_t work_of(const struct constraints *constraints, const struct variant *variant) {
    uint64_t work = variant_footprint(constraints, variant);
    if (!program_has_stages(constraints->c->program) || variant->shape.rank == 0)
        return work;
    uint64_t row = max_u64((uint64_t)variant->shape.extents[variant->shape.rank - 1], 1);
    return max_u64(work, shape_count(&variant->shape) / row * MAX_BLOCK_THREADS);
}

static bool has_fault(const struct result *result, enum fault_kind kind) {
    return result->check.fault_count > 0 && result->check.faults[0].kind == kind;
}

uint64_t failure_kind(const struct fault *fault) {
    if (!fault)
        return UINT64_C(1) << MISMATCH_KINDS;
    return UINT64_C(1) << (fault->kind == FAULT_MISMATCH ? fault->mismatch
                                                         : MISMATCH_KINDS + fault->kind);
}

/* On an empty tensor anything counts but a stray write, which no caller would notice. */
static bool meets_limit(const struct constraints *constraints, const struct probe *probe) {
    const struct result *result = &probe->result;
    if (!constraints->traits.is_user_code)
        return false;
    if (shape_count(&probe->variant.shape) == 0)
        return !constraints->requirements.takes_empty && !has_fault(result, FAULT_OUT_OF_BOUNDS);
    return result->check.fault_count > 0 && result->check.faults[0].is_declined;
}

/* A kernel owes nothing for a param that its signature cannot carry, or that leaves the formula
 * with no finite value. */
static bool is_void_param(const struct result *result) {
    bool has_no_value = true;
    for (int k = 0; k < result->check.fault_count; k++) {
        const struct fault *fault = &result->check.faults[k];
        has_no_value &=
            fault->kind == FAULT_UNCONSTRAINED ||
            (fault->kind == FAULT_MISMATCH && fault->has_values && !isfinite(fault->expected));
    }
    return has_no_value || has_fault(result, FAULT_REFUSED);
}

static enum probe_status judge(const struct sweep *sweep, struct probe *probe) {
    const struct result *result = &probe->result;
    bool has_params = probe->variant.param_count > 0;
    if (result->status == STATUS_PASS)
        return PROBE_PASSED;
    if (result->status == STATUS_SKIP)
        return has_params || shape_count(&probe->variant.shape) == 0 ||
                       variant_has(&probe->variant, CHANGE_DIRECTION, ALL_TENSORS)
                   ? PROBE_VOID
                   : PROBE_SKIPPED;
    if (meets_limit(&sweep->constraints, probe))
        return PROBE_DECLINED;
    if (has_params && is_void_param(result))
        return PROBE_VOID;
    /* Any other fault is the cause of those that follow it. */
    if (!has_fault(result, FAULT_MISMATCH)) {
        probe->fault = result->check.fault_count ? result->check.faults : NULL;
        return sweep->known_kinds & failure_kind(probe->fault) ? PROBE_FAILED_AGAIN : PROBE_FAILED;
    }
    for (int k = 0; k < result->check.fault_count && !probe->fault; k++)
        if (!(sweep->known_kinds & failure_kind(&result->check.faults[k])))
            probe->fault = &result->check.faults[k];
    return probe->fault ? PROBE_FAILED : PROBE_PASSED;
}

static bool run(const struct sweep *sweep, const struct variant *variant, double timeout_seconds,
                struct result *result) {
    const struct sweep_worker *worker = &sweep->options->worker;
    struct constraints constraints = sweep->constraints;
    struct case_list list = {0};
    bool goes_on = true;
    if (variant->param_count > 0 && !variant_read_with_params(constraints.c, variant, &list)) {
        result->status = STATUS_SKIP;
    } else {
        constraints.c = list.count ? list.cases : constraints.c;
        goes_on = worker->run(worker->context, &constraints, variant, timeout_seconds, result);
    }
    case_list_free(&list);
    return goes_on;
}

enum probe_status sweep_probe(struct sweep *sweep, const struct variant *variant,
                              struct probe *probe) {
    *probe = (struct probe){.variant = *variant};
    probe->variant.seeks_remedy = false; /* Those that shrinking makes of it do not count. */
    bool is_exploring = sweep->deadline_seconds > 0;
    if (is_exploring && (clock_seconds() > sweep->deadline_seconds || !sweep->timeouts_left))
        return PROBE_NOT_RUN;

    uint64_t count = shape_count(&variant->shape), work = work_of(&sweep->constraints, variant);
    double timeout_seconds =
        sweep->options->timeout_seconds + floor((double)work * sweep->options->seconds_per_element);
    /* A compile has a limit of its own. The first pass has had all its variants compiled. */
    if (sweep->worker_is_new || (is_exploring && sweep->constraints.traits.compiles_per_layout))
        sweep_compile(sweep, variant, 1);
    if (is_exploring)
        timeout_seconds = fmin(timeout_seconds, short_timeout_seconds(work));
    struct result *result = &probe->result;
    sweep->is_stopped = sweep->is_stopped || !run(sweep, variant, timeout_seconds, result);
    if (sweep->is_stopped)
        return PROBE_NOT_RUN;
    sweep->timeouts_left -= is_exploring && has_fault(result, FAULT_TIMEOUT);
    sweep->worker_is_new = has_fault(result, FAULT_TIMEOUT) || has_fault(result, FAULT_CRASH);
    enum probe_status status = judge(sweep, probe);
    if (status == PROBE_PASSED)
        sweep->largest_passed = max_u64(sweep->largest_passed, count);
    return status;
}

enum probe_status sweep_try(struct sweep *sweep, const struct variant *variant) {
    struct probe probe;
    enum probe_status status = sweep_probe(sweep, variant, &probe);
    /* A reduction's fault turns from gross to slight as its rows change, and is still there. */
    if (status == PROBE_PASSED && sweep->constraints.summed && probe.result.status != STATUS_PASS)
        status = PROBE_FAILED_AGAIN;
    result_free(&probe.result);
    return status;
}
