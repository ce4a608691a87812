#include "run/verify.h"
#include "result/errors.h"

#include "base/integer.h"
#include "run/contents.h"
#include "run/difference.h"
#include "run/dump.h"
#include "run/elements.h"
#include "run/harness.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_EDGE_ALIGNMENT = 16 };

/* A cause comes before its effects. The checker's own faults follow, in its order. */
static const enum fault_kind causes[] = {FAULT_WRONG_STREAM,  FAULT_EARLY_READ,
                                         FAULT_OUT_OF_BOUNDS, FAULT_INPUT_MODIFIED,
                                         FAULT_UNWRITTEN,     FAULT_NONDETERMINISTIC};

void result_describe_case(struct result *result, const struct bench_case *c) {
    result->id = arena_strdup(&result->arena, c->id);
    result->op = arena_strdup(&result->arena, c->op->name);
    result->dtype = dtypes[c->dtype].name;
    result->impl = impl_names[c->impl];
    result->shape = c->shape;
    result->case_json = c->json ? arena_strdup(&result->arena, c->json) : NULL;
    result->threshold_percent = c->threshold_percent;
    if (result->has_check && result_bytes(result) > 0) /* A run counts what subscripts touch. */
        return;
    result->bytes_read = case_bytes_read(c);
    result->bytes_written = case_bytes_written(c);
}

bool result_take_error(struct result *result, const struct error *err) {
    enum fault_kind kind = err->kind == ERROR_CRASH ? FAULT_CRASH : FAULT_REFUSED;
    bool is_declined = err->kind == ERROR_DECLINED;
    result->has_check = err->kind == ERROR_CRASH || err->kind == ERROR_REFUSED || is_declined;
    result->check = (struct check_result){0};
    if (result->has_check) {
        result_add_fault(
            result,
            &(struct fault){.kind = kind, .detail = err->message, .is_declined = is_declined});
        result_set_status(result, STATUS_ERROR, "%s: %s", fault_kind_names[kind], err->message);
    } else {
        result_set_status(result, err->kind == ERROR_UNSUPPORTED ? STATUS_SKIP : STATUS_ERROR, "%s",
                          err->message);
    }
    return err->kind != ERROR_CRASH;
}

static bool has_unwritten(const struct result *result, const char *tensor) {
    for (int f = 0; f < result->check.fault_count; f++) {
        const struct fault *fault = &result->check.faults[f];
        if (fault->kind == FAULT_UNWRITTEN && fault->tensor && strcmp(fault->tensor, tensor) == 0)
            return true;
    }
    return false;
}

void harness_conclude(struct harness *harness, struct result *result) {
    struct check_result *check = &result->check;
    const struct check_result *found = &harness->findings.check;
    struct fault judged[MAX_FAULTS];
    int judged_count = check->fault_count;
    for (int f = 0; f < judged_count; f++)
        judged[f] = check->faults[f];

    check->fault_count = 0;
    for (size_t k = 0; k < COUNT_OF(causes); k++)
        for (int f = 0; f < found->fault_count; f++)
            if (found->faults[f].kind == causes[k])
                result_add_fault(result, &found->faults[f]);
    for (int f = 0; f < judged_count; f++)
        result_add_fault(result, &judged[f]);
    check->mismatches = max_u64(check->mismatches, found->mismatches);
    check->repeatable = !harness->draws_differ && !harness->sums_differ;
    for (int f = 0; f < found->fault_count; f++)
        check->repeatable &= found->faults[f].kind != FAULT_NONDETERMINISTIC;
    for (int k = 0; k < found->note_count; k++)
        result_add_note(result, "%s", found->notes[k]);
    if (check->fault_count == 0)
        return;

    char *first = fault_describe(&check->faults[0]);
    struct text rest = {0};
    check_describe_mismatches(check, &rest);
    result_set_status(result, STATUS_FAIL, "%s%s", first, text_string(&rest));
    text_free(&rest);
    free(first);
}

/* Whether the element that the checker objects to still holds the poison. */
static bool holds_poison(struct harness *harness, const struct fault *fault, bool *poisoned,
                         struct error *err) {
    const struct bench_case *c = harness->c;
    struct device *device = harness->device;
    int t = fault->tensor && fault->has_index ? case_tensor(c, fault->tensor) : -1;
    *poisoned = false;
    if (t < 0 || c->tensors[t].packed_bits || output_is_in_place(c, &c->tensors[t]) ||
        c->tensors[t].is_zeroed ||
        (uint64_t)fault->index >= shape_count(&c->tensors[t].layout.shape))
        return true;
    const struct tensor *tensor = &c->tensors[t];
    uint64_t origin = buffers_bind(&harness->buffers, 0).addresses[t];
    struct elements elements = elements_of(device, tensor, origin);
    void *host = device->ops->staging(device, sizeof(uint64_t), err);
    if (!host || !elements_read(&elements, (uint64_t)fault->index, 1, host, err))
        return false;
    *poisoned = dtype_load(tensor->dtype, host, 0) == poisoned_bits(tensor, POISON);
    return true;
}

/* Replaces the checker's faults on poison with one `unwritten` for each tensor. */
static void blame_poison(struct harness *harness, struct check_result *check,
                         const bool *poisoned) {
    int kept = 0;
    for (int f = 0; f < check->fault_count; f++) {
        struct fault fault = check->faults[f];
        if (!poisoned[f]) {
            check->faults[kept++] = fault;
        } else if (!has_unwritten(&harness->findings, fault.tensor)) {
            struct fault unwritten = {.kind = FAULT_UNWRITTEN,
                                      .tensor = fault.tensor,
                                      .has_index = true,
                                      .index = fault.index,
                                      .coordinates = fault.coordinates};
            result_add_fault(&harness->findings, &unwritten);
        }
    }
    check->fault_count = kept;
}

static bool dump(struct harness *harness, enum dump_side side, const char *folder,
                 struct result *result, struct error *err) {
    if (!folder || dump_tensors(&harness->buffers, side, folder, err))
        return true;
    result->write_failed = err->kind == ERROR_SYSTEM;
    return false;
}

static bool check_first_launch(struct harness *harness, const struct verify_options *options,
                               struct result *result, struct error *err) {
    const char *folder = options->dump_folder;
    return dump(harness, DUMP_INPUTS, folder, result, err) &&
           harness_check_subscripts(harness, result, err) &&
           harness_launch(harness, POISON, &harness->first_digest, err) &&
           dump(harness, DUMP_OUTPUTS, folder, result, err) &&
           harness_check_values(harness, options, result, err);
}

static void note_converted_files(const struct bench_case *c, struct result *result) {
    for (const struct tensor *tensor = c->tensors; tensor < c->tensors + c->tensor_count; tensor++)
        if (tensor->data.may_be_bits)
            result_add_note(result,
                            "the integers in the file of %s were converted by value; if they are "
                            "the bits of %s, add \"bits\": true",
                            tensor->name, dtypes[tensor->dtype].name);
}

/* The CPU device computes these exactly, so its errors say nothing of a GPU's. */
static void note_approximation(const struct harness *harness, struct result *result) {
    const char *approximation = harness->device->ops->observe(harness->job).approximation;
    if (!approximation)
        return;
    result_add_warning(
        result,
        "it uses %s, which is approximate on a GPU and exact on the cpu device; only a "
        "GPU can grade its accuracy",
        approximation);
    result->check.exact = false;
    if (result->check.fault_count == 0)
        result->check.is_graded = false;
}

/* What the code assumes of the program around it. */
static bool check_surroundings(struct harness *harness, struct result *result, struct error *err) {
    if (!order_check_stream(harness, result, err) || !order_check_wait(harness, result, err))
        return false;
    return result->check.fault_count + harness->findings.check.fault_count > 0 ||
           changed_inputs_check(harness, result, err);
}

/* Sums by atomics often agree twice, so a demand that they repeat takes more launches. */
static int later_launches(const struct bench_case *c, const struct verify_options *options) {
    enum { DEMANDED_REPEATS = 9 };
    int repeats = c->must_repeat && !c->is_variant ? DEMANDED_REPEATS : 0;
    return options->launch_once ? 0 : 1 + (options->repeats > repeats ? options->repeats : repeats);
}

bool harness_verify(struct harness *harness, const struct verify_options *options,
                    struct result *result, struct error *err) {
    const struct plan *plan = harness->plan;
    result->plan = plan->name ? arena_strdup(&result->arena, plan->name) : NULL;
    result->dependent_launch = plan->is_dependent;
    result->registers = harness->device->ops->registers(harness->job);
    result->has_rng = case_is_random(harness->c);
    result->offset_after = plan->offset_after;
    harness->skips_remedy = options->skips_remedy;
    if (!check_first_launch(harness, options, result, err))
        return false;
    result->has_check = true;
    harness->first_is_wrong = result->check.fault_count > 0;
    note_converted_files(harness->c, result);
    remedy_find(harness, result);

    bool poisoned[MAX_FAULTS] = {false};
    for (int f = 0; f < result->check.fault_count; f++)
        if (!holds_poison(harness, &result->check.faults[f], &poisoned[f], err))
            return false;
    if (!guards_check_outputs(harness, err) ||
        !repeat_launches(harness, later_launches(harness->c, options), err) ||
        (!options->launch_once && !check_surroundings(harness, result, err)))
        return false;
    result->check.has_repeatable = !options->launch_once;
    note_approximation(harness, result);
    if (plan->note)
        result_add_note(result, "%s", plan->note);
    if (harness->draws_differ)
        result_add_note(result, "it keeps its own random state, so its launches are not compared");
    if (options->launch_once || harness->found_unwritten)
        blame_poison(harness, &result->check, poisoned);
    harness_conclude(harness, result);
    return true;
}

static uint64_t edge_alignment(const struct device *device, const struct bench_case *c,
                               const struct verify_options *options) {
    uint64_t alignment = options->edge_alignment ? options->edge_alignment : DEFAULT_EDGE_ALIGNMENT;
    for (int t = 0; t < c->tensor_count; t++)
        alignment = max_u64(alignment, (uint64_t)dtypes[c->tensors[t].dtype].bytes);
    return max_u64(alignment, subject_describe(c, &device->facts).requirements.align);
}

bool verify_plan(struct device *device, const struct bench_case *c, const struct plan *plan,
                 const struct verify_options *options, struct result *result) {
    struct buffer_demands demands = {.scratch_bytes = plan->scratch_bytes,
                                     .placement = options->placement,
                                     .edge_alignment = edge_alignment(device, c, options)};
    struct harness harness;
    struct error err;
    bool ok = harness_open(&harness, device, c, plan, &demands, &err) &&
              harness_verify(&harness, options, result, &err);
    harness_close(&harness);
    return ok || result_take_error(result, &err);
}

bool verify_case(struct device *device, const struct bench_case *c,
                 const struct verify_options *options, struct result *result) {
    struct plan plan = {0};
    struct error err;
    result_describe_case(result, c);
    bool alive = subject_plan(c, &device->facts, &plan, &err)
                     ? verify_plan(device, c, &plan, options, result)
                     : result_take_error(result, &err);
    plan_free(&plan);
    return alive;
}
