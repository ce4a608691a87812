/* What only NVML knows. Without it, these leave their results as they are. */
#pragma once

#include "device/device.h"

void nvml_driver_version(char *version, size_t capacity);
/* For a GPU that this process has opened. */
void nvml_health(const char *pci, struct device_health *health);
