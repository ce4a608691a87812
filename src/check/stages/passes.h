/* Walks over all of a case's boxes. */
#pragma once

#include "check/formula/formula_check.h"
#include "check/stages/evaluation.h"

/* passes.c */

void case_values_open(struct case_values *values, const struct bench_case *c,
                      const struct tensor_reader *reader);
void case_values_close(struct case_values *values);
/* A whole tensor, packed in the arena of `values`. NULL on failure. */
const void *case_values_read(struct case_values *values, int tensor, bool is_after,
                             struct error *err);
/* Reads the tensors that have subscripts, and runs the passes at `strict`, unless that is done. */
bool case_values_complete(struct case_values *values, struct error *err);
/* Runs the passes at every other leniency. */
bool case_values_loosen(struct case_values *values, struct error *err);

typedef bool box_task(void *context, struct evaluation *evaluation, struct error *err);
/* On all cores. With `owners`, only the boxes in which one of those groups starts. */
bool for_each_box(struct case_values *values, const struct grouping *owners, box_task *task,
                  void *context, struct error *err);

/* survey.c */

/* Which elements the subscripts touch: a bit for each, by tensor. NULL for the other tensors. */
struct survey {
    _Atomic uint64_t *read[MAX_TENSORS], *written[MAX_TENSORS];
};

/* Fails as staged_check_subscripts does. The bits lie in the arena of `values`. */
bool survey_subscripts(struct case_values *values, struct survey *survey, struct error *err);

static inline bool survey_has(const _Atomic uint64_t *bits, uint64_t index) {
    return bits[index / 64] >> index % 64 & 1;
}

/* Those of the view's points at which a scatter writes, and in `targets` where each one does. */
struct view_of_points *scatter_view_among(struct view_of_points *all, int node,
                                          const uint64_t **targets);
/* The same for all points of the box. */
struct view_of_points *scatter_view(struct evaluation *evaluation, int node,
                                    const uint64_t **targets);

/* outputs.c */

/* A mismatch shows the inputs that have one value at its point, even those of earlier stages. */
struct chunk *chunk_to_judge(struct view_of_points *view, const struct stage *stage);
/* Judges the elements of a stage's outputs that start in the box. */
bool judge_stage(struct evaluation *evaluation, const struct stage *stage,
                 struct formula_checker *checker, struct error *err);

/* scatter.c */

/* Judges a tensor that is assigned through subscripts. */
bool judge_scatter(struct case_values *values, int tensor, const struct survey *survey,
                   struct formula_checker *checker, struct error *err);

/* blocks.c */

/* Adds to each mismatch of a quantiser its block's maximum, and what was stored, with its bits. */
bool describe_blocks(struct case_values *values, struct result *result, struct error *err);

/* cause.c */

/* The coordinates in the case of the first element behind an output's. False for a scatter. */
bool element_behind(const struct bench_case *c, const struct fault *fault, int64_t *coordinates);
/* Adds to each mismatch its row's kind of data, and to the first a likely cause, if one shows. */
bool explain_mismatches(struct case_values *values, struct result *result, struct error *err);
