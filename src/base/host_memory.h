/* How much memory the host has, and how much of it this process may still take. */
#pragma once

#include <stdint.h>

uint64_t host_memory_installed_bytes(void);
/* What can be used without swapping, within the limit of a container or a batch job. */
uint64_t host_memory_available_bytes(void);

/* The room left by the control groups that a file like /proc/self/cgroup lists, whose folders lie
 * under `mount`. UINT64_MAX where none sets a limit. */
uint64_t host_memory_cgroup_bytes(const char *list_path, const char *mount);
