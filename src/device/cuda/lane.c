/* A stream, pinned memory and device scratch for each host thread, so that none waits for another.
 */
#include "base/integer.h"
#include "device/cuda/gpu.h"

/* Allocating either kind is slow and stalls the other threads, so they grow in large steps. */
static size_t grown(size_t present, size_t wanted) {
    enum { STEP_BYTES = 1 << 20 };
    return round_up(max_u64(wanted, present + present / 2 + 1), STEP_BYTES);
}

struct lane *lane_enter(struct gpu *gpu, struct error *err) {
    struct lane *lane = per_thread_get(&gpu->lanes, sizeof *lane);
    bool ok =
        driver_call(err, cuCtxSetCurrent, gpu->context) &&
        (lane->stream || driver_call(err, cuStreamCreate, &lane->stream, CU_STREAM_NON_BLOCKING));
    return ok ? lane : NULL;
}

bool lane_finish(struct lane *lane, struct error *err) {
    return driver_call(err, cuStreamSynchronize, lane->stream);
}

bool lane_reserve_scratch(struct lane *lane, size_t bytes, struct error *err) {
    if (bytes <= lane->scratch_bytes)
        return true;
    bytes = grown(lane->scratch_bytes, bytes);
    if (lane->scratch_bytes)
        driver.cuMemFree(lane->scratch);
    lane->scratch_bytes = driver_call(err, cuMemAlloc, &lane->scratch, bytes) ? bytes : 0;
    return lane->scratch_bytes > 0;
}

void *gpu_staging(struct device *device, size_t bytes, struct error *err) {
    struct lane *lane = lane_enter(as_gpu(device), err);
    if (!lane)
        return NULL;
    if (lane->staging_bytes == 0 || bytes > lane->staging_bytes) {
        bytes = grown(lane->staging_bytes, bytes);
        if (lane->staging_bytes)
            driver.cuMemFreeHost(lane->staging);
        lane->staging_bytes =
            driver_call(err, cuMemHostAlloc, &lane->staging, bytes, 0) ? bytes : 0;
    }
    return lane->staging_bytes ? lane->staging : NULL;
}

void gpu_lane_free(void *state) {
    struct lane *lane = state;
    if (lane->staging_bytes)
        driver.cuMemFreeHost(lane->staging);
    if (lane->scratch_bytes)
        driver.cuMemFree(lane->scratch);
    if (lane->stream)
        driver.cuStreamDestroy(lane->stream);
}
