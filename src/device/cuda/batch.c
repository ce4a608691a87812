/* Timing on a GPU. The stream is held while the host enqueues one pair of events and the launches
 * between them, so the pair sees no host time. */
#include "base/clock.h"
#include "device/cuda/inspection.h"
#include "device/cuda/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HOLD_CYCLES = 1 << 25 }; /* About 20 ms. */

/* A slow host queues a batch in parts, each of which it finishes well within a hold. */
static const double longest_queueing_seconds = 0.008;

struct batch {
    struct loaded_job *loaded;
    struct bindings *sets;
    size_t set_count, launches;
    CUgraphExec graph; /* NULL where the launches are plain. */
    bool has_run;
};

bool gpu_open_timer(struct gpu *gpu, struct error *err) {
    void *flag;
    if (!driver_call(err, cuMemHostAlloc, &flag, sizeof(uint64_t), CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    gpu->release_flag = flag;
    *gpu->release_flag = 0;
    return driver_call(err, cuMemHostGetDevicePointer, &gpu->release_flag_address, flag, 0) &&
           driver_call(err, cuEventCreate, &gpu->started, CU_EVENT_DEFAULT) &&
           driver_call(err, cuEventCreate, &gpu->finished, CU_EVENT_DEFAULT) &&
           gpu_alloc(&gpu->base, 2 * gpu->base.facts.l2_bytes, PLACE_ANYWHERE, &gpu->flush, err);
}

void gpu_close_timer(struct gpu *gpu) {
    gpu_release(&gpu->base, &gpu->flush);
    if (gpu->started)
        driver.cuEventDestroy(gpu->started);
    if (gpu->finished)
        driver.cuEventDestroy(gpu->finished);
    if (gpu->release_flag)
        driver.cuMemFreeHost((void *)gpu->release_flag);
}

static struct inspection next_ticket(const struct gpu *gpu) {
    return (struct inspection){.origin = gpu->release_flag_address,
                               .count = LONGEST_HOLD_CYCLES,
                               .value = *gpu->release_flag + 1};
}

bool gpu_block(struct gpu *gpu, CUstream stream, struct error *err) {
    struct inspection wait = next_ticket(gpu);
    return driver_call(err, cuLaunchKernel, gpu->inspectors.hold, 1, 1, 1, 1, 1, 1, 0, stream,
                       (void *[]){&wait}, NULL) &&
           driver_call(err, cuEventRecord, gpu->started, stream);
}

bool gpu_block_and_copy(struct gpu *gpu, CUstream stream, const struct mirrored_buffer *buffers,
                        int count, struct error *err) {
    _Static_assert((int)OPERAND_COUNT <= (int)INSPECTION_MAX_COPIES, "one kernel copies them all");
    struct inspection wait = next_ticket(gpu);
    struct copies copies = {.count = count};
    for (int k = 0; k < count; k++) {
        copies.all[k].to = buffers[k].live.address;
        copies.all[k].from = buffers[k].before.address;
        copies.all[k].bytes = buffers[k].live.bytes;
    }
    /* Most multiprocessors stay free for the kernel that follows. */
    unsigned blocks = 1 + (unsigned)gpu->base.facts.sm_count / 4;
    return driver_call(err, cuLaunchKernel, gpu->inspectors.copy_late, blocks, 1, 1,
                       INSPECTION_BLOCK, 1, 1, 0, stream, (void *[]){&wait, &copies}, NULL);
}

void gpu_unblock(struct gpu *gpu) {
    *gpu->release_flag += 1;
}

/* Once a process has changed streams between launches about 16 times, the driver adds 0.2 to
 * 0.35 us to every later launch (driver 580). The checks change streams, so a time would depend on
 * the cases before it. This puts the driver in that state before the first one is timed. */
static bool mix_streams(struct gpu *gpu, struct error *err) {
    enum { LAUNCHES = 64 };
    if (gpu->has_mixed_streams)
        return true;
    CUstream streams[2] = {0};
    struct inspection no_wait = {.origin = gpu->release_flag_address, .value = *gpu->release_flag};
    bool ok = driver_call(err, cuStreamCreate, &streams[0], CU_STREAM_NON_BLOCKING) &&
              driver_call(err, cuStreamCreate, &streams[1], CU_STREAM_NON_BLOCKING);
    for (int k = 0; ok && k < LAUNCHES; k++)
        ok = driver_call(err, cuLaunchKernel, gpu->inspectors.hold, 1, 1, 1, 1, 1, 1, 0,
                         streams[k % 2], (void *[]){&no_wait}, NULL) &&
             driver_call(err, cuStreamSynchronize, streams[k % 2]);
    for (int k = 0; k < 2 && streams[k]; k++)
        driver.cuStreamDestroy(streams[k]);
    gpu->has_mixed_streams = ok;
    return ok;
}

/* From launch `*next` on, until the batch ends or clock_seconds passes the deadline. */
static bool enqueue_launches(const struct batch *batch, size_t *next, double deadline,
                             struct error *err) {
    do {
        if (!job_enqueue(batch->loaded, &batch->sets[*next % batch->set_count],
                         &batch->loaded->timed, err))
            return false;
    } while (++*next < batch->launches && clock_seconds() < deadline);
    return true;
}

/* A copy or a host function in a graph would read the host's memory long after the call. */
static bool has_only_device_work(CUgraph graph) {
    size_t count = 0;
    bool ok = driver.cuGraphGetNodes(graph, NULL, &count) == CUDA_SUCCESS && count > 0;
    CUgraphNode *nodes = xcalloc(count + 1, sizeof(CUgraphNode));
    ok = ok && driver.cuGraphGetNodes(graph, nodes, &count) == CUDA_SUCCESS;
    for (size_t k = 0; ok && k < count; k++) {
        CUgraphNodeType type;
        ok = driver.cuGraphNodeGetType(nodes[k], &type) == CUDA_SUCCESS &&
             (type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMSET ||
              type == CU_GRAPH_NODE_TYPE_EMPTY);
    }
    free(nodes);
    return ok;
}

/* Each call has the same programmatic edges within it. One more between each two calls leaves a
 * remainder: 4 calls with 1 inside have 4 edges, or 7. */
static bool calls_overlap(CUgraph graph, size_t calls) {
    size_t count = 0, programmatic = 0;
    if (!driver.get_edges || driver.get_edges(graph, NULL, NULL, NULL, &count) != CUDA_SUCCESS)
        return false;
    CUgraphNode *ends = xcalloc(2 * count + 1, sizeof(CUgraphNode));
    struct edge_data *edges = xcalloc(count + 1, sizeof *edges);
    driver.get_edges(graph, ends, ends + count, edges, &count);
    for (size_t k = 0; k < count; k++)
        programmatic += edges[k].type == EDGE_PROGRAMMATIC;
    free(edges);
    free(ends);
    return programmatic % calls != 0;
}

/* A user's code that cannot be captured is no error: its batch stays without a graph. */
static bool record_graph(struct batch *batch, struct error *err) {
    const struct loaded_job *loaded = batch->loaded;
    CUstream stream = loaded->timed.given;
    if (!host_steps_prepare(&loaded->host, batch->launches, batch->set_count, err) ||
        !driver_call(err, cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED))
        return false;
    CUgraph graph = NULL;
    bool is_users = job_user_call(loaded->job) != NULL;
    bool recorded = enqueue_launches(batch, &(size_t){0}, INFINITY, err);
    CUresult ended = driver.cuStreamEndCapture(stream, &graph);
    bool ok = recorded && driver_check(ended, "recording the launches", err) &&
              (!is_users || has_only_device_work(graph)) &&
              driver_call(err, cuGraphInstantiateWithFlags, &batch->graph, graph, 0) &&
              driver_call(err, cuGraphUpload, batch->graph, stream);
    if (graph && is_users && recorded)
        loaded->host.contexts[0].is_dependent |= calls_overlap(graph, batch->launches);
    if (graph)
        driver.cuGraphDestroy(graph);
    return job_wait(loaded, err) && (ok || is_users);
}

static bool is_capturable(const struct loaded_job *loaded) {
    const struct job *job = loaded->job;
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++)
        if (step->kind == STEP_HOST && !step->host.routine->is_capturable)
            return false;
    return loaded->timed.given == loaded->timed.sees_all;
}

struct batch *gpu_batch_create(struct device *device, struct loaded_job *loaded,
                               const struct bindings *sets, size_t set_count, size_t launches,
                               struct error *err) {
    struct batch *batch = xcalloc(1, sizeof *batch);
    *batch =
        (struct batch){loaded, xcalloc(set_count, sizeof *sets), set_count, .launches = launches};
    memcpy(batch->sets, sets, set_count * sizeof *sets);
    bool plain = launches == 1 || !is_capturable(loaded); /* One launch is quicker without. */
    if (gpu_thread(as_gpu(device), err) && mix_streams(as_gpu(device), err) &&
        (plain || record_graph(batch, err)))
        return batch;
    gpu_batch_destroy(device, batch);
    return NULL;
}

enum timing_method gpu_batch_method(const struct batch *batch) {
    if (batch->graph)
        return METHOD_GRAPH;
    return batch->loaded->timed.sees_all ? METHOD_QUEUED : METHOD_SYNCHRONOUS;
}

/* Enqueues launches from `*next` on, between the two events. */
static bool enqueue_timed(struct gpu *gpu, const struct batch *batch, CUstream stream, size_t *next,
                          struct error *err) {
    const struct loaded_job *loaded = batch->loaded;
    if (!loaded->timed.sees_all)
        return driver_call(err, cuEventRecord, gpu->started, stream) && job_wait(loaded, err) &&
               enqueue_launches(batch, next, INFINITY, err) && job_wait(loaded, err) &&
               driver_call(err, cuEventRecord, gpu->finished, stream);

    double deadline =
        job_user_call(loaded->job) ? clock_seconds() + longest_queueing_seconds : INFINITY;
    if (batch->graph)
        *next = batch->launches;
    bool ok = gpu_block(gpu, stream, err) &&
              (batch->graph ? driver_call(err, cuGraphLaunch, batch->graph, stream)
                            : enqueue_launches(batch, next, deadline, err)) &&
              driver_call(err, cuEventRecord, gpu->finished, stream);
    gpu_unblock(gpu);
    return ok;
}

/* Rotation alone does not empty L2. Loads that are marked evict_first never displace what filling
 * the sets left there, and would find it in every round. Lines that are marked evict_last outlive
 * even a flush, unless they are reset. Not every GPU has such lines, so the reset may fail. */
static bool prepare_cache(struct gpu *gpu, struct batch *batch, bool flush, CUstream stream,
                          struct error *err) {
    bool is_first = !batch->has_run;
    batch->has_run = true;
    if (flush || is_first)
        driver.cuCtxResetPersistingL2Cache();
    /* By writing, as nvbench and Triton do: after a read, a kernel's own writes stay in L2. */
    return !(flush || (is_first && batch->set_count > 1)) ||
           driver_call(err, cuMemsetD8Async, gpu->flush.address, 0, gpu->flush.bytes, stream);
}

bool gpu_batch_time(struct device *device, struct batch *batch, bool flush_first,
                    double *elapsed_us, struct error *err) {
    struct gpu *gpu = as_gpu(device);
    const struct loaded_job *loaded = batch->loaded;
    CUstream stream = loaded->timed.sees_all ? loaded->timed.sees_all : loaded->timed.given;
    if (!gpu_thread(gpu, err) ||
        (!batch->graph &&
         !host_steps_prepare(&loaded->host, batch->launches, batch->set_count, err)) ||
        !prepare_cache(gpu, batch, flush_first, stream, err))
        return false;

    bool ok = true;
    *elapsed_us = 0;
    for (size_t next = 0; ok && next < batch->launches;) {
        float elapsed_ms = 0;
        ok = enqueue_timed(gpu, batch, stream, &next, err) && job_wait(loaded, err) &&
             driver_call(err, cuEventElapsedTime, &elapsed_ms, gpu->started, gpu->finished);
        *elapsed_us += elapsed_ms * 1e3;
    }
    return job_complete(loaded, ok, err);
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
