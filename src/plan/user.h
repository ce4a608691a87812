/* The parts of planning a user's kernel. */
#pragma once

#include "expr/scalar.h"
#include "plan/plan.h"

/* The names that a kernel's expressions may use. */
struct user_scope {
    struct scalar_variable *variables;
    size_t count;
};

struct user_scope user_scope_create(const struct bench_case *c, const struct device_facts *facts,
                                    struct arena *arena);
/* `block` and `block[k]`. */
void user_scope_add_block(struct user_scope *scope, const uint32_t block[3]);
/* "x, y, out". The caller frees it. */
char *user_tensor_names(const struct bench_case *c);

/* Sets the step's block, grid and shared_bytes, and adds the block to the scope. */
bool user_launch_shape(const struct bench_case *c, struct user_scope *scope,
                       struct kernel_step *step, struct error *err);

/* A whole number that is not negative. `key` names the expression in messages. */
bool user_evaluate_count(const struct user_scope *scope, const char *key, const char *text,
                         uint64_t most, uint64_t *count, struct error *err);

/* Sets the step's arguments and pointers. Without a scope it only holds the args against the
 * signature, and leaves the scalars 0. */
bool user_pack_arguments(const struct bench_case *c, const struct signature *signature,
                         const struct user_scope *scope, struct arena *arena,
                         struct kernel_step *step, struct error *err);

/* Whether any of the kernel's args or launch expressions uses a name: "offset", "shape",
 * "x.stride[1]". */
bool user_kernel_uses(const struct user_kernel *kernel, const char *name);
