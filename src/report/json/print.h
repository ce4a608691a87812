/* Prints JSON with exact numbers and valid UTF-8, neither of which cJSON's printer promises. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* Indented, with each list of plain values on one line, and a final newline. */
void json_print_document(const cJSON *root, struct text *out);
/* On one line, with no newline. The caller frees it. */
char *json_print_line(const cJSON *root);
