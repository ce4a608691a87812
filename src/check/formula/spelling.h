/* The ways in which a correct kernel may compute a float node. */
#pragma once

#include "expr/program.h"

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
