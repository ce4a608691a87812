#include "base/json.h"

#include <stdlib.h>

cJSON *json_parse(const char *bytes, size_t count, struct error *err) {
    cJSON *root = cJSON_ParseWithLength(bytes, count);
    if (!root)
        error_store(err, ERROR_INPUT, "not valid JSON");
    return root;
}

bool json_read_number(const cJSON *item, number *value, struct error *err) {
    if (cJSON_IsNumber(item)) {
        *value = item->valuedouble;
        return true;
    }
    if (cJSON_IsString(item)) {
        char *end;
        *value = strtold(item->valuestring, &end);
        if (end != item->valuestring && !*end)
            return true;
    }
    return error_set(err, ERROR_INPUT, "expected a number");
}
