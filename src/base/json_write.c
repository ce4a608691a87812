#include "base/json.h"

#include "base/text.h"

#include <math.h>

bool json_needs_string(number value) {
    return !isfinite(value) || (number_is_integer(value) && fabsl(value) >= 0x1p53L);
}

cJSON *json_number(number value) {
    struct number_text digits = number_format(value);
    /* Raw, since cJSON's own printer changes some doubles. */
    return json_needs_string(value) ? cJSON_CreateString(digits.text)
                                    : cJSON_CreateRaw(digits.text);
}

cJSON *json_number_list(const number *values, size_t count) {
    struct text text = {0};
    text_add(&text, "[");
    for (size_t k = 0; k < count; k++)
        text_printf(&text, json_needs_string(values[k]) ? "%s\"%s\"" : "%s%s", k ? "," : "",
                    number_format(values[k]).text);
    text_add(&text, "]");
    cJSON *list = cJSON_CreateRaw(text.data);
    text_free(&text);
    return list;
}

cJSON *json_integer_list(const int64_t *values, int count) {
    cJSON *list = cJSON_CreateArray();
    for (int k = 0; k < count; k++)
        cJSON_AddItemToArray(list, json_number(values[k]));
    return list;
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
