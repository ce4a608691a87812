/* What Linux tells of the processor and its memory. */
#include "base/integer.h"
#include "device/backend.h"
#include "device/cpu/cpu.h"
#include "device/system.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { H100_RESIDENT_THREADS = 270336, H100_THREADS_PER_SM = 2048 };

static const struct cgroup_files {
    const char *root, *limit, *usage, *reclaimable;
} cgroup_versions[] = {
    {"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
    {"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"},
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
static uint64_t room_in_groups(const struct cgroup_files *files, const char *group) {
    char *folder = xprintf("%s%s/", files->root, group);
    uint64_t room = UINT64_MAX;
    for (char *slash; (slash = strrchr(folder + strlen(files->root), '/'));) {
        *slash = '\0';
        room = min_u64(room, room_in_group(files, folder));
    }
    free(folder);
    return room;
}

static uint64_t room_under_cgroups(void) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return UINT64_MAX;
    uint64_t room = UINT64_MAX;
    for (char line[4096]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *old_style = strstr(line, ":memory:");
        if (old_style)
            room = min_u64(room, room_in_groups(&cgroup_versions[1], old_style + 8));
        else if (strncmp(line, "0::", 3) == 0)
            room = min_u64(room, room_in_groups(&cgroup_versions[0], line + 3));
    }
    fclose(file);
    return room;
}

static uint64_t installed_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t cpu_available_bytes(void) {
    uint64_t available;
    if (!system_read_number("/proc", "meminfo", "MemAvailable", &available))
        available = installed_bytes();
    return min_u64(available, room_under_cgroups());
}

static uint64_t last_level_cache_bytes(void) {
    uint64_t largest = 0;
    for (int level = 0; level < 8; level++) {
        char name[32];
        uint64_t bytes;
        snprintf(name, sizeof name, "index%d/size", level);
        if (system_read_number("/sys/devices/system/cpu/cpu0/cache", name, "", &bytes))
            largest = max_u64(largest, bytes);
    }
    long reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return largest == 0 && reported > 0 ? (uint64_t)reported : largest;
}

void cpu_describe(struct device_facts *facts) {
    *facts = (struct device_facts){
        .kind = DEVICE_CPU,
        .sm_count = omp_get_max_threads(),
        .threads_per_sm = H100_THREADS_PER_SM,
        .shared_bytes_per_sm = CPU_MAX_SHARED_BYTES + 1024,
        .resident_threads = H100_RESIDENT_THREADS,
        .memory_bytes = installed_bytes(),
        .l2_bytes = last_level_cache_bytes(),
    };
    struct text name = {0};
    system_read_field("/proc", "cpuinfo", "model name", &name);
    snprintf(facts->name, sizeof facts->name, "%s", name.length ? name.data : "CPU");
    text_free(&name);
}
