/* Binaries on disk. Whatever goes wrong here only costs a compile. */
#pragma once

#include "device/compiler/compiler.h"
#include "device/compiler/sha256.h"

#include <time.h>

/* False when the entry is missing or damaged, or one of its includes has changed. */
bool cache_load(const struct hash *key, struct binary *binary);
/* Stores nothing when an include has changed since the compile started. */
void cache_store(const struct hash *key, const struct binary *binary, struct timespec started);
