/* The generated `Body`, which turns a pack of each input into a pack of each output. */
#pragma once

#include "plan/codegen.h"

/* `draws` is C++ for a random case's generator, in terms of `context`: the pack's indices, or a
 * generator that the loop owns. NULL means the native stream. */
void emit_body(struct codegen *gen, const char *draws);

/* `gen->table`, and the function that gives its entries. */
void emit_table(struct codegen *gen);
/* The statements, for each kind of case. */
void emit_formula(struct codegen *gen);
void emit_sampler(struct codegen *gen);
void emit_torch_sampler(struct codegen *gen);

/* Whether the node gets the GPU's approximate instructions, as `fast` and `half` allow. */
bool body_approximates(const struct bench_case *c, const struct node *node);

/* Helpers for the samplers. */
void body_line(struct codegen *gen, const char *format, ...) PRINTF_LIKE(2);
enum dtype body_output_type(const struct bench_case *c);
enum dtype body_working_type(const struct bench_case *c);
/* The pack of the tensor that the op calls `name`. */
const char *body_tensor(const struct codegen *gen, const char *name);
/* C++ for a param as a value of the working type. */
const char *body_param(struct codegen *gen, const char *name);
/* C++ for a pack of the working type: the tensor of that name, or else the param. */
const char *body_operand(struct codegen *gen, const char *name);
/* Stores `mask`, C++ for a pack of bools, and the dropout that follows from it. */
void body_dropout(struct codegen *gen, const char *mask);
/* Whether randint's bounds are i64 or u64. */
enum dtype body_bound_type(const struct bench_case *c);

static inline bool case_follows_torch(const struct bench_case *c) {
    return c->op->kind != OP_FORMULA && stream_imitates_library(c->rng.stream);
}
