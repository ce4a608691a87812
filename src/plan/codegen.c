#include "plan/codegen.h"

#include "base/integer.h"
#include "plan/arithmetic.h"
#include "tensor/storage.h"

#include <stdlib.h>
#include <string.h>

/* Threads past a tensor's end still compute an index. */
enum { INDEX_MARGIN = 1 << 26 };

struct codegen codegen_start(const struct bench_case *c, const struct device_facts *facts,
                             struct plan *plan) {
    struct codegen gen = {
        .c = c,
        .facts = facts,
        .plan = plan,
        .param_names = arena_alloc(&plan->arena, c->param_count + 1, sizeof(char *)),
        .include_folder = "",
        .rule.index_margin = INDEX_MARGIN,
        .wide_index = !space_fits_32_bits(c, INDEX_MARGIN),
        .columns_aligned = true,
        .one_pass = true,
        .block = c->launch.block ? (int)c->launch.block : DEFAULT_BLOCK,
        .vector = 1,
        .unroll = 1,
        .tensor_count = c->tensor_count,
    };
    for (int t = 0; t < c->tensor_count; t++)
        gen.tensor_names[t] = arena_printf(&plan->arena, "t%d", t);
    for (int k = 0; k < c->param_count; k++)
        gen.param_names[k] = arena_printf(&plan->arena, "p%d", k);
    return gen;
}

void codegen_include(struct codegen *gen, const char *file) {
    const char *line =
        arena_printf(&gen->plan->arena, "#include \"%s%s\"\n", gen->include_folder, file);
    if (!strstr(text_string(&gen->includes), line))
        text_add(&gen->includes, line);
}

const char *cpp_type(enum dtype dtype) {
    return dtype == DTYPE_BOOL ? "b8" : dtypes[dtype].name;
}

const char *cpp_role(const struct tensor *tensor) {
    return !tensor->is_output ? "READ" : tensor->is_input ? "UPDATE" : "WRITE";
}

const char *codegen_add_value(struct codegen *gen, struct kernel_value value) {
    gen->values = xrealloc(gen->values, gen->value_count + 1, sizeof *gen->values);
    gen->values[gen->value_count] = value;
    return arena_printf(&gen->plan->arena, "args.value<%s>(%d)", cpp_type(value.dtype),
                        gen->value_count++);
}

const char *codegen_bits(struct codegen *gen, enum dtype dtype, uint64_t bits) {
    return codegen_add_value(gen, (struct kernel_value){.dtype = dtype, .bits = bits});
}

const char *codegen_value(struct codegen *gen, enum dtype dtype, number value) {
    return codegen_bits(gen, dtype, dtype_encode(dtype, value));
}

const char *codegen_param(struct codegen *gen, enum dtype dtype, const char *param,
                          const char *formula, number value) {
    int k = 0;
    while (strcmp(gen->c->params[k].name, param) != 0)
        k++;
    return codegen_add_value(
        gen, (struct kernel_value){dtype, dtype_encode(dtype, value), FROM_PARAM, k, formula});
}

bool codegen_may_prioritise(const struct codegen *gen, const struct tensor *input) {
    uint64_t bytes = storage_bytes_for(input, shape_count(&input->layout.shape));
    return gen->c->impl == IMPL_TUNED && gen->facts->kind == DEVICE_CUDA &&
           bytes >= gen->facts->l2_bytes / 2;
}

void codegen_operand(struct codegen *gen, const struct schedule *sched, int t) {
    const struct tensor *tensor = &gen->c->tensors[t];
    if (tensor->packed_bits) {
        text_printf(&gen->types, "using Operand_%s = BitOperand<%d, %s>;\n", gen->tensor_names[t],
                    t, cpp_role(tensor));
        return;
    }
    text_printf(&gen->types, "using Operand_%s = Operand<%s, %d, %s, ", gen->tensor_names[t],
                cpp_type(tensor->dtype), t, cpp_role(tensor));
    emit_access(&gen->types, sched, t);
    /* Light arithmetic would gain 1% too, but a copy and an add are the yardsticks that GPUs and
     * other kernels are compared by, so they stay plain. */
    bool is_kept =
        !tensor->is_output && !arithmetic_is_light(gen) && codegen_may_prioritise(gen, tensor);
    text_add(&gen->types, is_kept ? ", EVICT_LAST>;\n" : ">;\n");
}

/* It needs sm_90, and a graph can capture it from CUDA 12.3 on. */
static bool can_launch_early(const struct codegen *gen) {
    return gen->c->impl == IMPL_TUNED && gen->facts->kind == DEVICE_CUDA &&
           gen->facts->architecture >= 90 &&
           (gen->is_exported || gen->facts->cuda_version >= 12030);
}

bool codegen_uses_dependent_launch(const struct codegen *gen) {
    return can_launch_early(gen) && gen->c->launch.is_dependent;
}

void codegen_chain_kernels(struct codegen *gen) {
    gen->is_chained = can_launch_early(gen) && !gen->c->launch.is_serial;
}

void codegen_order_kernel(struct codegen *gen, bool is_first, bool is_last) {
    if (gen->plan->is_dependent || (gen->is_chained && !is_first))
        text_add(&gen->kernels, "    wait_for_previous_kernel();\n");
    if (gen->plan->is_dependent || (gen->is_chained && !is_last))
        text_add(&gen->kernels, "    let_next_kernel_start();\n");
}

void codegen_declare_kernel(struct codegen *gen, const char *name) {
    /* The device finds a kernel by its plain name, which two exported files must not share. */
    text_printf(&gen->kernels, "%sKERNEL %s(const Arguments args) {\n",
                gen->is_exported ? "" : "extern \"C\" ", name);
}

static void emit_loop_call(struct codegen *gen, const char *function) {
    text_printf(&gen->kernels, "    Loop::%s(args", function);
    for (int t = 0; t < gen->c->tensor_count; t++)
        text_printf(&gen->kernels, ", Operand_%s{}", gen->tensor_names[t]);
    text_add(&gen->kernels, ");\n");
}

static void emit_loop_kernel(struct codegen *gen, const char *name, const char *function) {
    codegen_declare_kernel(gen, name);
    if (gen->prefetching_blocks)
        emit_loop_call(gen,
                       arena_printf(&gen->plan->arena, "prefetch<%d>", gen->prefetching_blocks));
    codegen_order_kernel(gen, true, true); /* After a table's kernel, the lookup itself waits. */
    emit_loop_call(gen, function);
    text_add(&gen->kernels, "}\n");
}

void codegen_elementwise_kernel(struct codegen *gen) {
    gen->plan->is_dependent = codegen_uses_dependent_launch(gen);
    emit_loop_kernel(gen, "elementwise", "run");
    if (gen->rule.has_whole_slab_kernel)
        emit_loop_kernel(gen, "whole_slabs", "run_whole_slabs");
}

void codegen_add_step(struct codegen *gen, struct step step) {
    gen->steps = xrealloc(gen->steps, gen->step_count + 1, sizeof step);
    gen->steps[gen->step_count++] = step;
}

/* C++ has no empty arrays. */
static int value_slots(const struct codegen *gen) {
    return gen->value_count ? gen->value_count : 1;
}

void codegen_add_launch(struct codegen *gen, struct launch_call launch) {
    static const size_t only_parameter = 0;
    struct arena *arena = &gen->plan->arena;

    struct pointer_slot *pointers = arena_alloc(arena, gen->tensor_count, sizeof *pointers);
    for (int t = 0; t < gen->tensor_count; t++) {
        pointers[t] = launch.pointers[t];
        pointers[t].position = t * sizeof(uint64_t);
    }

    size_t word_count = (size_t)gen->tensor_count + gen->size_count + value_slots(gen);
    uint64_t *words = arena_alloc(arena, word_count, sizeof *words);
    uint64_t *sizes = words + gen->tensor_count;
    memcpy(sizes, launch.sizes, gen->size_count * sizeof *words);
    for (int k = 0; k < gen->value_count; k++)
        sizes[gen->size_count + k] = gen->values[k].bits;

    uint64_t blocks = gen->c->launch.grid ? gen->c->launch.grid : launch.blocks;
    blocks = min_u64(blocks, INT32_MAX);
    gen->one_pass &= blocks == launch.blocks;
    struct kernel_step kernel = {
        .entry = launch.entry,
        .grid = {(uint32_t)blocks, 1, 1},
        .block = {(uint32_t)gen->block, 1, 1},
        .shared_bytes = gen->shared_bytes,
        .is_dependent = gen->plan->is_dependent || (gen->is_chained && gen->step_count > 0),
        .arguments = (const unsigned char *)words,
        .argument_bytes = word_count * sizeof *words,
        .parameter_positions = &only_parameter,
        .parameter_count = 1,
        .pointers = pointers,
        .pointer_count = gen->tensor_count,
    };
    codegen_add_step(gen, (struct step){.kind = STEP_KERNEL, .kernel = kernel});
}

void codegen_add_elementwise(struct codegen *gen, uint64_t blocks, const uint64_t *sizes,
                             const int64_t *displacements) {
    struct pointer_slot pointers[MAX_TENSORS] = {0};
    for (int t = 0; t < gen->tensor_count; t++) {
        pointers[t].operand = t;
        if (displacements)
            pointers[t].displacement = displacements[t] * dtypes[gen->c->tensors[t].dtype].bytes;
    }
    codegen_add_launch(gen, (struct launch_call){"elementwise", blocks, sizes, pointers});
}

void codegen_write(const struct codegen *gen, struct text *source) {
    text_printf(source,
                "#include \"%stypes.cuh\"\n\n"
                "using Index = %s;\n"
                "[[maybe_unused]] constexpr int BLOCK = %d, VECTOR = %d;\n"
                "[[maybe_unused]] constexpr int UNROLL = %d, COLUMN_ALIGNMENT = %d;\n"
                "constexpr int TENSOR_COUNT = %d, SIZE_COUNT = %d, VALUE_COUNT = %d;\n"
                "[[maybe_unused]] constexpr int LEAST_BLOCKS_PER_SM = %d;\n"
                "constexpr bool ONE_PASS = %s;\n\n",
                gen->include_folder, gen->wide_index ? "u64" : "u32", gen->block, gen->vector,
                gen->unroll, gen->columns_aligned ? gen->vector : 1, gen->tensor_count,
                gen->size_count, value_slots(gen), gen->least_blocks_per_sm,
                gen->one_pass ? "true" : "false");
    text_printf(source, "%s\n%s\n%s\n%s", text_string(&gen->includes), text_string(&gen->body),
                text_string(&gen->types), text_string(&gen->kernels));
}

void codegen_finish(struct codegen *gen) {
    struct plan *plan = gen->plan;
    if (gen->kernels.length) {
        struct text source = {0};
        codegen_write(gen, &source);
        plan->job.source.text = arena_adopt(&plan->arena, text_take(&source));
    }
    plan->job.steps = arena_adopt(&plan->arena, gen->steps);
    plan->job.step_count = gen->step_count;
    free(gen->values);
    text_free(&gen->includes);
    text_free(&gen->body);
    text_free(&gen->types);
    text_free(&gen->kernels);
}
