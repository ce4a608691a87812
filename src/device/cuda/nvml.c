#include "device/cuda/nvml.h"

#include "device/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, NVML_CLOCK_SM = 1 };

/* Declared here because not every toolkit has nvml.h. */
static struct nvml {
    int (*nvmlInit_v2)(void);
    int (*nvmlSystemGetDriverVersion)(char *version, unsigned capacity);
    int (*nvmlDeviceGetHandleByPciBusId_v2)(const char *pci, void **gpu);
    int (*nvmlDeviceGetClockInfo)(void *gpu, int clock, unsigned *mhz);
    int (*nvmlDeviceGetCurrentClocksThrottleReasons)(void *gpu, unsigned long long *reasons);
    int (*nvmlDeviceGetComputeRunningProcesses_v3)(void *gpu, unsigned *count, void *processes);
    bool ready;
} nvml;

static void start(void) {
    struct nvml *table = &nvml;
    const char *missing = NULL;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library)
        return;
    LIBRARY_BIND(nvmlInit_v2)
    LIBRARY_BIND(nvmlSystemGetDriverVersion)
    LIBRARY_BIND(nvmlDeviceGetHandleByPciBusId_v2)
    LIBRARY_BIND(nvmlDeviceGetClockInfo)
    LIBRARY_BIND(nvmlDeviceGetCurrentClocksThrottleReasons)
    LIBRARY_BIND(nvmlDeviceGetComputeRunningProcesses_v3)
    nvml.ready = !missing && nvml.nvmlInit_v2() == NVML_SUCCESS;
}

static bool is_ready(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return nvml.ready;
}

void nvml_driver_version(char *version, size_t capacity) {
    char found[80];
    if (is_ready() && nvml.nvmlSystemGetDriverVersion(found, sizeof found) == NVML_SUCCESS)
        snprintf(version, capacity, "%s", found);
}

/* Idleness and clocks that an administrator has set are no throttling. */
static void name_reasons(unsigned long long reasons, char *names, size_t capacity) {
    static const struct {
        unsigned bit;
        const char *name;
    } known[] = {{0x04, "power_cap"},  {0x08, "hw_slowdown"}, {0x10, "sync_boost"},
                 {0x20, "sw_thermal"}, {0x40, "hw_thermal"},  {0x80, "power_brake"}};
    for (size_t k = 0; k < COUNT_OF(known); k++) {
        size_t used = strlen(names);
        if (reasons & known[k].bit)
            snprintf(names + used, capacity - used, "%s%s", used ? "," : "", known[k].name);
    }
}

/* Counts them, since in a container NVML's process ids are not ours. */
static bool has_other_processes(void *gpu) {
    uint64_t processes[8][8]; /* A row is larger than any version's record. */
    unsigned count = COUNT_OF(processes);
    int result = nvml.nvmlDeviceGetComputeRunningProcesses_v3(gpu, &count, processes);
    return result == NVML_INSUFFICIENT_SIZE || (result == NVML_SUCCESS && count > 1);
}

void nvml_health(const char *pci, struct device_health *health) {
    void *gpu;
    if (!is_ready() || nvml.nvmlDeviceGetHandleByPciBusId_v2(pci, &gpu) != NVML_SUCCESS)
        return;
    unsigned long long reasons;
    if (nvml.nvmlDeviceGetCurrentClocksThrottleReasons(gpu, &reasons) == NVML_SUCCESS)
        name_reasons(reasons, health->throttle_reasons, sizeof health->throttle_reasons);
    unsigned mhz;
    if (nvml.nvmlDeviceGetClockInfo(gpu, NVML_CLOCK_SM, &mhz) == NVML_SUCCESS)
        health->sm_clock_mhz = (int)mhz;
    health->shared = has_other_processes(gpu);
}
