/* Runs a group of tests on each kind of device, and launches small kernels. */
#pragma once

#include "../unit.h"

#include "device/compile.h"
#include "device/device.h"

#include <stdlib.h>

static struct device *device; /* NULL where there is no GPU. */
static struct error err;

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            fail_msg("%s: %s", #call, err.message);                                                \
            abort(); /* Not reached, which static analysis cannot tell. */                         \
        }                                                                                          \
    } while (0)
#define assert_fails(call, error_kind, part)                                                       \
    do {                                                                                           \
        assert_false(call);                                                                        \
        assert_contains(err.message, part);                                                        \
        assert_int_equal(err.kind, error_kind);                                                    \
    } while (0)
#define skip_unless(condition)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            skip();                                                                                \
            return;                                                                                \
        }                                                                                          \
    } while (0)

static inline int open_cpu(void **state) {
    (void)state;
    device = device_open(DEVICE_CPU, 0, &err);
    return !device;
}

static inline int open_gpu(void **state) {
    (void)state;
    int count = 0;
    bool present = device_nvidia_present() && device_count_gpus(&count, &err) && count > 0;
    device = present ? device_open(DEVICE_CUDA, 0, &err) : NULL;
    if (present && !device)
        print_error("%s\n", err.message);
    return present && !device;
}

static inline int close_device(void **state) {
    (void)state;
    if (device)
        device->ops->close(device);
    device = NULL;
    return 0;
}

#define on_cpu(test)                                                                               \
    { #test " on cpu", test, open_cpu, close_device, NULL }
#define on_gpu(test)                                                                               \
    { #test " on cuda", test, open_gpu, close_device, NULL }
#define on_both(test) on_cpu(test), on_gpu(test)

static inline struct buffer allocate(uint64_t bytes, enum placement placement) {
    struct buffer buffer;
    assert_ok(device->ops->alloc(device, bytes, placement, &buffer, &err));
    return buffer;
}

static inline void upload(uint64_t address, const void *host, size_t bytes) {
    struct view view = view_of_bytes(address, bytes);
    assert_ok(device->ops->write(device, &view, 0, bytes, host, &err));
}

static inline void download(uint64_t address, void *host, size_t bytes) {
    struct view view = view_of_bytes(address, bytes);
    assert_ok(device->ops->read(device, &view, 0, bytes, host, &err));
}

static inline void fill(uint64_t address, uint64_t bytes, unsigned char byte) {
    struct view view = view_of_bytes(address, bytes);
    assert_ok(device->ops->fill(device, &view, byte, &err));
}

/* For a kernel whose one parameter is, or holds only, the address of operand 0. */
static inline struct step pointer_step(const char *entry, uint32_t grid, uint32_t block) {
    static const unsigned char arguments[8];
    static const size_t position;
    static const struct pointer_slot slot;
    return (struct step){.kind = STEP_KERNEL,
                         .kernel = {.entry = entry,
                                    .grid = {grid, 1, 1},
                                    .block = {block, 1, 1},
                                    .arguments = arguments,
                                    .argument_bytes = sizeof arguments,
                                    .parameter_positions = &position,
                                    .parameter_count = 1,
                                    .pointers = &slot,
                                    .pointer_count = 1}};
}

/* Runs a job `runs` times on one zeroed buffer, and reads that back. */
static inline bool run_job(struct source source, struct step step, int runs, void *out,
                           size_t bytes) {
    struct job job = {source, &step, 1};
    struct loaded_job *loaded = device->ops->load(device, &job, &err);
    if (!loaded)
        return false;
    struct buffer buffer = allocate(bytes, PLACE_ANYWHERE);
    fill(buffer.address, bytes, 0);
    bool ok = true;
    for (int k = 0; k < runs && ok; k++)
        ok = device->ops->run(device, loaded, &(struct bindings){{buffer.address}}, &err);
    if (ok)
        download(buffer.address, out, bytes);
    device->ops->release(device, &buffer);
    device->ops->unload(device, loaded);
    return ok;
}
