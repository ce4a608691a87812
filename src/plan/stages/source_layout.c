/* The C++ that says where a stage's groups and operands lie. */
#include "base/integer.h"
#include "base/list.h"
#include "plan/planners.h"
#include "plan/stages/source.h"
#include "tensor/storage.h"

#include <inttypes.h>

enum { MOST_SIZES = 256 }; /* A kernel's parameters have 4 KiB. */

/* Sizes are constants in the source where speed matters. Elsewhere they are passed at run time, so
 * that one compile serves many of a sweep's shapes. */
static bool is_specialised(const struct codegen *gen) {
    return gen->facts->kind == DEVICE_CUDA && gen->c->impl == IMPL_TUNED && !gen->c->is_variant;
}

const char *size_formula(struct stage_source *source, const char *type, int64_t value) {
    struct codegen *gen = source->gen;
    struct arena *arena = &gen->plan->arena;
    if (is_specialised(gen) || source->size_count == MOST_SIZES)
        return arena_printf(arena, "%s(%" PRId64 ")", type, value);
    *LIST_ADD(arena, source->sizes, source->size_count) = (uint64_t)value;
    return arena_printf(arena, "%s(args.sizes[%d])", type, source->size_count - 1);
}

const char *growth_formula(struct stage_source *source, const char *type, struct growth growth) {
    struct arena *arena = &source->gen->plan->arena;
    return growth.per ? arena_printf(arena, "%s(%s)", type, growth_text(growth, FREE_ROWS, arena))
                      : size_formula(source, type, (int64_t)growth.step);
}

static const char *offset_formula(struct stage_source *source,
                                  const struct stage_operand *operand) {
    struct text sum = {0};
    for (int d = 0; d < source->stage->rank; d++) {
        if (operand->blocks[d] == WHOLE_AXIS)
            continue;
        text_printf(&sum, "%sat[%d]", sum.length ? " + " : "", d);
        if (operand->blocks[d] > 1)
            text_printf(&sum, " / Index(%" PRId64 ")", operand->blocks[d]);
        if (operand->holds_parts && d == source->stage->rank - 1 && operand->part_stride.per)
            text_printf(&sum, " * %s", growth_formula(source, "Index", operand->part_stride));
        else if (operand->strides[d] != 1)
            text_printf(&sum, " * %s", size_formula(source, "Index", operand->strides[d]));
    }
    if (!sum.length)
        text_add(&sum, "Index(0)");
    return arena_adopt(&source->gen->plan->arena, text_take(&sum));
}

/* Whether an element is the first of those that share one of the output's. NULL for always. */
static const char *first_formula(struct stage_source *source, const struct stage_operand *output) {
    const struct stage *stage = source->stage;
    bool is_by_group = stage_stores_by_group(stage, output);
    struct text test = {0};
    for (int d = 0; d < stage->rank; d++) {
        if (output->blocks[d] == (is_by_group ? stage->axes[d].length : 1))
            continue;
        text_printf(&test, "%sat[%d]", test.length ? " && " : "", d);
        if (output->blocks[d] != WHOLE_AXIS)
            text_printf(&test, " %% Index(%" PRId64 ")", output->blocks[d]);
        text_add(&test, " == 0");
    }
    return test.length ? arena_adopt(&source->gen->plan->arena, text_take(&test)) : NULL;
}

const char *storage_address(struct stage_source *source, const struct storage *storage) {
    struct arena *arena = &source->gen->plan->arena;
    if (storage->slot != IN_SCRATCH)
        return arena_printf(arena, "args.tensors[%d]", storage->slot);
    const struct codegen *gen = source->gen;
    const char *position =
        gen->rule.has_free_rows
            ? arena_printf(arena, "%s + %" PRIu64, scratch_formula(gen, storage->piece, FREE_ROWS),
                           storage->position)
            : size_formula(source, "u64",
                           (int64_t)(scratch_position(gen, storage->piece) + storage->position));
    return arena_printf(arena, "(char *)args.tensors[%d] + %s", gen->c->tensor_count, position);
}

static const char *elements_type(struct stage_source *source, const struct storage *storage) {
    struct arena *arena = &source->gen->plan->arena;
    const struct tensor *tensor = storage->tensor;
    const char *type = cpp_type(storage->dtype);
    if (!tensor || storage_is_plain(tensor))
        return arena_printf(arena, "Plain<%s>", type);
    if (tensor->is_swizzled)
        return arena_printf(arena, "Swizzled<%s>", type);
    return arena_printf(arena, "HalfBytes<%s, %d, %s>", type, (int)(storage->origin % 2),
                        cpp_bool(tensor->high_nibble_first));
}

const char *storage_elements(struct stage_source *source, const struct storage *storage,
                             bool is_written) {
    struct arena *arena = &source->gen->plan->arena;
    const char *type = elements_type(source, storage), *data = storage_address(source, storage);
    const char *eviction = is_written ? NULL : stage_eviction(source->gen, source->stage, storage);
    if (eviction)
        data = arena_printf(arena, "with_priority<%s>(%s)", eviction, data);
    if (!storage->tensor || !storage->tensor->is_swizzled)
        return arena_printf(arena, "%s{%s}", type, data);
    return arena_printf(arena, "%s{{%s}, %s}", type, data,
                        size_formula(source, "Index", swizzle_shape(storage->tensor).extents[1]));
}

static const char *lanes_parameters(struct stage_source *source,
                                    const struct stage_operand *operand) {
    static const char *const names[] = {"SHARED", "ADJACENT", "SCATTERED"};
    struct lanes lanes = operand_lanes(source->stage, operand);
    return arena_printf(&source->gen->plan->arena, "%s, %d", names[lanes.kind], lanes.misalignment);
}

static const char *function_of_coordinates(struct stage_source *source, const char *formula) {
    return arena_printf(&source->gen->plan->arena, "[&]([[maybe_unused]] At at) { return %s; }",
                        formula);
}

static bool is_in_shared(const struct stage *stage, const struct stage_operand *operand) {
    return stage->teams.uses_shared && operand_is_dense(stage, operand);
}

static const char *operand_elements(struct stage_source *source,
                                    const struct stage_operand *operand) {
    const char *elements = storage_elements(source, operand->storage, operand->is_written);
    return is_in_shared(source->stage, operand)
               ? arena_printf(&source->gen->plan->arena, "in_shared<%d>(%s, group)",
                              (int)(operand - source->stage->operands), elements)
               : elements;
}

const char *operand_view(struct stage_source *source, const struct stage_operand *operand) {
    const char *elements = operand_elements(source, operand);
    const char *offset = function_of_coordinates(source, offset_formula(source, operand));
    const char *is_first = operand->is_written ? first_formula(source, operand) : NULL;
    return arena_printf(&source->gen->plan->arena, "view<%s>(%s, %s%s%s)",
                        lanes_parameters(source, operand), elements, offset, is_first ? ", " : "",
                        is_first ? function_of_coordinates(source, is_first) : "");
}

const char *operand_positions(struct stage_source *source, const struct stage_operand *operand,
                              const char *item) {
    return arena_printf(&source->gen->plan->arena, "positions<%s>(%s, %s)",
                        lanes_parameters(source, operand),
                        function_of_coordinates(source, offset_formula(source, operand)), item);
}

const char *subscripted_tensor(struct stage_source *source, const struct node *node,
                               const char *run) {
    const struct layout *layout = &source->gen->c->tensors[node->slot].layout;
    const struct stages *stages = source->stages;
    const struct storage *storage =
        node->op == NODE_GATHER ? &stages->inputs[node->slot] : &stages->outputs[node->slot];
    struct text out = {0};
    text_printf(&out, "Subscripted<%s, %d, %s>{%s, {{", elements_type(source, storage),
                layout->shape.rank, run,
                storage_elements(source, storage, node->op != NODE_GATHER));
    struct kernel_value rows = {DTYPE_U64, (uint64_t)layout->shape.extents[0], FROM_TABLE_ROWS,
                                .param = node->slot};
    text_add(&out, source->gen->is_exported && tensor_is_table(storage->tensor)
                       ? codegen_add_value(source->gen, rows)
                       : growth_formula(source, "u64", first_extent(source->gen, storage->tensor)));
    for (int d = 1; d < layout->shape.rank; d++)
        text_printf(&out, ", %s", size_formula(source, "u64", layout->shape.extents[d]));
    text_add(&out, "}}, {{");
    for (int d = 0; d < layout->shape.rank; d++)
        text_printf(&out, "%s%s", d ? ", " : "",
                    layout->strides[d] == 1 ? "1"
                                            : size_formula(source, "Offset", layout->strides[d]));
    text_add(&out, "}}}");
    return arena_adopt(&source->gen->plan->arena, text_take(&out));
}

static void emit_constants(struct stage_source *source) {
    const struct stage *stage = source->stage;
    const struct teams *teams = &stage->teams;
    unsigned cut = 0, walked = 0, short_runs = 0;
    for (int d = 0; d < stage->rank; d++) {
        bool is_cut = stage->axes[d].length != WHOLE_AXIS;
        cut |= (unsigned)is_cut << d;
        walked |= (unsigned)stage_walks(stage, d) << d;
        short_runs |= (unsigned)(is_cut && axis_unit(&stage->axes[d]) % stage_run_length(stage, d))
                      << d;
    }
    /* The last is left out where sizes are passed, so that lengths near each other share a source.
     */
    int64_t whole_packs = 0;
    if (teams->is_resident && walked == 1 && !(short_runs & 1))
        whole_packs = is_specialised(source->gen)
                          ? stage_run_length(stage, 0) / teams->vector / teams->team
                          : (stage_run_length(stage, 0) - 1) / teams->vector / teams->team;
    text_printf(
        &source->gen->body,
        "    static constexpr int BLOCK = %d, VECTOR = %d, UNROLL = %d, TEAM = %d, ROUNDS = %d;\n"
        "    static constexpr int RANK = %d, MOST_SHIFT = %d, WHOLE_PACKS = %d;\n"
        "    static constexpr u32 CUT = 0x%X, WALKED = 0x%X, SHORT_RUNS = 0x%X;\n"
        "    static constexpr bool ACROSS = %s, RAGGED = %s, RESIDENT = %s, SPLIT = %s;\n"
        "    using At = const Pack<Index, RANK> &;\n\n",
        teams->block, teams->vector, teams->unroll, teams->team, teams->rounds, stage->rank,
        teams->shifts_rows ? teams->vector - 1 : 0, (int)whole_packs, cut, walked, short_runs,
        cpp_bool(teams->is_across), cpp_bool(teams->is_ragged), cpp_bool(teams->is_resident),
        cpp_bool(stage->kind == STAGE_PARTS));
}

static void emit_copies(struct stage_source *source, const char *function, bool are_written) {
    const struct stage *stage = source->stage;
    text_printf(&source->gen->body,
                "    static INLINE void %s([[maybe_unused]] const Arguments &args,\n"
                "                               [[maybe_unused]] const Group<%s> &group) {\n",
                function, source->name);
    for (int k = 0; k < stage->operand_count; k++)
        if (stage->operands[k].is_written == are_written &&
            is_in_shared(stage, &stage->operands[k]))
            text_printf(&source->gen->body, "        %s.%s();\n",
                        operand_elements(source, &stage->operands[k]), function);
    text_add(&source->gen->body, "    }\n");
}

void emit_stage_layout(struct stage_source *source) {
    const struct stage *stage = source->stage;
    struct text *out = &source->gen->body;
    emit_constants(source);
    text_add(out,
             "    static ON_HOST_TOO Pack<Axis, RANK> axes([[maybe_unused]] const Arguments &args) "
             "{\n        return {{");
    for (int d = 0; d < stage->rank; d++) {
        const struct stage_axis *axis = &stage->axes[d];
        const char *extent =
            growth_formula(source, "Index", (struct growth){axis->per_row > 0, axis_unit(axis)});
        if (stage->axes[d].length == WHOLE_AXIS)
            text_printf(out, "%s{%s, %s}", d ? ", " : "", extent, extent);
        else
            text_printf(out, "%s{%s, %" PRId64 "}", d ? ", " : "", extent,
                        stage_run_length(stage, d));
    }
    text_add(out, "}};\n    }\n");
    if (stage->teams.shifts_rows)
        text_printf(out,
                    "    static INLINE int shift([[maybe_unused]] const Arguments &args, At at) {\n"
                    "        return int((%d + %s) %% VECTOR);\n    }\n",
                    (int)(stage->main->storage->origin % stage->teams.vector),
                    offset_formula(source, stage->main));
    if (stage->teams.uses_shared) {
        codegen_include(source->gen, "shared.cuh");
        emit_copies(source, "copy_in", false);
        emit_copies(source, "copy_out", true);
    }
}
