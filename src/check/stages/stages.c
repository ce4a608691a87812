#include "check/stages/stages.h"

#include "base/integer.h"
#include "check/stages/reductions.h"
#include "expr/stage.h"

#include <string.h>

enum { USUAL_BOX = 1 << 16 }; /* Its tensors and bounds stay in a core's cache. */

struct stage *stages_add(struct stages *stages, const struct program *program,
                         const struct grouping *points) {
    struct stage *stage = arena_alloc(&stages->arena, 1, sizeof *stage);
    *stage = (struct stage){*stages->c, analysis_of(program, stages->c->params), *points};
    stage->c.program = program;
    arena_adopt(&stages->arena, stage->analysis.roles);
    return stage;
}

static struct stage *add_stage(struct stages *stages, const int *roots, int root_count,
                               const struct grouping *points) {
    int results[MAX_TENSORS];
    for (int k = 0; k < MAX_TENSORS; k++)
        results[k] = -1;
    memcpy(results, roots, (size_t)root_count * sizeof *roots);
    return stages_add(stages, program_stage(stages->c->program, results, &stages->arena), points);
}

static void cut_at(struct stages *stages, int position) {
    const struct program *program = stages->c->program;
    const struct node *node = &program->nodes[position];
    struct cut *cut = &stages->cuts[position];
    bool reduces = node_ops[node->op].reduces, has_terms = reduces || node->op == NODE_SCATTER_ADD;
    struct grouping single = grouping_single();
    cut->grouping = reduces     ? program->groupings[node->slot]
                    : has_terms ? single
                                : stages->groups[position].constant;
    if (!reduces) {
        int subscripts[MAX_RANK], count = program_subscripts(program, node, subscripts);
        cut->subscripts = add_stage(stages, subscripts, count, &cut->grouping);
    }
    if (has_terms) {
        cut->terms = add_stage(stages, &node->arguments[!reduces], 1, &single);
        analysis_for_terms(&cut->terms->analysis, cut->terms->c.program);
        cut->reduction = reduction_at(program, position);
    } else if (node->op == NODE_SCATTER) {
        int roots[MAX_TENSORS];
        for (int t = 0; t < MAX_TENSORS; t++)
            roots[t] = t == node->slot ? node->arguments[1] : -1;
        cut->terms = add_stage(stages, roots, MAX_TENSORS, &cut->grouping);
    }
}

static void cut_outputs(struct stages *stages) {
    const struct bench_case *c = stages->c;
    const struct program *program = c->program;
    bool is_done[MAX_TENSORS] = {false};
    for (int t = 0; t < c->tensor_count; t++)
        is_done[t] =
            program->results[t] < 0 || node_ops[program->nodes[program->results[t]].op].scatters;
    for (int first = 0; first < c->tensor_count; first++) {
        if (is_done[first])
            continue;
        struct grouping points = tensor_grouping(&c->tensors[first], &c->shape);
        int roots[MAX_TENSORS];
        for (int t = 0; t < c->tensor_count; t++) {
            struct grouping own = is_done[t] ? points : tensor_grouping(&c->tensors[t], &c->shape);
            bool joins = !is_done[t] && groupings_equal(&own, &points);
            roots[t] = joins ? program->results[t] : -1;
            is_done[t] |= joins;
        }
        stages->outputs[stages->output_count++] =
            add_stage(stages, roots, c->tensor_count, &points);
    }
}

static uint64_t size_of(const struct grouping *grouping, const struct shape *shape) {
    struct shape first = grouping_first(grouping, shape);
    uint64_t size = 1;
    for (int d = 0; d < shape->rank; d++)
        size = saturating_mul(size, max_u64((uint64_t)first.extents[d], 1));
    return size;
}

/* A box holds whole groups of as many reductions as it can, those with the smallest groups first:
 * they have the most, and a pass would have to keep them all. It then grows to its usual size. */
static void choose_boxes(struct stages *stages) {
    const struct shape *shape = &stages->c->shape;
    const struct program *program = stages->c->program;
    struct grouping *boxes = &stages->boxes;
    *boxes = grouping_single();
    for (uint64_t size = 1; size <= LARGEST_BOX; size *= 2)
        for (int g = 0; g < program->grouping_count; g++) {
            struct grouping both = grouping_join(boxes, &program->groupings[g]);
            if (size_of(&program->groupings[g], shape) <= size &&
                size_of(&both, shape) <= LARGEST_BOX)
                *boxes = both;
        }
    for (int d = shape->rank - 1; d >= 0; d--) {
        uint64_t factor = max_u64(USUAL_BOX / size_of(boxes, shape), 1);
        uint64_t length = saturating_mul((uint64_t)boxes->lengths[d], factor);
        boxes->lengths[d] = length >= (uint64_t)shape->extents[d] ? WHOLE_AXIS : (int64_t)length;
    }
}

/* The mean of a loss over the rows is the same in every column, so one column will do. With a
 * single grouping, the search for a cause needs each term at its own element. */
static void join_equal_groups(struct stages *stages) {
    const struct program *program = stages->c->program;
    for (int k = 0; k < program->node_count && program->grouping_count > 1; k++) {
        const struct node *node = &program->nodes[k];
        struct cut *cut = &stages->cuts[k];
        for (int d = 0; node_ops[node->op].reduces && d < stages->c->shape.rank; d++)
            if (cut->grouping.lengths[d] == 1 && stages->c->shape.extents[d] > 1 &&
                stages->groups[node->arguments[0]].constant.lengths[d] == WHOLE_AXIS &&
                stages->boxes.lengths[d] == WHOLE_AXIS)
                cut->grouping.lengths[d] = cut->terms->points.lengths[d] = WHOLE_AXIS;
    }
}

/* The dimensions of the first reduction go innermost, so that its terms come in long runs. */
static void choose_order(struct stages *stages) {
    const struct program *program = stages->c->program;
    int count = 0;
    for (int is_inner = 0; is_inner < 2; is_inner++)
        for (int d = 0; d < stages->c->shape.rank; d++)
            if ((program->grouping_count > 0 && program->groupings[0].lengths[d] > 1) == is_inner)
                stages->order[count++] = d;
}

static void number_passes(struct stages *stages) {
    const struct program *program = stages->c->program;
    int *needed = arena_alloc(&stages->arena, (size_t)program->node_count, sizeof *needed);
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        for (int a = 0; a < node->argument_count; a++)
            needed[k] = (int)max_u64((uint64_t)needed[k], (uint64_t)needed[node->arguments[a]]);
        if (node_ops[node->op].reduces &&
            !grouping_contains(&stages->boxes, &stages->cuts[k].grouping))
            stages->cuts[k].pass = ++needed[k];
        stages->pass_count = (int)max_u64((uint64_t)stages->pass_count, (uint64_t)needed[k]);
    }
}

void stages_cut(struct stages *stages, const struct bench_case *c) {
    const struct program *program = c->program;
    *stages = (struct stages){.c = c};
    stages->groups = groups_of(program, c->tensors, &c->shape, &stages->arena);
    stages->cuts = arena_alloc(&stages->arena, (size_t)program->node_count, sizeof *stages->cuts);
    for (int k = 0; k < program->node_count; k++)
        if (node_ops[program->nodes[k].op].ends_stage || node_ops[program->nodes[k].op].scatters)
            cut_at(stages, k);
    cut_outputs(stages);
    choose_boxes(stages);
    join_equal_groups(stages);
    choose_order(stages);
    number_passes(stages);
}

uint64_t stages_box_count(const struct stages *stages) {
    struct shape boxes = grouping_shape(&stages->boxes, &stages->c->shape);
    return shape_count(&boxes);
}

struct box stages_box(const struct stages *stages, uint64_t ordinal) {
    const struct shape *shape = &stages->c->shape;
    struct shape boxes = grouping_shape(&stages->boxes, shape);
    int64_t first[MAX_RANK];
    shape_unravel(&boxes, ordinal, first);
    for (int d = 0; d < shape->rank; d++)
        first[d] *= stages->boxes.lengths[d];
    return box_of_group(&stages->boxes, shape, first);
}
