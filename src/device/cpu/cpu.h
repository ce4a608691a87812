/* The parts of the CPU device. Functions that take a `struct device` are its device_ops. */
#pragma once

#include "device/device.h"
#include "device/modules.h"
#include "device/per_thread.h"

enum { CPU_MAX_SHARED_BYTES = 227 << 10 }; /* An H100's. */

struct cpu_device {
    struct device base;
    struct per_thread staging, runners;
    struct modules modules;
    struct buffer *buffers; /* Those that have not been released. */
    size_t buffer_count;
    uint64_t mapped_bytes, free_bytes_at_rest;
    struct buffer flush;
};

static inline struct cpu_device *as_cpu(struct device *device) {
    return (struct cpu_device *)device;
}

/* memory.c */
/* An access just before or after these whole pages faults. NULL on failure. */
char *cpu_map_guarded(uint64_t bytes);
void cpu_unmap_guarded(char *pages, uint64_t bytes);
uint64_t cpu_free_bytes(struct device *);
bool cpu_alloc(struct device *, uint64_t bytes, enum placement, struct buffer *, struct error *);
void cpu_release(struct device *, struct buffer *);
/* Fails unless the bytes lie within one buffer, as a GPU's driver does. */
bool cpu_check_range(struct device *, uint64_t address, uint64_t bytes, struct error *);
void *cpu_staging(struct device *, size_t bytes, struct error *);
void cpu_free_staging(struct cpu_device *);

/* access.c */
bool cpu_read(struct device *, const struct view *, uint64_t start, size_t count, void *host,
              struct error *);
bool cpu_write(struct device *, const struct view *, uint64_t start, size_t count, const void *host,
               struct error *);
bool cpu_fill(struct device *, const struct view *, unsigned char byte, struct error *);
bool cpu_copy(struct device *, uint64_t to, uint64_t from, uint64_t bytes, struct error *);
bool cpu_digest(struct device *, uint64_t address, uint64_t bytes, uint64_t *digest,
                struct error *);
bool cpu_find_other(struct device *, uint64_t address, uint64_t bytes, unsigned char byte,
                    uint64_t *position, struct error *);

/* job.c */
struct loaded_job *cpu_load(struct device *, const struct job *, struct error *);
void cpu_unload(struct device *, struct loaded_job *);
bool cpu_run(struct device *, struct loaded_job *, const struct bindings *, struct error *);
struct observations cpu_observe(const struct loaded_job *);
/* Of a job that calls a user's host code. */
struct host_context *cpu_user_call(struct loaded_job *);
struct batch *cpu_batch_create(struct device *, struct loaded_job *, const struct bindings *sets,
                               size_t set_count, size_t launches, struct error *);
bool cpu_batch_time(struct device *, struct batch *, bool flush_first, double *elapsed_us,
                    struct error *);
void cpu_batch_destroy(struct device *, struct batch *);

/* order.c */
order_experiment cpu_keeps_to_stream, cpu_waits_for_inputs;
