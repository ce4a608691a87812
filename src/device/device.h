/* One small interface, with `cuda` and `cpu` behind it. Every call has finished when it returns. */
#pragma once

#include "base/memory.h"
#include "device/job.h"
#include "result/device_facts.h"
#include "result/sensors.h"

enum { BUFFER_ALIGNMENT = 256 };

enum placement {
    PLACE_ANYWHERE, /* Starts on BUFFER_ALIGNMENT. */
    PLACE_AT_EDGE,  /* Ends where an unmapped page begins, so its size decides its alignment. */
};

struct buffer {
    uint64_t address, bytes;
    void *mapping; /* The device's own. */
};

/* Strided elements in device memory, counted in logical order. */
struct view {
    uint64_t origin; /* The address of the element whose coordinates are all zero. */
    int element_bytes;
    struct shape shape;
    int64_t strides[MAX_RANK];
};

struct device_health {
    char throttle_reasons[128]; /* Comma-separated; empty when none or unknown. */
    bool knows_throttling;
    bool shared;      /* Another process is computing on it. */
    int sm_clock_mhz; /* Now; 0 when unknown. */
};

enum timing_method {
    METHOD_GRAPH,       /* The launches are captured once, and replayed. */
    METHOD_QUEUED,      /* They are queued on a stream that is blocked meanwhile. */
    METHOD_SYNCHRONOUS, /* They run as the host makes them, so the host's time can show. */
};

/* A buffer of a job, and room for copies of it. Only one that the job writes has `after`. */
struct mirrored_buffer {
    struct buffer live, before, after;
};

/* What an experiment on a user's host code runs on. */
struct mirrors {
    struct mirrored_buffer buffers[OPERAND_COUNT];
    int count;
    struct bindings bindings;
    /* Judges the live outputs, where right ones may differ from call to call. Otherwise NULL. */
    bool (*check)(void *context, bool *is_right, struct error *);
    void *context;
};

struct device;
struct loaded_job;
struct batch;

/* What the runs of a user's code have shown so far. */
struct observations {
    bool is_dependent;         /* A call's first kernel is a programmatic dependent launch. */
    const char *approximation; /* An intrinsic or an option that this device makes exact. */
};

enum ordering {
    ORDERING_RIGHT,
    ORDERING_WRONG,
    ORDERING_DEFAULT_STREAM, /* Right only for a caller on the default stream. */
};

/* For a job that calls a user's host code. The buffers must be ready for a launch, and their
 * outputs are undefined afterwards. */
typedef bool order_experiment(struct device *, struct loaded_job *, const struct mirrors *,
                              enum ordering *, struct error *);

struct device_ops {
    uint64_t (*free_bytes)(struct device *);
    /* ERROR_UNSUPPORTED when it does not fit. */
    bool (*alloc)(struct device *, uint64_t bytes, enum placement, struct buffer *, struct error *);
    void (*release)(struct device *, struct buffer *);
    /* Host memory that read and write reach at full speed. The device owns it; each OpenMP thread
     * gets its own, which stays valid until that thread asks for more. NULL on failure. */
    void *(*staging)(struct device *, size_t bytes, struct error *);

    /* Elements [start, start + count) of a view, contiguous on the host. Any OpenMP thread may call
     * these two and `staging` while others do. */
    bool (*read)(struct device *, const struct view *, uint64_t start, size_t count, void *host,
                 struct error *);
    bool (*write)(struct device *, const struct view *, uint64_t start, size_t count,
                  const void *host, struct error *);
    /* Sets every byte of the view's elements, and none between them. */
    bool (*fill)(struct device *, const struct view *, unsigned char byte, struct error *);
    bool (*copy)(struct device *, uint64_t to, uint64_t from, uint64_t bytes, struct error *);
    /* A hash of a range's bytes and their positions in it, good for comparing on this device. */
    bool (*digest)(struct device *, uint64_t address, uint64_t bytes, uint64_t *digest,
                   struct error *);
    /* The position of the first byte that differs from `byte`, or `bytes` when none does. */
    bool (*find_other)(struct device *, uint64_t address, uint64_t bytes, unsigned char byte,
                       uint64_t *position, struct error *);

    /* Compiles, or takes from the cache, and sets aside what the steps need. The job must outlive
     * the result, and its kernels' arguments and shapes may change between runs. ERROR_INPUT for a
     * user's compile error, ERROR_UNSUPPORTED for what this device lacks. NULL on failure. */
    struct loaded_job *(*load)(struct device *, const struct job *, struct error *);
    void (*unload)(struct device *, struct loaded_job *);
    /* The most registers that a thread of any of its kernels takes; 0 when unknown. */
    int (*registers)(const struct loaded_job *);
    /* The job once, with plain launches. ERROR_REFUSED for a bad launch shape. On the CPU
     * a fault kills the process, and each run takes a block's threads in another order. */
    bool (*run)(struct device *, struct loaded_job *, const struct bindings *, struct error *);

    struct observations (*observe)(const struct loaded_job *);

    /* Whether all its work comes in its place on the stream that it is given. */
    order_experiment *keeps_to_stream;
    /* Whether it leaves the buffers alone until the kernel before it has finished, although that
     * kernel lets dependent launches start at once. */
    order_experiment *waits_for_inputs;
    /* Like those, but finds the most exact way to time it. NULL on the CPU. */
    bool (*choose_timing)(struct device *, struct loaded_job *, const struct mirrors *,
                          struct error *);

    /* The job `launches` times, the k-th on sets[k % set_count]. Run it plainly once before.
     * NULL on failure. */
    struct batch *(*batch_create)(struct device *, struct loaded_job *, const struct bindings *sets,
                                  size_t set_count, size_t launches, struct error *);
    /* Device time for the whole batch, without the host's launch time or the cache flush. */
    bool (*batch_time)(struct device *, struct batch *, bool flush_first, double *elapsed_us,
                       struct error *);
    enum timing_method (*batch_method)(const struct batch *);
    void (*batch_destroy)(struct device *, struct batch *);

    void (*health)(struct device *, struct device_health *);
    /* Sets the readings that it knows. NULL on a device without sensors. */
    void (*sensors)(struct device *, struct sensors *);
    void (*close)(struct device *);
};

struct device {
    const struct device_ops *ops;
    struct device_facts facts;
    unsigned companions; /* Other processes of this run that hold the GPU, idle while we time. */
};

/* Looks at /dev, /proc and /sys alone, so a process that must not touch CUDA may ask. */
bool device_nvidia_present(void);
/* ERROR_SYSTEM for a missing or broken driver, or a build without CUDA. */
bool device_count_gpus(int *count, struct error *err);
/* Facts alone, without taking the GPU. */
bool device_describe(enum device_kind kind, int ordinal, struct device_facts *facts,
                     struct error *err);
/* NULL on failure. */
struct device *device_open(enum device_kind kind, int ordinal, struct error *err);

/* The job's one step if that calls a user's host code, or NULL. */
static inline const struct host_step *job_user_call(const struct job *job) {
    bool calls = job->step_count == 1 && job->steps[0].kind == STEP_HOST;
    return calls && job->steps[0].host.routine->is_user_code ? &job->steps[0].host : NULL;
}

/* Of the live buffers that the job writes. */
bool mirrors_digest(struct device *device, const struct mirrors *mirrors, uint64_t *digest,
                    struct error *err);
/* Whether they hold what a plain call left, which had this digest, or something else that is right.
 */
bool mirrors_match(struct device *device, const struct mirrors *mirrors, uint64_t plain_digest,
                   bool *matches, struct error *err);

/* A range of bytes as a view. */
struct view view_of_bytes(uint64_t address, uint64_t bytes);
