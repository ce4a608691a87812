#include "plan/flat.h"

#include "base/integer.h"
#include "plan/body.h"
#include "plan/skeletons.h"

enum {
    CACHE_SHARE = 8, /* Data stay in the L2 cache while an eighth of its size streams through. */
    BINOMIALS_PER_THREAD = 16, /* Evens out the attempts, where there are threads to spare. */
    MANY_BINOMIALS = 1 << 20,
    NEGLIGIBLE_SHARE = 256,
    LEAST_SLICE_CHUNKS = 32, /* Rounding up to whole chunks then adds few idle blocks. */
};

struct route flat_route(const struct bench_case *c, const struct space *space) {
    const struct walk *walk = &space->walk;
    struct route route = route_start(space, natural_vector(c));
    if (c->op->kind == OP_BINOMIAL && !c->launch.vector)
        route.vector = c->count < MANY_BINOMIALS ? 1 : BINOMIALS_PER_THREAD;
    if (case_has_bit_mask(c)) {
        route.columns = *walk;
        return route;
    }

    int column_rank = walk_even_rank(walk, space->lead);
    route.columns = walk_part(walk, 0, column_rank);
    route.rows = walk_part(walk, column_rank, walk->rank);
    route_fit_vector(&route, c);
    return route;
}

/* Whether an input stands still along dimension `d`, with so much traffic in each step along it
 * that a cache of this size would have to fetch the input again. */
static bool rereads_along(const struct bench_case *c, const struct walk *walk, int d,
                          uint64_t cache_bytes) {
    uint64_t traffic = 0, reread = 0;
    for (int t = 0; t < c->tensor_count; t++) {
        uint64_t bytes = c->tensors[t].packed_bits ? 0 : dtypes[c->tensors[t].dtype].bytes;
        for (int k = 0; k < d; k++)
            bytes *= walk->dimensions[k].strides[t] ? walk->dimensions[k].extent : 1;
        traffic += bytes;
        reread += walk->dimensions[d].strides[t] ? 0 : bytes;
    }
    return traffic > cache_bytes / CACHE_SHARE && reread > traffic / NEGLIGIBLE_SHARE;
}

/* Chunks go in order, unless an input that is broadcast along a slow dimension would leave the L2
 * cache before it comes round again. Then that dimension's slices take turns. */
static struct walk chunk_order(const struct draft *draft, const struct walk *walk,
                               uint64_t chunks) {
    struct walk order = {0};
    for (int d = 1; d < walk->rank && !order.rank; d++) {
        if (!rereads_along(draft->c, walk, d, draft->facts->l2_bytes))
            continue;
        struct walk slower = walk_part(walk, d + 1, walk->rank);
        int64_t groups = walk_count(&slower), slices = walk->dimensions[d].extent;
        int64_t length = (int64_t)cdiv(chunks, groups * slices);
        if (length < LEAST_SLICE_CHUNKS)
            continue;
        walk_add(&order, (struct dimension){slices, {length}});
        walk_add(&order, (struct dimension){length, {1}});
        walk_add(&order, (struct dimension){groups, {slices * length}});
    }
    if (!order.rank)
        order = (struct walk){1, {{(int64_t)chunks, {1}}}};
    return order;
}

static const char *plan_name(const struct bench_case *c, const struct route *route) {
    const char *name = route->rows.rank ? "strided" : "vector";
    for (int t = 0; t < c->tensor_count && !route->rows.rank; t++) {
        int64_t step = route->columns.rank ? route->columns.dimensions[0].strides[t] : 1;
        if (c->tensors[t].packed_bits)
            continue;
        if (tensor_is_broadcast(c, t) && (step == 0 || step == 1))
            name = "broadcast";
        else if (step != 1 || walk_even_rank(&route->columns, t) < route->columns.rank)
            return "strided";
    }
    return name;
}

void plan_flat(struct draft *draft, const struct space *space, const char *draws) {
    struct route route = flat_route(draft->c, space);
    uint64_t columns = walk_count(&route.columns), row_packs = route_packs_per_row(&route);
    uint64_t items = row_packs * walk_count(&route.rows);
    bool ragged = route.has_heads || columns % route.vector;

    draft->plan->name = plan_name(draft->c, &route);
    draft->vector = route.vector;
    flat_choose_launch(draft, items);
    draft->columns_aligned = route_columns_are_aligned(&route);
    draft_include(draft, "flat.cuh");
    emit_body(draft, draws);
    for (int t = 0; t < draft->c->tensor_count; t++)
        draft_operand(draft, &route, t);
    emit_place_and_heads(&draft->types, &route);

    uint64_t chunk_items = (uint64_t)draft->block * draft->unroll;
    uint64_t idle = route.origins[route.lead] / route.vector % WARP;
    struct walk order = chunk_order(draft, &space->walk, cdiv(idle + items, chunk_items));
    uint64_t chunks = walk_count(&order);
    draft->wide_index |= chunks * chunk_items * (route.rows.rank ? 1 : route.vector) > INT32_MAX;
    text_add(&draft->types, "using Skeleton = Flat<Body, Place, RowHeads, ");
    emit_map(&draft->types, &order, 0);
    text_printf(&draft->types, ", %llu, %s>;\n",
                route.rows.rank ? (unsigned long long)row_packs : 0,
                route.rows.rank && ragged ? "true" : "false");
    draft_elementwise_kernel(draft);

    /* In a single row only the first and the last pack can be partial. */
    uint64_t first_whole = cdiv(idle + route.has_heads, chunk_items),
             end_whole = (idle + items - ragged) / chunk_items;
    const uint64_t sizes[] = {
        first_whole, max_u64(end_whole, first_whole) - first_whole, idle, chunks, items, columns};
    draft->size_count = COUNT_OF(sizes);
    draft_add_elementwise(draft, chunks, sizes, space->displacements);
}
