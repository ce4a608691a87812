#include "base/integer.h"
#include "plan/body.h"
#include "plan/flat_sizes.h"
#include "plan/planners.h"
#include "plan/table.h"

enum {
    CACHE_SHARE = 8, /* Data stay in the L2 cache while an eighth of its size streams through. */
    NEGLIGIBLE_SHARE = 256,
    LEAST_SLICE_SLABS = 32, /* Rounding up to whole slabs then adds few idle blocks. */
};

struct schedule flat_schedule(const struct bench_case *c, const struct space *space, int vector) {
    const struct loops *loops = &space->loops;
    struct schedule sched = schedule_start(space, vector);
    if (case_has_bit_mask(c)) {
        sched.columns = *loops;
        return sched;
    }

    int column_rank = loops_linear_rank(loops, space->out);
    sched.columns = loops_part(loops, 0, column_rank);
    sched.rows = loops_part(loops, column_rank, loops->rank);
    schedule_fit_vector(&sched, c);
    return sched;
}

/* Whether an input is broadcast along dimension `d`, and one step along `d` moves so many bytes
 * that the cache would evict it. */
static bool rereads_along(const struct bench_case *c, const struct loops *loops, int d,
                          uint64_t cache_bytes) {
    uint64_t traffic = 0, reread = 0;
    for (int t = 0; t < c->tensor_count; t++) {
        uint64_t bytes = c->tensors[t].packed_bits ? 0 : dtypes[c->tensors[t].dtype].bytes;
        for (int k = 0; k < d; k++)
            bytes *= loops->dimensions[k].strides[t] ? loops->dimensions[k].extent : 1;
        traffic += bytes;
        reread += loops->dimensions[d].strides[t] ? 0 : bytes;
    }
    return traffic > cache_bytes / CACHE_SHARE && reread > traffic / NEGLIGIBLE_SHARE;
}

/* Slabs go in order, unless an input that is broadcast along a slow dimension would leave the L2
 * cache before its next use. Then that dimension's slices are interleaved. */
static struct loops slab_order(const struct codegen *gen, const struct loops *loops,
                               uint64_t slabs) {
    struct loops order = {0};
    for (int d = 1; d < loops->rank && !order.rank; d++) {
        if (!rereads_along(gen->c, loops, d, gen->facts->l2_bytes))
            continue;
        struct loops slower = loops_part(loops, d + 1, loops->rank);
        int64_t groups = loops_size(&slower), slices = loops->dimensions[d].extent;
        int64_t length = (int64_t)cdiv(slabs, groups * slices);
        if (length < LEAST_SLICE_SLABS)
            continue;
        loops_add(&order, (struct dimension){slices, {length}});
        loops_add(&order, (struct dimension){length, {1}});
        /* Even a single group is written, so that the map holds for any number of them. */
        order.dimensions[order.rank++] = (struct dimension){groups, {slices * length}};
    }
    if (!order.rank)
        order = (struct loops){1, {{(int64_t)slabs, {1}}}};
    return order;
}

static const char *plan_name(const struct bench_case *c, const struct schedule *sched) {
    const char *name = sched->rows.rank ? "strided" : "vector";
    for (int t = 0; t < c->tensor_count && !sched->rows.rank; t++) {
        int64_t step = sched->columns.rank ? sched->columns.dimensions[0].strides[t] : 1;
        if (c->tensors[t].packed_bits)
            continue;
        if (tensor_is_broadcast(c, t) && (step == 0 || step == 1))
            name = "broadcast";
        else if (step != 1 || loops_linear_rank(&sched->columns, t) < sched->columns.rank)
            return "strided";
    }
    return name;
}

void plan_flat(struct codegen *gen, const struct space *space, const char *draws) {
    struct schedule sched = flat_schedule(gen->c, space, flat_choose_vector(gen, space));
    uint64_t columns = loops_size(&sched.columns), row_packs = schedule_packs_per_row(&sched);
    uint64_t items = row_packs * loops_size(&sched.rows);
    bool ragged = sched.shifts_rows || columns % sched.vector;

    gen->vector = sched.vector;
    for (int t = 0; t < gen->c->tensor_count; t++)
        if (gen->uniformity[t] == LANES_LIKELY_EQUAL && schedule_access(&sched, t).period == 0)
            gen->uniformity[t] = LANES_EQUAL;
    gen->table = table_choose(gen);
    gen->plan->name = gen->table ? "table" : plan_name(gen->c, &sched);
    flat_choose_launch(gen, items);
    gen->columns_aligned = schedule_columns_are_aligned(&sched);
    codegen_include(gen, "flat.cuh");
    emit_body(gen, draws);
    if (gen->table)
        table_emit_kernel(gen);
    for (int t = 0; t < gen->c->tensor_count; t++)
        codegen_operand(gen, &sched, t);
    emit_indices_and_shifts(&gen->types, &sched);

    uint64_t slab_items = (uint64_t)gen->block * gen->unroll;
    uint64_t idle = sched.origins[sched.out] / sched.vector % WARP;
    struct loops order = slab_order(gen, &space->loops, cdiv(idle + items, slab_items));
    uint64_t slabs = loops_size(&order);
    gen->wide_index |= slabs * slab_items * (sched.rows.rank ? 1 : sched.vector) > INT32_MAX;
    gen->rule.elements = sched.rows.rank ? columns : 0;
    gen->rule.items = sched.rows.rank ? row_packs : 0;
    gen->rule.idle_items = idle;
    gen->rule.row_shift = sched.rows.rank ? 0 : (uint64_t)schedule_row_shift(&sched, 0, 0);
    gen->rule.slab_multiple = (uint64_t)order.dimensions[order.rank - 1].strides[0];
    gen->rule.index_margin += gen->rule.slab_multiple * slab_items * sched.vector;
    text_add(&gen->types, "using Loop = Flat<Body, Indices, Alignment, ");
    emit_map(&gen->types, &order, 0);
    text_printf(&gen->types, ", %llu, %s>;\n", sched.rows.rank ? (unsigned long long)row_packs : 0,
                sched.rows.rank && ragged ? "true" : "false");
    /* Between other kernels a small one starts cold, and its bounds check costs about 0.1 us. */
    gen->rule.has_whole_slab_kernel = gen->is_exported && !ragged && items == slabs * slab_items &&
                                      slabs * gen->block <= gen->facts->resident_threads;
    codegen_elementwise_kernel(gen);

    uint64_t sizes[FLAT_SIZE_COUNT];
    flat_sizes(
        (struct flat_extent){columns, items, idle, slabs, slab_items, sched.shifts_rows, ragged},
        sizes);
    gen->size_count = COUNT_OF(sizes);
    if (gen->table)
        table_add_launch(gen, sizes);
    codegen_add_elementwise(gen, slabs, sizes, space->displacements);
}
