/* Hands the last stages, with the kernel's outputs, to the judge of elementwise formulas. */
#include "check/stages/passes.h"

struct chunk *chunk_to_judge(struct view_of_points *view, const struct stage *stage) {
    struct chunk *chunk = view_chunk(view, stage);
    for (int t = 0; t < stage->c.tensor_count; t++) {
        if (!view->evaluation->inputs[t] || chunk->inputs[t])
            continue;
        struct grouping own = tensor_grouping(&stage->c.tensors[t], &stage->c.shape);
        if (grouping_contains(&own, &stage->points))
            chunk->inputs[t] = view_read(view, t, false, NULL);
    }
    return chunk;
}

bool judge_stage(struct evaluation *e, const struct stage *stage, struct formula_checker *checker,
                 struct error *err) {
    struct view_of_points *view = evaluation_view(e, &stage->points);
    struct box own = box_own_groups(&e->box, &stage->points);
    if (shape_count(&own.shape) == 0)
        return true;
    if (!shapes_equal(&own.shape, &view->points.groups.shape))
        view = evaluation_view_at(e, points_of(&e->box, &stage->points, own, view->points.order));
    struct chunk chunk = *chunk_to_judge(view, stage);
    chunk.indices = points_indices(&view->points, &stage->points, &stage->c.shape, &e->arena);
    for (int t = 0; t < stage->c.tensor_count; t++)
        if (stage->c.program->results[t] >= 0 &&
            !(chunk.outputs[t] = view_read(view, t, true, err)))
            return false;
    formula_checker_feed_stage(checker, &stage->c, &stage->analysis, &chunk);
    return true;
}
