/* The flat skeleton's route, with a row for each contiguous run of the output, and its launch. */
#pragma once

#include "plan/draft.h"

struct route flat_route(const struct bench_case *c, const struct space *space);
/* Sets the draft's block, unroll and limits, for so many packs of its vector. */
void flat_choose_launch(struct draft *draft, uint64_t items);
