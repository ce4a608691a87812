/* What a random op promises of each element, whichever stream it draws from. */
#pragma once

#include "check/check.h"
#include "check/random/block.h"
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
    struct support support;        /* Where no tensor has a say. */
    struct integer_range integers; /* Of randint, random_bits and randperm. */
};

/* At most BLOCK elements of a chunk, from its element `at` on. */
struct block {
    const struct chunk *chunk;
    size_t at, count;
    uint64_t start;
    double params[2][BLOCK];
    union {
        struct {
            double drawn[BLOCK];
            double least[BLOCK], greatest[BLOCK]; /* Each element's support. */
        };
        uint64_t offsets[BLOCK]; /* A law of integers: each value less the least. */
    };
};

struct law law_of(const struct bench_case *c);
/* Moves the block to `at`, which must be 0 the first time. */
void law_read_block(const struct law *law, const struct chunk *chunk, size_t at,
                    struct block *block);
const void *block_input(const struct law *law, const struct block *block, int tensor);
const void *block_output(const struct law *law, const struct block *block, int tensor);

bool law_varies(const struct law *law);
/* It has only one outcome. */
bool law_is_certain(const struct law *law);
/* It draws a yes or a no. */
bool law_is_of_events(const struct law *law);
/* Its support holds only whole numbers. */
bool law_is_discrete(const struct law *law);
/* It is described by `integers`, not by a support. */
bool law_is_of_integers(const struct law *law);
/* PyTorch's randint also takes ranges that a float cannot hold exactly. */
bool law_rounds_integers(const struct law *law);
