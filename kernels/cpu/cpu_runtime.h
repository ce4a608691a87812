// As much of the CUDA runtime as launchers commonly use, on the CPU. It describes an H100. Every
// call has finished when it returns. A launcher that reaches any other function does not link.
//
// The translation turns a kernel's body into `defer([=]() mutable { body })`, and
// `kernel<<<shape>>>(arguments)` into `kernel(arguments), launch(shape)`. So C++ itself resolves
// the call and converts the arguments, once.
#pragma once

extern "C" void gpuelem_bind_shared(); // The translation defines it.

namespace gpuelem {

constexpr int SM_COUNT = 132, THREADS_PER_SM = 2048, BLOCKS_PER_SM = 32;
constexpr int DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10;

static cudaError_t last_error;
static int shared_limit = DEFAULT_SHARED_BYTES;
static cpu_launch deferred;
static void (*delete_closure)(const void *);

static inline cudaError_t fail(cudaError_t error) {
    active_call->has_failed_call = true;
    return last_error = error;
}

static inline cudaError_t use_stream(cudaStream_t stream) {
    active_call->used_other_stream |= stream != active_call->stream;
    return cudaSuccess;
}

// Each thread changes its own copy of the parameters.
template <class Body>
void run_body(const Body *body) {
    Body own = *body;
    own();
}

template <class Body>
void defer(const Body &body) {
    if (deferred.closure)
        delete_closure(deferred.closure);
    deferred.closure = new Body(body);
    delete_closure = [](const void *closure) { delete (const Body *)closure; };
    deferred.entry = [](const cpu_call *call) {
        enter(call);
        gpuelem_bind_shared();
        run<run_body<Body>>(call, run_body<Body>);
    };
}

static inline void await_inputs() {
    active_call->await_inputs(active_call);
}

static inline void launch(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = 0,
                          bool is_dependent = false) {
    if (!deferred.closure)
        return;
    count_launch(is_dependent);
    if (!is_dependent)
        await_inputs();
    const cpu_launch request = {
        deferred.entry, deferred.closure,    {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
        shared_bytes,   size_t(shared_limit)};
    use_stream(stream);
    is_outside_call = true; // An assertion in a kernel is a crash, as on a GPU.
    if (!active_call->launch(active_call, &request))
        fail(cudaErrorInvalidConfiguration);
    is_outside_call = false;
    await_inputs();
    delete_closure(deferred.closure);
    deferred.closure = nullptr;
}

template <class... Parameters, class... Arguments>
cudaError_t launch_with(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                        Arguments &&...arguments) {
    kernel(arguments...);
    launch(config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream,
           is_dependent(config));
    return last_error;
}

template <class... Parameters, size_t... Position>
void call_with_array(void (*kernel)(Parameters...), void **arguments,
                     std::index_sequence<Position...>) {
    kernel(*(Parameters *)arguments[Position]...);
}

template <class... Parameters>
cudaError_t launch_with_array(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                              void **arguments, size_t shared_bytes = 0, cudaStream_t stream = 0) {
    call_with_array(kernel, arguments, std::index_sequence_for<Parameters...>());
    launch(grid, block, shared_bytes, stream);
    return last_error;
}

static inline cudaError_t launch_with_array(const void *, dim3, dim3, void **, size_t = 0,
                                            cudaStream_t = 0) {
    leave_call(LAUNCHER_UNSUPPORTED, "%s",
               "the cpu device lacks cudaLaunchKernel for a kernel that is held in a void *");
}

template <class Function>
cudaError_t set_attribute(Function, cudaFuncAttribute attribute, int value) {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    if (value > MAX_SHARED_BYTES)
        return fail(cudaErrorInvalidValue);
    shared_limit = value > shared_limit ? value : shared_limit;
    return cudaSuccess;
}

// Nothing is known of a kernel's registers or static shared memory, so these never limit a launch.
template <class Function>
cudaError_t get_attributes(cudaFuncAttributes *all, Function) {
    *all = {};
    all->maxThreadsPerBlock = 1024;
    all->numRegs = 32;
    all->ptxVersion = all->binaryVersion = 90;
    all->maxDynamicSharedSizeBytes = shared_limit;
    all->preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    return cudaSuccess;
}

template <class Symbol>
cudaError_t copy_to_symbol(const Symbol &symbol, const void *from, size_t bytes, size_t offset = 0,
                           cudaMemcpyKind = cudaMemcpyHostToDevice, cudaStream_t = 0) {
    if (offset > sizeof symbol || bytes > sizeof symbol - offset)
        return fail(cudaErrorInvalidValue);
    await_inputs();
    memcpy((char *)&symbol + offset, from, bytes);
    return cudaSuccess;
}

static const struct {
    cudaDeviceAttr name;
    int value;
} attributes[] = {
    {cudaDevAttrMultiProcessorCount, SM_COUNT},
    {cudaDevAttrMaxThreadsPerMultiProcessor, THREADS_PER_SM},
    {cudaDevAttrMaxBlocksPerMultiprocessor, BLOCKS_PER_SM},
    {cudaDevAttrMaxThreadsPerBlock, 1024},
    {cudaDevAttrMaxBlockDimX, 1024},
    {cudaDevAttrMaxBlockDimY, 1024},
    {cudaDevAttrMaxBlockDimZ, 64},
    {cudaDevAttrMaxGridDimX, INT_MAX},
    {cudaDevAttrMaxGridDimY, 65535},
    {cudaDevAttrMaxGridDimZ, 65535},
    {cudaDevAttrWarpSize, warpSize},
    {cudaDevAttrMaxRegistersPerBlock, 65536},
    {cudaDevAttrMaxRegistersPerMultiprocessor, 65536},
    {cudaDevAttrMaxSharedMemoryPerBlock, DEFAULT_SHARED_BYTES},
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, MAX_SHARED_BYTES},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, MAX_SHARED_BYTES + 1024},
    {cudaDevAttrL2CacheSize, 50 << 20},
    {cudaDevAttrComputeCapabilityMajor, 9},
    {cudaDevAttrComputeCapabilityMinor, 0},
};

static inline int attribute(cudaDeviceAttr name) {
    for (const auto &known : attributes)
        if (known.name == name)
            return known.value;
    leave_call(LAUNCHER_UNSUPPORTED, "the cpu device lacks cudaDeviceGetAttribute's attribute %d",
               int(name));
}

} // namespace gpuelem

// The toolkit has these only for nvcc, or hands them the kernel without its type.
#define cudaLaunchKernel gpuelem::launch_with_array
#define cudaLaunchKernelEx gpuelem::launch_with
#define cudaFuncSetAttribute gpuelem::set_attribute
#define cudaFuncGetAttributes gpuelem::get_attributes
#define cudaMemcpyToSymbol gpuelem::copy_to_symbol
#define cudaMemcpyToSymbolAsync gpuelem::copy_to_symbol

// clang-format off
extern "C" {

cudaError_t cudaPeekAtLastError() {
    return gpuelem::deferred.closure ? cudaErrorMissingConfiguration : gpuelem::last_error;
}
cudaError_t cudaGetLastError() {
    const cudaError_t error = cudaPeekAtLastError();
    if (gpuelem::deferred.closure)
        gpuelem::delete_closure(std::exchange(gpuelem::deferred.closure, nullptr));
    gpuelem::last_error = cudaSuccess;
    return error;
}
const char *cudaGetErrorName(cudaError_t error) {
#define CPU_ERROR(name) if (error == name) return #name;
    CPU_ERROR(cudaSuccess) CPU_ERROR(cudaErrorInvalidValue) CPU_ERROR(cudaErrorMemoryAllocation)
    CPU_ERROR(cudaErrorInvalidConfiguration) CPU_ERROR(cudaErrorMissingConfiguration)
    CPU_ERROR(cudaErrorMisalignedAddress) CPU_ERROR(cudaErrorNotSupported)
    static char other[32];
    snprintf(other, sizeof other, "CUDA error %d", int(error));
    return other;
}
const char *cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }

cudaError_t cudaDeviceSynchronize() { return gpuelem::await_inputs(), cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaDeviceSynchronize(); }
cudaError_t cudaDriverGetVersion(int *version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaRuntimeGetVersion(int *version) { return cudaDriverGetVersion(version); }

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    return posix_memalign(pointer, 256, bytes) ? gpuelem::fail(cudaErrorMemoryAllocation) : cudaSuccess;
}
cudaError_t cudaFree(void *pointer) { return free(pointer), cudaSuccess; }
cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t) { return cudaMalloc(pointer, bytes); }
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t) { return cudaFree(pointer); }

// Only a copy within the device returns to the host before it is done.
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    gpuelem::await_inputs();
    memmove(to, from, bytes);
    return kind == cudaMemcpyDeviceToDevice ? gpuelem::use_stream(0) : cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
    gpuelem::await_inputs();
    return memmove(to, from, bytes), gpuelem::use_stream(stream);
}
cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream) {
    gpuelem::await_inputs();
    return memset(to, byte, bytes), gpuelem::use_stream(stream);
}
cudaError_t cudaMemset(void *to, int byte, size_t bytes) { return cudaMemsetAsync(to, byte, bytes, 0); }

cudaError_t cudaGetDeviceCount(int *count) { return *count = 1, cudaSuccess; }
cudaError_t cudaGetDevice(int *device) { return *device = 0, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return device ? gpuelem::fail(cudaErrorInvalidDevice) : cudaSuccess; }
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr name, int) {
    return *value = gpuelem::attribute(name), cudaSuccess;
}
// clang-format on

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *all, int) {
    using gpuelem::attribute;
    *all = {"gpuelem's cpu device"};
    all->multiProcessorCount = attribute(cudaDevAttrMultiProcessorCount);
    all->maxThreadsPerMultiProcessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    all->maxBlocksPerMultiProcessor = attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
    all->maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock);
    for (int axis = 0; axis < 3; axis++) {
        all->maxThreadsDim[axis] = attribute(cudaDeviceAttr(cudaDevAttrMaxBlockDimX + axis));
        all->maxGridSize[axis] = attribute(cudaDeviceAttr(cudaDevAttrMaxGridDimX + axis));
    }
    all->warpSize = attribute(cudaDevAttrWarpSize);
    all->regsPerBlock = all->regsPerMultiprocessor = attribute(cudaDevAttrMaxRegistersPerBlock);
    all->sharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock);
    all->sharedMemPerBlockOptin = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    all->sharedMemPerMultiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    all->l2CacheSize = attribute(cudaDevAttrL2CacheSize);
    all->major = attribute(cudaDevAttrComputeCapabilityMajor);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *,
                                                                   int threads, size_t, unsigned) {
    if (threads < 1)
        return gpuelem::fail(cudaErrorInvalidValue);
    *blocks = threads * gpuelem::BLOCKS_PER_SM < gpuelem::THREADS_PER_SM
                  ? gpuelem::BLOCKS_PER_SM
                  : gpuelem::THREADS_PER_SM / threads;
    return cudaSuccess;
}
}
