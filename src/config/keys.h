/* Every key that a config may hold, as one tree. */
#pragma once

#include <stdbool.h>

/* The builder walks runs of neighbours, such as a tensor's keys from KEY_TENSOR to KEY_BITS. So a
 * new key goes among its kind. */
enum key {
    KEY_CASE, /* The root. */
    KEY_CASES,
    KEY_DEFAULTS,
    KEY_NAME,
    KEY_DESCRIPTION,
    KEY_SCHEMA,
    KEY_VERSION,

    KEY_OP,
    KEY_EXPR,
    KEY_DTYPE,
    KEY_SIZE,
    KEY_SHAPE,
    KEY_IMPL,
    KEY_TIMING,
    KEY_ACCURACY,
    KEY_SEED,
    KEY_THRESHOLD,
    KEY_PARAMS,
    KEY_PARAM,

    KEY_INPUTS,
    KEY_OUTPUTS,
    KEY_OUT,
    KEY_TENSOR,
    KEY_TENSOR_DTYPE,
    KEY_TENSOR_SHAPE,
    KEY_TENSOR_BLOCK,
    KEY_ORDER,
    KEY_STRIDES,
    KEY_OFFSET,
    KEY_ALIAS,
    KEY_OUTPUT_TOLERANCE,
    KEY_OUTPUT_ULP,
    KEY_OUTPUT_RTOL,
    KEY_OUTPUT_ATOL,
    KEY_ROUNDING,
    KEY_OVERFLOW,
    KEY_NIBBLES,
    KEY_ZEROED,
    KEY_FILE,
    KEY_VALUES,
    KEY_FILL,
    KEY_RANGE,
    KEY_BITS,

    KEY_LAUNCH,
    KEY_BLOCK,
    KEY_GRID,
    KEY_VECTOR,
    KEY_UNROLL,
    KEY_DEPENDENT,

    KEY_RNG,
    KEY_STREAM,
    KEY_RNG_SEED,
    KEY_RNG_OFFSET,
    KEY_THREADS,

    KEY_TOLERANCE,
    KEY_ULP,
    KEY_RTOL,
    KEY_ATOL,

    KEY_EXPECT,
    KEY_MIN_GB_PER_S,
    KEY_MIN_PERCENT_OF_PEAK,
    KEY_REPEATABLE,
    KEY_BATCH_INVARIANT,

    KEY_KERNEL,
    KEY_KERNEL_FILE,
    KEY_MODULE,
    KEY_ENTRY,
    KEY_LAUNCHER,
    KEY_FRAMEWORK,
    KEY_KWARGS,
    KEY_KWARG,
    KEY_ARGS,
    KEY_RETURNS,
    KEY_CALL,
    KEY_KERNEL_BLOCK,
    KEY_KERNEL_GRID,
    KEY_SHARED_BYTES,
    KEY_OFFSET_INCREMENT,
    KEY_DEFINES,
    KEY_DEFINE,
    KEY_SCRATCH,
    KEY_SCRATCH_BUFFER,
    KEY_SCRATCH_BYTES,
    KEY_SCRATCH_ZEROED,
    KEY_INCLUDE,
    KEY_OPTIONS,
    KEY_REQUIRES,
    KEY_ALIGN,
    KEY_MULTIPLE_OF,
    KEY_MIN_SIZE,
    KEY_MAX_SIZE,
    KEY_MIN_SHAPE,
    KEY_MAX_SHAPE,
    KEY_FINITE,
    KEY_NO_NAN,
    KEY_CONTIGUOUS,
    KEY_POSITIVE_STRIDES,
    KEY_PARAM_RANGES,
    KEY_PARAM_RANGE,

    KEY_COUNT,
};

struct key_info {
    const char *name; /* NULL where the user chooses it. */
    enum key parent;
    const char *plural;
    bool is_object; /* Its members are the keys that have it for a parent, unless `entry` is set. */
    enum key entry; /* What each member is, in an object of the user's names. */
    int axis;       /* A list is an axis where this is set. The highest varies fastest. */
    /* Keys of one group exclude each other, and a case's replaces any of them in the defaults. */
    int group;
};

extern const struct key_info keys[KEY_COUNT];

bool keys_conflict(enum key a, enum key b);
