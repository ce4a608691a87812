/* The check of a formula with reductions or subscripts. It reads the tensors itself, a box at a
 * time and on all cores, since an element's value depends on others. */
#pragma once

#include "check/stages/box.h"
#include "ops/case.h"
#include "result/result.h"

struct tensor_reader {
    /* Elements [start, start + count) of a box of the tensor's own shape, packed, as they were
     * before the launch or are after it. Any OpenMP thread may call it while others do. */
    bool (*read)(void *context, int tensor, bool is_after, const struct box *box, uint64_t start,
                 size_t count, void *elements, struct error *err);
    void *context;
    bool is_surveyed; /* staged_check_subscripts has passed these inputs, for this case. */
};

/* For each tensor with subscripts, how many different elements they read, and write. */
struct touched_counts {
    uint64_t read[MAX_TENSORS], written[MAX_TENSORS];
};

/* Before a launch, from the inputs alone. Fails where a subscript is out of range, or where two
 * elements are assigned to one place: with ERROR_UNSUPPORTED for a variant of the sweep. */
bool staged_check_subscripts(const struct bench_case *c, const struct tensor_reader *reader,
                             struct touched_counts *touched, struct error *err);

/* Adds its findings to `result->check`, but for the checksum. Fails as the function above does, and
 * as checker_finish does. */
bool staged_check(const struct bench_case *given, const struct tensor_reader *reader,
                  struct result *result, struct error *err);
