/* Runs the threads of one block on one host thread. */
#pragma once

#include "device/cpu/cpu_call.h"

struct cpu_block *block_create(void);
void block_destroy(struct cpu_block *block);

/* A call for all threads of a block, with the fields from `block` on filled in. */
struct cpu_call block_call(struct cpu_block *block);

/* Takes the threads in the call's order, each until it ends or has to wait. */
void block_run(cpu_entry *entry, const struct cpu_call *call);
