/* A job that is loaded on a GPU. */
#pragma once

#include "device/cuda/generators.h"
#include "device/cuda/gpu.h"

struct loaded_job {
    const struct job *job;
    CUmodule own_module;   /* A user's, which starts afresh with every load. */
    CUfunction *functions; /* One place for each step. */
    struct buffer sort_workspace;
    struct generators generators; /* With a step where the job calls cuRAND. */
};

/* `generator` says which one a cuRAND step takes. */
bool job_enqueue(const struct loaded_job *loaded, const struct bindings *bindings, size_t generator,
                 CUstream stream, struct error *err);
