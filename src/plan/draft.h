/* A plan in the making: the generated prelude, and the arguments of its kernels. */
#pragma once

#include "plan/plan.h"
#include "plan/route.h"

enum { DEFAULT_BLOCK = 256 };

struct draft {
    const struct bench_case *c;
    const struct device_facts *facts;
    struct plan *plan;

    /* The prelude's constants. */
    bool wide_index, columns_aligned, one_pass;
    int block, vector, unroll;
    int tensor_count, size_count;
    int least_blocks_per_sm; /* Caps the registers. 0 leaves them to the compiler. */

    uint32_t shared_bytes; /* Of each launch. */

    struct text includes, body, types, kernels;
    uint64_t *values;
    int value_count;
    struct step *steps;
    size_t step_count;
};

/* One launch. `sizes` has the draft's size_count entries. */
struct draft_launch {
    const char *entry;
    uint64_t blocks; /* Enough for the stride loop to run once. `launch.grid` overrides it. */
    const uint64_t *sizes;
    const struct pointer_slot *pointers; /* tensor_count of them; positions are filled in. */
};

struct draft draft_start(const struct bench_case *c, const struct device_facts *facts,
                         struct plan *plan);
void draft_include(struct draft *draft, const char *file);
const char *draft_type(enum dtype dtype);
const char *draft_role(const struct tensor *tensor);

/* Each adds a run-time value, and returns the C++ that reads it. */
const char *draft_bits(struct draft *draft, enum dtype dtype, uint64_t bits);
const char *draft_value(struct draft *draft, enum dtype dtype, number value);

/* Declares the operand `TensorN` that moves along a route. */
void draft_operand(struct draft *draft, const struct route *route, int tensor);
/* Writes the kernel `elementwise`, which runs the type `Skeleton` on all the operands. */
void draft_elementwise_kernel(struct draft *draft);

/* Add every value before the first launch. */
void draft_add_launch(struct draft *draft, struct draft_launch launch);
/* A launch of `elementwise`, its tensors displaced by so many elements (NULL: none). */
void draft_add_elementwise(struct draft *draft, uint64_t blocks, const uint64_t *sizes,
                           const int64_t *displacements);
void draft_add_step(struct draft *draft, struct step step);

/* Moves the source and the steps into the plan. */
void draft_finish(struct draft *draft);
