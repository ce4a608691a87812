/* The parent's half of the sweep: its state, and the running of one variant. */
#pragma once

#include "sweep/sweep.h"

struct sweep {
    struct constraints constraints; /* Gains each `requires` that a failure or a limit calls for. */
    const struct sweep_options *options;
    uint64_t largest_passed; /* Elements. */
    uint64_t known_kinds;    /* Of the failures that are reported, and that nothing covers. */
    bool is_stopped;
    double end_seconds; /* On clock_seconds; INFINITY without --sweep-time. */

    /* While a failure is being explored. */
    double deadline_seconds; /* On clock_seconds; 0 otherwise. */
    int timeouts_left;
    bool worker_is_new;
};

/* A variant and what became of it. Starts as {0}. */
struct probe {
    struct variant variant;
    struct result result;
    /* The result's first fault of a kind that is not yet known. NULL for an error with no fault. */
    const struct fault *fault;
    bool is_the_case; /* The case itself failed, and nothing smaller has. */
};

/* The code accepted the variant in those before PROBE_DECLINED. */
enum probe_status {
    PROBE_PASSED,       /* Or it has only mismatches of known kinds, which hide no other fault. */
    PROBE_FAILED,       /* In a new way. */
    PROBE_FAILED_AGAIN, /* In a known way. */
    PROBE_DECLINED,     /* It has met one of the code's limits. */
    PROBE_SKIPPED,      /* The device cannot run it. */
    PROBE_VOID, /* The code or the formula cannot take such a param, stride or emptiness at all. */
    PROBE_NOT_RUN, /* Time is up. */
};

/* One bit for each kind of fault, each kind of mismatch, and NULL. */
uint64_t failure_kind(const struct fault *fault);

/* The caller frees `probe->result`. */
enum probe_status sweep_probe(struct sweep *sweep, const struct variant *variant,
                              struct probe *probe);

/* The same, for the status alone. */
enum probe_status sweep_try(struct sweep *sweep, const struct variant *variant);

/* Has the worker compile the kernels of all these variants at once. */
void sweep_compile(struct sweep *sweep, const struct variant *variants, size_t count);

/* Gives the probes that follow this long in all, and few and short time-outs. */
void sweep_allow(struct sweep *sweep, double seconds);

/* Goes back to the case's own values and params, where the failure shows with those too. */
void sweep_drop_needless_data(struct sweep *sweep, struct probe *failure);
/* Replaces a failure by the simplest one of its kind that time allows. */
void sweep_shrink(struct sweep *sweep, struct probe *failure);
