/* A look at all subscripts before any launch: whether they are in range, and what they touch. */
#include "base/integer.h"
#include "base/text.h"
#include "check/stages/passes.h"

#include <inttypes.h>

enum { NO_TARGET = -1 };

static enum error_kind error_kind_for(const struct bench_case *c) {
    return c->is_variant ? ERROR_UNSUPPORTED : ERROR_INPUT;
}

static uint64_t element_at(struct view_of_points *view, size_t point) {
    struct grouping single = grouping_single();
    struct evaluation *e = view->evaluation;
    return points_indices(&view->points, &single, &e->values->stages.c->shape, &e->arena)[point];
}

static bool refuse(struct view_of_points *view, size_t point, struct undefined undefined,
                   bool is_written, struct error *err) {
    const struct bench_case *c = view->evaluation->values->stages.c;
    if (undefined.tensor < 0)
        return error_set(err, error_kind_for(c),
                         "integer division by zero at index %" PRIu64
                         ": keep zero out of the divisor's data, or guard it with ?:",
                         element_at(view, point));
    const struct tensor *tensor = &c->tensors[undefined.tensor];
    return error_set(err, error_kind_for(c),
                     "%s is %s outside its shape at index %" PRIu64 ": the subscript %" PRId64
                     " is not within dimension %d, whose extent is %" PRId64
                     "; give its inputs a \"range\" that fits%s",
                     tensor->name, is_written ? "written" : "read", element_at(view, point),
                     undefined.subscript, undefined.dimension,
                     tensor->layout.shape.extents[undefined.dimension],
                     is_written ? "" : ", or guard it with ?:");
}

static struct view_of_points *own_view(struct evaluation *e, const struct grouping *grouping) {
    return evaluation_view_at(e, points_of(&e->box, grouping, box_own_groups(&e->box, grouping),
                                           e->values->stages.order));
}

static bool is_any_negative(const int64_t *subscripts, int count) {
    for (int d = 0; d < count; d++)
        if (subscripts[d] < 0)
            return true;
    return false;
}

/* For each point, the logical index that its subscripts name, or NO_TARGET. Fails only for a
 * scatter, since ?: may guard a gather. */
static bool find_targets(struct view_of_points *view, int node, int64_t *targets,
                         struct error *err) {
    const struct stages *stages = &view->evaluation->values->stages;
    const struct bench_case *c = stages->c;
    int t = c->program->nodes[node].slot, rank = c->tensors[t].layout.shape.rank;
    bool scatters = node_ops[c->program->nodes[node].op].scatters, ok = true;
    struct walk walk;
    for (walk_open(&walk, view, stages->cuts[node].subscripts, leniency_at(ACCURACY_STRICT));
         walk_next(&walk);)
        for (size_t lane = 0; lane < walk.strict.count; lane++) {
            int64_t subscripts[MAX_RANK], *target = &targets[walk.first + lane];
            struct undefined stray;
            bool is_defined = subscripts_at(&walk, rank, lane, subscripts, &stray);
            *target = is_defined ? subscripts_locate(c, t, subscripts, &stray) : NO_TARGET;
            if (ok && scatters && *target < 0 && !(is_defined && is_any_negative(subscripts, rank)))
                ok = refuse(view, walk.first + lane, stray, is_defined, err);
        }
    return ok;
}

struct view_of_points *scatter_view(struct evaluation *e, int node, const uint64_t **targets) {
    return scatter_view_among(own_view(e, &e->values->stages.cuts[node].grouping), node, targets);
}

struct view_of_points *scatter_view_among(struct view_of_points *all, int node,
                                          const uint64_t **targets) {
    struct evaluation *e = all->evaluation;
    struct points points = all->points;
    int64_t *found = arena_alloc(&e->arena, points.count, sizeof *found);
    uint64_t *chosen = arena_alloc(&e->arena, points.count, sizeof *chosen);
    find_targets(all, node, found, &(struct error){0}); /* The survey has passed them. */
    points.chosen = chosen;
    points.count = 0;
    for (size_t k = 0; k < all->points.count; k++)
        if (found[k] != NO_TARGET) {
            chosen[points.count] = all->points.chosen ? all->points.chosen[k] : k;
            found[points.count++] = found[k];
        }
    *targets = (const uint64_t *)found;
    return evaluation_view_at(e, points);
}

static bool refuse_collision(const struct bench_case *c, int t, uint64_t target,
                             struct error *err) {
    const struct shape *shape = &c->tensors[t].layout.shape;
    int64_t coordinates[MAX_RANK];
    shape_unravel(shape, target, coordinates);
    struct text place = {0};
    for (int d = 0; d < shape->rank; d++)
        text_printf(&place, "%s%" PRId64, d ? ", " : "", coordinates[d]);
    error_store(err, error_kind_for(c),
                "%s[%s] is assigned more than once, so its value would depend on the order of the "
                "threads; give distinct subscripts, or add with +=",
                c->tensors[t].name, text_string(&place));
    text_free(&place);
    return false;
}

struct scan {
    struct survey *survey;
    atomic_bool has_stray_read;
};

/* Whether the bit was set before. Most are, in a small table, and then it costs no atomic. */
static bool mark(_Atomic uint64_t *bits, uint64_t index) {
    uint64_t bit = UINT64_C(1) << index % 64;
    return survey_has(bits, index) ||
           atomic_fetch_or_explicit(&bits[index / 64], bit, memory_order_relaxed) & bit;
}

static bool scan_cut(struct scan *scan, struct evaluation *e, int position, struct error *err) {
    const struct stages *stages = &e->values->stages;
    const struct node *node = &stages->c->program->nodes[position];
    struct view_of_points *view = own_view(e, &stages->cuts[position].grouping);
    int64_t *targets = arena_alloc(&e->arena, view->points.count, sizeof *targets);
    if (!find_targets(view, position, targets, err))
        return false;
    struct grouping whole = grouping_whole(stages->c->shape.rank);
    bool may_collide = node->op == NODE_SCATTER_ADD ||
                       (node->op == NODE_SCATTER &&
                        groupings_equal(&stages->groups[node->arguments[1]].constant, &whole));
    for (size_t k = 0; k < view->points.count; k++) {
        uint64_t target = (uint64_t)targets[k];
        if (targets[k] == NO_TARGET) {
            scan->has_stray_read = scan->has_stray_read || node->op == NODE_GATHER;
            continue;
        }
        if (node->op != NODE_SCATTER)
            mark(scan->survey->read[node->slot], target);
        if (node->op != NODE_GATHER && mark(scan->survey->written[node->slot], target) &&
            !may_collide)
            return refuse_collision(stages->c, node->slot, target, err);
    }
    return true;
}

static bool scan_box(void *context, struct evaluation *e, struct error *err) {
    const struct stages *stages = &e->values->stages;
    for (int k = 0; k < stages->c->program->node_count; k++)
        if (stages->cuts[k].subscripts && !scan_cut(context, e, k, err))
            return false;
    return true;
}

static bool check_defined(struct view_of_points *view, const struct stage *stage,
                          struct error *err) {
    bool ok = true;
    struct walk walk;
    for (walk_open(&walk, view, stage, leniency_at(ACCURACY_STRICT)); walk_next(&walk);)
        for (size_t lane = 0; ok && walk.strict.has_deferred && lane < walk.strict.count; lane++)
            for (int result = 0; ok && result < MAX_TENSORS; result++) {
                struct interval set;
                struct undefined undefined;
                if (stage->c.program->results[result] >= 0 &&
                    !walk_result(&walk, result, lane, &set, &undefined))
                    ok = refuse(view, walk.first + lane, undefined, false, err);
            }
    return ok;
}

/* A read outside a tensor is an error only if its value reaches an output. */
static bool check_box_defined(void *context, struct evaluation *e, struct error *err) {
    (void)context;
    const struct stages *stages = &e->values->stages;
    for (int k = 0; k < stages->output_count; k++)
        if (!check_defined(own_view(e, &stages->outputs[k]->points), stages->outputs[k], err))
            return false;
    for (int k = 0; k < stages->c->program->node_count; k++) {
        const uint64_t *targets;
        if (node_ops[stages->c->program->nodes[k].op].scatters &&
            !check_defined(scatter_view(e, k, &targets), stages->cuts[k].terms, err))
            return false;
    }
    return true;
}

bool survey_subscripts(struct case_values *values, struct survey *survey, struct error *err) {
    const struct bench_case *c = values->stages.c;
    bool has_subscripts = false, needs_values = false;
    *survey = (struct survey){0};
    for (int k = 0; k < c->program->node_count; k++) {
        const struct stage *subscripts = values->stages.cuts[k].subscripts;
        int t = c->program->nodes[k].slot;
        if (!subscripts)
            continue;
        has_subscripts = true;
        needs_values |= program_has_stages(subscripts->c.program);
        size_t words = cdiv(shape_count(&c->tensors[t].layout.shape), 64);
        if (!survey->read[t]) {
            survey->read[t] = arena_alloc(&values->arena, words, sizeof(uint64_t));
            survey->written[t] = arena_alloc(&values->arena, words, sizeof(uint64_t));
        }
    }
    struct scan scan = {survey, false};
    if (!has_subscripts)
        return true;
    if ((needs_values && !case_values_complete(values, err)) ||
        !for_each_box(values, NULL, scan_box, &scan, err))
        return false;
    return !scan.has_stray_read || (case_values_complete(values, err) &&
                                    for_each_box(values, NULL, check_box_defined, NULL, err));
}
