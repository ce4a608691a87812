"""Ways through the tuned kernels that only certain sizes and dtypes take."""

import numpy as np
import pytest


def test_pair_arithmetic_on_every_value(gpuelem, device):
    """Each of the 65536 codes meets a range of others: subnormals, ties and infinities too."""
    codes = np.arange(1 << 16, dtype=np.uint32)
    values = {
        "f16": codes.astype(np.uint16).view(np.float16),
        "bf16": (codes << 16).view(np.float32),
    }
    cases = []
    for dtype, every in values.items():
        np.save(gpuelem.folder / f"{dtype}-x.npy", every)
        np.save(gpuelem.folder / f"{dtype}-y.npy", every[np.r_[0:65536:2048, 1:65536:1733], None])
        inputs = {name: {"file": f"{dtype}-{name}.npy"} for name in "xy"}
        cases.append({"op": ["add", "sub", "mul"], "dtype": dtype, "inputs": inputs})
    results = gpuelem.verify(cases, device=device).passed()
    assert [r["check"]["elements"] for r in results] == [70 << 16] * 6


def test_binomials_in_batches(gpuelem, device):
    """From 2^20 on, a thread takes 16, of every method and with every kind of edge."""
    inputs = {"count": {"range": [-5, 3000], "offset": 1}, "prob": {"range": [-0.1, 1.1]}}
    wide = {name: {**tensor, "dtype": "f64"} for name, tensor in inputs.items()}
    cases = [
        {"inputs": inputs},
        {"inputs": inputs, "launch": {"vector": 1}},
        {"name": "wide", "inputs": wide, "launch": {"block": 1024}},
    ]
    config = {"defaults": {"op": "binomial", "size": 1_100_003}, "cases": cases}
    batched, one_by_one, _ = gpuelem.verify(config, device=device).passed()
    assert batched["check"]["checksum"] == one_by_one["check"]["checksum"]


@pytest.mark.parametrize(
    ("formula", "dtype"),
    [
        ("x * tanh(log1p(exp(x)))", "bf16"),
        ("x = mish(x) * erf(x)", "bf16"),
        ("y * (erf(x) + x * exp(-x * x) + atan(x))", "bf16"),
        ("bf16(mish(x) * erf(x)) * y", "bf16"),
        ("gelu(x / 3)", "f16"),
    ],
)
def test_a_table_gives_the_formulas_own_result_for_every_input(gpuelem, device, formula, dtype):
    """The period is odd, so that every value meets every lane, looked up or computed."""
    values = np.arange((1 << 16) + 1).astype(np.uint16)
    np.save(gpuelem.folder / "x.npy", np.resize(values, 1 << 24))
    case = {
        "expr": formula,
        "dtype": dtype,
        "inputs": {"x": {"file": "x.npy", "bits": True}},
        "impl": ["tuned", "classic"],
    }
    tabulated, computed = gpuelem.verify(case, device=device).passed()
    assert tabulated["plan"] == "table"
    assert tabulated["check"]["checksum"] == computed["check"]["checksum"]


def test_dependent_launch_is_off_unless_asked_for_and_is_reported(gpuelem, device):
    """In place, each launch of a batch reads what the one before it wrote."""
    case = {"expr": "x = x + 1", "dtype": "i32", "size": "1Mi", "timing": "hot"}
    (plain,) = gpuelem.bench(case, device=device).passed()
    ran = gpuelem.bench({**case, "launch": {"dependent": [True, False]}}, device=device)
    on, off = ran.passed()
    assert on["id"] == plain["id"]
    assert off["id"] == plain["id"].replace("/timing", "/launch.dependent=false/timing")
    assert [r["case"]["launch"]["dependent"] for r in (on, off)] == [True, False]
    assert "dependent_launch" not in off and "dependent_launch" not in plain
    has_it = device == "cuda" and ran.report["device"]["architecture"] >= 90
    assert on.get("dependent_launch", False) == has_it
