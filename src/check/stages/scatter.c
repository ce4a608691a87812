/* Judges the tensor that a scatter writes: the elements that it names, and those that it must not.
 */
#include "base/integer.h"
#include "check/stages/passes.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    SUMS_AT_ONCE = 1 << 21, /* More take further walks over the case. */
    SUMS_PER_LOCK = 256,    /* Neighbours share a lock, and the locks then repeat. */
    LOCKS = 251,
};

/* The least and the greatest target of LANES consecutive points. */
struct reach {
    uint64_t least, greatest;
};

struct scatter {
    struct case_values *values;
    int tensor, node;
    const void *after;
    struct formula_checker *checker;
    /* Of a scatter that adds: the elements at hand, in order, and what each one receives. */
    uint64_t *targets;
    size_t count;
    int slot;
    struct terms *terms; /* Zeros between walks. */
    pthread_mutex_t locks[LOCKS];
    struct bound *bounds[LENIENCIES];
    bool has_bounds[LENIENCIES];
    struct reach **reaches; /* By box, once a walk has seen it. */
    bool has_failed;
    struct error *err;
};

static bool judge_assigned(void *context, struct evaluation *e, struct error *err) {
    (void)err;
    const struct scatter *s = context;
    const struct stage *stage = s->values->stages.cuts[s->node].terms;
    const uint64_t *targets;
    struct chunk *chunk = chunk_to_judge(scatter_view(e, s->node, &targets), stage);
    chunk->indices = targets;
    chunk->outputs[s->tensor] =
        gather_elements(s->after, dtypes[stage->c.tensors[s->tensor].dtype].bytes, targets,
                        chunk->count, &e->arena);
    formula_checker_feed_stage(s->checker, &stage->c, &stage->analysis, chunk);
    return true;
}

/* The position of an element among those at hand, which hold it. Neighbours mostly follow each
 * other, so the one after the last is tried first. */
static size_t find_target(const struct scatter *s, uint64_t target, size_t last) {
    if (last + 1 < s->count && s->targets[last + 1] == target)
        return last + 1;
    size_t low = 0, high = s->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        low = s->targets[middle] < target ? middle + 1 : low;
        high = s->targets[middle] < target ? high : middle;
    }
    return low;
}

/* The first walk notes where each part of a box writes, so that later ones skip most parts. */
static struct points points_within_reach(const struct scatter *s, struct evaluation *e,
                                         const uint64_t **targets) {
    const struct stages *stages = &s->values->stages;
    const struct grouping *single = &stages->cuts[s->node].grouping;
    struct points all = points_of(&e->box, single, e->box, stages->order);
    size_t total = all.count, parts = cdiv(total, LANES);
    struct reach *reaches = s->reaches[e->ordinal];
    if (!reaches) {
        struct points points = scatter_view(e, s->node, targets)->points;
        reaches = s->reaches[e->ordinal] = xrealloc(NULL, parts + 1, sizeof *reaches);
        for (size_t part = 0; part < parts; part++)
            reaches[part] = (struct reach){UINT64_MAX, 0};
        for (size_t k = 0; k < points.count; k++) {
            struct reach *reach = &reaches[points.chosen[k] / LANES];
            *reach = (struct reach){min_u64(reach->least, (*targets)[k]),
                                    max_u64(reach->greatest, (*targets)[k])};
        }
        return points;
    }
    uint64_t *chosen = arena_adopt(&e->arena, xrealloc(NULL, total + 1, sizeof *chosen));
    all.chosen = chosen;
    all.count = 0;
    for (size_t part = 0; part < parts; part++)
        if (reaches[part].greatest >= s->targets[0] &&
            reaches[part].least <= s->targets[s->count - 1])
            for (size_t k = part * LANES; k < min_u64((part + 1) * LANES, total); k++)
                chosen[all.count++] = k;
    return all.count ? scatter_view_among(evaluation_view_at(e, all), s->node, targets)->points
                     : all;
}

static bool add_terms(void *context, struct evaluation *e, struct error *err) {
    (void)err;
    struct scatter *s = context;
    const struct cut *cut = &s->values->stages.cuts[s->node];
    const uint64_t *all = NULL;
    struct points points = points_within_reach(s, e, &all);
    if (points.count == 0)
        return true;
    uint64_t *chosen = arena_alloc(&e->arena, points.count, sizeof *chosen);
    size_t *places = arena_alloc(&e->arena, points.count, sizeof *places), count = 0;
    for (size_t k = 0; k < points.count; k++)
        if (all[k] >= s->targets[0] && all[k] <= s->targets[s->count - 1]) {
            places[count] = find_target(s, all[k], count ? places[count - 1] : 0);
            chosen[count++] = points.chosen[k];
        }
    points.chosen = chosen;
    points.count = count;
    struct walk walk;
    for (walk_open(&walk, evaluation_view_at(e, points), cut->terms, leniency_at(s->slot));
         walk_next(&walk);) {
        const size_t *own = places + walk.first;
        for (size_t lane = 0; lane < walk.strict.count;) {
            size_t run = own[lane] / SUMS_PER_LOCK;
            pthread_mutex_lock(&s->locks[run % LOCKS]);
            for (; lane < walk.strict.count && own[lane] / SUMS_PER_LOCK == run; lane++)
                walk_add_lanes(&walk, &cut->reduction, lane, lane + 1, &s->terms[own[lane]]);
            pthread_mutex_unlock(&s->locks[run % LOCKS]);
        }
    }
    return true;
}

/* What an element held before is one more term. */
static struct leaf_bounds sums_of(struct scatter *s, int slot) {
    const struct cut *cut = &s->values->stages.cuts[s->node];
    enum dtype dtype = cut->reduction.type;
    s->slot = slot;
    s->has_failed |= !for_each_box(s->values, NULL, add_terms, s, s->err);
    if (!s->bounds[slot]) /* No later batch is larger. */
        s->bounds[slot] = xcalloc(s->count, sizeof *s->bounds[slot]);
    s->has_bounds[slot] = true;
#pragma omp parallel for
    for (size_t k = 0; k < s->count; k++) {
        number held =
            dtype_decode(dtype, dtype_load(dtype, s->values->before[s->tensor], s->targets[k]));
        double value = (double)held;
        if (dtype_is_float(dtype))
            terms_add_floats(&s->terms[k], &cut->reduction, &value, &value, &value, 1);
        else
            terms_add(&s->terms[k], &cut->reduction, interval_of(held), value);
        s->bounds[slot][k] = terms_bound(&s->terms[k], &cut->reduction, leniency_at(slot).level, 1);
        s->terms[k] = (struct terms){0};
    }
    return (struct leaf_bounds){s->bounds[slot], NULL};
}

static struct leaf_bounds scatter_bounds(void *context, int node, struct leniency leniency) {
    (void)node;
    struct scatter *s = context;
    int slot = leniency_slot(leniency);
    return s->has_bounds[slot] ? (struct leaf_bounds){s->bounds[slot], NULL} : sums_of(s, slot);
}

/* The last stage is the sum itself. */
static bool judge_sums(struct scatter *s, const _Atomic uint64_t *written) {
    struct stages *stages = &s->values->stages;
    const struct tensor *tensor = &stages->c->tensors[s->tensor];
    struct program program = {.nodes = &(struct node){.op = NODE_SUM, .type = tensor->dtype},
                              .node_count = 1};
    for (int t = 0; t < MAX_TENSORS; t++)
        program.results[t] = t == s->tensor ? 0 : -1;
    const struct stage *stage = stages_add(stages, &program, &stages->boxes);
    uint64_t total = shape_count(&tensor->layout.shape);
    s->targets = xcalloc(min_u64(total, SUMS_AT_ONCE), sizeof *s->targets);
    s->terms = xcalloc(min_u64(total, SUMS_AT_ONCE), sizeof *s->terms);
    s->reaches = xcalloc(stages_box_count(stages), sizeof(struct reach *));
    for (int k = 0; k < LOCKS; k++)
        pthread_mutex_init(&s->locks[k], NULL);
    for (uint64_t next = 0; next < total && !s->has_failed;) {
        for (s->count = 0; next < total && s->count < SUMS_AT_ONCE; next++)
            if (survey_has(written, next))
                s->targets[s->count++] = next;
        struct arena scratch = {0};
        struct chunk chunk = {.count = s->count,
                              .indices = s->targets,
                              .earlier = &(struct earlier_stages){scatter_bounds, s}};
        chunk.outputs[s->tensor] =
            gather_elements(s->after, dtypes[tensor->dtype].bytes, s->targets, s->count, &scratch);
        formula_checker_feed_stage(s->checker, &stage->c, &stage->analysis, &chunk);
        arena_free(&scratch);
        memset(s->has_bounds, 0, sizeof s->has_bounds);
    }
    for (int k = 0; k < LOCKS; k++)
        pthread_mutex_destroy(&s->locks[k]);
    for (int slot = 0; slot < LENIENCIES; slot++)
        free(s->bounds[slot]);
    for (uint64_t box = 0; box < stages_box_count(stages); box++)
        free(s->reaches[box]);
    free(s->reaches);
    free(s->terms);
    free(s->targets);
    return !s->has_failed;
}

static void judge_untouched(const struct scatter *s, const _Atomic uint64_t *written) {
    const struct tensor *tensor = &s->values->stages.c->tensors[s->tensor];
    const char *before = s->values->before[s->tensor], *after = s->after;
    size_t bytes = (size_t)dtypes[tensor->dtype].bytes;
    uint64_t total = shape_count(&tensor->layout.shape);
#pragma omp parallel for
    for (uint64_t start = 0; start < total; start += 64) {
        uint64_t end = min_u64(start + 64, total);
        if (written[start / 64] == UINT64_MAX ||
            memcmp(before + start * bytes, after + start * bytes, (end - start) * bytes) == 0)
            continue;
        for (uint64_t k = start; k < end; k++) {
            uint64_t was = dtype_load(tensor->dtype, before, k);
            uint64_t is = dtype_load(tensor->dtype, after, k);
            if (was != is && !survey_has(written, k))
                formula_checker_add_unnamed(s->checker, s->tensor, k,
                                            dtype_decode(tensor->dtype, was),
                                            dtype_decode(tensor->dtype, is));
        }
    }
}

bool judge_scatter(struct case_values *values, int t, const struct survey *survey,
                   struct formula_checker *checker, struct error *err) {
    const struct program *program = values->stages.c->program;
    struct scatter s = {
        values,  t,         program->results[t], case_values_read(values, t, true, err),
        checker, .err = err};
    if (!s.after)
        return false;
    judge_untouched(&s, survey->written[t]);
    if (program->nodes[s.node].op == NODE_SCATTER_ADD)
        return judge_sums(&s, survey->written[t]);
    return for_each_box(values, &values->stages.cuts[s.node].grouping, judge_assigned, &s, err);
}
