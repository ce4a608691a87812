/* A case's buffers and job on a device, and the steps of its check. */
#pragma once

#include "run/buffers.h"
#include "run/verify.h"

/* Starts as {0}. */
struct harness {
    struct device *device;
    const struct bench_case *c;
    const struct bench_case *surveyed; /* Its subscripts have passed. `c` may change for a while. */
    const struct plan *plan;
    struct loaded_job *job;
    struct buffers buffers;
    bool skips_remedy; /* As in its options. */

    /* By region: of what no launch may change, which is its guards, its gaps and its inputs. */
    uint64_t guard_digests[OPERAND_COUNT];
    bool guard_reported[OPERAND_COUNT];
    uint64_t first_digest; /* Of the outputs of the first launch, which the checker judged. */
    /* An element was left unwritten, so other elements that hold the poison were too. */
    bool found_unwritten;
    bool draws_differ;      /* Code with its own random state did not repeat its first launch. */
    bool sums_differ;       /* Nor did a float sum, whose order may vary. */
    bool first_is_wrong;    /* The checker has found a fault in the first launch. */
    struct result findings; /* Every fault but the checker's. */
};

/* harness.c */

/* Allocates, loads and writes the inputs. Call harness_close either way. */
bool harness_open(struct harness *harness, struct device *device, const struct bench_case *c,
                  const struct plan *plan, const struct buffer_demands *demands, struct error *err);
void harness_close(struct harness *harness);
/* Resets the first set, launches on it and inspects it. */
bool harness_launch(struct harness *harness, unsigned char poison, uint64_t *digest,
                    struct error *err);
/* Checks the regions that hold only inputs, and digests the others. */
bool harness_inspect(struct harness *harness, uint64_t *digest, struct error *err);

/* values.c */

/* Before the first launch: fails where a subscript is out of range, and counts the bytes that the
 * subscripts touch into the result. */
bool harness_check_subscripts(struct harness *harness, struct result *result, struct error *err);
/* Feeds the first set to a checker, which adds its findings to the result. */
bool harness_check_values(struct harness *harness, const struct verify_options *options,
                          struct result *result, struct error *err);

/* The same against another case over the same buffers, or over their first rows. */
bool harness_check_trial(struct harness *harness, const struct bench_case *trial,
                         struct result *result, struct error *err);

/* remedy.c */

/* After mismatches in a user's code: looks for a cast, a tie rule, an overflow or an order of
 * nibbles under which the same outputs pass, and puts it in the result. */
void remedy_find(struct harness *harness, struct result *result);

/* guards.c: each adds what it finds to the findings, and repairs it. */

bool guards_prepare(struct harness *harness, int region_index, struct error *err);
bool guards_check_inputs(struct harness *harness, struct error *err);
/* The scratch too. It erases the outputs. */
bool guards_check_outputs(struct harness *harness, struct error *err);

/* repeat.c: each adds what it finds to the findings. */

/* Launches again, until an output differs from the first. */
bool repeat_launches(struct harness *harness, int count, struct error *err);
/* Checks the sets that timing used, and then one more launch. */
bool repeat_after_timing(struct harness *harness, size_t set_count, struct error *err);

/* changed_inputs.c */

/* Launches a user's code on other inputs, adds its faults to the result, and restores the inputs.
 */
bool changed_inputs_check(struct harness *harness, struct result *result, struct error *err);

/* order.c: for a user's host code. */

/* Adds a FAULT_WRONG_STREAM to the findings if code that was given a stream works on another. */
bool order_check_stream(struct harness *harness, struct result *result, struct error *err);
/* Adds a FAULT_EARLY_READ if a programmatic dependent launch does not wait for its inputs. */
bool order_check_wait(struct harness *harness, struct result *result, struct error *err);
/* Call it before timing. It overwrites the first set's outputs. */
bool order_choose_timing(struct harness *harness, struct error *err);

/* verify.c */

/* The whole check, up to a verdict of `pass` or `fail`. */
bool harness_verify(struct harness *harness, const struct verify_options *options,
                    struct result *result, struct error *err);
/* Moves the findings into the result, causes first, and fails it if it has any fault. */
void harness_conclude(struct harness *harness, struct result *result);
