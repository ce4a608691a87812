#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC__")
