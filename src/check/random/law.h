/* A random op's law: the probability distribution of each element, whatever the stream. */
#pragma once

#include "check/check.h"
#include "check/random/slice.h"
#include "ops/stream.h"

/* The least and the greatest value of the dtype that may appear. Both are NaN where a tensor holds
 * a parameter outside the op's domain, which promises nothing. */
struct support {
    double least, greatest;
};

struct law {
    const struct bench_case *c;
    enum op_kind kind;
    int out;
    enum dtype dtype, working;
    int drawn;              /* The tensor that holds the draws: dropout's mask, else `out`. */
    enum dtype drawn_dtype; /* u8 for bool, whose bytes may hold anything. */
    /* The op's parameters, such as mean and std: each from a tensor or, where that is -1, a param.
     */
    int tensors[2];
    double params[2];
    struct support support;        /* If no parameter is a tensor. */
    struct integer_range integers; /* Of randint, random_bits and randperm. */
};

/* At most SLICE elements of a chunk, from its element `at` on. */
struct slice {
    const struct chunk *chunk;
    size_t at, count;
    uint64_t start;
    double params[2][SLICE];
    union {
        struct {
            double drawn[SLICE];
            double least[SLICE], greatest[SLICE]; /* Each element's support. */
        };
        uint64_t offsets[SLICE]; /* A law of integers: each value less the least. */
    };
};

struct law law_of(const struct bench_case *c);
/* Moves the slice to `at`, which must be 0 the first time. */
void law_read_slice(const struct law *law, const struct chunk *chunk, size_t at,
                    struct slice *slice);
const void *slice_input(const struct law *law, const struct slice *slice, int tensor);
const void *slice_output(const struct law *law, const struct slice *slice, int tensor);

bool law_varies(const struct law *law);
/* It has only one possible value. */
bool law_is_certain(const struct law *law);
/* It draws a yes or a no. */
bool law_is_of_events(const struct law *law);
/* Its support holds only whole numbers. */
bool law_is_discrete(const struct law *law);
/* It is described by `integers`, not by a support. */
bool law_is_of_integers(const struct law *law);
/* PyTorch's randint also takes ranges that a float cannot hold exactly. */
bool law_rounds_integers(const struct law *law);

/* Zeroed, for the caller to free. NULL, with a reason to skip the case, where it does not fit. */
uint64_t *scratch_words(uint64_t count, struct error *err);
