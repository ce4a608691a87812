#pragma once

#include <stdbool.h>

/* Of the NVRTC that compiles the built-in kernels. False when there is none. */
bool nvrtc_version(int *major, int *minor);
