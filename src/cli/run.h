/* What `bench` and `verify` share: everything, but for the stopwatch. */
#pragma once

#include "cli/checkpoint.h"
#include "cli/progress.h"

#include <pthread.h>

/* What holds for all the devices. */
struct run {
    const struct options *options;
    struct case_list list;
    struct destinations destinations;
    struct compare_options gate;
    struct run_settings settings;
    struct ranks ranks;
    struct device_choice choice;

    struct progress progress;
    pthread_mutex_t progress_lock;
};

/* One device's part in a run. */
struct lane {
    struct run *run;
    struct session session;
    struct report baseline;
    struct comparison comparison;
    struct checkpoint checkpoint;

    bool is_open;
    bool stopped; /* By `err`, before all its cases had run. */
    struct error err;
    pthread_t thread;
};

/* run.c */

enum exit_status run_cases(const struct options *options, bool timed);

/* lane.c */

/* Call lane_free after it, whatever else has happened. */
void lane_start(struct lane *lane, struct run *run, struct device_choice choice);
/* These two are threads' bodies, and may set `stopped`. */
void *lane_open(void *lane);
void *lane_run(void *lane);
/* Finds what would go wrong with the baseline, the reports or the folders, before any case runs. */
bool lane_prepare(struct lane *lane, struct error *err);
/* Holds the report against the baseline, and returns what there is to show. */
struct subject lane_conclude(struct lane *lane);
enum exit_status lane_status(const struct lane *lane);
void lane_free(struct lane *lane);
