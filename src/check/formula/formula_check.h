/* The checker of OP_FORMULA cases. The calls are those of check/check.h. */
#pragma once

#include "check/check.h"

struct formula_checker;

struct formula_checker *formula_checker_create(const struct bench_case *c);
void formula_checker_feed(struct formula_checker *checker, const struct chunk *chunk);
/* Sets all of `result->check` but the element count and the checksum. */
bool formula_checker_finish(const struct formula_checker *checker, struct result *result,
                            struct error *err);
void formula_checker_destroy(struct formula_checker *checker);
