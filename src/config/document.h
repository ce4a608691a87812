/* A config's JSON tree: its defaults and its cases, expanded. */
#pragma once

#include "base/json.h"
#include "config/config.h"

/* As config_add_text. */
bool document_add(struct case_list *list, const cJSON *root, const char *origin, const char *folder,
                  struct error *err);
