/* A table of one node's results, for every value of the 16-bit input that it depends on. */
#pragma once

#include "plan/codegen.h"

struct table {
    int node, tensor;
    int lanes; /* So many of a pack are looked up, and the others computed. */
    /* The nodes that an entry needs, and that the body still does. */
    const bool *in_entry, *in_body;
};

/* For packs of gen->vector lanes. NULL where none would help. */
const struct table *table_choose(const struct codegen *gen);
/* The kernel that fills it. Its launch goes before the loop's, and has the same sizes. */
void table_emit_kernel(struct codegen *gen);
void table_add_launch(struct codegen *gen, const uint64_t *sizes);
