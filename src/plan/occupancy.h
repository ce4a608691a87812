/* How much work to keep on an SM at once, from the device's attributes. */
#pragma once

#include "plan/codegen.h"

/* The bytes that an SM must have in flight to keep memory busy; 0 if unknown. More only scatters
 * the accesses over more DRAM pages. */
uint64_t occupancy_wanted_bytes(const struct codegen *gen);
/* The bytes that one element or one pack moves to and from memory, broadcasts aside. */
uint64_t occupancy_element_bytes(const struct bench_case *c);
uint64_t occupancy_pack_bytes(const struct codegen *gen);
/* The shared memory of each block, when `blocks` share an SM. */
uint64_t occupancy_shared_bytes(const struct codegen *gen, uint64_t blocks);
/* Asks for so much shared memory that only `blocks` blocks fit an SM. That leaves little L1 for
 * loads to land in, so it is not done (false) where memory is fast enough to need more. */
bool occupancy_limit_blocks(struct codegen *gen, uint64_t blocks);
