/* The JSON objects of a saved report, which the worker sends too. The caller deletes each tree. */
#pragma once

#include "result/json/fields.h"
#include "result/report.h"

cJSON *check_to_json(const struct check_result *check);
cJSON *result_to_json(const struct result *result);

cJSON *facts_to_json(const struct device_facts *facts);
/* A saved report keeps the fields that this release does not know. */
cJSON *report_to_json(const struct report *report);
/* Where and when a report was made, and on what. */
void report_write_origin(const struct report *report, cJSON *object);
/* Adds a list of the timing flags' names. */
void flags_write(unsigned flags, const char *key, cJSON *object);

/* Fills `result->check`. */
bool check_from_json(const cJSON *object, struct result *result, struct error *err);
/* Each overwrites its target. A failure leaves nothing to free. */
bool result_from_json(const cJSON *object, struct result *result, struct error *err);
bool facts_from_json(const cJSON *object, struct device_facts *facts, struct error *err);
