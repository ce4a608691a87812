/* What to compile for, given a GPU and the architectures that a compiler knows. */
#pragma once

#include "base/error.h"

struct target {
    bool is_ptx;   /* The GPU is not among them, so its driver must finish the compile. */
    char name[24]; /* "sm_90" or "compute_121" */
};

/* ERROR_SYSTEM for a GPU that is older than all of them. */
bool target_choose(int architecture, const int *known, int count, struct target *target,
                   struct error *err);
