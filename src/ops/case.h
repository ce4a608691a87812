/* One validated case: everything that is to be computed, and nothing of any device. */
#pragma once

#include "expr/expr.h"
#include "ops/op.h"
#include "ops/rows.h"
#include "tensor/tensor.h"

enum impl { IMPL_TUNED, IMPL_CLASSIC, IMPL_VENDOR, IMPL_USER };
enum stream { STREAM_NATIVE, STREAM_TORCH, STREAM_APEX, STREAM_ANY, STREAM_TORCH_2_16 };
enum timing_mode { TIMING_COLD, TIMING_HOT, TIMING_SINGLE };
enum framework { FRAMEWORK_TORCH, FRAMEWORK_CUPY, FRAMEWORK_NUMPY };
enum shuffle_algorithm { SHUFFLE_SORT, SHUFFLE_FEISTEL };

extern const char *const impl_names[4], *const stream_names[5], *const timing_mode_names[3];

/* PyTorch's two streams differ in `exponential` alone. */
static inline bool stream_is_torch(enum stream stream) {
    return stream == STREAM_TORCH || stream == STREAM_TORCH_2_16;
}

static inline bool stream_imitates_library(enum stream stream) {
    return stream_is_torch(stream) || stream == STREAM_APEX;
}
extern const char *const framework_names[3];

struct rng {
    enum stream stream;
    uint64_t seed, offset;
    uint64_t threads; /* Of the GPU to imitate; 0 for the device at hand. */
};

/* 0 leaves the choice to the planner. */
struct launch_overrides {
    uint32_t block, grid;
    uint32_t vector;   /* Elements a thread handles at once: a power of two up to 16. */
    uint32_t unroll;   /* Up to 16. */
    bool is_dependent; /* Asks for programmatic dependent launch. */
    bool is_serial;    /* The config says `"dependent": false`: no kernel starts early. */
};

struct user_argument {
    enum argument_kind {
        ARGUMENT_EXPRESSION, /* Or a tensor's name. */
        ARGUMENT_BOOL,       /* Its text is 0 or 1. */
        ARGUMENT_LIST,       /* It fills a struct, or is a Python list. */
        ARGUMENT_NONE,       /* These two are for Python. */
        ARGUMENT_STRING,
    } kind;
    const char *text; /* NULL but for the first two kinds. */
    const char *string;
    const char *keyword; /* For an item of `kwargs`. */
    const struct user_argument *members;
    int member_count;
};

struct user_define {
    const char *name, *value;
    bool is_axis;
};

enum { MAX_USER_SCRATCH = 4 };

/* A work buffer that the caller provides. */
struct user_scratch {
    const char *name;
    const char *bytes; /* A scalar expression. */
    bool zeroed;
};

struct param_range {
    const char *name;
    number low, high; /* Both are included. */
};

struct user_kernel {
    const char *file;             /* Absolute, as are the include folders. */
    const char *module;           /* An installed Python module, where `file` is NULL. */
    const char *entry, *launcher; /* A __global__ function or a host function; the other is NULL. */
    bool is_python;
    enum framework framework;              /* Whose tensors a Python function takes. */
    const struct user_argument *arguments; /* Those of `args`, and then those of `kwargs`. */
    int argument_count;
    bool takes_inputs; /* A Python function without `args` is given the inputs, in their order. */
    /* The output that each returned value is, or NULL for one to ignore. Itself NULL where the
     * config is silent. */
    const char *const *returns;
    int return_count;
    const char *call_json; /* How a traced reference's arguments are made. Only Python reads it. */
    /* Scalar expressions; NULL where the config is silent. */
    const char *block[3], *grid[3], *shared_bytes;
    const char *offset_increment; /* How far its caller moves the random offset for each launch. */
    const struct user_define *defines;
    int define_count;
    const struct user_scratch *scratch;
    int scratch_count;
    const char *const *include, *const *options; /* Each ends with NULL. */
    struct requirements {
        uint64_t align; /* Bytes. 0, here and below, for no demand. */
        uint64_t multiple_of, min_size, max_size;
        uint64_t min_shape[MAX_RANK], max_shape[MAX_RANK];
        int shape_rank;   /* How many extents those two list; 0 where neither is given. */
        bool takes_empty; /* `min_size` is given, as 0. */
        bool finite, no_nan, contiguous, positive_strides;
        const struct param_range *params; /* Each names a param of the case. */
        int param_count;
    } requirements;
};

struct bench_case {
    const char *id;
    const char *place;   /* Where it was written, for messages: "a.json: cases[2]". */
    const char *json;    /* The resolved case: as a config, it runs the same thing again. */
    bool is_trial;       /* Outputs are judged against it only to see whether they would pass. */
    bool is_variant;     /* The sweep chose its shape and data, not the user. */
    const struct op *op; /* An expression has a row of its own, named "expr". */
    const struct program *program; /* OP_FORMULA only. */
    enum dtype dtype;
    struct shape shape;
    uint64_t count; /* Elements in `shape`. */

    const struct tensor *tensors; /* Inputs first, in the op's order; then `out`; then the rest. */
    int tensor_count;
    /* With their defaults. The dropout ops have `p` and `keep`, whichever the config gave;
     * randperm has `key_bits`, 0 for the stream's own choice. */
    const struct param *params;
    int param_count;
    enum shuffle_algorithm algorithm;

    enum impl impl;
    const struct user_kernel *kernel; /* IMPL_USER only. */
    struct launch_overrides launch;
    struct rng rng;
    uint64_t seed;
    struct row_mix rows;

    enum timing_mode timing;
    enum accuracy accuracy;
    struct tolerance tolerance;
    double threshold_percent, min_gb_per_s, min_percent_of_peak; /* NaN where unset. */
    bool must_repeat, must_be_batch_invariant;
};

/* The tensor's index, or -1. */
int case_tensor(const struct bench_case *c, const char *name);
/* The param must exist. */
number case_param(const struct bench_case *c, const char *name);
/* The output's own, or else the case's. */
const struct tolerance *case_tolerance(const struct bench_case *c, int tensor);
/* No output has an element to write. A sum of nothing has: it is 0. */
bool case_is_empty(const struct bench_case *c);
/* The shape that a tensor with blocks, or with its own shape, has in a case of another shape and
 * the same rank. False where an extent's expression then gives no count. */
bool case_refit_tensor(const struct tensor *tensor, const struct shape *given,
                       const struct shape *shape, struct shape *refitted, struct error *err);
/* An expression over n and shape[k], for a case of this shape. */
bool shape_evaluate(const struct shape *shape, const char *text, number *value, struct error *err);
/* Whether a formula's case with fewer slices along this dimension computes the same first slices:
 * nothing groups, counts or packs across them. */
bool case_splits_along(const struct bench_case *c, int dimension);
/* A random op, or a formula that draws or rounds stochastically. */
bool case_is_random(const struct bench_case *c);
/* Of the distinct elements: a broadcast operand counts once. */
uint64_t case_bytes_read(const struct bench_case *c);
uint64_t case_bytes_written(const struct bench_case *c);
/* Those two take subscripts to touch a new element each time. This one is told, for each tensor
 * with its own shape, how many they do. */
uint64_t case_bytes_touched(const struct bench_case *c, bool of_outputs,
                            const uint64_t touched[MAX_TENSORS]);
