/* The host function that checks its arguments and launches the kernel, with kernels/launch.cuh. */
#include "export/kernel.h"

#include "plan/planners.h"

#include <inttypes.h>
#include <math.h>

static void write_size_checks(const struct exported_kernel *kernel, struct text *out) {
    const char *size = kernel->size_name;
    if (kernel->least_size == 0)
        text_printf(out, "    if (%s == 0)\n        return %s;\n", size,
                    kernel->needs_a_row ? "cudaErrorInvalidValue" : "cudaSuccess");
    text_printf(out, "    if (%s %s %" PRIu64 ")\n        return cudaErrorInvalidValue;\n", size,
                kernel->least_size ? "!=" : ">", kernel->most_size);
}

static void write_table_checks(const struct exported_kernel *kernel, struct text *out) {
    for (int t = 0; t < kernel->c->tensor_count; t++) {
        const struct tensor *table = &kernel->c->tensors[t];
        if (!tensor_is_table(table))
            continue;
        uint64_t most = signature_most_table_rows(kernel, t);
        text_printf(out, "    if (%s %s %" PRIu64 ")\n        return cudaErrorInvalidValue;\n",
                    signature_table_name(kernel, t),
                    most ? ">" : "!=", most ? most : (uint64_t)table->layout.shape.extents[0]);
    }
}

/* A distribution's param is held to the domain that a config's is. */
static void write_domain_checks(const struct exported_kernel *kernel, struct text *out) {
    const struct bench_case *c = kernel->c;
    for (const struct op_param *row = c->op->params; row->name && !c->program; row++)
        for (int k = 0; k < c->param_count; k++) {
            enum dtype dtype;
            const struct op_domain *domain = row->domain;
            const char *name = kernel->gen.param_names[k],
                       *less = domain->excludes_ends ? "<" : "<=";
            if (strcmp(c->params[k].name, row->name) != 0 ||
                !signature_reads_param(kernel, k, &dtype) || !isfinite(domain->low))
                continue;
            text_printf(out, "    if (!(%s %s %s", number_format(domain->low).text, less, name);
            if (isfinite(domain->high))
                text_printf(out, " && %s %s %s", name, less, number_format(domain->high).text);
            text_add(out, "))\n        return cudaErrorInvalidValue;\n");
        }
}

static void write_alignment_checks(const struct exported_kernel *kernel, struct text *out) {
    const struct bench_case *c = kernel->c;
    const char *before = "    if (";
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        int64_t past = signature_bytes_past(tensor);
        if (tensor->owner != t)
            continue;
        text_printf(out, "%s!is_aligned(%s", before, kernel->gen.tensor_names[t]);
        text_printf(out, past ? ", %" PRId64 ")" : ")", past);
        before = " || ";
    }
    if (kernel->gen.rule.scratch_count)
        text_add(out, " || !is_aligned(" SCRATCH_NAME ")");
    text_add(out, ")\n        return cudaErrorMisalignedAddress;\n\n");
}

static void write_pointers(const struct exported_kernel *kernel, struct text *out) {
    const struct bench_case *c = kernel->c;
    const struct kernel_step *loop = &kernel->gen.steps[kernel->gen.step_count - 1].kernel;
    text_add(out, "    Arguments args = {{");
    for (int t = 0; t < c->tensor_count; t++) {
        int64_t bytes = signature_alias_bytes(c, t) + loop->pointers[t].displacement;
        text_printf(out, "%s(char *)%s", t ? ", " : "",
                    kernel->gen.tensor_names[c->tensors[t].owner]);
        if (bytes)
            text_printf(out, " %c %" PRId64, bytes < 0 ? '-' : '+', imaxabs(bytes));
    }
    text_printf(out, "%s}, {%s}, {}};\n", kernel->gen.rule.scratch_count ? ", " SCRATCH_NAME : "",
                kernel->gen.rule.has_free_rows ? kernel->size_name : "");
}

static const char *count_formula(const struct exported_kernel *kernel) {
    return kernel->size_step == 1
               ? kernel->size_name
               : arena_printf(kernel->arena, "rows * %" PRIu64, kernel->size_step);
}

static const char *param_formula(const struct exported_kernel *kernel,
                                 const struct kernel_value *value) {
    int given = signature_given_param(kernel->c, value->param);
    const char *param = kernel->gen.param_names[given];
    if (given != value->param)
        param = arena_printf(kernel->arena, "(1 - %s)", param);
    return value->formula ? arena_printf(kernel->arena, value->formula, param) : param;
}

static const char *value_formula(const struct exported_kernel *kernel,
                                 const struct kernel_value *value) {
    switch (value->source) {
    case FROM_PARAM:
        return param_formula(kernel, value);
    case FROM_COUNT:
        return count_formula(kernel);
    case FROM_OUTER_EXTENT:
        return arena_printf(kernel->arena, "%s / %" PRIu64, count_formula(kernel),
                            kernel->c->count / value->bits);
    case FROM_TABLE_ROWS:
        return signature_table_name(kernel, value->param);
    case FROM_SEED:
        return "seed";
    case FROM_OFFSET:
        return "offset";
    default:
        return NULL;
    }
}

static void write_values(const struct exported_kernel *kernel, struct text *out) {
    for (int k = 0; k < kernel->gen.value_count; k++) {
        const struct kernel_value *value = &kernel->gen.values[k];
        const char *formula = value_formula(kernel, value);
        if (formula)
            text_printf(out, "    set_value(args, %d, %s(%s));\n", k, cpp_type(value->dtype),
                        formula);
        else
            text_printf(out, "    args.values[%d] = 0x%" PRIX64 "; // %s\n", k, value->bits,
                        number_format(dtype_decode(value->dtype, value->bits)).text);
    }
}

/* C++ that sets the loop's sizes, and gives the blocks that it needs. */
static const char *blocks_formula(const struct exported_kernel *kernel) {
    const struct launch_rule *rule = &kernel->gen.rule;
    if (rule->is_tiled && kernel->least_size)
        return arena_printf(kernel->arena, "tiled_blocks(args, %" PRIu64 ")",
                            kernel->c->count / rule->elements * rule->items);
    if (rule->is_tiled)
        return arena_printf(kernel->arena, "tiled_blocks(args, rows * %" PRIu64 ")",
                            kernel->size_step / rule->elements * rule->items);
    if (!rule->elements && !rule->row_shift && !rule->idle_items && rule->slab_multiple == 1)
        return arena_printf(kernel->arena, "flat_blocks(args, %s)", count_formula(kernel));
    return arena_printf(kernel->arena,
                        "flat_blocks(args, %s, FlatShape{%" PRIu64 ", %" PRIu64 ", %" PRIu64
                        ", %" PRIu64 ", %" PRIu64 "})",
                        count_formula(kernel), rule->elements, rule->items, rule->row_shift,
                        rule->idle_items, rule->slab_multiple);
}

static void write_last_launch(const struct exported_kernel *kernel, const char *entry,
                              struct text *out) {
    uint32_t spare = kernel->gen.rule.spare_shared_bytes;
    text_printf(out, "    return launch<%s, %" PRIu32 ", %s", entry,
                kernel->gen.shared_bytes - spare,
                cpp_bool(kernel->gen.steps[kernel->gen.step_count - 1].kernel.is_dependent));
    if (spare)
        text_printf(out, ", %" PRIu32, spare);
    text_add(out, ">(args, blocks, stream);\n");
}

static void write_launch(const struct exported_kernel *kernel, struct text *out) {
    if (kernel->c->launch.grid)
        text_printf(out, "    %s;\n    u64 blocks = %" PRIu32 ";\n", blocks_formula(kernel),
                    kernel->c->launch.grid);
    else
        text_printf(out, "    u64 blocks = %s;\n", blocks_formula(kernel));
    for (size_t k = 0; k + 1 < kernel->gen.step_count; k++) {
        const struct kernel_step *step = &kernel->gen.steps[k].kernel;
        text_printf(out,
                    "    if (cudaError_t status = launch<%s, 0, %s>(args, %" PRIu32 ", stream))\n"
                    "        return status;\n",
                    step->entry, cpp_bool(step->is_dependent), step->grid[0]);
    }
    if (kernel->gen.rule.has_whole_slab_kernel) {
        text_add(out, "    if (args.sizes[WHOLE_SLABS] == args.sizes[SLABS])\n    ");
        write_last_launch(kernel, "whole_slabs", out);
    }
    write_last_launch(kernel, "elementwise", out);
}

static void write_stage_launches(const struct exported_kernel *kernel, struct text *out) {
    const struct codegen *gen = &kernel->gen;
    /* A kernel that may be a call's first must not overlap the call before it. */
    bool may_start_early = gen->plan->is_dependent;
    for (size_t k = 0; k < gen->step_count; k++) {
        const struct kernel_step *step = &gen->steps[k].kernel;
        const char *stage = gen->rule.stages[k].name, *condition = gen->rule.stages[k].condition;
        const char *blocks = stage && !kernel->c->launch.grid
                                 ? arena_printf(kernel->arena, "stage_blocks<%s>(args)", stage)
                                 : arena_printf(kernel->arena, "%" PRIu32, step->grid[0]);
        const char *launch = arena_printf(
            kernel->arena, "launch_stage<%s, %" PRIu32 ", %s>(args, %s, stream)", step->entry,
            step->block[0], cpp_bool(may_start_early && step->is_dependent), blocks);
        may_start_early |= !condition;
        if (condition)
            launch = arena_printf(kernel->arena, "%s ? %s : cudaSuccess", condition, launch);
        if (k + 1 < gen->step_count)
            text_printf(out, "    if (cudaError_t status = %s)\n        return status;\n", launch);
        else
            text_printf(out, "    return %s;\n", launch);
    }
}

static void write_scratch_size(const struct exported_kernel *kernel, struct text *out) {
    const struct codegen *gen = &kernel->gen;
    text_printf(out,
                "extern \"C\" size_t scratch_bytes_%s([[maybe_unused]] size_t %s) {\n"
                "    using namespace gpuelem_%s;\n    return %s;\n}\n\n",
                kernel->name, kernel->size_name, kernel->name,
                scratch_formula(gen, gen->rule.scratch_count, kernel->size_name));
}

static void write_signature(const struct exported_kernel *kernel, struct text *out) {
    enum { LINE_WIDTH = 100 };
    size_t line_start = out->length;
    text_printf(out, "extern \"C\" cudaError_t launch_%s(", kernel->name);
    for (size_t k = 0; k < kernel->argument_count; k++) {
        const struct argument *argument = &kernel->arguments[k];
        const char *word = arena_printf(kernel->arena, "%s%s%s", argument->type, argument->name,
                                        k + 1 < kernel->argument_count ? "," : ") {");
        bool wraps = out->length - line_start + strlen(word) >= LINE_WIDTH;
        line_start = wraps ? out->length + 1 : line_start;
        text_printf(out, "%s%s", wraps ? "\n        " : k ? " " : "", word);
    }
}

void write_launcher(const struct exported_kernel *kernel, struct text *out) {
    if (kernel->gen.rule.scratch_count)
        write_scratch_size(kernel, out);
    write_signature(kernel, out);
    text_printf(out, "\n    using namespace gpuelem_%s;\n", kernel->name);
    write_size_checks(kernel, out);
    write_table_checks(kernel, out);
    write_domain_checks(kernel, out);
    write_alignment_checks(kernel, out);
    write_pointers(kernel, out);
    write_values(kernel, out);
    if (kernel_has_stages(kernel))
        write_stage_launches(kernel, out);
    else
        write_launch(kernel, out);
    text_add(out, "}\n");
}
