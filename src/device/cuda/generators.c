#include "device/cuda/generators.h"

#include "device/compiler/toolkit.h"
#include "device/view.h"

#include <curand.h>
#include <pthread.h>
#include <stdlib.h>

// clang-format off
#define CURAND_FUNCTIONS(X) \
    X(curandCreateGenerator) X(curandDestroyGenerator) X(curandSetStream) \
    X(curandSetPseudoRandomGeneratorSeed) X(curandSetGeneratorOffset) X(curandGenerateSeeds) \
    X(curandGenerateUniform) X(curandGenerateUniformDouble) \
    X(curandGenerateNormal) X(curandGenerateNormalDouble)
// clang-format on

static struct curand {
    CURAND_FUNCTIONS(LIBRARY_MEMBER)
    bool ready;
} curand;

#define LIBRARY_FILE(major) "libcurand.so." LIBRARY_NAME(major)

static void start(void) {
    struct curand *table = &curand;
    const char *missing = NULL;
    void *library = toolkit_open_library(LIBRARY_FILE(CURAND_VER_MAJOR));
    if (!library)
        return;
    CURAND_FUNCTIONS(LIBRARY_BIND)
    curand.ready = !missing;
}

static bool check(curandStatus_t status, const char *action, struct error *err) {
    return status == CURAND_STATUS_SUCCESS ||
           error_set(err,
                     status == CURAND_STATUS_ALLOCATION_FAILED ? ERROR_UNSUPPORTED : ERROR_SYSTEM,
                     "%s failed with cuRAND status %d", action, status);
}

#define curand_call(err, function, ...) check(curand.function(__VA_ARGS__), #function, err)

bool generators_rewind(struct generators *generators, size_t count, CUstream stream,
                       struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (!curand.ready)
        return error_set(
            err, ERROR_UNSUPPORTED,
            "%s was not found: install the CUDA Toolkit, or set CUDA_HOME to its folder",
            LIBRARY_FILE(CURAND_VER_MAJOR));
    for (; generators->count < count; generators->count++) {
        generators->all = xrealloc(generators->all, count, sizeof(curandGenerator_t));
        if (!curand_call(err, curandCreateGenerator, &generators->all[generators->count],
                         CURAND_RNG_PSEUDO_PHILOX4_32_10))
            return false;
    }
    for (size_t k = 0; k < count; k++) {
        curandGenerator_t generator = generators->all[k];
        if (!curand_call(err, curandSetStream, generator, stream) ||
            !curand_call(err, curandSetPseudoRandomGeneratorSeed, generator,
                         generators->step->seed) ||
            !curand_call(err, curandSetGeneratorOffset, generator, generators->step->offset) ||
            !curand_call(err, curandGenerateSeeds, generator))
            return false;
    }
    return true;
}

bool generators_enqueue(const struct generators *generators, size_t which, uint64_t out,
                        struct error *err) {
    const struct vendor_step *step = generators->step;
    curandGenerator_t generator = generators->all[which];
    void *values = as_pointer(out);
    if (step->routine == VENDOR_UNIFORM)
        return step->dtype == DTYPE_F64
                   ? curand_call(err, curandGenerateUniformDouble, generator, values, step->count)
                   : curand_call(err, curandGenerateUniform, generator, values, step->count);
    return step->dtype == DTYPE_F64 ? curand_call(err, curandGenerateNormalDouble, generator,
                                                  values, step->count, step->mean, step->std)
                                    : curand_call(err, curandGenerateNormal, generator, values,
                                                  step->count, (float)step->mean, (float)step->std);
}

void generators_free(struct generators *generators) {
    for (size_t k = 0; k < generators->count; k++)
        curand.curandDestroyGenerator(generators->all[k]);
    free(generators->all);
}
