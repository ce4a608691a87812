"""Inputs that share a buffer: shared rows, and overlap."""

import numpy as np

BESIDE_X = {"alias": "x", "offset": "shape[1]"}


def dumped(gpuelem, position, *names):
    return [np.load(gpuelem.folder / "dump" / str(position) / f"{name}.npy") for name in names]


def test_shared_rows_need_no_strides(gpuelem, device):
    inputs = {"x": {"values": [1, 2, 3, 4]}, "y": {**BESIDE_X, "values": [10, 20, 30, 40]}}
    case = {"op": "add", "shape": [2, 2], "inputs": inputs}
    (result,) = gpuelem.verify(case, "--dump", "dump", device=device).passed()
    assert result["id"] == "add/f32/2x2/x.strides=4,1/y.alias=x/y.offset=2/tuned"
    assert dumped(gpuelem, 0, "out")[0].tolist() == [[11, 22], [33, 44]]
    assert gpuelem.verify(result["case"], "--dry-run").results[0]["id"] == result["id"]


def test_overlapping_inputs_share_their_data_and_count_once(gpuelem, device):
    shifted = {"x": {"values": [1, 4, 9, 16]}, "y": {"alias": "x", "offset": 1}}
    cases = [
        {"expr": "y - x", "inputs": shifted},
        {"op": "add", "shape": [9, 9], "inputs": {"y": {"alias": "x", "order": "f"}}},
        {"expr": "m += y", "size": 50, "inputs": {"m": {"strides": [2]}, "y": {"alias": "m"}}},
    ]
    results = gpuelem.verify(cases, "--dump", "dump", device=device).passed()
    assert [r["bytes_read"] for r in results] == [5 * 4, 81 * 4, 50 * 4]
    assert dumped(gpuelem, 0, "out")[0][:3].tolist() == [3, 5, 7]
    x, out = dumped(gpuelem, 1, "x", "out")
    np.testing.assert_array_equal(out, x + x.T)
    before, after = dumped(gpuelem, 2, "m.before", "m")
    np.testing.assert_array_equal(after, 2 * before)


def test_an_input_that_overlaps_a_divisor_puts_no_zero_in_it(gpuelem):
    inputs = {"y": {"alias": "x", "offset": 1}}
    cases = [{"expr": text, "inputs": inputs} for text in ("x / y", "1 / x + y")]
    gpuelem.verify({"defaults": {"dtype": "i8", "size": 5000}, "cases": cases}).passed()


def test_the_sweep_gives_overlapping_inputs_special_values(gpuelem):
    """The default data never come near the size at which this kernel goes wrong."""
    (gpuelem.folder / "add.cu").write_text("""
        __global__ void add(const float *x, const float *y, float *out, long long n) {
            long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n)
                out[i] = x[i] > 1e30f ? 0 : x[i] + y[i];
        }""")
    kernel = {"file": "add.cu", "entry": "add", "args": ["x", "y", "out", "n"]}
    inputs = {"y": {"alias": "x", "offset": 1}}
    case = {"op": "add", "size": 64, "inputs": inputs, "kernel": kernel}
    gpuelem.verify(case).passed()
    (result,) = gpuelem.verify(case, "--sweep").results
    assert result["check"]["faults"][0]["kind"] == "mismatch", result["message"]
    assert gpuelem.verify(result["reproducer"]).code == 1
