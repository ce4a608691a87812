/* A case's index space, with its dimensions reordered and merged, and ways to walk through it. */
#pragma once

#include "ops/case.h"

/* A track is something that moves along with the elements: each tensor, and the logical index. */
enum { TRACK_INDEX = MAX_TENSORS, TRACK_COUNT };

struct dimension {
    int64_t extent;
    int64_t strides[TRACK_COUNT];
};

/* Nested loops, the fastest first. None has an extent of 1. */
struct walk {
    int rank;
    struct dimension dimensions[MAX_RANK];
};

struct space {
    struct walk walk;
    /* Where the walk starts, in elements: from the element whose coordinates are all zero, and
     * from the buffer's aligned start. */
    int64_t displacements[TRACK_COUNT], origins[TRACK_COUNT];
    int lead; /* The output that sets the order. */
};

struct space_request {
    const int *index_order; /* How the index counts, slowest first. NULL when it is not needed. */
    /* The walk follows the lead's memory, unless one of these is set. */
    bool in_index_order, in_logical_order;
};

extern const int logical_order[MAX_RANK];

struct space space_of_case(const struct bench_case *c, struct space_request request);

/* Whether 32 bits hold every position and offset, with room for `margin` more. */
bool space_fits_32_bits(const struct bench_case *c, uint64_t margin);

bool tensor_is_broadcast(const struct bench_case *c, int tensor);

/* Adds a slower loop, unless its extent is 1. */
void walk_add(struct walk *walk, struct dimension dimension);
/* Its dimensions from `first` up to `end`. */
struct walk walk_part(const struct walk *walk, int first, int end);
int64_t walk_count(const struct walk *walk);
int64_t walk_offset(const struct walk *walk, int track, int64_t position);
/* How many of the first dimensions the track crosses at one even step. */
int walk_even_rank(const struct walk *walk, int track);
