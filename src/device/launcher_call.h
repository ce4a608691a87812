/* How gpuelem calls a compiled launcher. kernels/user_launcher.cuh includes this file too. */
#pragma once

enum launcher_status {
    LAUNCHER_DONE,
    LAUNCHER_REFUSED,  /* A call of CUDA has failed, or an argument does not fit. */
    LAUNCHER_DECLINED, /* By the launcher's own check. */
    LAUNCHER_UNSUPPORTED,
};

struct cpu_call;

/* A launch that a launcher asks of the CPU device. */
struct cpu_launch {
    void (*entry)(const struct cpu_call *);
    const void *closure; /* The entry's one parameter. */
    unsigned grid[3], block[3];
    unsigned long shared_bytes, shared_limit;
};

struct launcher_call {
    void *const *parameters;
    void *stream;
    int skip_waits;
    int has_libraries; /* They have their own CUDA runtime, so their launches are not counted. */

    int launches, has_failed_call;
    int is_dependent;   /* Its first launch was a programmatic dependent one. */
    char message[1024]; /* Says why, for a status other than LAUNCHER_DONE. */

    /* For the CPU device alone. `launch` returns 0 if a GPU would refuse the launch. */
    int (*launch)(struct launcher_call *, const struct cpu_launch *);
    /* Comes before any work that is ordered after the work before the call. */
    void (*await_inputs)(struct launcher_call *);
    void *context;
    int used_other_stream;
};

typedef enum launcher_status launcher_entry(struct launcher_call *);
