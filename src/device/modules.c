#include "device/modules.h"

#include "base/list.h"

#include <stdlib.h>

void *modules_find(const struct modules *modules, const struct binary *binary) {
    for (size_t k = modules->count; k-- > 0;)
        if (modules->all[k].binary == binary)
            return modules->all[k].module;
    return NULL;
}

void modules_keep(struct modules *modules, const struct binary *binary, void *module) {
    *HEAP_LIST_ADD(modules->all, modules->count) = (struct kept_module){binary, module};
}

void modules_free(struct modules *modules, void (*unload)(void *module)) {
    for (size_t k = 0; k < modules->count; k++)
        unload(modules->all[k].module);
    free(modules->all);
    *modules = (struct modules){0};
}
