/* The suites of configs/ and the sources of kernels/, built into the binary. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name; /* Without its folder: "quick.json", "flat.cuh". */
    const char *text;
};

extern const struct embedded_file embedded_files[];
extern const size_t embedded_file_count;

/* NULL when there is no such file. */
const char *embedded_find(const char *name);
