#include "check/stages/staged_check.h"

#include "base/integer.h"
#include "check/stages/passes.h"
#include "check/stored.h"

#include <inttypes.h>

static uint64_t count_bits(const _Atomic uint64_t *bits, const struct tensor *tensor) {
    uint64_t count = 0;
    for (uint64_t k = 0; bits && k < cdiv(shape_count(&tensor->layout.shape), 64); k++)
        count += (uint64_t)__builtin_popcountll(bits[k]);
    return count;
}

bool staged_check_subscripts(const struct bench_case *c, const struct tensor_reader *reader,
                             struct touched_counts *touched, struct error *err) {
    struct case_values values;
    struct survey survey;
    case_values_open(&values, c, reader);
    bool ok = survey_subscripts(&values, &survey, err);
    for (int t = 0; ok && t < c->tensor_count; t++) {
        touched->read[t] = count_bits(survey.read[t], &c->tensors[t]);
        touched->written[t] = count_bits(survey.written[t], &c->tensors[t]);
    }
    case_values_close(&values);
    return ok;
}

static bool judge_box(void *checker, struct evaluation *e, struct error *err) {
    const struct stages *stages = &e->values->stages;
    for (int k = 0; k < stages->output_count; k++)
        if (!judge_stage(e, stages->outputs[k], checker, err))
            return false;
    return true;
}

static bool judge_case(struct case_values *values, const struct survey *survey,
                       struct formula_checker *checker, struct error *err) {
    const struct stages *stages = &values->stages;
    const struct program *program = stages->c->program;
    struct grouping finest = grouping_whole(stages->c->shape.rank);
    for (int k = 0; k < stages->output_count; k++)
        finest = grouping_meet(&finest, &stages->outputs[k]->points);
    if (stages->output_count > 0 && !for_each_box(values, &finest, judge_box, checker, err))
        return false;
    for (int t = 0; t < stages->c->tensor_count; t++)
        if (program->results[t] >= 0 && node_ops[program->nodes[program->results[t]].op].scatters &&
            !judge_scatter(values, t, survey, checker, err))
            return false;
    return true;
}

/* Data that the config gives are left as they are, so a long sum has only its worst-case bound. */
static void note_loose_sums(const struct stages *stages, struct result *result) {
    enum { LONGEST_TIGHT_SUM = 2048 };
    struct bench_case mixed = *stages->c;
    mixed.rows.kinds = PLAIN_ROWS;
    uint64_t longest = 0;
    for (int k = 0; k < mixed.program->node_count; k++) {
        const struct node *node = &mixed.program->nodes[k];
        if (!node_ops[node->op].sums || !node_ops[node->op].reduces || node->type != DTYPE_F32)
            continue;
        struct shape group = grouping_first(&mixed.program->groupings[node->slot], &mixed.shape);
        longest = max_u64(longest, shape_count(&group));
    }
    if (longest > LONGEST_TIGHT_SUM && !mixed.is_variant && !rows_apply(&mixed))
        result_add_note(result,
                        "a sum of %" PRIu64 " terms may be off by more than one of them, and no "
                        "input takes the rows that would show a missing term; leave out the "
                        "inputs' data to check for that",
                        longest);
}

/* The passes run at `strict` alone, until some element turns out to need a looser level. */
bool staged_check(const struct bench_case *given, const struct tensor_reader *reader,
                  struct result *result, struct error *err) {
    struct arena arena = {0};
    const struct bench_case reading = case_reading_stored(given, &arena), *c = &reading;
    struct case_values values;
    struct survey survey = {0};
    /* A scatter is judged by what it names, and a stored value may change a subscript. */
    bool needs_survey = !reader->is_surveyed || c->program != given->program ||
                        program_uses(c->program, NODE_SCATTER) ||
                        program_uses(c->program, NODE_SCATTER_ADD);
    case_values_open(&values, c, reader);
    struct formula_checker *checker = formula_checker_create(c);
    bool ok = (!needs_survey || survey_subscripts(&values, &survey, err)) &&
              case_values_complete(&values, err) && judge_case(&values, &survey, checker, err);
    if (ok && values.lacks_leniency) {
        formula_checker_destroy(checker);
        checker = formula_checker_create(c);
        ok = case_values_loosen(&values, err) && judge_case(&values, &survey, checker, err);
    }
    result->check.elements = c->count;
    ok = ok && formula_checker_finish(checker, result, err) &&
         (c->is_trial ||
          (explain_mismatches(&values, result, err) && describe_blocks(&values, result, err)));
    note_loose_sums(&values.stages, result);
    formula_checker_destroy(checker);
    case_values_close(&values);
    arena_free(&arena);
    return ok;
}
