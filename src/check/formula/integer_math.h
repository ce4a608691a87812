/* Integer operations on arrays. Every integer type, and bool, is held in 64 bits: sign-extended if
 * it is signed. */
#pragma once

#include "expr/program.h"

/* `type` is that of the arguments, but for NODE_CAST. A zero divisor gives some value. */
void integer_math_apply(enum node_op op, enum dtype type, const uint64_t *a, const uint64_t *b,
                        size_t count, uint64_t *results);

/* From and to an array of a tensor's elements. */
void integer_math_unpack(enum dtype type, const void *elements, size_t count, uint64_t *values);
void integer_math_pack(enum dtype type, const uint64_t *values, size_t count, void *elements);

/* Doubles that round to `target` as the integers themselves do. */
void integer_math_to_doubles(enum dtype type, const uint64_t *values, size_t count,
                             enum dtype target, double *doubles);

static inline number integer_to_number(enum dtype type, uint64_t value) {
    return type == DTYPE_U64 ? (number)value : (number)(int64_t)value;
}

static inline uint64_t integer_from_number(number value) {
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}
