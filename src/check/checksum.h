/* A checksum of a case's outputs in logical order. Reports compare it, so it is frozen. */
#pragma once

#include "check/check.h"

/* The case's checksum is the sum of its chunks', modulo 2^64. */
uint64_t checksum_chunk(const struct bench_case *c, const struct chunk *chunk);
