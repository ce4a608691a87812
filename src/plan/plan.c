#include "plan/plan.h"

#include "ops/stream.h"
#include "plan/body.h"
#include "plan/skeletons.h"

bool case_has_bit_mask(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].packed_bits)
            return true;
    return false;
}

int natural_vector(const struct bench_case *c) {
    int widest = 1;
    for (int t = 0; t < c->tensor_count; t++)
        if (dtypes[c->tensors[t].dtype].bytes > widest)
            widest = dtypes[c->tensors[t].dtype].bytes;
    int vector = c->launch.vector ? (int)c->launch.vector : WIDEST_ACCESS / widest;
    return case_has_bit_mask(c) && vector < 8 ? 8 : vector;
}

void plan_tuned(struct draft *draft, const int *index_order, const char *draws) {
    /* A byte of a bit mask belongs to eight logical neighbours, so one thread must have them. */
    bool has_bits = case_has_bit_mask(draft->c);
    struct space space = space_of_case(
        draft->c, (struct space_request){.index_order = index_order, .in_logical_order = has_bits});
    if (has_bits || !plan_tiled(draft, &space, draws))
        plan_flat(draft, &space, draws);
}

static bool plan_steps(struct draft *draft, struct error *err) {
    const struct bench_case *c = draft->c;
    if (c->impl == IMPL_VENDOR)
        return plan_vendor(draft, err);
    if (c->impl == IMPL_CLASSIC)
        return plan_classic(draft, err);

    if (c->op->kind == OP_RANDPERM && c->algorithm == SHUFFLE_SORT) {
        plan_sorted_permutation(draft);
    } else if (case_follows_torch(c)) {
        plan_torch(draft);
    } else {
        bool needs_index = case_is_random(c) || program_uses(c->program, NODE_INDEX);
        plan_tuned(draft, needs_index ? logical_order : NULL, NULL);
    }
    return true;
}

bool plan_case(const struct bench_case *c, const struct device_facts *facts, struct plan *plan,
               struct error *err) {
    *plan = (struct plan){.name = "empty", .offset_after = c->rng.offset + NATIVE_OFFSET_STEP};
    if (case_follows_torch(c))
        plan->offset_after = stream_offset_after(c, facts->resident_threads);
    if (c->count == 0)
        return true;

    struct draft draft = draft_start(c, facts, plan);
    bool planned = plan_steps(&draft, err);
    draft_finish(&draft);
    if (!planned)
        plan_free(plan);
    return planned;
}

void plan_free(struct plan *plan) {
    arena_free(&plan->arena);
    *plan = (struct plan){0};
}
