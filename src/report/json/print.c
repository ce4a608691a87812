#include "report/json/print.h"

#include "report/escape.h"

#include <math.h>

enum { ONE_LINE = -1 };

static void print_value(const cJSON *item, int depth, struct text *out);

static void break_line(int depth, struct text *out) {
    if (depth != ONE_LINE)
        text_printf(out, "\n%*s", 2 * depth, "");
}

static void print_members(const cJSON *parent, int depth, struct text *out) {
    bool is_object = cJSON_IsObject(parent);
    if (!parent->child || (!is_object && !cJSON_IsObject(parent->child)))
        depth = ONE_LINE;
    int inner = depth == ONE_LINE ? ONE_LINE : depth + 1;

    text_add(out, is_object ? "{" : "[");
    for (const cJSON *item = parent->child; item; item = item->next) {
        break_line(inner, out);
        if (is_object) {
            escape_json(out, item->string);
            text_add(out, ": ");
        }
        print_value(item, inner, out);
        if (item->next)
            text_add(out, depth == ONE_LINE ? ", " : ",");
    }
    break_line(depth, out);
    text_add(out, is_object ? "}" : "]");
}

static void print_value(const cJSON *item, int depth, struct text *out) {
    if (cJSON_IsObject(item) || cJSON_IsArray(item))
        print_members(item, depth, out);
    else if (cJSON_IsString(item))
        escape_json(out, item->valuestring);
    else if (cJSON_IsRaw(item))
        text_add(out, item->valuestring);
    else if (cJSON_IsNumber(item))
        text_printf(out, isfinite(item->valuedouble) ? "%s" : "\"%s\"",
                    number_format(item->valuedouble).text);
    else
        text_add(out, cJSON_IsNull(item) ? "null" : cJSON_IsTrue(item) ? "true" : "false");
}

void json_print_document(const cJSON *root, struct text *out) {
    print_value(root, 0, out);
    text_add(out, "\n");
}

char *json_print_line(const cJSON *root) {
    struct text line = {0};
    print_value(root, ONE_LINE, &line);
    return text_take(&line);
}
