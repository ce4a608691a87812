/* The ways in which a correct kernel may compute a float node. */
#pragma once

#include "expr/program.h"

#include <math.h>

enum { MAX_SPELLINGS = 3 };

struct spelling {
    struct node node;
    bool negates_product, negates_addend; /* Of a NODE_FMA. */
};

/* The node as it stands; then, for a sum, that sum fused with each product that it adds. Returns
 * how many there are. */
int spellings_of(const struct program *program, const struct node *node,
                 struct spelling spellings[MAX_SPELLINGS]);

/* For a product with a bool, that bool's node; else -1. Kernels often write `mask ? x : 0`, so
 * where it is false any zero is right. */
int spelling_mask(const struct program *program, const struct node *node);

/* Whether a node casts a multiply-add to f16 or bf16. The hardware has instructions that do both
 * with one rounding, which can differ from rounding to f32 first. */
bool spelling_may_skip_f32(const struct program *program, const struct node *node);

/* What such a cast may round in place of an end of its argument's interval: the true value, where
 * only the rounding to f32 has parted the two. */
static inline double spelling_unrounded(double end, double best) {
    return fabs(best - end) < fabs(end) * FLT_EPSILON ? best : end;
}
