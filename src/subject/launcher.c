/* A user's host function in a .cu or .cpp file, which makes its own launches. */
#include "device/launcher.h"
#include "device/compile.h"
#include "subject/user.h"

/* What an item of `args` is by itself, for the compiler to choose among overloads. */
static struct parameter_type natural_type(const struct bench_case *c,
                                          const struct user_scope *scope, const char *text) {
    if (user_scratch_operand(c, text) >= 0)
        return (struct parameter_type){.kind = PARAMETER_OTHER};
    int tensor = user_tensor(c, text);
    if (!text || tensor >= 0)
        return (struct parameter_type){.kind = PARAMETER_POINTER,
                                       .dtype = text ? c->tensors[tensor].dtype : DTYPE_COUNT};
    if (user_is_stream(c, text))
        return (struct parameter_type){.kind = PARAMETER_STREAM};
    struct scalar scalar = {0, true};
    struct error ignored; /* Packing the arguments reports it. */
    user_evaluate(scope, text, &scalar, &ignored);
    return (struct parameter_type){.kind = PARAMETER_SCALAR,
                                   .dtype = !scalar.is_integer         ? DTYPE_F64
                                            : scalar.value > INT64_MAX ? DTYPE_U64
                                                                       : DTYPE_I64};
}

static bool plan_source(const struct bench_case *c, const struct device_facts *facts,
                        struct plan *plan, struct error *err) {
    (void)err;
    const struct user_kernel *kernel = c->kernel;
    struct user_scope scope = user_scope_create(c, facts, &plan->arena);
    struct parameter_type *types =
        arena_alloc(&plan->arena, (size_t)kernel->argument_count + 1, sizeof *types);
    for (int k = 0; k < kernel->argument_count; k++)
        types[k] = natural_type(c, &scope, kernel->arguments[k].text);

    user_plan_source(c, plan);
    struct source *source = &plan->job.source;
    source->entry = kernel->launcher;
    source->is_launcher = true;
    source->arguments = (struct signature){types, kernel->argument_count};
    /* The legacy default stream cannot be captured in a graph, and the per-thread one can. */
    source->per_thread_stream = !user_takes_stream(c) && compile_may_change_stream(source);
    return true;
}

static bool plan(const struct bench_case *c, const struct device_facts *facts, struct plan *plan,
                 struct error *err) {
    const struct source *source = &plan->job.source;
    struct signature signature;
    if (!plan_source(c, facts, plan, err) ||
        !compile_signature(facts, source, &plan->arena, &signature, err))
        return false;
    struct user_scope scope = user_scope_create(c, facts, &plan->arena);
    struct launcher_arguments *arguments = arena_alloc(&plan->arena, 1, sizeof *arguments);
    arguments->source = source;
    plan->offset_after = c->rng.offset;
    if (c->launch.block || c->launch.grid)
        plan->note = "launch.block and launch.grid do not reach a launcher";
    if (!user_pack_arguments(c, &signature, &scope, &plan->arena, &arguments->step, err)) {
        /* An expression such as n / shape[0] has no value for an empty tensor. */
        if (case_is_empty(c) && err->kind == ERROR_REFUSED)
            err->kind = ERROR_UNSUPPORTED;
        return false;
    }
    struct step *step = arena_alloc(&plan->arena, 1, sizeof *step);
    *step = (struct step){.kind = STEP_HOST,
                          .host = {&launcher_routine, arguments,
                                   user_takes_stream(c)        ? STREAM_REQUIRED
                                   : source->per_thread_stream ? STREAM_PER_THREAD
                                                               : STREAM_OFFERED}};
    plan->job.steps = step;
    plan->job.step_count = 1;
    return !case_is_random(c) || c->count == 0 || user_plan_offset(c, facts, &scope, plan, err);
}

static bool matches(const struct bench_case *c) {
    return c->kernel && c->kernel->launcher;
}

const struct subject_ops subject_launcher = {
    .matches = matches,
    .is_user_code = true,
    .validate = user_validate,
    .describe = user_describe,
    .receives_param = user_receives_param,
    .source = plan_source,
    .plan = plan,
};
