/* Where a plan of stages keeps things, and the kernels that prepare that memory: copies of the
 * inputs that it overwrites, and the padding of swizzled outputs. */
#include "base/integer.h"
#include "base/list.h"
#include "plan/planners.h"
#include "plan/stages/source.h"
#include "tensor/storage.h"

#include <inttypes.h>

enum { SCRATCH_ALIGNMENT = 256 };

static bool is_accessed(const struct program *program, int tensor, enum node_op op) {
    for (int k = 0; k < program->node_count; k++)
        if (program->nodes[k].op == op && program->nodes[k].slot == tensor)
            return true;
    return false;
}

/* Whether one thread may overwrite an element of the input that another has still to read. */
static bool needs_copy(const struct bench_case *c, int input) {
    bool is_gathered = is_accessed(c->program, input, NODE_GATHER);
    if (!is_gathered && !is_accessed(c->program, input, NODE_INPUT))
        return false;
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *output = &c->tensors[t];
        if (!stage_writes_tensor(c, t) || !tensors_overlap(&c->tensors[input], output))
            continue;
        if (is_gathered || tensor_is_scattered(c, t) ||
            shape_count(&output->layout.shape) != c->count ||
            output->is_swizzled != c->tensors[input].is_swizzled)
            return true;
    }
    return false;
}

/* A copy takes whole aligned words, from so many bytes into the buffer. */
static uint64_t copy_start(const struct tensor *tensor) {
    return storage_byte_of(tensor, (uint64_t)tensor->layout.offset) / WIDEST_ACCESS * WIDEST_ACCESS;
}

/* From there to the element whose coordinates are all zero. */
static uint64_t bytes_into_copy(const struct tensor *tensor) {
    return storage_byte_of(tensor, (uint64_t)layout_origin(&tensor->layout)) - copy_start(tensor);
}

void scratch_describe_tensors(struct stages *stages) {
    const struct bench_case *c = stages->gen->c;
    for (int t = 0; t < c->tensor_count; t++) {
        const struct tensor *tensor = &c->tensors[t];
        stages->inputs[t] = stages->outputs[t] = (struct storage){
            tensor->dtype, tensor, .slot = t, .origin = layout_origin(&tensor->layout)};
        if (needs_copy(c, t)) {
            stages->inputs[t].slot = IN_SCRATCH;
            stages->gen->rule.copied |= 1U << t;
            stages->inputs[t].bytes.step = storage_end(tensor) - copy_start(tensor);
            stages->inputs[t].position = bytes_into_copy(tensor);
            /* A copy has one size, so the tensor must have too. */
            stages->gen->rule.has_free_rows &= !first_extent(stages->gen, tensor).per;
        }
    }
}

static void place(struct codegen *gen, struct storage *storage) {
    storage->piece = gen->rule.scratch_count;
    *LIST_ADD(&gen->plan->arena, gen->rule.scratch, gen->rule.scratch_count) = storage->bytes;
}

uint64_t scratch_position(const struct codegen *gen, int piece) {
    uint64_t position = 0;
    for (int k = 0; k < piece; k++)
        position += round_up(growth_at(gen->rule.scratch[k], &gen->c->shape), SCRATCH_ALIGNMENT);
    return position;
}

const char *scratch_formula(const struct codegen *gen, int count, const char *rows) {
    struct arena *arena = &gen->plan->arena;
    struct text sum = {0};
    uint64_t fixed = 0;
    for (int k = 0; k < count; k++) {
        const struct growth *piece = &gen->rule.scratch[k];
        if (piece->per)
            text_printf(&sum, "cdiv(%s, %d) * %d + ", growth_text(*piece, rows, arena),
                        SCRATCH_ALIGNMENT, SCRATCH_ALIGNMENT);
        else
            fixed += round_up(piece->step, SCRATCH_ALIGNMENT);
    }
    text_printf(&sum, "%" PRIu64, fixed);
    return arena_adopt(arena, text_take(&sum));
}

void scratch_lay_out(struct stages *stages) {
    struct codegen *gen = stages->gen;
    for (int t = 0; t < gen->c->tensor_count; t++) {
        const struct tensor *tensor = &gen->c->tensors[t];
        gen->wide_index |= tensor->is_swizzled && storage_end(tensor) > INT32_MAX;
        if (stages->inputs[t].slot == IN_SCRATCH)
            place(gen, &stages->inputs[t]);
    }
    for (const struct stage *stage = stages->list; stage < stages->list + stages->count; stage++)
        for (int k = 0; k < stage->operand_count; k++)
            if (stage->operands[k].is_written && stage->operands[k].storage->slot == IN_SCRATCH)
                place(gen, stage->operands[k].storage);
    gen->plan->scratch_bytes = scratch_position(gen, gen->rule.scratch_count);
    gen->wide_index |= gen->plan->scratch_bytes > INT32_MAX;
}

/* `count` is C++. The loop takes any grid, so `threads` need only be near it. */
static void emit_loop(struct stage_source *source, uint64_t threads, const char *count,
                      const char *statement) {
    source->blocks = cdiv(threads, DEFAULT_BLOCK);
    declare_stage_kernel(source);
    text_printf(&source->gen->kernels, "    for_each_thread(%s, [&](u64 k) { %s; });\n}\n\n", count,
                statement);
}

static void emit_copy(struct stages *stages, int t) {
    struct arena *arena = &stages->gen->plan->arena;
    struct stage_source *source = add_source(stages, arena_printf(arena, "copy%d", t));
    const char *early =
        size_formula(source, "u64", (int64_t)bytes_into_copy(&stages->gen->c->tensors[t]));
    const char *to = storage_address(source, &stages->inputs[t]);
    uint64_t words = cdiv(stages->inputs[t].bytes.step, WIDEST_ACCESS);
    emit_loop(source, words, size_formula(source, "u64", (int64_t)words),
              arena_printf(arena, "((uint4 *)(%s - %s))[k] = ((uint4 *)((char *)%s - %s))[k]", to,
                           early, storage_address(source, &stages->outputs[t]), early));
}

static void emit_padding(struct stages *stages, int t) {
    const struct tensor *tensor = &stages->gen->c->tensors[t];
    struct shape matrix = swizzle_shape(tensor), padded = swizzle_padded_shape(tensor);
    struct growth rows = first_extent(stages->gen, tensor);
    rows.step = rows.per ? rows.step * matrix.extents[0] / tensor->layout.shape.extents[0]
                         : (uint64_t)matrix.extents[0];
    uint64_t count = shape_count(&padded) - shape_count(&matrix);
    if (count == 0 && !rows.per)
        return;
    struct arena *arena = &stages->gen->plan->arena;
    struct stage_source *source = add_source(stages, arena_printf(arena, "pad%d", t));
    const char *elements = storage_elements(source, &stages->outputs[t], true);
    const char *row_count = growth_formula(source, "Index", rows);
    if (rows.per && matrix.extents[1] == padded.extents[1])
        source->condition = arena_printf(arena, "%s %% %d", row_count, SWIZZLE_ROWS);
    emit_loop(source, count + (rows.per ? SWIZZLE_ROWS * padded.extents[1] : 0),
              arena_printf(arena, "%s.padding(%s)", elements, row_count),
              arena_printf(arena, "%s.clear_padding(Index(k), %s)", elements, row_count));
}

void emit_preparations(struct stages *stages) {
    const struct bench_case *c = stages->gen->c;
    for (int t = 0; t < c->tensor_count; t++)
        if (stages->inputs[t].slot == IN_SCRATCH)
            emit_copy(stages, t);
    for (int t = 0; t < c->tensor_count; t++)
        if (c->tensors[t].is_swizzled && c->tensors[t].is_output && !c->tensors[t].is_zeroed &&
            !tensor_is_scattered(c, t))
            emit_padding(stages, t);
}
