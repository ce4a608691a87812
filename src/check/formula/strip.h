/* The vectorised reference: interval arithmetic, node by node, over a strip of elements. An element
 * whose interval its ends do not determine is deferred to element.h. */
#pragma once

#include "check/check.h"
#include "check/formula/analysis.h"
#include "check/formula/bound.h"
#include "check/formula/lanes.h"
#include "check/interval.h"

/* One node's results. They may lie in another node's storage. */
struct values {
    /* Floats. While they are exact, `low` and `high` are one array. A NaN is at both ends. */
    const double *low, *high;
    const double *best;       /* The true value, as far as double precision gets it. */
    const uint64_t *integers; /* Integers and bools, as in integer_math.h. Always exact. */
};

union storage {
    struct {
        double low[LANES], high[LANES], best[LANES];
    };
    uint64_t integers[LANES];
};

struct strip {
    const struct bench_case *c;
    const struct analysis *analysis;
    enum accuracy level;
    bool narrows; /* Results as written may be rounded to the case's dtype, as `eager` allows. */
    const struct chunk *chunk;
    size_t first, count;    /* Within the chunk. */
    int lanes[LANES];       /* Above `strict`: which of the elements from `first` on it holds. */
    struct values *values;  /* By node. */
    union storage *storage; /* The same. */
    bool *is_kept;          /* The same: it has the last strip's values, as a row's mean may. */
    bool has_deferred, is_deferred[LANES];
};

void strip_open(struct strip *strip, const struct bench_case *c, const struct analysis *analysis,
                const struct chunk *chunk);
void strip_close(struct strip *strip);

/* Evaluates elements [first, first + count) of the chunk at `strict`. Nodes whose leaves have not
 * changed since the last call keep their values. */
void strip_evaluate(struct strip *strip, size_t first, size_t count);
/* Evaluates some lanes of such a strip again, at a looser level. Lane k is its lanes[k]. */
void strip_evaluate_at(struct strip *strip, enum accuracy level, const struct strip *strict,
                       const int *lanes, size_t count);

/* A node's interval, at a lane that is not deferred or for a leaf. */
struct interval strip_interval(const struct strip *strip, int node, size_t lane);
/* These two are for a leaf from an earlier stage, at any lane. */
const struct bound *strip_bound(const struct strip *strip, const struct node *node, size_t lane);
struct interval strip_staged_interval(const struct strip *strip, int position, size_t lane);
/* Whether some operation overflowed, underflowed or gave NaN. `best` may then be far off. */
bool strip_left_range(const struct strip *strip, size_t lane);

/* The parts of an evaluation. Each fills `storage` as it needs and returns the node's values. */
struct values strip_leaf(const struct strip *strip, const struct node *node,
                         union storage *storage);
struct values strip_staged(struct strip *strip, const struct node *node, union storage *storage);
struct values strip_cast(struct strip *strip, const struct node *node, union storage *storage);
struct values strip_float(struct strip *strip, const struct node *node, union storage *storage);

/* Whether a leaf has the values that it had in the strip which began at `earlier`. */
bool strip_leaf_repeats(const struct strip *strip, const struct node *node, size_t earlier);
bool strip_staged_repeats(const struct strip *strip, const struct node *node, size_t earlier);

/* Defers [-inf, inf], whose ends tell nothing of the inside: sin is NaN at both. */
void strip_defer_unbounded(struct strip *strip, const struct values *values);

/* Clamps `best` to the interval, after a step function such as floor. */
void strip_confine_best(size_t count, const double *best, struct values *values,
                        union storage *storage);

static inline const struct values *strip_argument(const struct strip *strip,
                                                  const struct node *node, int position) {
    return &strip->values[node->arguments[position < node->argument_count ? position : 0]];
}

static inline bool values_are_exact(const struct values *values) {
    return values->low == values->high;
}

/* Marks each lane k for which `condition` holds. That is rare, so a vector loop looks first. */
#define DEFER_WHERE(strip, condition)                                                              \
    do {                                                                                           \
        uint64_t any = 0;                                                                          \
        size_t lanes = (strip)->count;                                                             \
        _Pragma("omp simd reduction(| : any)") for (size_t k = 0; k < lanes; k++) any |=           \
            (condition) ? UINT64_MAX : 0;                                                          \
        for (size_t k = 0; any && k < lanes; k++)                                                  \
            (strip)->is_deferred[k] |= (condition);                                                \
        (strip)->has_deferred |= any != 0;                                                         \
    } while (0)

/* The node of an output before the store rounds it to another float type. */
static inline int node_before_store(const struct program *program, int tensor) {
    const struct node *store = &program->nodes[program->results[tensor]];
    bool rounds = store->op == NODE_CAST && dtype_is_float(store->type) &&
                  dtype_is_float(program->nodes[store->arguments[0]].type);
    return rounds ? store->arguments[0] : program->results[tensor];
}

/* A float output's true values. */
const double *strip_unrounded(const struct strip *strip, int tensor);
