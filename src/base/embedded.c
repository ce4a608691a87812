#include "base/embedded.h"

#include <string.h>

const char *embedded_find(const char *name) {
    for (size_t k = 0; k < embedded_file_count; k++)
        if (strcmp(embedded_files[k].name, name) == 0)
            return embedded_files[k].text;
    return NULL;
}
