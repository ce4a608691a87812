// cuRAND's device functions have host forms, but its header declares two of our variables.
#pragma once

#include "cpu_host_pass_begin.h"
#define threadIdx curand_threadIdx
#define blockDim curand_blockDim
#include_next <curand_kernel.h>
#undef threadIdx
#undef blockDim
#include "cpu_host_pass_end.h"
