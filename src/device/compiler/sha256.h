#pragma once

#include <stddef.h>

struct hash {
    char hex[65];
};

/* FIPS 180-4. */
struct hash sha256(const void *bytes, size_t count);
