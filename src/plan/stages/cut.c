/* Which stage finds each reduction, and which writes the outputs. */
#include "base/integer.h"
#include "base/list.h"
#include "plan/stages/stage.h"

static unsigned whole_dimensions(const struct grouping *grouping) {
    unsigned whole = 0;
    for (int d = 0; d < MAX_RANK; d++)
        whole |= (unsigned)(grouping->lengths[d] == WHOLE_AXIS) << d;
    return whole;
}

/* The mean of a loss for each row needs no walk along the rows. */
static unsigned skipped_by_reduction(const struct stages *stages, int node) {
    const struct program *program = stages->gen->c->program;
    return whole_dimensions(&stages->groups[node].constant) &
           ~whole_dimensions(&program->groupings[program->nodes[node].slot]);
}

static unsigned skipped_by_outputs(const struct bench_case *c) {
    unsigned skipped = ~0U;
    for (int t = 0; t < c->tensor_count; t++) {
        if (!stage_writes_tensor(c, t))
            continue;
        if (tensor_is_scattered(c, t))
            return 0;
        struct grouping shared = tensor_grouping(&c->tensors[t], &c->shape);
        skipped &= whole_dimensions(&shared);
    }
    return skipped;
}

/* Of the reductions whose terms are known, the one with the largest groups. The smallest then come
 * last, in the stage that writes the outputs, where they fit in registers. */
static int next_reduction(const struct bench_case *c, const bool *is_found, bool *waits) {
    int next = NO_NODE;
    uint64_t largest = 0;
    for (int k = 0; k < c->program->node_count; k++) {
        const struct node *node = &c->program->nodes[k];
        waits[k] = false;
        for (int a = 0; a < node->argument_count; a++)
            waits[k] |= waits[node->arguments[a]];
        if (!node_ops[node->op].reduces || is_found[k] || waits[k])
            continue;
        struct shape first = grouping_first(&c->program->groupings[node->slot], &c->shape);
        if (next == NO_NODE || shape_count(&first) > largest) {
            next = k;
            largest = shape_count(&first);
        }
        waits[k] = true;
    }
    return next;
}

/* Gives the stage every reduction over its groups that needs no later stage and at most
 * `most_passes`. Returns whether that leaves none. */
static bool number_passes(const struct stages *stages, struct stage *stage, const bool *is_found,
                          int most_passes) {
    enum { LATER = INT32_MAX };
    const struct program *program = stages->gen->c->program;
    struct arena *arena = &stages->gen->plan->arena;
    int *known_after = arena_alloc(arena, (size_t)program->node_count, sizeof *known_after);
    stage->passes = arena_alloc(arena, (size_t)program->node_count, sizeof *stage->passes);
    stage->pass_count = 0;
    bool takes_all = true;
    for (int k = 0; k < program->node_count; k++) {
        const struct node *node = &program->nodes[k];
        for (int a = 0; a < node->argument_count; a++)
            if (known_after[node->arguments[a]] > known_after[k])
                known_after[k] = known_after[node->arguments[a]];
        if (!node_ops[node->op].reduces || is_found[k])
            continue;
        int before = known_after[k] - (stage_online_leader(program, stage, k) != NO_NODE);
        bool joins = before < most_passes && skipped_by_reduction(stages, k) == stage->skipped &&
                     groupings_equal(&program->groupings[node->slot], &stage->grouping);
        known_after[k] = joins ? before + 1 : LATER;
        stage->passes[k] = joins ? before + 1 : 0;
        if (stage->passes[k] > stage->pass_count)
            stage->pass_count = stage->passes[k];
        takes_all &= joins;
    }
    return takes_all;
}

static void complete(struct stages *stages, struct stage *stage) {
    stage_arrange(stages, stage);
    stage_choose_teams(stages->gen, stage);
}

/* In an empty case, an output may have elements where the stage has no groups. */
static bool reaches_outputs(const struct bench_case *c, const struct stage *stage) {
    return c->count > 0 && !(stage->skipped & ~skipped_by_outputs(c));
}

static void add_split_stages(struct stages *stages, struct stage stage, const bool *is_found) {
    const struct bench_case *c = stages->gen->c;
    bool is_last = number_passes(stages, &stage, is_found, 1);
    stage.kind = STAGE_PARTS;
    stage.writes_outputs = false;
    complete(stages, &stage);
    *LIST_ADD(&stages->gen->plan->arena, stages->list, stages->count) = stage;

    stage.kind = STAGE_COMBINE;
    stage.writes_outputs = is_last && reaches_outputs(c, &stage);
    complete(stages, &stage);
    bool needs_elements = false;
    for (int t = 0; t < c->tensor_count && stage.writes_outputs; t++)
        needs_elements |= c->tensors[t].is_output && !stage.is_constant[c->program->results[t]];
    for (int k = 0; k < stage.operand_count; k++)
        needs_elements |=
            stage.operands[k].is_written && !stage_stores_by_group(&stage, &stage.operands[k]);
    if (needs_elements) {
        stage.writes_outputs = false;
        complete(stages, &stage);
    }
    *LIST_ADD(&stages->gen->plan->arena, stages->list, stages->count) = stage;
}

static void add_stages_for(struct stages *stages, int reduction, const bool *is_found) {
    const struct bench_case *c = stages->gen->c;
    struct stage stage = {.grouping = c->program->groupings[c->program->nodes[reduction].slot],
                          .skipped = skipped_by_reduction(stages, reduction)};
    stage.writes_outputs = number_passes(stages, &stage, is_found, c->program->node_count) &&
                           reaches_outputs(c, &stage);
    complete(stages, &stage);
    if (!stage.teams.is_resident && c->impl == IMPL_TUNED && c->count > 0) {
        stage.is_online = true;
        number_passes(stages, &stage, is_found, c->program->node_count);
    }
    stage.parts = stage_choose_parts(stages->gen, &stage);
    if (stage.parts > 1)
        add_split_stages(stages, stage, is_found);
    else
        *LIST_ADD(&stages->gen->plan->arena, stages->list, stages->count) = stage;
}

void cut_into_stages(struct stages *stages) {
    const struct bench_case *c = stages->gen->c;
    struct arena *arena = &stages->gen->plan->arena;
    size_t node_count = (size_t)c->program->node_count;
    bool *is_found = arena_alloc(arena, node_count, sizeof *is_found);
    bool *waits = arena_alloc(arena, node_count, sizeof *waits);
    for (int next; (next = next_reduction(c, is_found, waits)) != NO_NODE;) {
        add_stages_for(stages, next, is_found);
        const struct stage *last = &stages->list[stages->count - 1];
        if (last->writes_outputs)
            return;
        for (size_t k = 0; k < node_count; k++)
            is_found[k] |= last->passes[k] > 0;
    }
    struct stage stage = {.grouping = grouping_single(),
                          .skipped = skipped_by_outputs(c),
                          .writes_outputs = true,
                          .passes = arena_alloc(arena, node_count, sizeof *stage.passes)};
    complete(stages, &stage);
    *LIST_ADD(arena, stages->list, stages->count) = stage;
}
