/* How much work to keep on an SM at once, from the device's attributes. */
#pragma once

#include "plan/draft.h"

/* The traffic that an SM must have under way to keep memory busy; 0 where that is unknown. More
 * than that only scatters the accesses over more of the memory's pages. */
uint64_t occupancy_wanted_bytes(const struct draft *draft);
/* The bytes that one pack moves to and from memory, broadcasts aside. */
uint64_t occupancy_pack_bytes(const struct draft *draft);
/* The most that each can have when so many blocks share an SM. */
uint64_t occupancy_shared_bytes(const struct draft *draft, uint64_t blocks);
/* Asks for so much shared memory that only `blocks` blocks fit an SM. That leaves little L1 for
 * loads to land in, so it is not done (false) where memory is fast enough to need more. */
bool occupancy_limit_blocks(struct draft *draft, uint64_t blocks);
