#include "soak/record.h"

#include "base/list.h"
#include "result/json/fields.h"

#include <math.h>

static const struct field soak_fields[] = {
    {MEMBER(soak, duration_seconds), FIELD_REAL}, {MEMBER(soak, address), FIELD_COUNT},
    {MEMBER(soak, memory_bytes), FIELD_COUNT},    {MEMBER(soak, passes), FIELD_COUNT},
    {MEMBER(soak, sag_percent), FIELD_REAL},      {0},
};

static const struct field time_fields[] = {{MEMBER(soak_sample, seconds), FIELD_REAL, REQUIRED},
                                           {0}};
static const struct field throttle_fields[] = {
    {MEMBER(soak_sample, throttle_reasons), FIELD_STRING}, {0}};

cJSON *soak_to_json(const struct soak *soak) {
    cJSON *object = cJSON_CreateObject();
    fields_write(soak_fields, soak, object);
    for (int r = FIRST_COUNTER; r < READING_COUNT; r++)
        field_add_real(object, reading_kinds[r].key, soak_latest(soak, r));
    cJSON *samples = cJSON_AddArrayToObject(object, "samples");
    for (size_t k = 0; k < soak->sample_count; k++) {
        const struct soak_sample *sample = &soak->samples[k];
        cJSON *item = array_add_object(samples);
        fields_write(time_fields, sample, item);
        for (int r = 0; r < READING_COUNT; r++)
            field_add_real(item, reading_kinds[r].key, sample->readings[r]);
        field_add_string(item, "throttle_reasons", sample->throttle_reasons);
    }
    return object;
}

/* The bound keeps a chart's arithmetic finite. */
static bool check_figure(const char *key, double value, struct error *err) {
    return isnan(value) || fabs(value) <= 1e18 ||
           error_set(err, ERROR_INPUT, "%s: %g is out of range", key, value);
}

static bool read_sample(const cJSON *item, struct soak_sample *sample, struct arena *arena,
                        struct error *err) {
    for (int r = 0; r < READING_COUNT; r++) {
        const struct field fields[] = {{.key = reading_kinds[r].key, .type = FIELD_REAL}, {0}};
        sample->readings[r] = NAN;
        if (!fields_read(fields, item, &sample->readings[r], arena, err) ||
            !check_figure(fields->key, sample->readings[r], err))
            return false;
    }
    return fields_read(time_fields, item, sample, arena, err) &&
           check_figure(time_fields->key, sample->seconds, err) &&
           fields_read(throttle_fields, item, sample, arena, err);
}

bool soak_from_json(const cJSON *object, struct soak *soak, struct arena *arena,
                    struct error *err) {
    const cJSON *samples, *item;
    *soak = (struct soak){.duration_seconds = NAN, .sag_percent = NAN};
    if (!fields_read(soak_fields, object, soak, arena, err) ||
        !field_find_array(object, "samples", &samples, err))
        return false;
    cJSON_ArrayForEach(item, samples) {
        if (!read_sample(item, LIST_ADD(arena, soak->samples, soak->sample_count), arena, err))
            return error_wrap(err, "samples[%zu]", soak->sample_count - 1);
    }
    return true;
}
