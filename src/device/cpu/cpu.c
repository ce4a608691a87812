#include "device/backend.h"
#include "device/compiler/host.h"
#include "device/cpu/grid.h"

#include <stdlib.h>

static int cpu_registers(const struct loaded_job *loaded) {
    (void)loaded;
    return 0;
}

static enum timing_method cpu_batch_method(const struct batch *batch) {
    (void)batch;
    return METHOD_SYNCHRONOUS;
}

static void cpu_health(struct device *device, struct device_health *health) {
    (void)device;
    *health = (struct device_health){0};
}

static void cpu_close(struct device *device) {
    struct cpu_device *cpu = as_cpu(device);
    cpu_release(device, &cpu->flush);
    cpu_free_staging(cpu);
    grid_free_runners(cpu);
    modules_free(&cpu->modules, module_unload);
    free(cpu->buffers);
    free(cpu);
}

static const struct device_ops cpu_ops = {
    .free_bytes = cpu_free_bytes,
    .alloc = cpu_alloc,
    .release = cpu_release,
    .staging = cpu_staging,
    .read = cpu_read,
    .write = cpu_write,
    .fill = cpu_fill,
    .copy = cpu_copy,
    .digest = cpu_digest,
    .find_other = cpu_find_other,
    .load = cpu_load,
    .unload = cpu_unload,
    .registers = cpu_registers,
    .run = cpu_run,
    .observe = cpu_observe,
    .keeps_to_stream = cpu_keeps_to_stream,
    .waits_for_inputs = cpu_waits_for_inputs,
    .batch_create = cpu_batch_create,
    .batch_time = cpu_batch_time,
    .batch_method = cpu_batch_method,
    .batch_destroy = cpu_batch_destroy,
    .health = cpu_health,
    .close = cpu_close,
};

struct device *cpu_open(struct error *err) {
    if (!host_find_compiler(err))
        return NULL;
    struct cpu_device *cpu = xcalloc(1, sizeof *cpu);
    cpu->base.ops = &cpu_ops;
    cpu_describe(&cpu->base.facts);
    return &cpu->base;
}
