/* A stage's operands, and its axes: the case's dimensions in the order of memory, merged wherever
 * the groups and every operand allow. */
#include "base/integer.h"
#include "base/list.h"
#include "plan/body.h"
#include "plan/stages/stage.h"

bool stage_writes_tensor(const struct bench_case *c, int tensor) {
    const struct tensor *output = &c->tensors[tensor];
    if (!output->is_output)
        return false;
    return tensor_is_scattered(c, tensor) ? c->count > 0 : shape_count(&output->layout.shape) > 0;
}

void mark_stage_arguments(const struct program *program, bool *is_marked) {
    for (int k = program->node_count - 1; k >= 0; k--) {
        const struct node *node = &program->nodes[k];
        for (int a = 0; is_marked[k] && !node_ops[node->op].reduces && a < node->argument_count;
             a++)
            is_marked[node->arguments[a]] = true;
    }
}

static void mark_needed(const struct bench_case *c, struct stage *stage) {
    const struct program *program = c->program;
    for (int k = 0; k < program->node_count; k++) {
        if (!stage->passes[k])
            continue;
        stage->is_needed[k] = true;
        bool is_online = stage_online_leader(program, stage, k) != NO_NODE;
        stage->is_needed[program->nodes[k].arguments[0]] |=
            stage->kind != STAGE_COMBINE && !is_online;
    }
    for (int t = 0; t < c->tensor_count && stage->writes_outputs; t++)
        if (stage_writes_tensor(c, t))
            stage->is_needed[program->results[t]] = true;
    mark_stage_arguments(program, stage->is_needed);
}

/* Its axes are still the case's dimensions. */
static struct stage_operand *add_operand(struct stages *stages, struct stage *stage, int node,
                                         struct storage *storage, struct grouping blocks,
                                         struct layout layout) {
    struct stage_operand *operand =
        LIST_ADD(&stages->gen->plan->arena, stage->operands, stage->operand_count);
    *operand = (struct stage_operand){.node = node, .storage = storage};
    memcpy(operand->blocks, blocks.lengths, sizeof blocks.lengths);
    memcpy(operand->strides, layout.strides, sizeof layout.strides);
    return operand;
}

static struct stage_operand *add_tensor(struct stages *stages, struct stage *stage, int node, int t,
                                        struct storage *storage) {
    const struct bench_case *c = stages->gen->c;
    return add_operand(stages, stage, node, storage, tensor_grouping(&c->tensors[t], &c->shape),
                       tensor_expand(&c->tensors[t], &c->shape));
}

/* The logical index, or for a dimension of 0 or more, the coordinate along it. */
static void add_position(struct stages *stages, struct stage *stage, int node, int dimension) {
    struct layout layout = layout_contiguous(&stages->gen->c->shape);
    struct grouping blocks = grouping_single();
    if (dimension >= 0) {
        blocks = grouping_whole(MAX_RANK);
        blocks.lengths[dimension] = layout.strides[dimension] = 1;
    }
    add_operand(stages, stage, node, NULL, blocks, layout);
}

static void add_reduction(struct stages *stages, struct stage *stage, int node, bool holds_parts,
                          bool is_written) {
    const struct bench_case *c = stages->gen->c;
    const struct grouping *constant = &stages->groups[node].constant;
    struct shape shape = grouping_shape(constant, &c->shape);
    /* A part of a variance leaves its count beside its squares. */
    int leader = holds_parts ? stage_online_leader(c->program, stage, node) : NO_NODE;
    bool has_count = leader != NO_NODE && c->program->nodes[leader].op == NODE_MEAN;
    enum dtype dtype = has_count ? DTYPE_U64 : c->program->nodes[node].type;
    struct growth count = {.step = shape_count(&shape)};
    if (stages->gen->rule.has_free_rows && constant->lengths[0] != WHOLE_AXIS)
        count = (struct growth){constant->lengths[0], shape_step(&shape, 0)};
    struct storage *storage = holds_parts ? &stages->parts[node] : &stages->results[node];
    *storage = (struct storage){dtype, .slot = IN_SCRATCH, .bytes = count};
    storage->bytes.step *= dtypes[dtype].bytes * (holds_parts ? (uint64_t)stage->parts : 1);

    struct stage_operand *operand =
        add_operand(stages, stage, node, storage, *constant, layout_contiguous(&shape));
    operand->is_written = is_written;
    operand->holds_parts = holds_parts;
    operand->part_stride = count;
    operand->strides[MAX_RANK] = holds_parts ? (int64_t)shape_count(&shape) : 0;
}

static void list_operands(struct stages *stages, struct stage *stage) {
    const struct bench_case *c = stages->gen->c;
    bool draws = false;
    for (int k = 0; k < c->program->node_count; k++) {
        const struct node *node = &c->program->nodes[k];
        if (!stage->is_needed[k])
            continue;
        draws |= node_draws(node);
        if (node->op == NODE_INPUT)
            add_tensor(stages, stage, k, node->slot, &stages->inputs[node->slot]);
        else if (node->op == NODE_INDEX || node->op == NODE_COORDINATE)
            add_position(stages, stage, k, node->op == NODE_INDEX ? -1 : node->slot);
        else if (node_ops[node->op].reduces && !stage->passes[k])
            add_reduction(stages, stage, k, false, false);
        if (stage->passes[k] && stage->kind == STAGE_COMBINE)
            add_reduction(stages, stage, k, true, false);
        if (stage->passes[k] && !stage->writes_outputs)
            add_reduction(stages, stage, k, stage->kind == STAGE_PARTS, true);
    }
    if (draws)
        add_position(stages, stage, NO_NODE, -1);
    for (int t = 0; t < c->tensor_count && stage->writes_outputs; t++) {
        int result = c->program->results[t];
        if (stage_writes_tensor(c, t) && !tensor_is_scattered(c, t))
            add_tensor(stages, stage, result, t, &stages->outputs[t])->is_written = true;
    }
}

static bool is_free(const struct codegen *gen, int d) {
    return d == 0 && gen->rule.has_free_rows;
}

/* A run that covers its dimension is the whole of it. */
static int64_t length_within(const struct codegen *gen, int64_t length, int d) {
    int64_t extent = gen->c->shape.extents[d];
    return extent > 0 && length >= extent && !is_free(gen, d) ? WHOLE_AXIS : length;
}

static void mark_broadcasts(const struct codegen *gen, struct stage_operand *operand) {
    for (int d = 0; d < gen->c->shape.rank; d++) {
        operand->blocks[d] = operand->strides[d] == 0 && gen->c->count > 0
                                 ? WHOLE_AXIS
                                 : length_within(gen, operand->blocks[d], d);
        if (operand->blocks[d] == WHOLE_AXIS)
            operand->strides[d] = 0;
    }
}

/* The one with the most bytes. Between equals it is an output, as misaligned stores cost more. */
static const struct stage_operand *main_operand(const struct bench_case *c,
                                                const struct stage *stage) {
    const struct stage_operand *main = NULL;
    uint64_t most = 0;
    for (int k = 0; k < stage->operand_count; k++) {
        const struct stage_operand *operand = &stage->operands[k];
        uint64_t bytes = operand->storage ? dtypes[operand->storage->dtype].bytes : 0;
        for (int d = 0; d < c->shape.rank; d++)
            bytes *= cdiv(c->shape.extents[d], operand->blocks[d]);
        if (bytes > 0 && bytes >= most) {
            most = bytes;
            main = operand;
        }
    }
    return main;
}

static bool spans_stage(const struct stage_operand *operand, const int *dimensions, int count) {
    for (int k = 0; operand && k < count; k++)
        if (operand->blocks[dimensions[k]] != 1)
            return false;
    return operand != NULL;
}

/* The dimensions that the stage walks, the fastest first. Returns how many there are. */
static int order_dimensions(const struct bench_case *c, struct stage *stage, int *order) {
    int count = 0;
    for (int d = c->shape.rank - 1; d >= 0; d--)
        if (c->shape.extents[d] != 1 && !(stage->skipped >> d & 1))
            order[count++] = d;
    stage->main = main_operand(c, stage);
    /* Without one that has every element, the work is in subscripted tensors, in C order. */
    if (!spans_stage(stage->main, order, count))
        stage->main = NULL;
    for (int k = 1; k < count && stage->main; k++) {
        const int64_t *strides = stage->main->strides;
        int moved = order[k], place = k;
        for (; place > 0 && abs_i64(strides[order[place - 1]]) > abs_i64(strides[moved]); place--)
            order[place] = order[place - 1];
        order[place] = moved;
    }
    return count;
}

/* Whether runs along an axis of this extent go on, unchanged, along the next slower one. */
static bool runs_continue(int64_t length, int64_t extent, int64_t slower_length) {
    return length == WHOLE_AXIS ? slower_length == WHOLE_AXIS
                                : slower_length == 1 && extent % length == 0;
}

/* `given` has the operands by the case's dimensions. */
static bool extends_last_axis(const struct stage *stage, const struct stage_operand *given, int d,
                              int64_t length) {
    int last = stage->rank - 1;
    if (last < 0 || stage->axes[last].per_row ||
        !runs_continue(stage->axes[last].length, stage->axes[last].extent, length))
        return false;
    for (int k = 0; k < stage->operand_count; k++) {
        const struct stage_operand *operand = &stage->operands[k];
        int64_t extent = stage->axes[last].extent, block = operand->blocks[last];
        if (!runs_continue(block, extent, given[k].blocks[d]) ||
            given[k].strides[d] != operand->strides[last] * (extent / block))
            return false;
    }
    return true;
}

/* A dimension of MAX_RANK is the parts, and one of -1 is an axis that no operand changes along. */
static void add_axis(struct stage *stage, struct stage_axis axis, const struct stage_operand *given,
                     int d) {
    for (int k = 0; k < stage->operand_count; k++) {
        bool changes = d == MAX_RANK ? given[k].holds_parts : d >= 0;
        stage->operands[k].blocks[stage->rank] = !changes        ? WHOLE_AXIS
                                                 : d == MAX_RANK ? 1
                                                                 : given[k].blocks[d];
        stage->operands[k].strides[stage->rank] = changes ? given[k].strides[d] : 0;
    }
    stage->axes[stage->rank++] = axis;
}

static void list_axes(const struct codegen *gen, struct stage *stage) {
    const struct bench_case *c = gen->c;
    struct arena *arena = &gen->plan->arena;
    int order[MAX_RANK], count = order_dimensions(c, stage, order);
    struct stage_operand *given = arena_alloc(arena, stage->operand_count + 1, sizeof *given);
    for (int k = 0; k < stage->operand_count; k++)
        given[k] = stage->operands[k];
    stage->rank = 0;
    for (int k = 0; k < count; k++) {
        int d = order[k];
        int64_t extent = c->shape.extents[d];
        int64_t length = length_within(gen, stage->grouping.lengths[d], d);
        if (extends_last_axis(stage, given, d, length))
            stage->axes[stage->rank - 1].extent *= extent;
        else
            add_axis(stage, (struct stage_axis){extent, .length = length}, given, d);
        struct stage_axis *axis = &stage->axes[stage->rank - 1];
        axis->per_row = is_free(gen, d) ? axis->extent / extent : axis->per_row;
    }
    if (stage->rank == 0)
        add_axis(stage, (struct stage_axis){1, .length = WHOLE_AXIS}, given, -1);
    if (stage->kind != STAGE_GROUPS)
        add_axis(stage,
                 (struct stage_axis){stage->parts,
                                     .length = stage->kind == STAGE_PARTS ? 1 : WHOLE_AXIS},
                 given, MAX_RANK);
}

void stage_arrange(struct stages *stages, struct stage *stage) {
    const struct bench_case *c = stages->gen->c;
    struct arena *arena = &stages->gen->plan->arena;
    stage->is_needed = arena_alloc(arena, (size_t)c->program->node_count, sizeof(bool));
    stage->is_constant = arena_alloc(arena, (size_t)c->program->node_count, sizeof(bool));
    stage->operands = NULL;
    stage->operand_count = 0;
    mark_needed(c, stage);
    list_operands(stages, stage);
    for (int k = 0; k < stage->operand_count; k++)
        mark_broadcasts(stages->gen, &stage->operands[k]);
    list_axes(stages->gen, stage);
}

const struct stage_operand *stage_leaf(const struct stage *stage, int node) {
    for (int k = 0; k < stage->operand_count; k++)
        if (stage->operands[k].node == node && !stage->operands[k].is_written)
            return &stage->operands[k];
    return NULL;
}

bool operand_is_constant(const struct stage *stage, const struct stage_operand *operand) {
    for (int d = 0; d < stage->rank; d++)
        if (operand->blocks[d] != WHOLE_AXIS && operand->blocks[d] % stage->axes[d].length != 0)
            return false;
    return true;
}

void stage_find_constants(const struct program *program, struct stage *stage) {
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        const struct stage_operand *leaf = stage->is_needed[k] ? stage_leaf(stage, k) : NULL;
        bool *is_constant = &stage->is_constant[k];
        if (stage->passes[k] || leaf) {
            *is_constant = stage->passes[k] || operand_is_constant(stage, leaf);
            continue;
        }
        *is_constant = !node_ops[node->op].follows_position && !node_ops[node->op].scatters &&
                       !node->is_stochastic;
        for (int a = 0; a < node->argument_count; a++)
            *is_constant &= stage->is_constant[node->arguments[a]];
    }
}

bool stage_stores_by_group(const struct stage *stage, const struct stage_operand *output) {
    return stage->is_constant[output->node] && operand_is_constant(stage, output);
}
