"""The level `eager`, on every 16-bit pattern."""

import numpy as np
import pytest

FUNCTIONS = """
import math
import numpy as np

np.seterr(all="ignore")

def silu(x):
    wide = x.astype(np.float32)
    return wide / (1 + np.exp(-wide))

def rounds_each_result(x, y):
    return silu(x).astype(np.float16) * y

def rounds_once(x, y):
    return (silu(x) * y).astype(np.float16)

def truncates(x, y):
    return ((silu(x) * y).view(np.int32) & -8192).view(np.float32).astype(np.float16)

def rounds_inside_silu(x, y):
    return x / (1 + np.exp(-x)) * y

def moving_average(x, y):
    return 0.9 * x + (1 - 0.9) * y

def overflows_on_the_way(x, y):
    return x * y / y

def gelu(x, y):
    wide = x.astype(np.float64)
    return (wide / 2 * (1 + np.vectorize(math.erf)(wide / 2**0.5))).astype(np.float16) * y

def the_other_gelu(x, y):
    wide = x.astype(np.float64)
    inner = (2 / math.pi) ** 0.5 * (wide + 0.044715 * wide**3)
    return (wide / 2 * (1 + np.tanh(inner))).astype(np.float16) * y
"""


@pytest.mark.usefixtures("python")
def test_frameworks_pass_by_default_and_sloppy_rounding_does_not(gpuelem):
    rows = [
        ("rounds_each_result", "silu(x) * y", "pass"),
        ("rounds_once", "silu(x) * y", "pass"),
        ("moving_average", "0.9 * x + (1 - 0.9) * y", "pass"),
        ("gelu", "gelu(x) * y", "pass"),
        ("truncates", "silu(x) * y", "fail"),
        ("rounds_inside_silu", "silu(x) * y", "fail"),
        ("overflows_on_the_way", "x * y / y", "fail"),
        ("the_other_gelu", "gelu(x) * y", "fail"),
        ("the_other_gelu", "gelu_tanh(x) * y", "pass"),
        ("gelu", "gelu_tanh(x) * y", "fail"),
    ]
    (gpuelem.folder / "functions.py").write_text(FUNCTIONS)
    patterns = np.arange(2**16, dtype=np.uint16)
    np.save(gpuelem.folder / "x.npy", patterns)
    np.save(gpuelem.folder / "y.npy", np.random.default_rng(1).permutation(patterns))
    inputs = {name: {"file": f"{name}.npy", "bits": True} for name in "xy"}
    cases = [
        {"name": f"{name}-{status}", "expr": expr, "dtype": "f16", "inputs": inputs}
        | {"kernel": {"file": "functions.py", "launcher": name, "framework": "numpy"}}
        for name, expr, status in rows
    ]
    results = gpuelem.verify(cases).results
    assert [result["status"] for result in results] == [status for _, _, status in rows]
    assert results[0]["check"]["accuracy"] == "eager"


FOLDED_NORM = """
import numpy as np

def norm(x, w, b, offset=0):
    x, w, b = (tensor.astype(np.float32) for tensor in (x, w, b))
    mean = x.mean(-1, keepdims=True).astype(np.float16) + np.float32(offset)
    scale = w / np.sqrt(x.var(-1, keepdims=True) + np.float32(1e-5))
    return (x * scale + (b - mean * scale)).astype(np.float16)

def shifted(x, w, b):
    return norm(x, w, b, -(2**-12))
"""


@pytest.mark.usefixtures("python")
def test_a_norm_may_fold_its_rounded_mean_into_the_bias(gpuelem):
    """The mean rounds to 1, and the bias is lost beside its product with the scale."""
    (gpuelem.folder / "norm.py").write_text(FOLDED_NORM)
    inputs = {"x": {"values": [0, 1, 1, 2 + 2**-9, 1, 1, 1, 1]}, "w": {"fill": 1000}}
    case = {
        "expr": "d = x - mean(x); d * rsqrt(mean(d * d) + 1e-5) * w + b",
        "dtype": "f16",
        "shape": [1, 8],
        "inputs": inputs | {"b": {"fill": -(2**-20)}},
    }
    cases = [
        case | {"name": name, "kernel": {"file": "norm.py", "launcher": name, "framework": "numpy"}}
        for name in ("norm", "shifted")
    ]
    assert [result["status"] for result in gpuelem.verify(cases).results] == ["pass", "fail"]


PYTORCH = {
    "silu(x)": "F.silu(x)",
    "gelu(x)": "F.gelu(x)",
    "gelu_tanh(x)": "F.gelu(x, approximate='tanh')",
    "hardswish(x)": "F.hardswish(x)",
    "mish(x)": "F.mish(x)",
    "softplus(x)": "F.softplus(x)",
    "erf(x)": "x.erf()",
    "cosh(x)": "x.cosh()",
    "pow(x, 3)": "x**3",
    "rsqrt(x)": "1 / x.sqrt()",
    "3 / x": "3 / x",
    "x + 0.1": "x + 0.1",
    "x * sigmoid(1.702 * x)": "x * (1.702 * x).sigmoid()",
}


@pytest.mark.usefixtures("torch")
def test_pytorch_passes_on_every_bit_pattern(gpuelem, device):
    functions = [f"def op{k}(x):\n    return {body}\n" for k, body in enumerate(PYTORCH.values())]
    source = "\n".join(["import torch.nn.functional as F", *functions])
    (gpuelem.folder / "ops.py").write_text(source)
    np.save(gpuelem.folder / "x.npy", np.arange(2**16, dtype=np.uint16))
    case = {"dtype": ["f16", "bf16"], "inputs": {"x": {"file": "x.npy", "bits": True}}}
    cases = [
        case | {"expr": expr, "kernel": {"file": "ops.py", "launcher": f"op{k}"}}
        for k, expr in enumerate(PYTORCH)
    ]
    gpuelem.verify(cases, device=device).passed()
