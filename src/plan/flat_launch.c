/* Memory is fastest with just enough loads in flight, to addresses that lie close together. These
 * rules were measured on the H100 and the H200:
 *
 * - The grid has a block for every slab. A resident grid lets blocks drift apart in memory.
 * - Each SM keeps peak bandwidth * 2.45 us / SMs in flight, by unrolling, block size, or unused
 *   shared memory that holds blocks back. Less starves the memory, and more costs about 1%.
 * - A thread moves at least 32 bytes. With 24, quantisation takes 4% longer.
 * - Heavy arithmetic, with or without a table, gets two packs a thread, or four if a pack moves
 *   under 32 bytes, in blocks of 128 that nothing holds back. Otherwise silu takes 3% longer, the
 *   gradient of gelu 8%, and in short bursts on the H200 quantisation to fp8 8% and mish 10%.
 * - A plain fill stores one pack a thread, in large blocks. Four packs cost 1% on the H200.
 * - A generator's thread stores 8 packs, since some of Philox's work is done once a thread. Where
 *   memory is the limit, 8 cost 0.5%, so it stores 4.
 * - A tensor with one value for a whole pack does not shorten the packs, and a division by it
 *   shares one reciprocal. Quantisation and normalisation are otherwise bound by arithmetic.
 * - A small tensor's library functions get packs of 4, where packs of 8 cost 7 to 10%.
 * - An export runs between other kernels, so it starts cold. If it has no more elements than the
 *   GPU has threads, packs of 2 and at most two blocks an SM then save about 0.05 us.
 * - With dependent launch, the first half of a wave prefetches its inputs while the previous kernel
 *   ends, which saves up to 1 us. On a large tensor the extra instructions can cost as much.
 * - Work that shares a broadcast input runs close together, or that input would leave L2. */
#include "base/integer.h"
#include "plan/arithmetic.h"
#include "plan/occupancy.h"
#include "plan/planners.h"

enum {
    STORES_PER_THREAD = 4,
    MAX_UNROLL = 8,
    SHORT_PACK = 4,
    LEAST_BYTES_PER_THREAD = 32,
    BINOMIALS_PER_THREAD = 16, /* Averages out the rejected attempts. */
    MANY_BINOMIALS = 1 << 20,
    MOST_PREFETCHED = 1 << 24,
    LARGEST_BLOCK = 1024,
    MOST_LEAN_NODES = 12,
    LEAST_WAVES = 4,      /* Below that, how evenly the blocks spread matters most. */
    PHILOX_GB_PER_S = 30, /* What one SM can generate and store, with time to spare. */
};

static bool streams_an_input(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_input && !tensor_is_broadcast(c, t))
            return true;
    return false;
}

/* Whether the kernel needs few enough registers for full occupancy. */
static bool is_lean(const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    if (gen->wide_index || gen->unroll > 1 || case_is_random(c))
        return false;
    for (int k = 0; k < c->program->node_count; k++)
        if (k >= MOST_LEAN_NODES || node_ops[c->program->nodes[k].op].gives_real)
            return false;
    return true;
}

static bool is_plain_fill(const struct codegen *gen) {
    return is_lean(gen) && !program_uses(gen->c->program, NODE_INPUT) &&
           !program_uses_position(gen->c->program);
}

/* A generator that is bound by arithmetic gains from unrolling, which shares Philox's set-up. */
static bool is_compute_bound(const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    bool memory_is_faster = gen->facts->peak_gb_per_s > PHILOX_GB_PER_S * gen->facts->sm_count;
    return case_is_random(c) &&
           (memory_is_faster || gen->vector != 4 || c->op->kind == OP_RANDPERM);
}

/* Within one wave, a kernel that calls the maths library lasts as long as one thread's work. */
static bool is_latency_bound(const struct codegen *gen) {
    const struct bench_case *c = gen->c;
    if (gen->facts->kind != DEVICE_CUDA || case_is_random(c) ||
        c->count > SHORT_PACK * gen->facts->resident_threads)
        return false;
    for (int k = 0; k < c->program->node_count; k++)
        if (node_ops[c->program->nodes[k].op].is_approximate)
            return true;
    return false;
}

static bool is_tiny_export(const struct codegen *gen) {
    return gen->is_exported && is_latency_bound(gen) &&
           gen->c->count <= gen->facts->resident_threads;
}

int flat_choose_vector(const struct codegen *gen, const struct space *space) {
    const struct bench_case *c = gen->c;
    int vector = natural_vector(c, space);
    if (c->launch.vector || case_has_bit_mask(c))
        return vector;
    if (c->op->kind == OP_BINOMIAL)
        return c->count < MANY_BINOMIALS ? 1 : BINOMIALS_PER_THREAD;
    int longest = is_tiny_export(gen) ? SHORT_PACK / 2 : SHORT_PACK;
    return is_latency_bound(gen) && vector > longest ? longest : vector;
}

/* A broadcast input is read again from L1. One value a pack can do without, unless the
 * arithmetic is slow as well: quantisation loses 2% with a small L1. */
static bool needs_l1(const struct codegen *gen) {
    for (int t = 0; t < gen->c->tensor_count; t++)
        if (tensor_is_broadcast(gen->c, t) &&
            !(gen->uniformity[t] != LANES_DIFFER && arithmetic_is_light(gen)))
            return true;
    return false;
}

/* On an H100, a copy of f32 has 32 bytes a pack in flight for each of an SM's 2048 threads. That is
 * over two thirds of the 62 KB that the memory wants, so one pack a thread is enough. */
static int unroll_to_fill_memory(const struct codegen *gen) {
    uint64_t offered = occupancy_pack_bytes(gen) * gen->facts->threads_per_sm;
    uint64_t enough = occupancy_wanted_bytes(gen) * 2 / 3;
    int unroll = 1;
    while (unroll < MAX_UNROLL && unroll * offered < enough)
        unroll *= 2;
    return unroll;
}

/* Short packs and heavy arithmetic each want two packs a thread, and together four. */
static int unroll_for_reading(const struct codegen *gen, uint64_t items) {
    uint64_t many = LEAST_WAVES * gen->facts->resident_threads;
    bool is_short = occupancy_pack_bytes(gen) < LEAST_BYTES_PER_THREAD;
    bool is_heavy = arithmetic_is_heavy(gen);
    int unroll = unroll_to_fill_memory(gen);
    if (unroll > 2)
        return unroll;
    if (is_short && is_heavy && items / 2 >= many)
        return 4;
    return (is_short || is_heavy) && items >= many ? 2 : unroll;
}

static int unroll_for_writing(const struct codegen *gen) {
    return is_plain_fill(gen) ? 1 : is_compute_bound(gen) ? MAX_UNROLL : STORES_PER_THREAD;
}

/* For only a few waves, half as many blocks launch sooner. Dependent launch hides that time, and a
 * thread with much to do loses more: 5% for SwiGLU, or with three inputs. */
static bool is_launch_bound(const struct codegen *gen, uint64_t items) {
    uint64_t threads = gen->facts->resident_threads;
    bool does_little = !case_is_random(gen->c) && arithmetic_is_light(gen) &&
                       occupancy_pack_bytes(gen) < 2 * (uint64_t)LEAST_BYTES_PER_THREAD;
    return does_little && !codegen_uses_dependent_launch(gen) && items > threads / 4 &&
           items < LEAST_WAVES * threads;
}

static int choose_unroll(const struct codegen *gen, uint64_t items) {
    if (gen->c->op->kind == OP_BINOMIAL || is_latency_bound(gen))
        return 1;
    int unroll =
        streams_an_input(gen->c) ? unroll_for_reading(gen, items) : unroll_for_writing(gen);
    if (unroll == 1 && is_launch_bound(gen, items))
        return 2;
    /* A small tensor needs all the threads that it can get. */
    while (unroll > 1 && items / unroll < gen->facts->resident_threads)
        unroll /= 2;
    return unroll;
}

/* They lower the traffic a little, as each waits for its last warp. */
static void use_large_blocks(struct codegen *gen) {
    gen->block = (int)min_u64(gen->facts->threads_per_sm / 2, LARGEST_BLOCK);
    gen->least_blocks_per_sm = 2;
}

void flat_choose_launch(struct codegen *gen, uint64_t items) {
    const struct bench_case *c = gen->c;
    gen->unroll = c->launch.unroll ? (int)c->launch.unroll : choose_unroll(gen, items);
    if (c->op->kind == OP_BINOMIAL && !c->launch.block)
        gen->block /= 2; /* A block holds its shared memory until its slowest warp is done. */
    if (is_latency_bound(gen) && !c->launch.block)
        gen->block /= 2; /* Small blocks load the SMs more evenly. */
    while (is_tiny_export(gen) && !c->launch.block && gen->block < LARGEST_BLOCK / 2 &&
           cdiv(items, gen->block) > 2 * (uint64_t)gen->facts->sm_count)
        gen->block *= 2;
    if (codegen_uses_dependent_launch(gen) && streams_an_input(c) && c->count <= MOST_PREFETCHED)
        gen->prefetching_blocks = (int)(gen->facts->resident_threads / gen->block / 2);
    uint64_t wanted = occupancy_wanted_bytes(gen);
    if (c->launch.block || !wanted || c->op->kind == OP_BINOMIAL ||
        items / gen->unroll < LEAST_WAVES * gen->facts->resident_threads)
        return;

    if (is_plain_fill(gen))
        use_large_blocks(gen);
    if (!streams_an_input(c))
        return;
    if (arithmetic_is_heavy(gen)) {
        gen->block /= 2;
        return;
    }
    uint64_t most = (uint64_t)gen->facts->threads_per_sm / gen->block;
    uint64_t needed = cdiv(wanted, occupancy_pack_bytes(gen) * gen->unroll * gen->block);
    /* Arithmetic still needs most of the threads. */
    if (needed < most && !needs_l1(gen) &&
        occupancy_limit_blocks(gen, max_u64(needed, most * 3 / 4)))
        return;
    if (needed <= most && is_lean(gen))
        use_large_blocks(gen);
}
