/* The bookkeeping of the known random streams: which words a call uses, and how far it moves the
 * offset. `resident_threads` is the device's, used where the case names no GPU to imitate. */
#pragma once

#include "ops/case.h"

enum { NATIVE_OFFSET_STEP = 256 };

/* A part of a tensor that PyTorch handles as one launch. */
struct torch_piece {
    uint64_t start, count; /* In the output's memory order. */
    uint64_t threads;      /* T */
    uint64_t offset;
};

struct torch_layout {
    const struct torch_piece *pieces; /* None when nothing is drawn. Of randperm: its keys. */
    size_t piece_count;
    int lanes;               /* L: draws from one Philox block. */
    int width;               /* Dropout's V; 1 for every other op. */
    int order[MAX_RANK];     /* The dimensions as the stream counts them, slowest first. */
    uint64_t shuffle_offset; /* randperm: where its ties draw. */
    uint64_t offset_after;
};

/* A bernoulli that takes p from a tensor, which PyTorch lays out in a way of its own. */
bool stream_has_tensor_chance(const struct bench_case *c);

/* For the torch and apex streams. */
struct torch_layout stream_torch_layout(const struct bench_case *c, uint64_t resident_threads,
                                        struct arena *arena);

/* randint's and random_bits' values are low + [0, range), where a range of 0 is 2^64. */
struct integer_range {
    uint64_t low; /* Two's complement. */
    uint64_t range;
};

/* On the torch stream, a floating dtype pulls the bounds in. */
struct integer_range stream_integer_range(const struct bench_case *c);

/* The bits of the keys that randperm sorts by. */
int stream_key_bits(const struct bench_case *c);

/* For every stream but STREAM_ANY, where only the plan can tell. */
uint64_t stream_offset_after(const struct bench_case *c, uint64_t resident_threads);
