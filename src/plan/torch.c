/* The plans that put PyTorch's and Apex's random numbers in their places. */
#include "base/integer.h"
#include "ops/stream.h"
#include "plan/body.h"
#include "plan/skeletons.h"

#include <inttypes.h>

enum {
    MOST_IMITATED_THREADS = 8, /* By one thread: each takes four registers. */
    FULL_GRID_ROUNDS = 4,
    BINOMIAL_THREADS = 128,
    BINOMIAL_LANES = 8,
    BERNOULLI_WIDTH = 4,
};

/* Each element finds its own words, so any skeleton will do. */
static void plan_by_element(struct draft *draft, const struct torch_layout *layout) {
    const struct bench_case *c = draft->c;
    bool is_dropout = c->op->kind == OP_DROPOUT;
    const char *threads = "Index(-1)";
    if (is_dropout && layout->piece_count)
        threads =
            arena_printf(&draft->plan->arena, "Index(%" PRIu64 ")", layout->pieces[0].threads);
    const char *draws =
        arena_printf(&draft->plan->arena,
                     "torch_group_draws<VECTOR, %d>(a.values[SEED], a.values[OFFSET], %s, place)",
                     is_dropout ? layout->width : BERNOULLI_WIDTH, threads);
    plan_tuned(draft, layout->order, draws);
}

static void plan_by_lane(struct draft *draft, const struct torch_layout *layout) {
    const struct bench_case *c = draft->c;
    bool is_binomial = c->op->kind == OP_BINOMIAL;
    struct space space = space_of_case(
        c, (struct space_request){.index_order = layout->order, .in_index_order = true});
    struct route route = route_start(
        &space, is_binomial ? 1 : (int)min_u64(natural_vector(c), MOST_IMITATED_THREADS));
    route.columns = space.walk;
    for (size_t k = 0; k < layout->piece_count; k++) {
        route.starts_anywhere |= layout->pieces[k].start % route.vector != 0;
        draft->wide_index |= !space_fits_32_bits(c, layout->pieces[k].threads * BINOMIAL_LANES);
    }

    draft->plan->name = "torch lanes";
    draft->vector = route.vector;
    draft->unroll = is_binomial ? BINOMIAL_LANES : layout->lanes;
    draft->columns_aligned = route_columns_are_aligned(&route);
    draft_include(draft, "torch_lanes.cuh");
    emit_body(draft, "place");
    for (int t = 0; t < c->tensor_count; t++)
        draft_operand(draft, &route, t);
    /* Worth a compile of its own only for the full grid, which all large sizes share. */
    bool has_full_grid = !is_binomial && layout->piece_count == 1 &&
                         c->count > FULL_GRID_ROUNDS * layout->pieces[0].threads;
    text_printf(&draft->types, "using Skeleton = TorchLanes<Body, %s, %" PRIu64 ">;\n",
                is_binomial ? "TorchSequence" : "TorchDraws<VECTOR>",
                has_full_grid ? layout->pieces[0].threads : 0);
    draft_elementwise_kernel(draft);

    for (size_t k = 0; k < layout->piece_count; k++) {
        const struct torch_piece *piece = &layout->pieces[k];
        uint64_t threads = is_binomial ? BINOMIAL_THREADS : piece->threads;
        uint64_t items = cdiv(piece->count, threads * draft->unroll) * threads / route.vector;
        const uint64_t sizes[] = {items, piece->start, piece->count, threads, piece->offset};
        draft->size_count = COUNT_OF(sizes);
        draft_add_elementwise(draft, cdiv(items, draft->block), sizes, space.displacements);
    }
}

void plan_torch(struct draft *draft) {
    struct torch_layout layout =
        stream_torch_layout(draft->c, draft->facts->resident_threads, &draft->plan->arena);
    if (layout.width > 1 || layout.piece_count == 0 || stream_has_tensor_chance(draft->c))
        plan_by_element(draft, &layout);
    else
        plan_by_lane(draft, &layout);
}
