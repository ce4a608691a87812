"""The built-in kernels on random shapes, strides, broadcasts, offsets and dtypes."""

import math
from random import Random

import pytest

DTYPES = ["i8", "u8", "bf16", "f16", "i16", "f32", "i32", "f64", "i64", "f8e4m3"]
FLOATS = ["bf16", "f16", "f32", "f64"]


def random_shape(rng, most):
    rank = rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 6, 8])
    while True:
        typical = most ** (1 / rank)
        shape = [max(1, round(typical * 2 ** rng.uniform(-2.5, 1.5))) for _ in range(rank)]
        shape = [2 ** round(math.log2(e)) if rng.random() < 0.3 else e for e in shape]
        if math.prod(shape) <= most:
            return shape


def random_layout(rng, shape, is_input):
    rank = len(shape)
    tensor = {"offset": rng.choice([0, 0, rng.randrange(600)])}
    if is_input and rng.random() < 0.3:
        shape = tensor["shape"] = [1 if rng.random() < 0.4 else e for e in shape]
    order = rng.sample(range(rank), rank) if rng.random() < 0.5 else range(rank)
    strides, reach = [0] * rank, rng.choice([1] * 8 + [2, 3])
    for d in reversed(order):
        strides[d] = -reach if rng.random() < 0.12 else reach
        reach = reach * shape[d] + rng.choice([0] * 6 + [1, 8])
    return {**tensor, "strides": strides}


def random_case(rng, position, most):
    shape = random_shape(rng, most)
    work, inputs = rng.choice(
        [({"op": "copy"}, "x")] * 3
        + [({"op": "add"}, "xy")] * 3
        + [({"expr": "i % 7 < 3 ? x : y"}, "xy"), ({"op": "dropout"}, "x"), ({"op": "uniform"}, "")]
    )
    is_random = work.get("op") in ("dropout", "uniform")
    case = {
        **work,
        "name": f"case-{position}",
        "dtype": rng.choice(FLOATS if is_random else DTYPES),
        "shape": shape,
        "inputs": {name: random_layout(rng, shape, True) for name in inputs},
        "out": random_layout(rng, shape, False),
    }
    if work.get("op") == "copy" and rng.random() < 0.3:
        case["out"]["dtype"] = rng.choice(DTYPES)
    if work.get("op") == "dropout" and rng.random() < 0.4:
        case["params"] = {"mask_format": "bits"}
    elif rng.random() < 0.1:
        case["impl"] = "classic"
    elif rng.random() < 0.2:
        choices = {"block": [32, 96, 512], "grid": [1, 7], "vector": [1, 2, 16], "unroll": [1, 3]}
        case["launch"] = {key: rng.choice(choices[key]) for key in rng.sample(sorted(choices), 2)}
    return case


def test_random_layouts(gpuelem, device):
    rng = Random(1)
    count, most = (600, 2_000_000) if device == "cuda" else (60, 200_000)
    cases = [random_case(rng, k, rng.choice([300, most // 10, most])) for k in range(count)]
    results = gpuelem.verify(cases, device=device).passed()
    assert len(results) == count
    assert {r["plan"] for r in results} == {"vector", "broadcast", "tiled", "strided", "classic"}


PLANS = {
    "vector": {"size": 100_001, "inputs": {"x": {"offset": 1}}, "out": {"offset": 301}},
    "broadcast": {"shape": [31, 4099], "inputs": {"y": {"shape": [4099]}}},
    "tiled": {"shape": [301, 303], "inputs": {"y": {"order": "f"}}},
    "strided": {"shape": [301, 303], "out": {"strides": [305, 1]}},
}


@pytest.mark.parametrize("plan", PLANS)
def test_the_report_names_the_plan(gpuelem, device, plan):
    case = {"op": "add", "dtype": ["i8", "bf16"], **PLANS[plan]}
    assert [r["plan"] for r in gpuelem.verify(case, device=device).passed()] == [plan, plan]


def test_a_broadcast_too_large_for_the_cache(gpuelem, device):
    row = 5_000_003
    case = {"op": "add", "shape": [2, 3, row], "inputs": {"y": {"shape": [2, 1, row]}}}
    (result,) = gpuelem.verify(case, device=device).passed()
    assert result["check"]["elements"] == 6 * row


@pytest.mark.gpu
def test_layouts_past_32_bits(gpuelem):
    shape = [65536, 32769]
    cases = [
        {"op": "add", "inputs": {"x": {"shape": [65536, 1]}, "y": {"shape": [1, 32769]}}},
        {"op": "copy", "shape": shape, "inputs": {"x": {"order": "f"}}},
        {"op": "copy", "shape": [3, 1001], "out": {"strides": [2**31 + 1, 1]}},
    ]
    results = gpuelem.verify({"defaults": {"dtype": "i8"}, "cases": cases}, device="cuda").passed()
    assert [r["plan"] for r in results] == ["broadcast", "tiled", "strided"]


@pytest.mark.parametrize("dtype", ["i8", "bf16", "f64"])
def test_tiles_that_overlap_or_are_walked_in_patches(gpuelem, device, dtype):
    """Long, misaligned output rows give tiles an apron; bytes make warps spread over rows."""
    cases = [
        {"shape": [4096, 1024], "inputs": {"x": {"order": "f"}}},
        {"shape": [1031, 2053], "inputs": {"x": {"order": "f"}}, "out": {"offset": 5}},
        {"shape": [333, 1501], "inputs": {"x": {"strides": [-1, -336]}}},
        {"shape": [70, 999, 3], "inputs": {"x": {"order": [1, 0, 2]}}},
    ]
    config = {"defaults": {"op": "copy", "dtype": dtype}, "cases": cases}
    assert {r["plan"] for r in gpuelem.verify(config, device=device).passed()} == {"tiled"}
