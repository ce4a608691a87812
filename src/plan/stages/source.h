/* The kernels of a plan of stages as C++, for the loop in kernels/stages. */
#pragma once

#include "plan/stages/stage.h"

/* C++ for the number of rows, where it is free. */
#define FREE_ROWS "args.sizes[0]"

/* One kernel. */
struct stage_source {
    const struct stages *stages;
    struct codegen *gen;
    const char *entry;
    const struct stage *stage; /* NULL for one that prepares memory. */
    const char *name;          /* Of the stage's struct. */
    const char *condition;     /* As in struct stage_rule. */
    uint64_t blocks;
    uint64_t *sizes; /* That its launch passes. */
    int size_count;
};

/* plan.c. The address holds until the next one is added. */
struct stage_source *add_source(struct stages *stages, const char *entry);
/* Writes it up to its first statement. */
void declare_stage_kernel(const struct stage_source *source);

/* scratch.c */
void emit_preparations(struct stages *stages);
/* The bytes before a piece. */
uint64_t scratch_position(const struct codegen *gen, int piece);

/* source_layout.c. The struct's constants, its axes and its rows' shift. */
void emit_stage_layout(struct stage_source *source);
/* The rest return C++. This is for an extent, a stride or a position. */
const char *size_formula(struct stage_source *source, const char *type, int64_t value);
/* The same for one that follows the number of rows, if that is free. */
const char *growth_formula(struct stage_source *source, const char *type, struct growth growth);
const char *storage_address(struct stage_source *source, const struct storage *storage);
/* One of the kinds in kernels/stages/elements.cuh. */
const char *storage_elements(struct stage_source *source, const struct storage *storage,
                             bool is_written);
/* A View of an operand, and the Positions of one that has no storage. */
const char *operand_view(struct stage_source *source, const struct stage_operand *operand);
const char *operand_positions(struct stage_source *source, const struct stage_operand *operand,
                              const char *item);
/* The Subscripted tensor of a gather or a scatter. `run` is its parameter `Run`. */
const char *subscripted_tensor(struct stage_source *source, const struct node *node,
                               const char *run);

/* source_reduction.c. The statements for one reduction: before its pass, in it, and C++ for its
 * value after it. The first marks the nodes whose packs the second needs. */
void declare_reduction(struct stage_source *source, int node, bool *is_term);
void emit_addition(struct stage_source *source, int node);
const char *reduction_result(struct stage_source *source, int node);

/* source_body.c. The whole struct. */
void emit_stage(struct stage_source *source);
