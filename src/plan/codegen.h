/* Collects a plan's generated source, and its kernels' arguments. */
#pragma once

#include "plan/growth.h"
#include "plan/plan.h"
#include "plan/schedule.h"

enum { DEFAULT_BLOCK = 256 };

/* A value that the body reads at run time, so that a new one needs no compile. */
struct kernel_value {
    enum dtype dtype;
    uint64_t bits;
    /* What it follows from, for an exported launcher that is given other arguments. */
    enum {
        FROM_NOTHING,
        FROM_PARAM,
        FROM_COUNT,
        FROM_OUTER_EXTENT,
        FROM_TABLE_ROWS,
        FROM_SEED,
        FROM_OFFSET
    } source;
    int param;           /* Or for a table's rows, the tensor. */
    const char *formula; /* Host C++, with %s for the param. NULL for the param itself. */
};

/* What a launcher needs to know of one step of a plan of stages. */
struct stage_rule {
    const char *name;      /* Of the stage's struct. NULL for a kernel that takes any grid. */
    const char *condition; /* Host C++ for whether it has work. NULL for always. */
};

/* How the launch follows from the element count, when only the outermost extent changes. */
struct launch_rule {
    bool is_tiled;
    bool is_fixed;               /* The source holds the outermost extent itself. */
    uint32_t spare_shared_bytes; /* The part of a launch's that only holds blocks back. */
    /* So many elements make so many packs or tiles. 0 for a flat loop over a single row. */
    uint64_t elements, items;
    uint64_t idle_items, row_shift, slab_multiple; /* Of a flat loop. */
    bool has_whole_slab_kernel; /* A second kernel, for sizes that need no bounds check. */
    uint64_t index_margin;      /* How far past a tensor's end a thread may compute an index. */

    /* Of a plan of stages. Where rows are free, its only size is their number. */
    bool has_free_rows;
    struct growth *scratch; /* The bytes of each piece. */
    int scratch_count;
    unsigned copied;           /* Bit t: the scratch holds a copy of tensor t, of a fixed size. */
    struct stage_rule *stages; /* By step. */
};

/* What is known of a pack's lanes. A node knows no more than the least known of its arguments. */
enum uniformity { LANES_DIFFER, LANES_LIKELY_EQUAL, LANES_EQUAL };

struct codegen {
    const struct bench_case *c;
    const struct device_facts *facts;
    struct plan *plan;

    /* The source numbers its tensors and params, unless `export` replaces these with the user's
     * names. Only then does any text of the user's reach the source. */
    const char *tensor_names[MAX_TENSORS], **param_names;
    const char *include_folder; /* Empty, or ends in a slash. */
    bool is_exported;           /* The source must then suit any value of a param that it reads. */
    struct launch_rule rule;

    /* The prelude's constants. */
    bool wide_index, columns_aligned, one_pass;
    int block, vector, unroll;
    int tensor_count, size_count;
    int least_blocks_per_sm; /* Caps the registers. 0 leaves them to the compiler. */

    enum uniformity uniformity[MAX_TENSORS];
    const struct table *table; /* NULL where the body computes every node. */
    uint32_t shared_bytes;     /* Of each launch. */
    bool is_chained;           /* Each kernel but the first is a programmatic dependent. */
    int prefetching_blocks;    /* Of a flat loop with dependent launch. */

    int depth; /* How many blocks of the body are open, for its indentation. */
    struct text includes, body, types, kernels;
    struct kernel_value *values;
    int value_count;
    struct step *steps;
    size_t step_count;
};

/* `sizes` has size_count entries. */
struct launch_call {
    const char *entry;
    uint64_t blocks; /* Enough for the stride loop to run once. `launch.grid` overrides it. */
    const uint64_t *sizes;
    const struct pointer_slot *pointers; /* tensor_count of them; positions are filled in. */
};

struct codegen codegen_start(const struct bench_case *c, const struct device_facts *facts,
                             struct plan *plan);
void codegen_include(struct codegen *gen, const char *file);
bool codegen_uses_dependent_launch(const struct codegen *gen);
/* Lets each kernel of the plan be launched while the one before it runs, where the GPU can. The
 * first still waits for all earlier work, so two runs of the plan do not overlap. */
void codegen_chain_kernels(struct codegen *gen);
/* Writes a kernel's first statements, which order it with its neighbours in the plan. */
void codegen_order_kernel(struct codegen *gen, bool is_first, bool is_last);
const char *cpp_type(enum dtype dtype);
const char *cpp_role(const struct tensor *tensor);

/* Each adds a run-time value, and returns the C++ that reads it. */
const char *codegen_bits(struct codegen *gen, enum dtype dtype, uint64_t bits);
const char *codegen_value(struct codegen *gen, enum dtype dtype, number value);
const char *codegen_add_value(struct codegen *gen, struct kernel_value value);
/* `value` is what `formula` makes of the param, as in struct kernel_value. */
const char *codegen_param(struct codegen *gen, enum dtype dtype, const char *param,
                          const char *formula, number value);

static inline const char *cpp_bool(bool value) {
    return value ? "true" : "false";
}

/* Declares the operand `Operand_NAME`. */
void codegen_operand(struct codegen *gen, const struct schedule *sched, int tensor);
/* Whether the input's loads may have a priority in L2, since it would not stay there anyway. On an
 * H200, a kernel that stores as it loads takes 1 to 3% less if its inputs are evicted last. */
bool codegen_may_prioritise(const struct codegen *gen, const struct tensor *input);
/* Writes a kernel up to its opening brace. */
void codegen_declare_kernel(struct codegen *gen, const char *name);
/* Writes the kernel `elementwise`, which runs the type `Loop` on all the operands. */
void codegen_elementwise_kernel(struct codegen *gen);

/* Add every value before the first launch. */
void codegen_add_launch(struct codegen *gen, struct launch_call launch);
/* A launch of `elementwise`, its tensors displaced by so many elements (NULL: none). */
void codegen_add_elementwise(struct codegen *gen, uint64_t blocks, const uint64_t *sizes,
                             const int64_t *displacements);
void codegen_add_step(struct codegen *gen, struct step step);

/* Appends the whole source. */
void codegen_write(const struct codegen *gen, struct text *source);
/* Moves the source and the steps into the plan. */
void codegen_finish(struct codegen *gen);
