"""What only a real GPU shows: the vendor routines, the stopwatch, and a faulting kernel."""

import pytest

pytestmark = pytest.mark.gpu

FLOATS = ["f64", "f32", "f16", "bf16"]

KERNELS = """
#include <assert.h>

namespace {
template <class T>
__global__ void hidden(T *out, T alpha) { out[threadIdx.x] = alpha; }
}
static __global__ void file_local(float *out, float alpha) { out[threadIdx.x] = alpha; }
__global__ void wild(float *out, float alpha) { out[1ll << 40] = alpha; }
__global__ void misaligned(float *out, float alpha) { *(float4 *)(out + 1) = {alpha}; }
__global__ void asserting(float *, float alpha) { assert(alpha < 0); }
__global__ void __launch_bounds__(32) bounded(float *out, float alpha) { *out = alpha; }
"""


def test_every_vendor_routine_is_right(gpuelem):
    arithmetic = ["copy", "fill", "scale", "add", "sub", "mul", "div", "triad"]
    cases = [
        {"op": arithmetic, "dtype": FLOATS, "size": [1, 100003]},
        {"op": "add", "dtype": FLOATS, "size": 4099, "inputs": {"x": {"offset": 1}}},
        {"op": "add", "size": 4099, "out": {"alias": "x"}},
        {"op": ["uniform", "normal"], "dtype": ["f64", "f32"], "size": "1Mi"},
    ]
    ran = gpuelem.verify({"defaults": {"impl": "vendor"}, "cases": cases}, device="cuda")
    assert len(ran.passed()) == 64 + 4 + 1 + 4


def test_vendor_routines_are_timed_in_every_mode(gpuelem):
    case = {"op": ["copy", "add", "uniform", "normal"], "size": ["4Ki", "4Mi"], "impl": "vendor"}
    ran = gpuelem.bench({**case, "timing": ["cold", "hot", "single"]}, device="cuda")
    assert len(ran.passed()) == 24


def test_the_facts_are_complete(gpuelem):
    facts = gpuelem.verify({"op": "fill", "size": 1}, device="cuda").report["device"]
    assert all(facts[key] for key in ("uuid", "pci", "driver", "toolkit", "ecc", "l2_bytes")), facts
    bus_bytes_per_s = 2 * facts["memory_clock_khz"] * 1000 * facts["bus_width_bits"] / 8
    assert facts["peak_gb_per_s"] == pytest.approx(bus_bytes_per_s / 1e9)


def test_faults_are_named_and_cost_one_case(gpuelem):
    expected = {
        "wild": "illegal memory access",
        "hidden<T>": "",
        "misaligned": "misaligned address",
        "asserting": "assert",
        "bounded": "allow 32",
        "file_local": "",
    }
    (gpuelem.folder / "k.cu").write_text(KERNELS)
    kernel = {"file": "k.cu", "args": ["out", "alpha"], "block": 64}
    cases = [
        {"name": f"k{k}", "op": "fill", "size": 64, "kernel": {**kernel, "entry": entry}}
        for k, entry in enumerate(expected)
    ]
    results = gpuelem.verify(cases, device="cuda").results
    seen = [(r["status"], r["message"]) for r in results]
    for (status, message), cause in zip(seen, expected.values(), strict=True):
        assert status == ("error" if cause else "pass") and cause in message, seen
    assert results[-1]["registers"] > 0
