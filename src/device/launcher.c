#include "device/launcher.h"

#include "device/cpu/grid.h"
#include "device/launcher_call.h"

#include <stdlib.h>

/* A library stays loaded, because its copy of the CUDA runtime cannot safely be unloaded. */
static struct modules libraries;

struct launcher {
    const struct cpu_module *library;
    launcher_entry *entry;
    bool has_libraries;

    /* On the CPU device. */
    uint64_t calls;
    struct error refused_launch; /* Of this call, where it has a message. */
};

static bool open_library(struct host_context *context, struct error *err) {
    const struct launcher_arguments *arguments = context->arguments;
    struct launcher *launcher = context->state = xcalloc(1, sizeof *launcher);
    const struct binary *binary = compile_binary(&context->device->facts, arguments->source, err);
    if (!binary)
        return false;
    const struct cpu_module *library = modules_get(&libraries, binary, module_load, err);
    launcher->library = library;
    launcher->has_libraries = binary->libraries.length > 0;
    return library && launch_check_arguments(&arguments->step, err) &&
           (launcher->entry = (launcher_entry *)module_symbol(library, "gpuelem_call", err));
}

static int launch_on_cpu(struct launcher_call *call, const struct cpu_launch *launch) {
    struct host_context *context = call->context;
    struct launcher *launcher = context->state;
    struct kernel_step step = {.grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
                               .block = {launch->block[0], launch->block[1], launch->block[2]},
                               .shared_bytes = launch->shared_bytes < UINT32_MAX
                                                   ? (uint32_t)launch->shared_bytes
                                                   : UINT32_MAX,
                               .arguments = (const unsigned char *)&launch->closure,
                               .argument_bytes = sizeof launch->closure,
                               .parameter_positions = &(size_t){0},
                               .parameter_count = 1};
    if (!launch_check(&step, (uint32_t)launch->shared_limit, &launcher->refused_launch))
        return 0;
    struct cpu_kernel kernel = {
        .step = &step, .module = launcher->library, .entry = launch->entry, .host = context};
    grid_order_threads(&kernel, launcher->calls);
    return grid_run(as_cpu(context->device), &kernel, &(struct bindings){0},
                    &launcher->refused_launch);
}

static void await_inputs(struct launcher_call *call) {
    grid_await_inputs(call->context);
}

static bool call_function(struct host_context *context, const struct bindings *bindings,
                          struct error *err) {
    const struct launcher_arguments *arguments = context->arguments;
    struct launcher *launcher = context->state;
    /* On the CPU any handle will do that is not a default stream's. */
    struct launcher_call call = {.stream = context->stream ? context->stream : launcher,
                                 .skip_waits = context->skip_waits,
                                 .has_libraries = launcher->has_libraries,
                                 .launch = launch_on_cpu,
                                 .await_inputs = await_inputs,
                                 .context = context};
    struct bindings with_stream = *bindings;
    with_stream.addresses[OPERAND_STREAM] = (uintptr_t)call.stream;
    struct bound_arguments bound;
    launch_bind(&arguments->step, &with_stream, &bound);
    call.parameters = bound.parameters;

    launcher->calls++;
    launcher->refused_launch.message[0] = '\0';
    enum launcher_status status = launcher->entry(&call);
    context->used_other_stream |= call.used_other_stream;
    context->is_dependent |= call.is_dependent;
    static const enum error_kind kinds[] = {[LAUNCHER_REFUSED] = ERROR_REFUSED,
                                            [LAUNCHER_DECLINED] = ERROR_DECLINED,
                                            [LAUNCHER_UNSUPPORTED] = ERROR_UNSUPPORTED};
    const char *cause = launcher->refused_launch.message;
    return status == LAUNCHER_DONE ||
           error_set(err, kinds[status], "%s%s%s", call.message, *cause ? "; " : "", cause);
}

static void close_launcher(struct host_context *context) {
    free(context->state);
}

const struct host_routine launcher_routine = {.runs_on_cpu = true,
                                              .is_capturable = true,
                                              .is_user_code = true,
                                              .open = open_library,
                                              .call = call_function,
                                              .close = close_launcher};
