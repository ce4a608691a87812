"""The check of formulas passes every right kernel, and fails one that is slightly wrong."""

import itertools
import random
import re
from pathlib import Path

import numpy as np
import pytest

RULES = [
    line.split(" ", 1)
    for line in (Path(__file__).parents[1] / "expression_forms.txt").read_text().splitlines()
]
DEPTH = 4
TREES_PER_CASE = 8

SOURCE = """
__global__ void replay(const float *given, float *out, int n) {
    if (threadIdx.x < n) out[threadIdx.x] = given[threadIdx.x];
}

__global__ void silu(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = __int_as_float(__float_as_int(x[i] * (1 / (1 + expf(-x[i])))) + PUSH);
}
"""


def random_tree(rng, kind="F", depth=DEPTH):
    if depth == 0 or (depth < DEPTH and rng.random() < 0.25):
        kind = kind.lower()
    form = rng.choice([form for left, form in RULES if left == kind])
    return re.sub("[FI]", lambda part: random_tree(rng, part[0], depth - 1), form)


def save_inputs(folder):
    """Every triple of special values, then ordinary ones, then any bits."""
    sizes = [0, 5e-324, 2.0**-149, 2.0**-126, 2.0**-24, 0.5, 1, 3, np.pi, 88.72, 65504, 3.4e38]
    special = [np.nan, *(sign * size for size in [*sizes, np.inf] for sign in (1, -1))]
    rng = np.random.default_rng(1)
    noise = np.frombuffer(rng.bytes(3 * 4 * 2000), np.float32).reshape(-1, 3)
    with np.errstate(invalid="ignore"):
        rows = [list(itertools.product(special, repeat=3)), rng.normal(0, 2, (8000, 3)), noise]
        for name, column in zip("xyz", np.concatenate(rows).T, strict=True):
            np.save(folder / f"{name}.npy", column)
    return {name: {"file": f"{name}.npy"} for name in "xyz"}


@pytest.mark.slow
def test_random_trees_raise_no_false_alarm(gpuelem, device):
    rng = random.Random(1)
    inputs = save_inputs(gpuelem.folder)
    dtypes = ["f32", "bf16", "f64", "f32", "f16", "f8e5m2"]
    cases = []
    for number, dtype in enumerate(dtypes * (2 if device == "cpu" else 10)):
        trees = {f"o{k}": random_tree(rng, "F" if k else "I") for k in range(TREES_PER_CASE)}
        cases.append(
            {
                "name": f"trees{number}",
                "expr": "unused = x + y + z" + "".join(f"; {k} = {v}" for k, v in trees.items()),
                "dtype": dtype,
                "inputs": inputs,
                "outputs": {name: {} for name in trees} | {"o0": {"dtype": "i64"}},
                "launch": {"vector": 2, "unroll": 1},  # Wider ones take long to compile.
            }
        )
    ran = gpuelem.verify(cases, device=device)
    assert ran.stdout, ran.stderr
    for case, result in zip(cases, ran.results, strict=True):
        if result["status"] != "pass":
            print(case["dtype"], case["expr"], result["message"], result.get("check"), sep="\n")
    checks = [result["check"] for result in ran.passed()]
    judged = TREES_PER_CASE * sum(check["elements"] for check in checks)
    assert sum(check["unconstrained"] for check in checks) < judged / 50


@pytest.mark.parametrize("call", ["sinf(atanf(v))", "sin(atan(v))", "sin(atan(double(v)))"])
def test_the_host_compiler_does_not_fold_a_function_of_an_inverse(gpuelem, call):
    source = f"""#include <math.h>
    __global__ void kernel(const float *x, float *out) {{
        float v = x[threadIdx.x];
        out[threadIdx.x] = {call};
    }}"""
    (gpuelem.folder / "kernel.cu").write_text(source)
    case = {"expr": "sin(atan(x))", "size": 2, "inputs": {"x": {"values": ["nan", 0.5]}}}
    kernel = {"file": "kernel.cu", "entry": "kernel", "args": ["x", "out"], "block": 2, "grid": 1}
    assert len(gpuelem.verify([case, {**case, "kernel": kernel}]).passed()) == 2


def test_a_negated_fma_that_cancels_is_negative_zero(gpuelem, device):
    case = {"expr": "-fma(x, x, -x)", "dtype": ["f32", "f64"], "inputs": {"x": {"fill": 1}}}
    assert len(gpuelem.verify({**case, "size": 64}, device=device).passed()) == 2


def test_library_functions_keep_to_their_documented_errors(gpuelem, device):
    names = ["rsqrt", "exp", "exp2", "expm1", "log", "log2", "log1p", "sin", "cos", "tanh", "erf"]
    names += ["erfc", "sinh", "cosh", "tan", "atan"]
    calls = {f"o_{name}": f"{name}(x)" for name in names} | {"o_pow": "pow(abs(x), y)"}
    calls["o_hypot"] = "hypot(x, y)"
    groups = [dict(list(calls.items())[half::2]) for half in range(2)]  # 16 tensors at most.
    size = 2**14 if device == "cpu" else 2**22
    noise = np.random.default_rng(2).bytes(8 * size)
    cases = []
    for dtype, stored in {"f32": np.float32, "f64": np.float64}.items():
        np.save(gpuelem.folder / f"{dtype}.npy", np.frombuffer(noise, stored, size))
        sources = [{}, {"range": [-750, 750]}, {"file": f"{dtype}.npy"}]
        for k, (data, outputs) in enumerate(itertools.product(sources, groups)):
            cases.append(
                {
                    "name": f"functions{k}",
                    "expr": "; ".join(f"{name} = {call}" for name, call in outputs.items()),
                    "dtype": dtype,
                    "size": size,
                    "inputs": {"x": data},
                    "outputs": {name: {} for name in outputs},
                }
            )
    assert all(
        r["check"]["unconstrained"] == 0 for r in gpuelem.verify(cases, device=device).passed()
    )


# An expression, and a usual way to write it in CUDA. A GPU's compiler fuses what it can.
SPELLINGS = [
    ("x + 0.4 * y", "x + 0.4f * y"),
    ("x * x - y * y", "fmaf(-y, y, x * x)"),
    ("(x > 0 ? x : 0.01 * x) + y", "fmaf(x, x > 0 ? 1 : 0.01f, y)"),
    ("x * (y > 0) * 1.1", "y > 0 ? x * 1.1f : 0"),
    ("silu(x) * y", "x * (1 / (1 + expf(-x))) * y"),
    ("x * sigmoid(x) * y", "x / (1 + expf(-x)) * y"),
    ("gelu(x + y)", "(x + y) * 0.5f * (1 + erff((x + y) / sqrtf(2)))"),
    ("gelu(x) + y", "x * (0.5f * (1 + erff(x * 0.70710678f))) + y"),
    ("gelu_tanh(x) * y", "0.5f * x * (1 + tanhf(0.79788456f * x * (1 + 0.044715f * x * x))) * y"),
    ("x * rsqrt(abs(y))", "x * (1 / sqrtf(fabsf(y)))"),
]


def test_usual_spellings_pass(gpuelem, device):
    stores = "".join(
        f"if (which == {k}) out[i] = {code};\n" for k, (_, code) in enumerate(SPELLINGS)
    )
    (gpuelem.folder / "spelled.cu").write_text(
        "__global__ void spelled(const float *xs, const float *ys, float *out, int which) {\n"
        "int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        f"float x = xs[i], y = ys[i];\n{stores}}}"
    )
    kernel = {"file": "spelled.cu", "entry": "spelled", "grid": "n / 256"}
    cases = [
        {"expr": text, "size": "256Ki", "kernel": {**kernel, "args": ["x", "y", "out", str(k)]}}
        for k, (text, _) in enumerate(SPELLINGS)
    ]
    results = gpuelem.verify(cases, "--accuracy", "strict", device=device).passed()
    assert len(results) == len(SPELLINGS)


def user_kernel(gpuelem, entry, first_argument, push=0):
    (gpuelem.folder / "kernels.cu").write_text(SOURCE)
    return {
        "file": "kernels.cu",
        "entry": entry,
        "args": [first_argument, "out", "n"],
        "grid": "cdiv(n, 256)",
        "defines": {"PUSH": push},
    }


def accepted_ends(fault):
    ends = re.search(r"accepts (\S+) to (\S+)", fault.get("detail") or "")
    return [float(end) for end in (ends.groups() if ends else [fault["expected"]] * 2)]


def test_random_trees_fail_just_outside_their_intervals(gpuelem, device):
    rng = random.Random(2)
    trees = [random_tree(rng) for _ in range(40)]
    size, garbage = 8, -12345.678  # A report lists that many faults.

    def replay(values):
        cases = [
            {
                "name": f"tree{k}",
                "expr": f"unused = given; {tree}",
                "size": size,
                "accuracy": "strict",
                "inputs": {"given": {"values": [str(value) for value in values[k].tolist()]}},
                "kernel": user_kernel(gpuelem, "replay", "given"),
            }
            for k, tree in enumerate(trees)
        ]
        results = gpuelem.verify(cases, device=device).results
        assert all("check" in result for result in results), [r["message"] for r in results]
        return [result["check"] for result in results]

    ends = np.full((len(trees), size, 2), garbage, np.float32)
    is_bounded = np.zeros((len(trees), size), bool)
    for k, check in enumerate(replay(ends[..., 0])):
        for fault in check["faults"]:
            ends[k, fault["index"]] = accepted_ends(fault)
            is_bounded[k, fault["index"]] = np.isfinite(accepted_ends(fault)).all()
    widths = np.diff(ends[is_bounded].view(np.int32).astype(np.int64))
    assert is_bounded.mean() > 0.7
    assert np.median(abs(widths)) <= 8

    for side, outward in enumerate(np.float32([-np.inf, np.inf])):
        end = ends[..., side]
        assert [check["mismatches"] for check in replay(end)] == [0] * len(trees)
        beyond = np.where(is_bounded, np.nextafter(np.nextafter(end, outward), outward), end)
        assert [check["mismatches"] for check in replay(beyond)] == is_bounded.sum(axis=1).tolist()


def test_a_kernel_a_few_ulp_off_fails_unless_tolerated(gpuelem, device):
    def case(name, push, **keys):
        kernel = user_kernel(gpuelem, "silu", "x", push)
        return {"name": name, "expr": "silu(x)", "shape": [100, 999], "kernel": kernel, **keys}

    cases = [
        case("right", 0),
        case("pushed", 12),
        case("ulp", 12, tolerance={"ulp": 20}),
        case("relative", 12, tolerance={"rtol": 1e-5, "atol": 0}),
        case("too-strict", 0, tolerance={"ulp": 0.5}),
    ]
    results = gpuelem.verify(cases, device=device).results
    statuses = [result["status"] for result in results]
    assert statuses == ["pass", "fail", "pass", "pass", "fail"], [r["message"] for r in results]
    check = results[1]["check"]
    assert check["mismatches"] == check["elements"]
    assert 12 < check["max_ulp"] < 20
    assert re.search(
        r"out\[0, 0\]: x = \S+, expected \S+, got \S+ \(\S+ ULP", results[1]["message"]
    )


def test_a_zero_divisor_is_an_error_that_names_its_index(gpuelem, device):
    case = {"op": "div", "dtype": "i32", "size": 5, "inputs": {"y": {"values": [1, 2, 0, 4, 0]}}}
    ran = gpuelem.verify(case, device=device)
    assert ran.code == 1
    assert ran.results[0]["status"] == "error"
    assert "division by zero at index 2" in ran.results[0]["message"]
