/* The shape of a tile: a box in which the output and every staged input have long runs. */
#pragma once

#include "plan/route.h"

/* The dimensions that a track moves in, fastest first. */
struct memory_order {
    int count;
    int dimensions[MAX_RANK];
};

struct tile {
    const struct bench_case *c;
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

int64_t tile_element_bytes(const struct tile *tile, int track);
int64_t tile_step(const struct tile *tile, int dimension);
int64_t tile_apron(const struct tile *tile, int dimension);

/* A track's run within the tile, and the dimension whose growth would lengthen it, or -1. */
struct tile_run {
    int64_t bytes;
    int open_dimension;
};

struct tile_run tile_run_of(const struct tile *tile, int track);
/* The largest power of two, up to a sector's elements, that divides the output's row strides. */
int64_t tile_run_spacing(const struct tile *tile);
/* Whether neighbouring tiles write parts of one sector, which the L2 cache then has to fetch. */
bool tile_splits_sectors(const struct tile *tile);

/* How many of the track's dimensions, in its own order, make up one run within the tile. */
int tile_run_rank(const struct tile *tile, const struct memory_order *order, int track,
                  int64_t largest_gap);
/* The dimensions order[first] up to order[end], at the tile's sizes. */
struct tile_walk tile_walk_of(const struct tile *tile, const struct memory_order *order, int first,
                              int end);
/* From tile to tile. */
struct tile_walk tile_grid(const struct tile *tile, uint64_t cache_bytes);
