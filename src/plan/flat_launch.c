/* Memory is fastest with just enough loads under way, for addresses that lie close together. */
#include "base/integer.h"
#include "plan/flat.h"
#include "plan/occupancy.h"

enum {
    STORES_PER_THREAD = 4,
    MAX_UNROLL = 8,
    LARGEST_BLOCK = 1024,
    MOST_LIGHT_NODES = 12,
    LEAST_WAVES = 4,      /* Below that, how evenly the blocks spread matters most. */
    PHILOX_GB_PER_S = 30, /* What one SM can generate and store, with time to spare. */
};

static bool has_input(const struct bench_case *c, bool broadcast) {
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_input && tensor_is_broadcast(c, t) == broadcast)
            return true;
    return false;
}

/* Whether the registers will do with every thread of an SM resident. */
static bool is_light(const struct draft *draft) {
    const struct bench_case *c = draft->c;
    if (draft->wide_index || draft->unroll > 1 || case_is_random(c))
        return false;
    for (int k = 0; k < c->program->node_count; k++)
        if (k >= MOST_LIGHT_NODES || c->program->nodes[k].op >= NODE_SQRT)
            return false;
    return true;
}

/* Whether a generator is bound by its arithmetic, of which a part is done only once a thread. */
static bool is_laborious(const struct draft *draft) {
    const struct bench_case *c = draft->c;
    bool memory_is_faster = draft->facts->peak_gb_per_s > PHILOX_GB_PER_S * draft->facts->sm_count;
    return case_is_random(c) &&
           (memory_is_faster || draft->vector != 4 || c->op->kind == OP_RANDPERM);
}

static int choose_unroll(const struct draft *draft, uint64_t items) {
    const struct bench_case *c = draft->c;
    if (c->op->kind == OP_BINOMIAL)
        return 1;
    uint64_t unroll = is_laborious(draft) ? MAX_UNROLL : STORES_PER_THREAD;
    if (has_input(c, false)) {
        uint64_t offered = occupancy_pack_bytes(draft) * draft->facts->threads_per_sm;
        uint64_t enough = occupancy_wanted_bytes(draft) * 2 / 3;
        for (unroll = 1; unroll < MAX_UNROLL && unroll * offered < enough;)
            unroll *= 2;
    }
    /* Over a few waves, fewer blocks start sooner. */
    uint64_t threads = draft->facts->resident_threads;
    if (unroll == 1 && !case_is_random(c) && items > threads / 4 && items < LEAST_WAVES * threads)
        return 2;
    /* A small tensor needs all the threads that it can get. */
    while (unroll > 1 && items / unroll < threads)
        unroll /= 2;
    return (int)unroll;
}

void flat_choose_launch(struct draft *draft, uint64_t items) {
    const struct bench_case *c = draft->c;
    draft->unroll = c->launch.unroll ? (int)c->launch.unroll : choose_unroll(draft, items);
    if (c->op->kind == OP_BINOMIAL && !c->launch.block)
        draft->block /= 2; /* A block holds its shared memory until its slowest warp is done. */
    uint64_t wanted = occupancy_wanted_bytes(draft);
    if (c->launch.block || !wanted || !has_input(c, false) || c->op->kind == OP_BINOMIAL ||
        items / draft->unroll < LEAST_WAVES * draft->facts->resident_threads)
        return;

    uint64_t most = (uint64_t)draft->facts->threads_per_sm / draft->block;
    uint64_t needed = cdiv(wanted, occupancy_pack_bytes(draft) * draft->unroll * draft->block);
    /* Arithmetic needs most of the threads all the same, and a broadcast needs L1. */
    if (needed < most && !has_input(c, true) &&
        occupancy_limit_blocks(draft, max_u64(needed, most * 3 / 4)))
        return;
    /* Large blocks ease off a little too, as each waits for its last warp. */
    if (needed <= most && is_light(draft)) {
        draft->block = (int)min_u64(draft->facts->threads_per_sm / 2, LARGEST_BLOCK);
        draft->least_blocks_per_sm = 2;
    }
}
