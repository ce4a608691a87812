/* One case set up on a device, and the steps of its check. */
#pragma once

#include "run/buffers.h"
#include "run/verify.h"

/* Starts as {0}. */
struct trial {
    struct device *device;
    const struct bench_case *c;
    const struct plan *plan;
    struct loaded_job *job;
    struct buffers buffers;

    /* A region's frame is what no launch may change: its guards, its gaps and its inputs. */
    uint64_t frame_digests[OPERAND_COUNT];
    bool frame_reported[OPERAND_COUNT];
    uint64_t first_digest; /* Of the outputs of the first launch, which the checker judged. */
    /* The poison is unlikely to be what the kernel meant to write. */
    bool poison_is_suspect;
    struct result findings; /* Every fault but the checker's. */
};

/* trial.c */

/* Allocates, loads and writes the inputs. Call trial_close either way. */
bool trial_open(struct trial *trial, struct device *device, const struct bench_case *c,
                const struct plan *plan, const struct buffer_demands *demands, struct error *err);
void trial_close(struct trial *trial);
/* Resets the first set, launches on it and surveys it. */
bool trial_launch(struct trial *trial, unsigned char poison, uint64_t *digest, struct error *err);
/* Checks the regions that hold only inputs, and digests the others. */
bool trial_survey(struct trial *trial, uint64_t *digest, struct error *err);
/* Feeds the first set to a checker, which adds its findings to the result. */
bool trial_judge(struct trial *trial, const struct verify_options *options, struct result *result,
                 struct error *err);

/* frames.c: each adds what it finds to the findings, and repairs it. */

bool frame_prepare(struct trial *trial, int region_index, struct error *err);
bool frames_check_inputs(struct trial *trial, struct error *err);
/* The scratch too. It erases the outputs. */
bool frames_check_outputs(struct trial *trial, struct error *err);

/* repeat.c: each adds what it finds to the findings. */

/* Launches again, until an output differs from the first. */
bool repeat_launches(struct trial *trial, int count, struct error *err);
/* Checks the sets that timing used, and then one more launch. */
bool repeat_after_timing(struct trial *trial, size_t set_count, struct error *err);

/* verify.c */

/* The whole check, up to a verdict of `pass` or `fail`. */
bool trial_verify(struct trial *trial, const struct verify_options *options, struct result *result,
                  struct error *err);
/* Moves the findings into the result, most telling first, and fails it if it has any fault. */
void trial_conclude(struct trial *trial, struct result *result);
