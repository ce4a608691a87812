/* Figures from the small text files of /proc and /sys. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Appends what follows `label` and its separator on the first line that starts with it. */
bool system_read_field(const char *folder, const char *name, const char *label, struct text *value);
/* The same as a number, in bytes where a K or M follows it. */
bool system_read_number(const char *folder, const char *name, const char *label, uint64_t *value);
