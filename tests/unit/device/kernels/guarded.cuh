// A header for host and device code alike.
#ifdef __CUDACC__
__global__ void k() {}
#endif
