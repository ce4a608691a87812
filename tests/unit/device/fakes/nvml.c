/* An NVML whose one GPU is idle, hot, at its power cap and shared with another process. */
#include <stdio.h>

int nvmlInit_v2(void) {
    return 0;
}

int nvmlSystemGetDriverVersion(char *version, unsigned capacity) {
    snprintf(version, capacity, "999.12.03");
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, const void **gpu) {
    *gpu = pci;
    return 0;
}

int nvmlDeviceGetClockInfo(void *gpu, int clock, unsigned *mhz) {
    (void)gpu;
    *mhz = clock == 1 ? 1234 : 0;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons) {
    (void)gpu;
    *reasons = 0x01 | 0x04 | 0x40;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *gpu, unsigned *count, void *processes) {
    (void)gpu, (void)processes;
    *count = 2;
    return 0;
}
