#include "soak/record.h"

#include "base/memory.h"

#include <math.h>

const struct reading_kind reading_kinds[READING_COUNT] = {
    [READING_BANDWIDTH] = {"gb_per_s", "bandwidth", "GB/s", 1},
    [READING_EFFICIENCY] = {"bytes_per_joule", "efficiency", "GB/J", 1e9},
    [READING_SM_CLOCK] = {"sm_clock_mhz", "SM clock", "MHz", 1},
    [READING_MEMORY_CLOCK] = {"memory_clock_mhz", "memory clock", "MHz", 1},
    [READING_GPU_TEMPERATURE] = {"gpu_temperature_c", "GPU temperature", "°C", 1},
    [READING_MEMORY_TEMPERATURE] = {"memory_temperature_c", "memory temperature", "°C", 1},
    [READING_POWER] = {"power_w", "power", "W", 1},
    [READING_CORRECTED_ERRORS] = {"ecc_corrected", "corrected ECC errors", "new", 1},
    [READING_UNCORRECTED_ERRORS] = {"ecc_uncorrected", "uncorrected ECC errors", "new", 1},
    [READING_REMAPPED_ROWS] = {"remapped_rows", "remapped rows", "new", 1},
};

double *soak_values(const struct soak *soak, enum reading reading, size_t *count) {
    double *values = xcalloc(soak->sample_count + 1, sizeof *values);
    *count = 0;
    for (size_t k = 0; k < soak->sample_count; k++)
        if (!isnan(soak->samples[k].readings[reading]))
            values[(*count)++] = soak->samples[k].readings[reading];
    return values;
}

double soak_latest(const struct soak *soak, enum reading reading) {
    for (size_t k = soak->sample_count; k-- > 0;)
        if (!isnan(soak->samples[k].readings[reading]))
            return soak->samples[k].readings[reading];
    return NAN;
}

double soak_seconds(const struct soak *soak) {
    return soak->sample_count ? soak->samples[soak->sample_count - 1].seconds : 0;
}
