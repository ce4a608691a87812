/* From an expression's text to a program, in two steps: the text says which tensors a case has,
 * and their dtypes then give the types. */
#pragma once

#include "base/memory.h"
#include "expr/program.h"

enum {
    EXPR_MAX_CHARACTERS = 16384,
    EXPR_MAX_DEPTH = 128,
    EXPR_MAX_NODES = 2048,
    EXPR_MAX_DRAWS = 256, /* Calls of rand() and randn(): the native stream has no more slots. */
};

struct param {
    const char *name;
    number value;
};

struct expr; /* Parsed, not yet typed. */

/* A name in the text other than i, n, T, a function or a dtype, in order of first appearance. */
struct expr_name {
    const char *name;
    bool is_read_first;            /* Read before any assignment to it: a param or an input. */
    bool is_assigned;              /* A bare final expression assigns to `out`. */
    bool is_subscripted, is_plain; /* It stands with subscripts, and without, somewhere. */
    bool is_divisor;               /* Somewhere it stands alone to the right of / or %. */
};

/* Returns NULL on failure. A syntax error shows the text with a caret. */
const struct expr *expr_parse(const char *text, struct arena *arena, struct error *err);
const struct expr_name *expr_names(const struct expr *expr, int *count);
bool expr_reduces(const struct expr *expr);

struct expr_scope {
    enum dtype dtype; /* T */
    const struct tensor *tensors;
    int tensor_count;
    const struct param *params;
    int param_count;
    int rank; /* Of the case's shape. The extents stay symbolic. */
};

/* Returns NULL on failure. An assigned name that is no output tensor is a temporary. */
const struct program *expr_compile(const struct expr *expr, const struct expr_scope *scope,
                                   struct arena *arena, struct error *err);

/* One that an expression may call: a primitive node, or a definition by other functions. */
struct function {
    const char *name, *usage, *summary;
    int argument_count;
    enum node_op op;        /* Of a primitive. */
    const char *definition; /* Of any other: an expression over x, y and z. */
    bool reduces;     /* It takes an axis or a block, which its definition's reductions get. */
    bool needs_float; /* The definition's integer arguments become floats first. */
};

/* For listing. NULL past the last one. */
const struct function *function_at(size_t position);
