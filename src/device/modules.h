/* The binaries that a device keeps loaded. */
#pragma once

#include "device/compiler/compiler.h"

/* Starts as {0}. */
struct modules {
    struct kept_module {
        const struct binary *binary;
        void *module;
    } * all;
    size_t count;
};

/* NULL when it is not there. */
void *modules_find(const struct modules *modules, const struct binary *binary);
void modules_keep(struct modules *modules, const struct binary *binary, void *module);
void modules_free(struct modules *modules, void (*unload)(void *module));
