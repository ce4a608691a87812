/* The stages within one box. Each bound is worked out when a later stage first asks for it, so a
 * looser level costs nothing unless some element needs it. */
#pragma once

#include "check/formula/element.h"
#include "check/stages/staged_check.h"
#include "check/stages/stages.h"

#include <stdatomic.h>

/* The levels, and `eager` once more for when it narrows. */
enum { LENIENCIES = ACCURACY_NONE + 1 };

/* What all boxes share. */
struct case_values {
    struct stages stages;
    const struct tensor_reader *reader;
    const void *before[MAX_TENSORS]; /* The whole of each tensor that has subscripts, or NULL. */
    /* By node: the bounds of a reduction that has a pass, in C order. */
    const struct bound *(*passed)[LENIENCIES];
    atomic_bool lacks_leniency; /* A box wanted one of those that has not been worked out. */
    struct arena arena;
};

/* A fault to try out in the reductions of one group, to see whether it explains a kernel. */
struct suspicion {
    enum { SUSPECT_DROPPED, SUSPECT_DOUBLED, SUSPECT_DIVISOR, SUSPECT_ZERO_MAXIMUM } fault;
    int node;          /* The reduction, or -1 for all of them. */
    size_t first, end; /* The terms that are dropped or doubled. */
};

struct evaluation {
    struct case_values *values;
    struct box box;
    uint64_t ordinal;                          /* Of the box, under for_each_box. */
    const struct suspicion *suspicion;         /* Mostly NULL. */
    const void *inputs[MAX_TENSORS];           /* Their elements in the box, in C order. */
    const struct bound *(*bounds)[LENIENCIES]; /* By node; in the stages' order. */
    struct view_of_points *views;
    struct arena arena;
};

/* The box as the stages with the same points see it. */
struct view_of_points {
    struct evaluation *evaluation;
    struct points points;
    struct chunk chunk;
    struct earlier_stages earlier;
    const uint64_t **places; /* By node, into its bounds. */
    struct view_of_points *next;
};

/* Reads the inputs. Call evaluation_close either way. */
bool evaluation_open(struct evaluation *evaluation, struct case_values *values, struct box box,
                     struct error *err);
void evaluation_close(struct evaluation *evaluation);

/* At one point for each group that meets the box, and at points of the caller's choice. */
struct view_of_points *evaluation_view(struct evaluation *evaluation,
                                       const struct grouping *grouping);
struct view_of_points *evaluation_view_at(struct evaluation *evaluation, struct points points);
/* The view's chunk, with all that the stage reads. */
struct chunk *view_chunk(struct view_of_points *view, const struct stage *stage);
/* A tensor's elements at the points. It must be constant over their groups. NULL on failure. */
const void *view_read(struct view_of_points *view, int tensor, bool is_after, struct error *err);

/* A stage, evaluated a strip at a time. */
struct walk {
    struct strip strict, looser;
    const struct strip *strip; /* The one at the wanted level. */
    struct leniency leniency;
    size_t first; /* Of the strip's points. */
    struct outcome *outcomes;
};

/* for (walk_open(&walk, ...); walk_next(&walk);), which frees the walk at its end. */
void walk_open(struct walk *walk, struct view_of_points *view, const struct stage *stage,
               struct leniency leniency);
bool walk_next(struct walk *walk);
/* One of the stage's results at one lane. False where it has no right answer. */
bool walk_result(struct walk *walk, int result, size_t lane, struct interval *set,
                 struct undefined *undefined);
/* Adds the stage's one result at lanes [first, end). */
void walk_add_lanes(struct walk *walk, const struct reduction *reduction, size_t first, size_t end,
                    struct terms *terms);

/* The terms of each group of a reduction that meets the box, in the stages' order. The caller frees
 * them. */
struct terms *evaluation_terms(struct evaluation *evaluation, int node, struct leniency leniency);
int leniency_slot(struct leniency leniency);
struct leniency leniency_at(int slot);

/* gather.c */

/* The logical index of the element that the subscripts name, or -1 and the first that is outside.
 */
int64_t subscripts_locate(const struct bench_case *c, int tensor, const int64_t *subscripts,
                          struct undefined *stray);
/* The subscripts of a lane, as the formula is written. False where they have no right answer. */
bool subscripts_at(struct walk *walk, int rank, size_t lane, int64_t *subscripts,
                   struct undefined *undefined);
struct bound bound_of_element(enum dtype dtype, const void *elements, uint64_t index);
const struct bound *gather_bounds(struct evaluation *evaluation, int node,
                                  struct leniency leniency);
