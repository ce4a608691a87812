/* A fuzzer looks for crashes, leaks, hangs, and breaches of what its target requires. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

static inline void require(bool holds, const char *promise, const char *evidence) {
    if (holds)
        return;
    fprintf(stderr, "not so: %s\n%s\n", promise, evidence);
    abort();
}

static inline void require_clear_refusal(const struct error *err) {
    require(err->kind == ERROR_INPUT && *err->message, "a refusal blames the input", err->message);
}
