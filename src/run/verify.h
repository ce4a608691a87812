/* Runs one case on an open device and judges it: values, guards, inputs and repeats. */
#pragma once

#include "check/check.h"
#include "device/device.h"
#include "subject/subject.h"

/* {0} is the ordinary check, which launches twice: once on poison and once on its complement. */
struct verify_options {
    /* At the edge a buffer has no trailing guard, and ends at an unmapped page. */
    enum placement placement;
    /* The alignment in bytes that buffers keep at the edge, which is also the most that can lie
     * between a tensor and the page. A power of two; 0 stands for 16. It is raised to the size of
     * the largest element, and to the kernel's `requires.align`. */
    uint64_t edge_alignment;
    int repeats;       /* Further launches, which must all give the first one's output. */
    bool launch_once;  /* For profilers. Cannot tell a legal value from poison. */
    bool skips_remedy; /* Does not look for a change of the config that covers the mismatches. */
    const char *dump_folder; /* Gets each tensor of the first launch as NAME.npy. */

    /* Sees each chunk of the first launch, as the checker does: in any order, on any thread. */
    void (*see_chunk)(void *context, const struct chunk *chunk);
    void *context;
};

/* Starts a result with what the case alone tells: id, op, dtype, shape, bytes and so on. */
void result_describe_case(struct result *result, const struct bench_case *c);
/* Makes the result a `skip` or an `error`. False for a crash, which has lost the device. */
bool result_take_error(struct result *result, const struct error *err);

/* Fills a result that starts as {0}: `pass`; `fail`, with causes before their effects; `error`; or
 * `skip`. Returns false only when a kernel's fault has lost the device to this process; the result
 * is then an `error` with a `crash` fault. On the CPU such a fault kills the process instead. */
bool verify_case(struct device *device, const struct bench_case *c,
                 const struct verify_options *options, struct result *result);
/* The same for a case that is already planned, and described in the result. */
bool verify_plan(struct device *device, const struct bench_case *c, const struct plan *plan,
                 const struct verify_options *options, struct result *result);
