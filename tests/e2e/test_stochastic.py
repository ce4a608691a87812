"""Stochastic rounding, and the faults of random kernels that show only between two calls."""

import numpy as np
import pytest
from conftest import ROOT

KERNELS = str(ROOT / "tests" / "e2e" / "kernels" / "seeds.cu")


def stochastic(dtype):
    return {"dtype": dtype, "rounding": "stochastic"}


def test_tuned_rounds_to_every_narrower_type(gpuelem, device):
    from_f32 = {
        "expr": "a = x; b = x * 1e-5; c = x * 200; d = x * 100 + y; e = x; out = x / y",
        "out": stochastic("bf16"),
        "outputs": dict(
            zip("abcde", map(stochastic, ["f16", "f16", "f8e4m3", "i8", "f8e5m2"]), strict=True)
        ),
    }
    from_f64 = {
        "expr": "a = x * y; out = x + rand()",
        "dtype": "f64",
        "out": stochastic("f32"),
        "outputs": {"a": stochastic("bf16")},
    }
    config = {"defaults": {"size": 20001}, "cases": [from_f32, from_f64]}
    for result in gpuelem.verify(config, device=device).passed():
        assert result["check"]["max_ulp"] > 0.9
        assert not result["check"].get("notes")


def test_the_mean_of_many_roundings_is_the_value(gpuelem, device):
    value = 1 + 0.3 * 2**-10
    case = {
        "op": "copy",
        "size": 100000,
        "inputs": {"x": {"fill": value}},
        "out": stochastic("f16"),
    }
    (result,) = gpuelem.verify(case, "--dump", "dump", device=device).passed()
    assert result["id"] == "copy/f32/100000/out.dtype=f16/out.rounding=stochastic/tuned"
    out = np.load(gpuelem.folder / "dump" / "0" / "out.npy").astype(np.float64)
    assert set(out) == {1, 1 + 2**-10}
    assert out.mean() == pytest.approx(value, abs=0.01 * 2**-10)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"op": "add", "out": stochastic("f32")}, "rounds nothing"),
        (
            {"op": "normal", "dtype": "bf16", "out": {"rounding": "stochastic"}},
            "rounding of its own",
        ),
        ({"op": "add", "inputs": {"x": {"rounding": "stochastic"}}}, "only read"),
        ({"op": "add", "out": {"rounding": "up"}}, "stochastic"),
        ({"op": "add", "out": stochastic("f16"), "rng": {"stream": "torch"}}, 'only "native"'),
    ],
)
def test_a_rounding_that_means_nothing_is_refused(gpuelem, case, message):
    ran = gpuelem.verify({**case, "size": 8})
    assert ran.code == 2
    assert message in ran.stderr


@pytest.mark.toolkit
@pytest.mark.parametrize(
    ("case", "entry", "pointers"),
    [
        ({"op": "uniform"}, "uniform", ["out"]),
        ({"op": "copy", "out": stochastic("bf16")}, "to_bf16", ["x", "out"]),
    ],
    ids=["uniform", "rounding"],
)
def test_calls_that_share_their_draws_fail_the_sweep(gpuelem, device, case, entry, pointers):
    kernel = {
        "file": KERNELS,
        "entry": entry,
        "args": [*pointers, "n", "fault", "seed", "offset"],
        "requires": {"max_size": 20000},
    }
    config = {**case, "size": 20000, "params": {"fault": [0, 1, 2, 3]}, "kernel": kernel}
    twin, *faulty = gpuelem.verify(config, "--sweep", device=device).results
    assert twin["status"] == "pass", twin["message"]
    messages = [
        "the calls at seeds 0 and 1 share",
        "the calls at offsets 0 and",
        "another `seed` gives",
    ]
    for result, message in zip(faulty, messages, strict=True):
        assert result["status"] == "fail"
        assert message in result["message"]
