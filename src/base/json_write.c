#include "base/json.h"

#include <math.h>

cJSON *json_number(number value) {
    struct number_text digits = number_format(value);
    bool as_string = !isfinite(value) || (number_is_integer(value) && fabsl(value) >= 0x1p53L);
    /* Raw, since cJSON's own printer changes some doubles. */
    return as_string ? cJSON_CreateString(digits.text) : cJSON_CreateRaw(digits.text);
}

void json_add_number(cJSON *object, const char *key, number value) {
    cJSON_AddItemToObject(object, key, json_number(value));
}
