/* Timing on a GPU. The stream is held while the host enqueues one pair of events and the launches
 * between them, so the pair sees no host time. */
#include "base/integer.h"
#include "device/cuda/inspection.h"
#include "device/cuda/job.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_HOLD_CYCLES = 1 << 25 }; /* About 20 ms. */

struct batch {
    struct loaded_job *loaded;
    struct bindings *sets;
    size_t set_count, launches;
    CUgraphExec graph; /* NULL where the launches are plain. */
};

bool gpu_open_stopwatch(struct gpu *gpu, struct error *err) {
    void *ticket;
    if (!driver_call(err, cuMemHostAlloc, &ticket, sizeof(uint64_t), CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    gpu->gate.ticket = ticket;
    *gpu->gate.ticket = 0;
    return driver_call(err, cuMemHostGetDevicePointer, &gpu->gate.ticket_address, ticket, 0) &&
           driver_call(err, cuEventCreate, &gpu->started, CU_EVENT_DEFAULT) &&
           driver_call(err, cuEventCreate, &gpu->finished, CU_EVENT_DEFAULT) &&
           gpu_alloc(&gpu->base, 2 * gpu->base.facts.l2_bytes, PLACE_ANYWHERE, &gpu->flush, err);
}

void gpu_close_stopwatch(struct gpu *gpu) {
    gpu_release(&gpu->base, &gpu->flush);
    if (gpu->started)
        driver.cuEventDestroy(gpu->started);
    if (gpu->finished)
        driver.cuEventDestroy(gpu->finished);
    if (gpu->gate.ticket)
        driver.cuMemFreeHost((void *)gpu->gate.ticket);
}

/* The last launch on each set takes a generator of its own, and so leaves the values that were
 * verified. The earlier launches share one more. */
static size_t generator_of(const struct batch *batch, size_t launch) {
    return min_u64(batch->launches - 1 - launch, batch->set_count);
}

static bool enqueue_launches(const struct batch *batch, CUstream stream, struct error *err) {
    for (size_t k = 0; k < batch->launches; k++)
        if (!job_enqueue(batch->loaded, &batch->sets[k % batch->set_count], generator_of(batch, k),
                         stream, err))
            return false;
    return true;
}

static bool record_graph(struct batch *batch, struct lane *lane, struct error *err) {
    if (!driver_call(err, cuStreamBeginCapture, lane->stream, CU_STREAM_CAPTURE_MODE_RELAXED))
        return false;
    CUgraph graph = NULL;
    bool recorded = enqueue_launches(batch, lane->stream, err);
    CUresult ended = driver.cuStreamEndCapture(lane->stream, &graph);
    bool ok = recorded && driver_check(ended, "recording the launches", err) &&
              driver_call(err, cuGraphInstantiateWithFlags, &batch->graph, graph, 0) &&
              driver_call(err, cuGraphUpload, batch->graph, lane->stream) && lane_finish(lane, err);
    if (graph)
        driver.cuGraphDestroy(graph);
    return ok;
}

/* A graph would miss cuRAND's state on the host, and its copies are slower than cudaMemcpy's. */
static bool suits_a_graph(const struct loaded_job *loaded) {
    const struct job *job = loaded->job;
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++)
        if (step->kind == STEP_VENDOR && step->vendor.routine == VENDOR_COPY)
            return false;
    return !loaded->generators.step;
}

struct batch *gpu_batch_create(struct device *device, struct loaded_job *loaded,
                               const struct bindings *sets, size_t set_count, size_t launches,
                               struct error *err) {
    struct batch *batch = xcalloc(1, sizeof *batch);
    *batch = (struct batch){loaded, xcalloc(set_count, sizeof *sets), set_count, launches, NULL};
    memcpy(batch->sets, sets, set_count * sizeof *sets);
    bool plain = launches == 1 || !suits_a_graph(loaded); /* One launch is quicker without. */
    struct lane *lane = lane_enter(as_gpu(device), err);
    if (lane && (plain || record_graph(batch, lane, err)))
        return batch;
    gpu_batch_destroy(device, batch);
    return NULL;
}

static bool enqueue_timed(struct gpu *gpu, const struct batch *batch, CUstream stream,
                          struct error *err) {
    struct inspection wait = {.origin = gpu->gate.ticket_address,
                              .count = LONGEST_HOLD_CYCLES,
                              .value = *gpu->gate.ticket + 1};
    bool ok = driver_call(err, cuLaunchKernel, gpu->inspectors.hold, 1, 1, 1, 1, 1, 1, 0, stream,
                          (void *[]){&wait}, NULL) &&
              driver_call(err, cuEventRecord, gpu->started, stream) &&
              (batch->graph ? driver_call(err, cuGraphLaunch, batch->graph, stream)
                            : enqueue_launches(batch, stream, err)) &&
              driver_call(err, cuEventRecord, gpu->finished, stream);
    *gpu->gate.ticket = wait.value;
    return ok;
}

bool gpu_batch_time(struct device *device, struct batch *batch, bool flush_first,
                    double *elapsed_us, struct error *err) {
    struct gpu *gpu = as_gpu(device);
    struct lane *lane = lane_enter(gpu, err);
    struct generators *generators = &batch->loaded->generators;
    if (!lane || (generators->step &&
                  !generators_rewind(generators, generator_of(batch, 0) + 1, lane->stream, err)))
        return false;
    /* By writing, as nvbench and Triton do: after a read, a kernel's own writes stay in L2. */
    if (flush_first &&
        !driver_call(err, cuMemsetD8Async, gpu->flush.address, 0, gpu->flush.bytes, lane->stream))
        return false;

    float elapsed_ms;
    bool enqueued = enqueue_timed(gpu, batch, lane->stream, err);
    if (!lane_finish(lane, err) || !enqueued ||
        !driver_call(err, cuEventElapsedTime, &elapsed_ms, gpu->started, gpu->finished))
        return false;
    *elapsed_us = elapsed_ms * 1e3;
    return true;
}

void gpu_batch_destroy(struct device *device, struct batch *batch) {
    (void)device;
    if (!batch)
        return;
    if (batch->graph)
        driver.cuGraphExecDestroy(batch->graph);
    free(batch->sets);
    free(batch);
}
