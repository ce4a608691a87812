#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool system_read_field(const char *folder, const char *name, const char *label,
                       struct text *value) {
    char *path = xprintf("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;

    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, file) > 0)
        found = starts_with(line, label);
    if (found) {
        const char *rest = line + strlen(label);
        rest += strspn(rest, " \t:");
        text_add_bytes(value, rest, strcspn(rest, "\n"));
    }
    free(line);
    fclose(file);
    return found;
}

bool system_read_number(const char *folder, const char *name, const char *label, uint64_t *value) {
    struct text field = {0};
    system_read_field(folder, name, label, &field);
    const char *digits = text_string(&field);
    char *unit;
    *value = strtoull(digits, &unit, 0);
    bool found = unit != digits;
    unit += strspn(unit, " ");
    if (*unit == 'k' || *unit == 'K')
        *value <<= 10;
    else if (*unit == 'M')
        *value <<= 20;
    text_free(&field);
    return found;
}
