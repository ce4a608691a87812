/* The table of built-in ops. */
#pragma once

#include <stddef.h>

enum op_kind {
    OP_FORMULA, /* Wholly described by a program: arithmetic, masked_scale, expressions. */
    OP_DROPOUT, /* dropout_add too, which has an input `y`. */
    OP_UNIFORM,
    OP_NORMAL,
    OP_LOG_NORMAL,
    OP_EXPONENTIAL,
    OP_CAUCHY,
    OP_GEOMETRIC,
    OP_BERNOULLI,
    OP_BINOMIAL,
    OP_RANDINT,
    OP_RANDOM_BITS,
    OP_RANDPERM,
};

struct op {
    const char *name;
    const char *summary;
    enum op_kind kind;
    const char *formula; /* OP_FORMULA: in the expression language. */
};

/* For listing. NULL past the last one. */
const struct op *op_at(size_t position);
