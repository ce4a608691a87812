/* cuRAND's host API, opened at run time. A generator moves on with each use and is slow to set
 * back, so there are several, which are rewound before the clock starts. */
#pragma once

#include "device/cuda/driver.h"
#include "device/job.h"

/* Starts as {step}. */
struct generators {
    const struct vendor_step *step;
    struct curandGenerator_st **all;
    size_t count;
};

/* Puts the first `count` at the step's seed and offset. ERROR_UNSUPPORTED without cuRAND. */
bool generators_rewind(struct generators *generators, size_t count, CUstream stream,
                       struct error *err);
bool generators_enqueue(const struct generators *generators, size_t which, uint64_t out,
                        struct error *err);
void generators_free(struct generators *generators);
