/* A user's C++ host function as a step of a job, on either device. */
#pragma once

#include "device/job.h"

struct launcher_arguments {
    const struct source *source;
    struct kernel_step step; /* Only its arguments count. */
};

extern const struct host_routine launcher_routine;
