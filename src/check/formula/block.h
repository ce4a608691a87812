/* The quick reference: a program evaluated node by node over a block of elements. Values stay exact
 * until something inexact appears, and are intervals from there on. An element that this cannot
 * settle is marked doubtful, and left to element.h. */
#pragma once

#include "check/check.h"
#include "check/formula/lanes.h"

/* One node's results. They may lie in another node's storage. */
struct values {
    /* Floats. While they are exact, `low` and `high` are one array. A NaN is at both ends. */
    const double *low, *high;
    const double *best;       /* In double precision, without the roundings to f32. */
    const uint64_t *integers; /* Integers and bools, as in integer_math.h. Always exact. */
};

union storage {
    struct {
        double low[LANES], high[LANES], best[LANES];
    };
    uint64_t integers[LANES];
};

struct block {
    const struct bench_case *c;
    const struct chunk *chunk;
    size_t first, count;    /* Within the chunk. */
    struct values *values;  /* By node. */
    union storage *storage; /* The same. */
    bool has_doubts, is_doubtful[LANES];
};

/* Evaluates elements [first, first + count) of the chunk. The first call has the largest count. */
void block_evaluate(struct block *block, size_t first, size_t count);

/* The parts of that. Each fills `storage` as it needs and returns the node's values. */
struct values block_leaf(const struct block *block, const struct node *node,
                         union storage *storage);
struct values block_cast(struct block *block, const struct node *node, union storage *storage);
struct values block_float(struct block *block, const struct node *node, union storage *storage);

/* Between two infinite ends a NaN may hide, as zero times infinity; and a function that is NaN at
 * both may be a number in between. */
void block_doubt_unbounded(struct block *block, const struct values *values);

/* Pulls `best` into the interval, after a step at which the two may have parted ways. */
void block_confine_best(size_t count, const double *best, struct values *values,
                        union storage *storage);

static inline const struct values *block_argument(const struct block *block,
                                                  const struct node *node, int position) {
    return &block->values[node->arguments[position < node->argument_count ? position : 0]];
}

static inline bool values_are_exact(const struct values *values) {
    return values->low == values->high;
}

/* Marks each lane k for which `condition` holds. That is rare, so a vector loop looks first. */
#define DOUBT_WHERE(block, condition)                                                              \
    do {                                                                                           \
        uint64_t any = 0;                                                                          \
        size_t lanes = (block)->count;                                                             \
        _Pragma("omp simd reduction(| : any)") for (size_t k = 0; k < lanes; k++) any |=           \
            (condition) ? UINT64_MAX : 0;                                                          \
        for (size_t k = 0; any && k < lanes; k++)                                                  \
            (block)->is_doubtful[k] |= (condition);                                                \
        (block)->has_doubts |= any != 0;                                                           \
    } while (0)

/* The true values of a float node that is stored, from before the rounding of the store. */
const double *block_unrounded(const struct block *block, int node);
