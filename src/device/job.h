/* What a device is asked to run: source, and steps over numbered operands. Plain data. */
#pragma once

#include "tensor/tensor.h"

/* Operands are the case's tensors, each at the element whose coordinates are all zero, and this. */
enum { OPERAND_SCRATCH = MAX_TENSORS, OPERAND_COUNT };

struct bindings {
    uint64_t addresses[OPERAND_COUNT];
};

struct source {
    /* Generated: `extern "C"` kernels that take one struct by value. It may include the embedded
     * kernels/ files by bare name. NULL for a user's kernel, and where no step is a kernel. */
    const char *text;
    bool needs_toolkit; /* Includes curand_kernel.h, on the CPU too. */

    /* A user's kernel. */
    const char *file, *entry;
    enum dtype dtype;           /* What T stands for in `entry`. */
    const char *const *options; /* -D, -I and the user's own. Ends with NULL. */
};

static inline bool source_has_code(const struct source *source) {
    return source->text || source->file;
}

/* A place in the arguments that gets an operand's address, plus `displacement` bytes. */
struct pointer_slot {
    size_t position;
    int operand;
    int64_t displacement;
};

struct kernel_step {
    const char *entry; /* NULL for the user's. */
    uint32_t grid[3], block[3];
    uint32_t shared_bytes;

    const unsigned char *arguments; /* Every parameter, each aligned as its type asks. */
    size_t argument_bytes;
    const size_t *parameter_positions;
    int parameter_count;
    const struct pointer_slot *pointers;
    int pointer_count;
};

enum vendor_routine {
    VENDOR_COPY, /* cudaMemcpy: any dtype. */
    VENDOR_FILL, /* CUB, down to VENDOR_TRIAD: f64, f32, f16 and bf16. */
    VENDOR_SCALE,
    VENDOR_ADD,
    VENDOR_SUB,
    VENDOR_MUL,
    VENDOR_DIV,
    VENDOR_TRIAD,
    VENDOR_UNIFORM, /* cuRAND's host API: f64 and f32. In (0, 1]. */
    VENDOR_NORMAL,  /* The same, for an even count. */
};

/* Contiguous operands of one dtype: the inputs from operand 0, then the output. */
struct vendor_step {
    enum vendor_routine routine;
    enum dtype dtype;
    uint64_t count;
    double alpha, mean, std;
    uint64_t seed, offset; /* Every launch starts from these. */
};

/* A stable sort of unsigned pairs by the keys' bits in [first_bit, end_bit). Positions are bytes
 * into the scratch. The unsorted arrays may be overwritten. */
struct sort_step {
    uint64_t count;
    int key_bytes, value_bytes; /* 4 or 8 */
    int first_bit, end_bit;
    uint64_t keys, values, sorted_keys, sorted_values;
};

struct step {
    enum { STEP_KERNEL, STEP_VENDOR, STEP_SORT } kind;
    union {
        struct kernel_step kernel;
        struct vendor_step vendor;
        struct sort_step sort;
    };
};

struct job {
    struct source source;
    const struct step *steps; /* None for an empty tensor. */
    size_t step_count;
};

/* A parameter of a user's kernel, or a member of one. */
struct parameter_type {
    enum { PARAMETER_SCALAR, PARAMETER_POINTER, PARAMETER_STRUCT, PARAMETER_OTHER } kind;
    /* Of the scalar or of what is pointed to (f32 for float4); DTYPE_COUNT for void or unknown. */
    enum dtype dtype;
    const char *spelling; /* "const float4 *" */
    size_t bytes, alignment;
    size_t position; /* Of a member, within its struct. Arrays are structs too. */
    const struct parameter_type *members;
    int member_count;
};

struct signature {
    const struct parameter_type *parameters;
    int parameter_count;
};
