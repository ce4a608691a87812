/* Over which groups of elements each of a program's values is the same. */
#pragma once

#include "base/memory.h"
#include "expr/program.h"

struct node_groups {
    struct grouping constant; /* The largest groups in which the value is known not to change. */
    /* What its nearest reductions have in common: {1, 16} for amax(x, block=16) / amax(x). */
    struct grouping reduced;
    bool has_reduction;
};

/* By node. The tensors that the program reads must have their shapes. */
const struct node_groups *groups_of(const struct program *program, const struct tensor *tensors,
                                    const struct shape *shape, struct arena *arena);

/* A value made only from reductions, and from what is constant in their groups, has one element for
 * each group. Any other has one for each element of the case. */
struct grouping groups_of_output(const struct node_groups *groups);

/* A mean over copies of one value is that value. Leaving those axes out keeps the sum short, and
 * its bound tight: mean(loss, axis=all) has a term for each row, not for each element. */
void groups_shorten_means(struct program *program, struct node *nodes,
                          const struct node_groups *groups, int rank);
