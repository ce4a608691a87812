/* Expressions worked out once on the host: offsets, strides, launch shapes, kernel arguments.
 * They have the operators of any expression, and cdiv, min, max and sizeof. `shape[-1]` counts
 * from the end. sizeof(NAME) is a variable, or else the size of a dtype. */
#pragma once

#include "base/error.h"
#include "base/number.h"

#include <stddef.h>

struct scalar {
    number value;
    bool is_integer; /* Two integers divide as in C. */
};

enum scalar_form {
    SCALAR_PLAIN,   /* n */
    SCALAR_ELEMENT, /* shape[1], x.stride[0] */
    SCALAR_SIZE,    /* sizeof(T) */
};

/* How an expression refers to a variable. */
struct scalar_key {
    const char *name;
    enum scalar_form form;
    int position; /* Of an element. */
};

struct scalar_variable {
    struct scalar_key key;
    struct scalar scalar;
};

/* NULL where there is none. */
const struct scalar_variable *scalar_find(const struct scalar_variable *variables, size_t count,
                                          struct scalar_key key);

bool scalar_evaluate(const char *text, const struct scalar_variable *variables, size_t count,
                     struct scalar *result, struct error *err);
/* For when the values are not known yet: refuses bad syntax and unknown names, and nothing else.
 * Sets is_read[k], unless that is NULL, for each variable named, in a branch not taken too. */
bool scalar_check(const char *text, const struct scalar_variable *variables, size_t count,
                  bool *is_read, struct error *err);
