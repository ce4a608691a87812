// cuRAND's device functions have host forms, but its header declares two of our variables.
#pragma once

#pragma push_macro("__CUDA_ARCH__")
#undef __CUDA_ARCH__
#define threadIdx curand_threadIdx
#define blockDim curand_blockDim
#include_next <curand_kernel.h>
#undef threadIdx
#undef blockDim
#pragma pop_macro("__CUDA_ARCH__")
