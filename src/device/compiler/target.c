#include "device/compiler/target.h"

#include <stdio.h>

bool target_choose(int architecture, const int *known, int count, struct target *target,
                   struct error *err) {
    int best = 0;
    for (int k = 0; k < count; k++)
        if (known[k] <= architecture && known[k] > best)
            best = known[k];
    if (best == 0)
        return error_set(
            err, ERROR_SYSTEM,
            "this CUDA Toolkit cannot compile for a GPU as old as sm_%d: build gpuelem "
            "with an older one",
            architecture);
    target->is_ptx = best != architecture;
    snprintf(target->name, sizeof target->name, "%s_%d", target->is_ptx ? "compute" : "sm", best);
    return true;
}
