/* JSON through cJSON: read as people save it, written with exact numbers. */
#pragma once

#include "base/error.h"
#include "base/number.h"

#include <cjson/cJSON.h>
#include <stddef.h>

/* Takes a BOM, UTF-16, comments and trailing commas. A syntax error gives its line and column.
 * Returns NULL on failure; the caller deletes the tree. */
cJSON *json_parse(const char *bytes, size_t count, struct error *err);

/* A number, or a string that holds one: "1_000", "18446744073709551615", "nan", "-inf". */
bool json_read_number(const cJSON *item, number *value, struct error *err);

/* Integers from 2^53 up, NaN and the infinities become strings. For printing only: the node
 * holds raw text, so print and parse a tree before reading it. */
cJSON *json_number(number value);
void json_add_number(cJSON *object, const char *key, number value);
