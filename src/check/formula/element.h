/* The careful reference: a program evaluated for one element, on sets of values. It is slow, and
 * right for everything: branch points, infinities, NaNs, signed zeros and 64-bit integers. */
#pragma once

#include "check/formula/block.h"
#include "check/interval.h"

struct outcome {
    struct interval set;
    bool divides_by_zero; /* Certainly, and in integers: there is no right answer. */
};

/* Fills one outcome for each node. The leaves come from the block, which has been evaluated. */
void element_evaluate(const struct block *block, size_t lane, struct outcome *outcomes);

/* The parts of that, for nodes whose arguments are in `outcomes`. */
struct interval element_float(const struct program *program, const struct node *node,
                              const struct outcome *outcomes);
struct interval element_integer(const struct node *node, struct interval a, struct interval b);

static inline bool interval_is_single(struct interval set) {
    return set.low == set.high;
}

static inline struct interval interval_of_integers(enum dtype type) {
    return (struct interval){dtypes[type].lowest, dtypes[type].highest, false};
}
