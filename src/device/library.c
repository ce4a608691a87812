#include "device/library.h"

#include <dlfcn.h>

void *library_symbol(void *library, const char *name, const char **missing) {
    void *symbol = dlsym(library, name);
    if (!symbol)
        *missing = name;
    return symbol;
}
