/* The plan of the textbook kernel, which knows nothing of the layout until it runs. */
#include "base/integer.h"
#include "plan/body.h"
#include "plan/skeletons.h"

enum {
    DRAWS_PER_STEP = 4,
    /* No sampler takes more for one element: 256 attempts of one Philox block. */
    MOST_WORDS_PER_DRAW = 1024,
};

static bool all_contiguous(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++) {
        if (c->tensors[t].packed_bits)
            continue;
        struct layout seen = layout_expand(&c->tensors[t].layout, &c->shape);
        if (!layout_is_contiguous(&seen))
            return false;
    }
    return true;
}

static bool takes_half2(const struct bench_case *c) {
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].dtype != DTYPE_F16 || c->tensors[t].layout.offset % 2)
            return false;
    return all_contiguous(c);
}

/* The count, the extents, then each tensor's strides. Returns how many that makes. */
static int list_sizes(const struct bench_case *c, int rank, uint64_t *sizes) {
    uint64_t *next = sizes;
    *next++ = c->count;
    for (int d = 0; d < rank; d++)
        *next++ = c->shape.extents[d];
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        struct layout seen = tensor->packed_bits ? layout_contiguous(&c->shape)
                                                 : layout_expand(&tensor->layout, &c->shape);
        for (int d = 0; d < rank; d++)
            *next++ = seen.strides[d];
    }
    return (int)(next - sizes);
}

bool plan_classic(struct draft *draft, struct error *err) {
    const struct bench_case *c = draft->c;
    bool has_state = c->op->kind != OP_FORMULA;
    if (c->op->kind == OP_RANDPERM)
        return error_set(err, ERROR_UNSUPPORTED, "randperm has no classic grid-stride form");
    if (has_state && case_has_bit_mask(c))
        return error_set(err, ERROR_UNSUPPORTED, "classic dropout writes byte masks only");

    const char *skeleton = has_state        ? "ClassicRandom"
                           : takes_half2(c) ? "ClassicPairs"
                                            : "Classic";
    draft->vector = has_state ? DRAWS_PER_STEP : takes_half2(c) ? 2 : 1;
    uint64_t blocks = c->launch.grid;
    if (!blocks)
        blocks = min_u64(cdiv(c->count, draft->block),
                         max_u64(draft->facts->resident_threads / draft->block, 1));
    uint64_t per_step = blocks * draft->block * draft->vector;
    draft->wide_index |= !space_fits_32_bits(c, per_step);
    draft->plan->name = "classic";
    if (has_state) {
        uint64_t steps = per_step ? cdiv(c->count, per_step) : 0;
        draft->plan->job.source.needs_toolkit = true;
        draft->plan->offset_after = c->rng.offset + steps * DRAWS_PER_STEP * MOST_WORDS_PER_DRAW;
    }

    int rank = all_contiguous(c) ? 0 : c->shape.rank;
    text_printf(&draft->includes, "constexpr int RANK = %d;\n", rank);
    draft_include(draft, has_state ? "classic_random.cuh" : "classic.cuh");
    emit_body(draft, has_state ? "place" : NULL);
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        text_printf(&draft->types, "using Tensor%d = Plain<%s, %d, %s%s>;\n", t,
                    draft_type(tensor->packed_bits ? DTYPE_BOOL : tensor->dtype), t,
                    draft_role(tensor), tensor->packed_bits ? ", true" : "");
    }
    text_printf(&draft->types, "using Skeleton = %s<Body>;\n", skeleton);
    draft_elementwise_kernel(draft);

    uint64_t sizes[1 + MAX_RANK * (1 + MAX_TENSORS)];
    draft->size_count = list_sizes(c, rank, sizes);
    draft_add_elementwise(draft, blocks, sizes, NULL);
    return true;
}
