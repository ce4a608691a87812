#include "plan/draft.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

/* Covers the packs past a tensor's end, whose positions a kernel still works out. */
enum { INDEX_MARGIN = 1 << 26 };

struct draft draft_start(const struct bench_case *c, const struct device_facts *facts,
                         struct plan *plan) {
    return (struct draft){
        .c = c,
        .facts = facts,
        .plan = plan,
        .wide_index = !space_fits_32_bits(c, INDEX_MARGIN),
        .columns_aligned = true,
        .one_pass = true,
        .block = c->launch.block ? (int)c->launch.block : DEFAULT_BLOCK,
        .vector = 1,
        .unroll = 1,
        .tensor_count = c->tensor_count,
    };
}

void draft_include(struct draft *draft, const char *file) {
    text_printf(&draft->includes, "#include \"%s\"\n", file);
}

const char *draft_type(enum dtype dtype) {
    return dtype == DTYPE_BOOL ? "b8" : dtypes[dtype].name;
}

const char *draft_role(const struct tensor *tensor) {
    return !tensor->is_output ? "READ" : tensor->is_input ? "UPDATE" : "WRITE";
}

const char *draft_bits(struct draft *draft, enum dtype dtype, uint64_t bits) {
    draft->values = xrealloc(draft->values, draft->value_count + 1, sizeof *draft->values);
    draft->values[draft->value_count] = bits;
    return arena_printf(&draft->plan->arena, "a.value<%s>(%d)", draft_type(dtype),
                        draft->value_count++);
}

const char *draft_value(struct draft *draft, enum dtype dtype, number value) {
    return draft_bits(draft, dtype, dtype_encode(dtype, value));
}

void draft_operand(struct draft *draft, const struct route *route, int t) {
    const struct tensor *tensor = &draft->c->tensors[t];
    if (tensor->packed_bits) {
        text_printf(&draft->types, "using Tensor%d = BitOperand<%d, %s>;\n", t, t,
                    draft_role(tensor));
        return;
    }
    text_printf(&draft->types, "using Tensor%d = Operand<%s, %d, %s, ", t,
                draft_type(tensor->dtype), t, draft_role(tensor));
    emit_access(&draft->types, route, t);
    text_add(&draft->types, ">;\n");
}

void draft_elementwise_kernel(struct draft *draft) {
    text_add(&draft->kernels, "KERNEL elementwise(const Arguments a) {\n    Skeleton::run(a");
    for (int t = 0; t < draft->c->tensor_count; t++)
        text_printf(&draft->kernels, ", Tensor%d{}", t);
    text_add(&draft->kernels, ");\n}\n");
}

void draft_add_step(struct draft *draft, struct step step) {
    draft->steps = xrealloc(draft->steps, draft->step_count + 1, sizeof step);
    draft->steps[draft->step_count++] = step;
}

/* C++ has no empty arrays. */
static int value_slots(const struct draft *draft) {
    return draft->value_count ? draft->value_count : 1;
}

void draft_add_launch(struct draft *draft, struct draft_launch launch) {
    static const size_t only_parameter = 0;
    struct arena *arena = &draft->plan->arena;

    struct pointer_slot *pointers = arena_alloc(arena, draft->tensor_count, sizeof *pointers);
    for (int t = 0; t < draft->tensor_count; t++) {
        pointers[t] = launch.pointers[t];
        pointers[t].position = t * sizeof(uint64_t);
    }

    size_t word_count = (size_t)draft->tensor_count + draft->size_count + value_slots(draft);
    uint64_t *words = arena_alloc(arena, word_count, sizeof *words);
    uint64_t *sizes = words + draft->tensor_count;
    memcpy(sizes, launch.sizes, draft->size_count * sizeof *words);
    for (int k = 0; k < draft->value_count; k++)
        sizes[draft->size_count + k] = draft->values[k];

    uint64_t blocks = draft->c->launch.grid ? draft->c->launch.grid : launch.blocks;
    blocks = min_u64(blocks, INT32_MAX);
    draft->one_pass &= blocks == launch.blocks;
    struct kernel_step kernel = {
        .entry = launch.entry,
        .grid = {(uint32_t)blocks, 1, 1},
        .block = {(uint32_t)draft->block, 1, 1},
        .shared_bytes = draft->shared_bytes,
        .arguments = (const unsigned char *)words,
        .argument_bytes = word_count * sizeof *words,
        .parameter_positions = &only_parameter,
        .parameter_count = 1,
        .pointers = pointers,
        .pointer_count = draft->tensor_count,
    };
    draft_add_step(draft, (struct step){.kind = STEP_KERNEL, .kernel = kernel});
}

void draft_add_elementwise(struct draft *draft, uint64_t blocks, const uint64_t *sizes,
                           const int64_t *displacements) {
    struct pointer_slot pointers[MAX_TENSORS] = {0};
    for (int t = 0; t < draft->tensor_count; t++) {
        pointers[t].operand = t;
        if (displacements)
            pointers[t].displacement = displacements[t] * dtypes[draft->c->tensors[t].dtype].bytes;
    }
    draft_add_launch(draft, (struct draft_launch){"elementwise", blocks, sizes, pointers});
}

static char *assemble(const struct draft *draft) {
    struct text source = {0};
    text_printf(&source,
                "#include \"types.cuh\"\n\n"
                "using Index = %s;\n"
                "constexpr int BLOCK = %d, VECTOR = %d, UNROLL = %d, COLUMN_ALIGNMENT = %d;\n"
                "constexpr int TENSOR_COUNT = %d, SIZE_COUNT = %d, VALUE_COUNT = %d;\n"
                "constexpr int LEAST_BLOCKS_PER_SM = %d;\n"
                "constexpr bool ONE_PASS = %s;\n\n",
                draft->wide_index ? "u64" : "u32", draft->block, draft->vector, draft->unroll,
                draft->columns_aligned ? draft->vector : 1, draft->tensor_count, draft->size_count,
                value_slots(draft), draft->least_blocks_per_sm, draft->one_pass ? "true" : "false");
    text_printf(&source, "%s\n%s\n%s\n%s", text_string(&draft->includes), text_string(&draft->body),
                text_string(&draft->types), text_string(&draft->kernels));
    return text_take(&source);
}

void draft_finish(struct draft *draft) {
    struct plan *plan = draft->plan;
    if (draft->kernels.length)
        plan->job.source.text = arena_adopt(&plan->arena, assemble(draft));
    plan->job.steps = arena_adopt(&plan->arena, draft->steps);
    plan->job.step_count = draft->step_count;
    free(draft->values);
    text_free(&draft->includes);
    text_free(&draft->body);
    text_free(&draft->types);
    text_free(&draft->kernels);
}
