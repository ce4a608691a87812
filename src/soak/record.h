/* What a soak records over time. Its verdict and its median speed are the report's one result. */
#pragma once

#include "base/json.h"
#include "base/memory.h"
#include "result/sensors.h"

struct reading_kind {
    const char *key, *label;
    const char *unit; /* For people, who see the value divided by `scale`. */
    double scale;
};

extern const struct reading_kind reading_kinds[READING_COUNT];

struct soak_sample {
    double seconds;                 /* From the start of the traffic to the end of the sample. */
    double readings[READING_COUNT]; /* NaN where unknown. */
    const char *throttle_reasons;   /* Empty for none, and NULL where unknown. */
};

struct soak {
    double duration_seconds; /* As asked for. */
    uint64_t address, memory_bytes;
    uint64_t passes;    /* Each checks and rewrites all of that memory. */
    double sag_percent; /* NaN where the soak was too short to tell. */
    struct soak_sample *samples;
    size_t sample_count;
};

/* The known values of a reading in order, in an array that the caller frees. */
double *soak_values(const struct soak *soak, enum reading reading, size_t *count);
/* The last known value, or NaN. */
double soak_latest(const struct soak *soak, enum reading reading);
/* How long it ran. */
double soak_seconds(const struct soak *soak);

/* record_json.c: a report's "soak". */
cJSON *soak_to_json(const struct soak *soak);
bool soak_from_json(const cJSON *object, struct soak *soak, struct arena *arena, struct error *err);
