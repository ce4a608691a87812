/* The table of functions that an expression may call. */
#pragma once

#include "base/text.h"
#include "expr/expr.h"

/* In any letter case. NULL when there is none. */
const struct function *function_find(const char *name);
/* Appends what to write in place of a function that does not exist. */
void function_suggest(const char *name, struct text *out);
