/* Judges the values that a case produced, a chunk at a time. Guards and poison are the runner's. */
#pragma once

#include "ops/case.h"
#include "result/result.h"

enum { CHUNK_ELEMENTS = 1 << 18 };

/* Logical elements [start, start + count) of every tensor, broadcast to the case's shape and
 * contiguous. A bit mask comes as one bool a byte. `start` is a multiple of CHUNK_ELEMENTS. */
struct chunk {
    uint64_t start;
    size_t count;
    const void *inputs[MAX_TENSORS];  /* By tensor index, as before the kernel ran. */
    const void *outputs[MAX_TENSORS]; /* As after. */

    /* A stage of a formula with reductions or subscripts takes any elements, in any order, and
     * lacks the inputs that have no one value there. These are NULL for other chunks. */
    const uint64_t *elements; /* The logical index of each in the case, where the stage needs it. */
    const uint64_t *indices;  /* The same in the outputs. */
    const struct earlier_stages *earlier;
};

static inline uint64_t chunk_element(const struct chunk *chunk, size_t position) {
    return chunk->elements ? chunk->elements[position] : chunk->start + position;
}

static inline uint64_t chunk_index(const struct chunk *chunk, size_t position) {
    return chunk->indices ? chunk->indices[position] : chunk->start + position;
}

/* The checksum of the outputs is the sum of this over the chunks, which may each hold only some of
 * the outputs. */
uint64_t checksum_chunk(const struct bench_case *c, const struct chunk *chunk);

struct checker;

/* `resident_threads` is the device's; `launched_threads` is the kernel's grid × block, a likely
 * period for repeated draws. NULL on failure. */
struct checker *checker_create(const struct bench_case *c, uint64_t resident_threads,
                               uint64_t launched_threads, struct error *err);
/* Each chunk once, in any order, from any OpenMP thread while others do. */
void checker_feed(struct checker *checker, const struct chunk *chunk);
/* Adds its findings to `result->check`. Fails when the case has no right answer: an integer zero
 * divisor, named by its first index. */
bool checker_finish(struct checker *checker, struct result *result, struct error *err);
void checker_destroy(struct checker *checker);
