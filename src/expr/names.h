/* A parsed expression, with the names that it uses. */
#pragma once

#include "expr/parser.h"

struct expr {
    struct tree tree;
    struct expr_name *names;
    int name_count;
};

/* The position in `names`, or -1. */
int expr_find_name(const struct expr *expr, const char *name);
