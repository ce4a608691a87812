/* Reading, writing and inspecting a GPU's memory, with the kernels of kernels/inspect.cu. */
#include "base/integer.h"
#include "device/cuda/gpu.h"
#include "device/cuda/inspection.h"
#include "device/view.h"

_Static_assert((int)INSPECTION_MAX_RANK == (int)MAX_RANK, "an inspection holds any view");

bool gpu_load_inspectors(struct gpu *gpu, struct error *err) {
    static const struct source source = {.text = "#include \"inspect.cu\"\n"};
    struct inspectors *all = &gpu->inspectors;
    CUmodule module = gpu_module(gpu, &source, err);
    return module && driver_call(err, cuModuleGetFunction, &all->gather, module, "gather") &&
           driver_call(err, cuModuleGetFunction, &all->scatter, module, "scatter") &&
           driver_call(err, cuModuleGetFunction, &all->fill, module, "fill") &&
           driver_call(err, cuModuleGetFunction, &all->digest, module, "digest") &&
           driver_call(err, cuModuleGetFunction, &all->find_other, module, "find_other") &&
           driver_call(err, cuModuleGetFunction, &all->hold, module, "hold") &&
           driver_call(err, cuModuleGetFunction, &all->copy_late, module, "copy_late");
}

static uint64_t repeated(unsigned char byte) {
    return byte * 0x0101010101010101U;
}

static struct inspection inspection_of(const struct view *view, uint64_t start, uint64_t count) {
    struct inspection inspection = {.origin = view->origin,
                                    .start = start,
                                    .count = count,
                                    .rank = view->shape.rank,
                                    .element_bytes = view->element_bytes};
    for (int d = 0; d < view->shape.rank; d++) {
        inspection.extents[d] = view->shape.extents[d];
        inspection.strides[d] = view->strides[d];
    }
    return inspection;
}

static bool launch(const struct gpu *gpu, const struct thread_state *thread, CUfunction kernel,
                   struct inspection inspection, struct error *err) {
    uint64_t threads = min_u64(inspection.count, gpu->base.facts.resident_threads);
    unsigned blocks = (unsigned)max_u64(cdiv(threads, INSPECTION_BLOCK), 1);
    inspection.scratch = thread->scratch;
    return driver_call(err, cuLaunchKernel, kernel, blocks, 1, 1, INSPECTION_BLOCK, 1, 1, 0,
                       thread->stream, (void *[]){&inspection}, NULL);
}

bool gpu_read(struct device *device, const struct view *view, uint64_t start, size_t count,
              void *host, struct error *err) {
    struct gpu *gpu = as_gpu(device);
    struct thread_state *thread = gpu_thread(gpu, err);
    if (!thread || count == 0)
        return thread;
    struct view merged = view_merge(view);
    size_t bytes = count * (size_t)view->element_bytes;
    CUdeviceptr contiguous = merged.origin + start * (uint64_t)view->element_bytes;
    if (!view_is_contiguous(&merged)) {
        if (!thread_reserve_scratch(thread, bytes, err) ||
            !launch(gpu, thread, gpu->inspectors.gather, inspection_of(&merged, start, count), err))
            return false;
        contiguous = thread->scratch;
    }
    return driver_call(err, cuMemcpyDtoHAsync, host, contiguous, bytes, thread->stream) &&
           thread_synchronize(thread, err);
}

bool gpu_write(struct device *device, const struct view *view, uint64_t start, size_t count,
               const void *host, struct error *err) {
    struct gpu *gpu = as_gpu(device);
    struct thread_state *thread = gpu_thread(gpu, err);
    if (!thread || count == 0)
        return thread;
    struct view merged = view_merge(view);
    size_t bytes = count * (size_t)view->element_bytes;
    CUdeviceptr first = merged.origin + start * (uint64_t)view->element_bytes;
    if (view_is_contiguous(&merged))
        return driver_call(err, cuMemcpyHtoDAsync, first, host, bytes, thread->stream) &&
               thread_synchronize(thread, err);
    return thread_reserve_scratch(thread, bytes, err) &&
           driver_call(err, cuMemcpyHtoDAsync, thread->scratch, host, bytes, thread->stream) &&
           launch(gpu, thread, gpu->inspectors.scatter, inspection_of(&merged, start, count),
                  err) &&
           thread_synchronize(thread, err);
}

bool gpu_fill(struct device *device, const struct view *view, unsigned char byte,
              struct error *err) {
    struct gpu *gpu = as_gpu(device);
    struct thread_state *thread = gpu_thread(gpu, err);
    struct view sorted = view_in_memory_order(view);
    uint64_t count = shape_count(&sorted.shape);
    if (!thread || count == 0)
        return thread;
    if (view_is_contiguous(&sorted))
        return driver_call(err, cuMemsetD8Async, sorted.origin, byte,
                           count * (uint64_t)view->element_bytes, thread->stream) &&
               thread_synchronize(thread, err);
    struct inspection inspection = inspection_of(&sorted, 0, count);
    inspection.value = repeated(byte);
    return launch(gpu, thread, gpu->inspectors.fill, inspection, err) &&
           thread_synchronize(thread, err);
}

bool gpu_copy(struct device *device, uint64_t to, uint64_t from, uint64_t bytes,
              struct error *err) {
    struct thread_state *thread = gpu_thread(as_gpu(device), err);
    if (!thread || bytes == 0)
        return thread;
    return driver_call(err, cuMemcpyDtoDAsync, to, from, bytes, thread->stream) &&
           thread_synchronize(thread, err);
}

/* Runs a kernel that folds a range into one word, whose bytes all start as `initial`. */
static bool reduce(struct gpu *gpu, CUfunction kernel, struct inspection range,
                   unsigned char initial, uint64_t *answer, struct error *err) {
    struct thread_state *thread = gpu_thread(gpu, err);
    return thread && thread_reserve_scratch(thread, sizeof *answer, err) &&
           driver_call(err, cuMemsetD8Async, thread->scratch, initial, sizeof *answer,
                       thread->stream) &&
           launch(gpu, thread, kernel, range, err) &&
           driver_call(err, cuMemcpyDtoHAsync, answer, thread->scratch, sizeof *answer,
                       thread->stream) &&
           thread_synchronize(thread, err);
}

bool gpu_digest(struct device *device, uint64_t address, uint64_t bytes, uint64_t *digest,
                struct error *err) {
    struct gpu *gpu = as_gpu(device);
    struct inspection range = {.origin = address, .count = bytes};
    return reduce(gpu, gpu->inspectors.digest, range, 0, digest, err);
}

bool gpu_find_other(struct device *device, uint64_t address, uint64_t bytes, unsigned char byte,
                    uint64_t *position, struct error *err) {
    struct gpu *gpu = as_gpu(device);
    struct inspection range = {.origin = address, .count = bytes, .value = repeated(byte)};
    if (!reduce(gpu, gpu->inspectors.find_other, range, 0xFF, position, err))
        return false;
    *position = min_u64(*position, bytes);
    return true;
}
