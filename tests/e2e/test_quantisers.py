"""Quantisers: each right form passes, each planted fault fails, and the failure says why."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

KERNELS = Path(__file__).parent / "kernels" / "quantisers.cu"
SUITE = json.loads((Path(__file__).parents[2] / "configs" / "quantisers.json").read_text())
WAYS = re.findall(r"^    ([A-Z_0-9]+),", KERNELS.read_text(), re.MULTILINE)
MOST = "max(amax(abs(x), block=32), 1e-4)"
FORMATS = {
    "fp8": (f"s = {MOST} / 448; q = x / s", {"dtype": "f32"}, "f8e4m3"),
    "int8": (f"s = {MOST} / 127; q = round(x / s)", {"dtype": "f32"}, "i8"),
    "mxfp4": (f"s = pow2_floor({MOST}) / 4; q = x / s", {"dtype": "f8e8m0"}, "f4e2m1"),
    "nvfp4": (
        "s = max(amax(abs(x), block=16), 0.1) / 6; q = x / f8e4m3(s)",
        {"dtype": "f8e4m3", "order": "swizzle128x4"},
        "f4e2m1",
    ),
}


def quantiser(form, way, scales=None, codes=None, **keys):
    expr, scale, code = FORMATS[form]
    arguments = ["x", "s", "q", "shape[0]", "shape[1]", list(FORMATS).index(form), WAYS.index(way)]
    kernel = {"file": str(KERNELS), "entry": "quantise", "args": arguments, "block": 128}
    kernel["grid"] = "cdiv(shape[0], 128) * cdiv(shape[1], 64) * 4"
    kernel["requires"] = {"finite": True, "multiple_of": 2, "max_size": 40000}
    outputs = {"s": scale | (scales or {}), "q": {"dtype": code} | (codes or {})}
    case = {"name": f"{form}-{way}", "expr": expr, "shape": [150, 200], "outputs": outputs}
    return case | {"kernel": kernel} | keys


@pytest.mark.parametrize("accuracy", ["standard", "eager"])
def test_right_forms_pass_and_planted_faults_fail(gpuelem, device, accuracy):
    overflowing = {"expr": FORMATS["fp8"][0].replace("448", "480")}
    right = [
        *(quantiser(form, way) for form in FORMATS for way in ("DIVIDES", "RECIPROCAL")),
        quantiser("fp8", "FROM_MAXIMUM"),
        quantiser("int8", "FROM_MAXIMUM"),
        quantiser("mxfp4", "TIES_AWAY", codes={"rounding": "ties_away"}),
        quantiser("mxfp4", "SWAPS_NIBBLES", codes={"nibbles": "high_first"}),
        quantiser("fp8", "OVERFLOWS", codes={"overflow": "ieee"}, **overflowing),
        quantiser("nvfp4", "LEAVES_PADDING", scales={"zeroed": True}),
    ]
    wrong = [
        (quantiser("fp8", "NO_FLOOR"), "holds zeros"),
        (quantiser("fp8", "BF16_MAXIMUM"), "mismatch in s["),
        (quantiser("fp8", "TAKES_NEIGHBOUR"), ", 6]"),
        (quantiser("fp8", "TIES_AWAY"), '"rounding": "ties_away" on q would cover it'),
        (quantiser("fp8", "OVERFLOWS", **overflowing), '"overflow": "ieee" on q would cover it'),
        (quantiser("int8", "TIES_AWAY"), 'q = round_away(x / s)" would cover it'),
        (quantiser("mxfp4", "TIES_AWAY"), '"rounding": "ties_away" on q would cover it'),
        (quantiser("mxfp4", "SWAPS_NIBBLES"), '"nibbles": "high_first" on q would cover it'),
        (quantiser("mxfp4", "LOGARITHM"), "next to a step of the scale"),
        (quantiser("nvfp4", "UNROUNDED_SCALE"), "mismatch in q["),
        (quantiser("nvfp4", "IGNORES_PADDING"), " s"),
        (quantiser("nvfp4", "LEAVES_PADDING"), '"zeroed": true'),
        (quantiser("nvfp4", "READS_PADDING_ROWS"), "at row 150, column 0"),
    ]
    gpuelem.verify(right, "--accuracy", accuracy, device=device).passed()
    cases = [case for case, _ in wrong]
    results = gpuelem.verify(cases, "--accuracy", accuracy, device=device).results
    for result, (case, words) in zip(results, wrong, strict=True):
        assert result["status"] == "fail", case["name"]
        assert words in result["message"]


def test_a_scale_near_a_tie_may_fall_either_way_with_its_own_codes(gpuelem):
    """The maximum over 6 is a hair above 1.0625, halfway between the scales 1 and 1.125."""
    values = [float(np.nextafter(np.float32(6.375), np.float32(7))), 5.5, 2.6, 1.8] * 4
    keys = {"shape": [1, 16], "inputs": {"x": {"values": values}}}
    ways = ["DIVIDES", "SCALE_TIES_DOWN"]
    results = gpuelem.verify([quantiser("nvfp4", way, **keys) for way in ways]).passed()
    assert results[0]["check"]["checksum"] != results[1]["check"]["checksum"]

    [mixed] = gpuelem.verify(quantiser("nvfp4", "UNROUNDED_SCALE", **keys)).results
    assert mixed["status"] == "fail"
    assert "its maximum is 6.375000476837158 (0x40CC0001)" in mixed["message"]
    assert "s = 1.125 (0x39), q = 6 (0x7) for 4 (0x6)" in mixed["message"]


def test_a_kernel_may_take_number_types_like_those_of_pytorch(gpuelem, device):
    source = """
    struct BFloat16 {
        unsigned short x;
        __device__ operator float() const { return __uint_as_float(unsigned(x) << 16); }
    };
    __global__ void widen(const BFloat16 *x, float *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = x[i];
    }"""
    (gpuelem.folder / "widen.cu").write_text(source)
    kernel = {"file": "widen.cu", "entry": "widen", "args": ["x", "out", "n"]}
    case = {"op": "copy", "size": 9, "inputs": {"x": {"dtype": "bf16"}}, "kernel": kernel}
    gpuelem.verify(case, device=device).passed()


def small(name, rows=3):
    """A case of the suite with fewer rows."""
    [case] = [case for case in SUITE["cases"] if case["name"] == name]
    case = json.loads(json.dumps(SUITE["defaults"] | case))
    outermost = case["shape"][0]
    for tensor in [case, *case.get("inputs", {}).values()]:
        if len(tensor.get("shape", [])) == len(case["shape"]) and tensor["shape"][0] == outermost:
            tensor["shape"][0] = rows
    return case


def test_ggml_blocks_have_their_codes_and_sizes(gpuelem, device):
    """By ggml's definitions, in NumPy's f32 arithmetic."""
    x = np.random.default_rng(1).normal(size=(64, 32)).astype(np.float32)
    x[0], x[1, :2], x[2] = 0, (-9, 9), np.arange(32) * 4 + 2.5
    x[2, -1] = 127
    got = {}
    for name, shape, block_bytes in [("q8_0", (64, 32), 34), ("q4_0", (64, 2, 16), 18)]:
        np.save(gpuelem.folder / "x.npy", x.reshape(shape))
        case = small(name, 64) | {"inputs": {"x": {"file": "x.npy"}}}
        [result] = gpuelem.verify(case, "--dump", name, device=device).passed()
        assert result["bytes_written"] == 64 * block_bytes
        got[name] = {
            p.stem: np.load(p).reshape(64, -1) for p in gpuelem.folder.glob(f"{name}/**/*.npy")
        }

    largest = np.take_along_axis(x, np.abs(x).argmax(axis=1, keepdims=True), axis=1)
    for name, scale in [("q8_0", np.abs(largest) / 127), ("q4_0", largest / -8)]:
        scaled = x * np.divide(1, scale, where=scale != 0, out=np.zeros_like(scale))
        away = np.copysign(np.floor(np.abs(scaled.astype(float)) + 0.5), scaled)
        codes = away if name == "q8_0" else np.minimum(np.floor(scaled + 8.5), 15)
        np.testing.assert_array_equal(got[name]["d"], scale.astype(np.float16))
        np.testing.assert_array_equal(got[name]["q"], codes)


def test_each_block_takes_its_own_scale(gpuelem, device):
    inputs = {"q": {"dtype": "i8"}, "s": {"block": [2, 4]}}
    case = {"expr": "q * s", "shape": [5, 10], "inputs": inputs, "impl": ["tuned", "classic"]}
    gpuelem.verify(case, "--dump", "dump", device=device).passed()
    folders = [path.parent for path in gpuelem.folder.glob("dump/**/out.npy")]
    assert len(folders) == 2
    for folder in folders:
        q, s, out = (np.load(folder / f"{name}.npy") for name in ("q", "s", "out"))
        np.testing.assert_array_equal(out, q * s.repeat(2, axis=0).repeat(4, axis=1)[:5, :10])


def test_the_suite_passes(gpuelem, device):
    gpuelem.verify([small(case["name"]) for case in SUITE["cases"]], device=device).passed()


@pytest.mark.slow
def test_right_forms_pass_the_sweep(gpuelem, device):
    cases = [quantiser(form, "RECIPROCAL") for form in FORMATS]
    results = gpuelem.verify(cases, "--sweep", device=device).passed()
    assert all(result["check"]["batch_invariant"] for result in results)


@pytest.mark.slow
@pytest.mark.parametrize("codes", ["s == 0 ? 0 : x / s", "s > 1 ? x / s : x / (s + 1)"])
def test_a_division_that_its_scale_guards_passes_the_sweep(gpuelem, device, codes):
    outputs = {"s": {"dtype": "f32"}, "q": {"dtype": "f4e2m1"}}
    expr = f"s = amax(abs(x), block=16) / 6; q = {codes}"
    case = {"expr": expr, "dtype": "bf16", "shape": [9, 96], "outputs": outputs}
    gpuelem.verify(case, "--sweep", device=device).passed()
