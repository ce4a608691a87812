"""The levels of accuracy: their defaults, the grade, and verdicts under the sweep."""

import csv
import io
import json
from pathlib import Path

import pytest

SIZE = 2**14


def case_of(which, expr, dtype="f32", **keys):
    kernel = {
        "file": str(Path(__file__).parent / "kernels" / "activations.cu"),
        "entry": "apply<T, T>",
        "args": ["x", "y" if "y" in expr else "x", "out", "n", which],
        "requires": {"min_size": SIZE, "max_size": SIZE},  # Only the values matter here.
    }
    name = f"activation{which}"
    return {"name": name, "expr": expr, "dtype": dtype, "size": SIZE, "kernel": kernel} | keys


def test_other_right_forms_pass_the_sweep(gpuelem, device):
    cases = [
        case_of(0, "silu(x) * y"),
        case_of(1, "sqrt(x * x + y * y)"),
        case_of(2, "log1p(exp(x))"),
        case_of(4, "sigmoid(x)"),
        case_of(5, "gelu_tanh(x)"),
        case_of(6, "x - 0.001 * (y / 3 + 0.01 * x)"),
        case_of(8, "silu(x) * y", "f16", accuracy="half"),
    ]
    results = gpuelem.verify(cases, "--sweep", device=device).passed()
    assert [r["check"]["accuracy"] for r in results] == ["standard"] * 6 + ["half"]


def test_wrong_values_fail_the_sweep_with_their_range(gpuelem, device):
    rows = [
        (case_of(3, "softplus(x)"), "got inf"),
        (case_of(9, "clamp(x, 0, 6)", "f16"), "x in [5.50391, 5.99609]"),
        (case_of(10, "tanh(x)"), "x in [-0.0099"),
        (case_of(11, "x * y"), "got 0"),
        (case_of(12, "x > 0.3 ? x : 0"), "x = 0.300000012"),
        (case_of(13, "bf16(x)"), "expected nan"),
        (case_of(14, "clamp(x, -448, 448)", "f16"), "x in [-447.75, -256] or [256, 447.75]"),
        (case_of(15, "tanh(x)", inputs={"x": {"range": [-1e9, 1e9]}}), "x in [3.1"),
    ]
    results = gpuelem.verify([case for case, _ in rows], "--sweep", device=device).results
    for (_, words), result in zip(rows, results, strict=True):
        assert result["status"] == "fail", result["id"]
        assert words in result["message"]


def test_a_failure_of_accuracy_names_the_level_that_covers_it(gpuelem, device):
    case = case_of(7, "exp(x)", inputs={"x": {"range": [40, 80]}})
    [result] = gpuelem.verify(case, "-o", "page.html", device=device).results
    assert (result["status"], result["check"]["accuracy"]) == ("fail", "fast")
    assert '"accuracy": "fast" would cover it' in result["message"]
    assert result["check"]["worst"]["ulp"] == result["check"]["max_ulp"]
    assert "Error against the input" in (gpuelem.folder / "page.html").read_text()
    [covered] = gpuelem.verify(case, "--accuracy", "fast", device=device).passed()
    assert covered["id"] == result["id"]


def test_fast_math_makes_fast_the_default(gpuelem, device):
    case = case_of(7, "exp(x)", inputs={"x": {"range": [40, 80]}})
    case["kernel"]["options"] = ["--use_fast_math"]
    gpuelem.verify(case, device=device).passed()


def test_the_level_is_in_the_id_of_built_in_kernels(gpuelem):
    case = {"op": "add", "size": 8, "accuracy": ["strict", "fast"]}
    ids = [result["id"] for result in gpuelem.verify(case).passed()]
    assert ids == ["add/f32/8/tuned", "add/f32/8/accuracy=fast/tuned"]
    refused = gpuelem.verify(case, "--accuracy", "none")
    assert refused.code == 2
    assert "--accuracy" in refused.stderr


def test_an_overflow_of_the_formula_passes_with_a_note(gpuelem, device):
    case = case_of(3, "log1p(exp(x))", inputs={"x": {"fill": 100}})
    [result] = gpuelem.verify(case, device=device).passed()
    [note] = result["check"]["notes"]
    assert "x = 100, out is inf, and the true value is 100; a stable form is softplus(x)" in note


def test_a_case_that_constrains_nothing_fails(gpuelem, device):
    case = case_of(99, "1 / (exp(x) - 1)", inputs={"x": {"range": [-1e-9, 1e-9]}})
    ran = gpuelem.verify(case, device=device)
    assert ran.code == 1
    assert "checked nothing" in ran.results[0]["message"]


@pytest.mark.parametrize("name", ["table", "md", "html", "junit", "svg", "csv"])
def test_unconstrained_values_show_in_every_format(gpuelem, name):
    case = {"expr": "1 / (exp(x) - 1)", "size": 3, "inputs": {"x": {"values": [1e-9, 1, 2]}}}
    gpuelem.verify(case, "-o", f"{name}:shown").passed()
    text = (gpuelem.folder / "shown").read_text()
    if name == "csv":
        assert next(csv.DictReader(io.StringIO(text)))["unconstrained"] == "1"
    else:
        assert "1 unconstrained value" in text


def test_the_advice_is_the_tightest_change_that_passes(gpuelem, device):
    source = """
    #include <cuda_bf16.h>
    using T = __nv_bfloat16;
    __global__ void rounds(const T *x, const T *y, T *out, int n, int width, int way) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= n) return;
        float a = x[i], b = y[i], silu = a / (1 + expf(-a)), squares = 0;
        for (int k = i / width * width; k < (i / width + 1) * width; k++)
            squares += float(x[k]) * float(x[k]);
        out[i] = way == 0   ? float(T(silu)) * b
                 : way == 1 ? float(T(a * rsqrtf(squares / width + 1e-6F))) * b
                 : way == 2 ? float(T(float(T(a + b)) * b)) - a
                            : __uint_as_float(__float_as_uint(silu * b) & 0xFFFF0000);
    }"""
    (gpuelem.folder / "rounds.cu").write_text(source)
    rows = [
        ("silu(x) * y", {"expr": "T(silu(x)) * y"}),
        (
            "r = rsqrt(mean(x * x) + 1e-6); x * r * y",
            {"expr": "r = rsqrt(mean(x * x) + 1e-6); T(x * r) * y"},
        ),
        ("(x + y) * y - x", {"expr": "T(T(x + y) * y) - x"}),
        ("silu(x) * y", {"tolerance": {"ulp": 1}}),
    ]
    cases = [
        {"name": f"way{way}", "expr": expr, "dtype": "bf16", "shape": [300, 32]}
        | {
            "kernel": {
                "file": "rounds.cu",
                "entry": "rounds",
                "args": ["x", "y", "out", "n", 32, way],
            }
        }
        for way, (expr, _) in enumerate(rows)
    ]
    for result, (_, change) in zip(gpuelem.verify(cases, device=device).results, rows, strict=True):
        assert result["message"].endswith(f"; {json.dumps(change)[1:-1]} would cover it")
    changed = [case | change for case, (_, change) in zip(cases, rows, strict=True)]
    gpuelem.verify(changed, device=device).passed()
