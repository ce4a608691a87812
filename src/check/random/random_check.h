/* The checker of every op but OP_FORMULA: replay, support and statistics. The calls are those of
 * check/check.h. */
#pragma once

#include "check/check.h"

struct random_checker;

struct random_checker *random_checker_create(const struct bench_case *c, uint64_t resident_threads,
                                             uint64_t launched_threads, struct error *err);
void random_checker_feed(struct random_checker *checker, const struct chunk *chunk);
/* Sets all of `result->check` but the element count and the checksum. */
void random_checker_finish(struct random_checker *checker, struct result *result);
void random_checker_destroy(struct random_checker *checker);
