/* From preprocessed CUDA to C++ for the CPU device: what a macro cannot do. */
#pragma once

#include "base/text.h"

/* Appends the C++, with a cpu_entry called gpuelem_run_NAME for each kernel of a generated source,
 * or gpuelem_run_user for a user's. */
void translate_for_host(const char *preprocessed, bool is_users, struct text *out);

/* Appends the names of the __global__ functions, each once, with ", " between them. */
void translate_list_kernels(const char *preprocessed, struct text *names);

/* Whether the function that gpuelem_entry points to is among them. */
bool translate_entry_is_kernel(const char *preprocessed);
