/* What is read from a device while it works. */
#pragma once

#include <math.h>
#include <stdbool.h>

enum reading {
    READING_BANDWIDTH,
    READING_EFFICIENCY,
    READING_SM_CLOCK,
    READING_MEMORY_CLOCK,
    READING_GPU_TEMPERATURE,
    READING_MEMORY_TEMPERATURE,
    READING_POWER,
    /* The card keeps these counts. A sample holds their rise since the soak began. */
    READING_CORRECTED_ERRORS,
    READING_UNCORRECTED_ERRORS,
    READING_REMAPPED_ROWS,
    READING_COUNT,
    FIRST_COUNTER = READING_CORRECTED_ERRORS,
};

/* What a device tells of itself at one moment. */
struct sensors {
    double readings[READING_COUNT]; /* NaN where unknown. */
    bool remap_failed;              /* A bad row of memory found no spare, now or in the past. */
};

static inline struct sensors sensors_unknown(void) {
    struct sensors sensors = {0};
    for (int r = 0; r < READING_COUNT; r++)
        sensors.readings[r] = NAN;
    return sensors;
}
