/* Each function that driver.c leaves out succeeds and does nothing. */
#include "device/cuda/driver.h"

#define SUCCEED(function)                                                                          \
    __attribute__((weak)) CUresult default_##function(void) __asm__(LIBRARY_NAME(function));       \
    CUresult default_##function(void) {                                                            \
        return CUDA_SUCCESS;                                                                       \
    }

DRIVER_FUNCTIONS(SUCCEED)
