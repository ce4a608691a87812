#include "base/host_memory.h"

#include "base/integer.h"
#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct cgroup_files {
    const char *subfolder, *limit, *usage, *reclaimable;
} cgroup_versions[] = {
    {"", "memory.max", "memory.current", "inactive_file"},
    {"/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
};

static uint64_t room_in_group(const struct cgroup_files *files, const char *folder) {
    uint64_t limit, usage, reclaimable;
    if (!system_read_number(folder, files->limit, "", &limit) ||
        !system_read_number(folder, files->usage, "", &usage))
        return UINT64_MAX;
    system_read_number(folder, "memory.stat", files->reclaimable, &reclaimable);
    return limit - min_u64(limit, usage - min_u64(usage, reclaimable));
}

/* Any group above ours may hold the tightest limit. */
static uint64_t room_in_groups(const char *mount, const struct cgroup_files *files,
                               const char *group) {
    char *folder = xprintf("%s%s%s/", mount, files->subfolder, group);
    const char *below_root = folder + strlen(mount) + strlen(files->subfolder);
    uint64_t room = UINT64_MAX;
    for (char *slash; (slash = strrchr(below_root, '/'));) {
        *slash = '\0';
        room = min_u64(room, room_in_group(files, folder));
    }
    free(folder);
    return room;
}

uint64_t host_memory_cgroup_bytes(const char *list_path, const char *mount) {
    FILE *file = fopen(list_path, "re");
    if (!file)
        return UINT64_MAX;
    uint64_t room = UINT64_MAX;
    for (char line[4096]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *old_style = strstr(line, ":memory:");
        if (old_style)
            room = min_u64(room, room_in_groups(mount, &cgroup_versions[1], old_style + 8));
        else if (starts_with(line, "0::"))
            room = min_u64(room, room_in_groups(mount, &cgroup_versions[0], line + 3));
    }
    fclose(file);
    return room;
}

uint64_t host_memory_installed_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t host_memory_available_bytes(void) {
    uint64_t available;
    if (!system_read_number("/proc", "meminfo", "MemAvailable", &available))
        available = host_memory_installed_bytes();
    return min_u64(available, host_memory_cgroup_bytes("/proc/self/cgroup", "/sys/fs/cgroup"));
}
