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

static void make_numbers_exact(cJSON *parent) {
    for (cJSON *item = parent->child; item; item = item->next) {
        if (cJSON_IsNumber(item)) {
            cJSON *exact = json_number(item->valuedouble);
            exact->string = item->string;
            item->string = NULL;
            cJSON_ReplaceItemViaPointer(parent, item, exact);
            item = exact;
        }
        make_numbers_exact(item);
    }
}

char *json_print(const cJSON *item) {
    cJSON *holder = cJSON_CreateArray();
    cJSON_AddItemToArray(holder, cJSON_Duplicate(item, true));
    make_numbers_exact(holder);
    char *printed = cJSON_PrintUnformatted(holder->child);
    cJSON_Delete(holder);
    return printed;
}
