// Parameters of every kind, among macros with the names that templates like to use.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

enum class Mode : uint8_t { PLAIN };

struct Tensor {
    const float *__restrict__ data;
    char tag;
    int64_t strides[2];
};

struct Nested {
    Tensor tensor;
    float2 scale = {1, 1};
    const int extents[2][1];
};

struct __attribute__((packed)) Packed {
    char tag;
    int value;
};

class Functor {
    float scale;
};

struct Opaque;

#define Type broken
#define out broken

namespace ops {
template <class Element, int Width>
static __global__ void all(const Element *__restrict__, float4 *, const half2 *, void *, Opaque *,
                           size_t, const bool, Mode, half, Nested, dim3, half2, Packed, Functor,
                           float **) {}
} // namespace ops

extern "C" __global__ void none() {}

__device__ void helper(float *) {}

struct Derived : Tensor {
    int more;
};
__global__ void derived(Derived) {}
