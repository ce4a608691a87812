/* What Linux tells of the processor. */
#include "base/host_memory.h"
#include "base/integer.h"
#include "base/system.h"
#include "device/backend.h"
#include "device/cpu/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

enum { H100_RESIDENT_THREADS = 270336, H100_THREADS_PER_SM = 2048 };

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
        .memory_bytes = host_memory_installed_bytes(),
        .l2_bytes = last_level_cache_bytes(),
    };
    struct text name = {0};
    system_read_field("/proc", "cpuinfo", "model name", &name);
    snprintf(facts->name, sizeof facts->name, "%s", name.length ? name.data : "CPU");
    text_free(&name);
}
