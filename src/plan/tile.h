/* The shape of a tile: a box in which the output and every staged input have long runs. */
#pragma once

#include "plan/route.h"

/* A track's dimensions in its own memory order, fastest first, without those it does not move in.
 */
struct memory_order {
    int count;
    int dimensions[MAX_RANK];
};

struct tile {
    const struct space *space;
    int64_t sizes[MAX_RANK];  /* Along each dimension of the space. */
    bool staged[MAX_TENSORS]; /* Goes through shared memory. */
    /* Along this one dimension, tiles lie `step` apart and start `length` early. */
    struct {
        int dimension;
        int64_t length, step;
    } apron;
};

/* Some of a tile's dimensions as a walk, with the space's dimension behind each. */
struct tile_walk {
    struct walk walk;
    int sources[MAX_RANK];
};

struct memory_order memory_order_of(const struct walk *walk, int track);

/* Marks the inputs that would waste memory traffic if read in the output's order. False for none.
 */
bool tile_choose_staged(struct tile *tile, const struct bench_case *c);
/* Grows the box to at most `volume` elements. */
void tile_choose_sizes(struct tile *tile, const struct bench_case *c, int64_t volume, int vector);
/* Lets tiles overlap, where that is cheap and spares the output partly written sectors. */
void tile_choose_apron(struct tile *tile, const struct bench_case *c);
int64_t tile_step(const struct tile *tile, int dimension);
int64_t tile_apron(const struct tile *tile, int dimension);

/* How many of the track's dimensions, in its own order, make up one run within the tile. */
int tile_run_rank(const struct tile *tile, const struct memory_order *order, int track,
                  int64_t largest_gap);
/* The dimensions order[first] up to order[end], at the tile's sizes. */
struct tile_walk tile_walk_of(const struct tile *tile, const struct memory_order *order, int first,
                              int end);
/* From tile to tile. */
struct tile_walk tile_grid(const struct tile *tile, const struct bench_case *c,
                           uint64_t cache_bytes);
