/* The planners of each kind of kernel. All but the last two write a Body and wrap it. */
#pragma once

#include "plan/draft.h"

/* The pack size that gives the widest tensor 16-byte accesses, unless the case overrides it. */
int natural_vector(const struct bench_case *c);
bool case_has_bit_mask(const struct bench_case *c);

/* `draws` is emit_body's. */
void plan_flat(struct draft *draft, const struct space *space, const char *draws);
/* False, with the draft untouched, when tiles would not help. */
bool plan_tiled(struct draft *draft, const struct space *space, const char *draws);
void plan_torch(struct draft *draft);
bool plan_classic(struct draft *draft, struct error *err);

void plan_sorted_permutation(struct draft *draft);
bool plan_vendor(struct draft *draft, struct error *err);

/* Tiled where that helps, else flat. `index_order` is the space's. */
void plan_tuned(struct draft *draft, const int *index_order, const char *draws);
