/* NVIDIA's driver, opened at run time so that the program starts without one. */
#pragma once

#include "device/library.h"

#include <cuda.h>

/* cuda.h picks a version of each function. These two picks must not depend on the toolkit: the
 * first cuDeviceGetUuid gives all MIG slices one UUID, and drivers before 12.8 lack the second
 * cuEventElapsedTime. */
#undef cuDeviceGetUuid
#define cuDeviceGetUuid cuDeviceGetUuid_v2
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);
#endif

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuGetErrorString) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid) \
    X(cuDeviceGetPCIBusId) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuCtxSetCurrent) \
    X(cuCtxSynchronize) X(cuGraphGetNodes) X(cuGraphNodeGetType) X(cuEventQuery) \
    X(cuCtxResetPersistingL2Cache) \
    X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) \
    X(cuMemHostAlloc) X(cuMemHostGetDevicePointer) X(cuMemFreeHost) \
    X(cuMemGetAllocationGranularity) X(cuMemAddressReserve) X(cuMemAddressFree) \
    X(cuMemCreate) X(cuMemRelease) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess) \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuMemsetD8Async) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuLaunchKernel) X(cuLaunchKernelEx) \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) \
    X(cuStreamBeginCapture) X(cuStreamEndCapture) X(cuGraphDestroy) \
    X(cuGraphInstantiateWithFlags) X(cuGraphUpload) X(cuGraphLaunch) X(cuGraphExecDestroy) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime)
// clang-format on

/* CUgraphEdgeData, which came with CUDA 12.3. */
struct edge_data {
    unsigned char from_port, to_port, type, reserved[5];
};
enum { EDGE_PROGRAMMATIC = 1 };

extern struct driver {
    DRIVER_FUNCTIONS(LIBRARY_MEMBER)
    /* cuGraphGetEdges_v2. NULL in an older driver, whose graphs have only ordinary edges. */
    CUresult (*get_edges)(CUgraph, CUgraphNode *from, CUgraphNode *to, struct edge_data *,
                          size_t *);
    int version; /* Of the CUDA that it offers: 13000. */
    int gpu_count;
} driver;

/* Fills `driver` in. ERROR_SYSTEM when it is missing, broken or too old. */
bool driver_open(struct error *err);

/* Sorts a failure into its kind: a fault is ERROR_CRASH, and no memory is ERROR_UNSUPPORTED. */
void driver_explain(CUresult result, const char *action, struct error *err);

static inline bool driver_check(CUresult result, const char *action, struct error *err) {
    if (result != CUDA_SUCCESS)
        driver_explain(result, action, err);
    return result == CUDA_SUCCESS;
}

/* True on success. */
#define driver_call(err, function, ...) driver_check(driver.function(__VA_ARGS__), #function, err)
