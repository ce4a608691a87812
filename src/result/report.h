/* One run on one device. */
#pragma once

#include "result/device_facts.h"
#include "result/result.h"
#include "soak/record.h"

enum { REPORT_FORMAT = 1, MAX_REPORT_BYTES = 256 << 20, NO_RANK = -1 };

/* From --label KEY=VALUE. */
struct label {
    const char *key, *value;
};

struct report {
    const char *tool_version, *host, *started; /* NULL where a saved report is silent. */
    int rank;                                  /* The launcher's, or NO_RANK. */
    bool complete;
    bool fell_back; /* It ran on the CPU because no GPU was found. */
    struct label *labels;
    size_t label_count;
    struct device_facts device;
    struct result *results;
    size_t result_count;
    bool has_soak;
    struct soak soak;

    const char *path;   /* Of a saved report; otherwise NULL. */
    const char *source; /* Its bytes, for the fields that this release does not know. */
    size_t source_bytes;
    struct arena arena;
};

bool result_is_skipped_user_code(const struct result *result);
/* Whether it was timed with launches that overlap each other, and so took less than its own time.
 */
bool result_overlaps(const struct result *result);

/* An empty, incomplete report of this version, host and moment. The caller fills in `device`. */
void report_start(struct report *report, int rank);
/* Copies both. A key that is there already gets the new value. */
void report_set_label(struct report *report, const char *key, const char *value);
/* Takes over what the result owns, and leaves it {0}. */
void report_add(struct report *report, struct result *result);
/* Keeps the results whose id is wanted. */
void report_filter(struct report *report, bool (*wanted)(const void *context, const char *id),
                   const void *context);
void report_keep(struct report *report, bool (*wanted)(const struct result *));
/* What earlier runs left in the file can serve as a baseline, but says nothing of this run. */
void report_drop_kept(struct report *report);
/* Seconds since 1970, or NaN where `started` is no time. */
double report_start_time(const struct report *report);
/* Whether that lies ahead of this machine's clock, by more than clocks usually differ. */
bool report_is_from_the_future(const struct report *report);
/* The first such case, or NULL. */
const struct result *report_skipped_user_code(const struct report *report);
size_t report_count(const struct report *report, enum status status);
/* Whether any case was. */
bool report_is_timed(const struct report *report);
/* What its cases gave as reasons for throttling, each once; or NULL. */
const char *report_throttle_reasons(const struct report *report, struct arena *arena);
void report_free(struct report *report);

/* A damaged, foreign or newer report is an ERROR_INPUT, and leaves nothing to free. */
bool report_parse(const char *bytes, size_t count, struct report *report, struct error *err);
/* The same from a file, which the message names. */
bool report_load(const char *path, struct report *report, struct error *err);
