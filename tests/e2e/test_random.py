"""The random kernels against their replay and the statistics, on every stream."""

import numpy as np
import pytest

SIZE = 40_001
SMALL_GPU = 1024  # So few threads that each draws many blocks.
WIDE_RANGE = {"low": str(-(2**63)), "high": str(2**62)}
FLOATS = ["f64", "f32", "f16", "bf16"]
SAMPLERS = [
    ("uniform", {"low": -3, "high": 2.1}, FLOATS),
    ("normal", {"mean": 0.5, "std": 3}, FLOATS),
    ("log_normal", {"mean": -1, "std": 2}, FLOATS),
    ("exponential", {"rate": 0.3}, FLOATS),
    ("cauchy", {"median": 2, "sigma": 0.1}, FLOATS),
    ("geometric", {"p": 0.01}, ["f32", "i64", "u8", "bf16"]),
    ("bernoulli", {"p": 0.3}, ["bool", "f64", "f16"]),
    ("binomial", {}, FLOATS),
    ("randint", {"low": -7, "high": 100}, ["i8", "i64", "f32"]),
    ("random_bits", {}, ["u8", "i32", "i64"]),
    ("dropout", {"p": 0.2}, FLOATS),
    ("dropout_add", {"p": 0.6}, FLOATS),
]
STREAMS = {
    "native": {"rng": {"seed": str(2**63 + 5), "offset": 2**32 - 1}},
    "torch": {"rng": {"stream": "torch", "seed": 3, "offset": 2**34 - 4, "threads": SMALL_GPU}},
    "any": {"impl": "classic"},
}


def verify(gpuelem, device, cases, *args):
    named = [{"name": f"{case['op']}-{k}", **case} for k, case in enumerate(cases)]
    return gpuelem.verify(named, *args, device=device).passed()


@pytest.mark.parametrize("stream", STREAMS)
def test_every_sampler(gpuelem, device, stream):
    """The CPU, which compiles slowly, takes one dtype an op, and another for each stream."""
    turn, cases = list(STREAMS).index(stream), []
    for k, (op, params, dtypes) in enumerate(SAMPLERS):
        dtype = dtypes if device == "cuda" else dtypes[(k + turn) % len(dtypes)]
        size = 100 * SIZE if device == "cuda" else SIZE
        cases.append({"op": op, "dtype": dtype, "size": size, "params": params, **STREAMS[stream]})
    assert all(r["check"]["elements"] == size for r in verify(gpuelem, device, cases))


def test_extreme_parameters(gpuelem, device):
    extremes = {
        "dropout": [{"p": [0, 1, 1e-9, 0.99999]}],
        "bernoulli": [{"p": [0, 1, 1e-5]}],
        "uniform": [{"low": 1000, "high": 1000.001}, {"low": -1e38, "high": 1e38}],
        "normal": [{"mean": 0.1, "std": [0, 1e-9, 1e38]}],
        "log_normal": [{"mean": [-95, 80], "std": 10}],
        "exponential": [{"rate": [1e-37, 3e38]}],
        "geometric": [{"p": [1e-20, 0.999999]}],
        "randint": [{"high": [1, 3 * 2**30, 2**32, 2**32 + 1]}, WIDE_RANGE],
    }
    cases = [
        {"op": op, "size": SIZE, "params": params}
        for op, choices in extremes.items()
        for params in choices
    ]
    assert len(verify(gpuelem, device, cases)) == 23


def test_ranges_that_are_powers_of_two(gpuelem, device):
    bounds = [(0, 2), (-128, 128), (5, 5 + 2**33), (-(2**62), 2**62), (-(2**63), 2**63)]
    params = [{"low": str(low), "high": str(high)} for low, high in bounds]
    results = verify(
        gpuelem, device, [{"op": "randint", "size": SIZE, "params": p} for p in params]
    )
    assert [result["check"]["exact"] for result in results] == [True] * len(bounds)


def test_parameters_from_tensors(gpuelem, device):
    special = ["nan", "inf", "-inf", -1, 0, 1e-30, 0.25, 0.5, 1, 7.5, 1025, 3e7]
    column, row = ({"shape": shape, "values": special} for shape in ([12, 1], [12]))
    on_torch = {"rng": STREAMS["torch"]["rng"]}
    cases = [
        {"op": "normal", "inputs": {"mean": column, "std": row}},
        {"op": "bernoulli", "inputs": {"p": row}},
        {"op": "bernoulli", "inputs": {"p": row}, **on_torch},
        {"op": "binomial", "inputs": {"count": column, "prob": row}},
        {"op": "binomial", "out": {"order": "f"}, **on_torch},
    ]
    assert verify(gpuelem, device, [{**case, "shape": [300, 12, 12]} for case in cases])


def test_apex_draws_pytorchs_mask_at_odd_sizes(gpuelem, device):
    cases = [
        {"op": "dropout_add", "size": size, "rng": {"stream": stream, "threads": SMALL_GPU}}
        for size in (SIZE, SIZE - 1)
        for stream in ("apex", "torch")
    ]
    sums = [result["check"]["checksum"] for result in verify(gpuelem, device, cases)]
    assert sums[0] == sums[1]
    assert sums[2] != sums[3]


def test_pytorchs_modulo_bias_is_a_note(gpuelem, device):
    case = {"op": "randint", "size": SIZE, "params": WIDE_RANGE, **STREAMS["torch"]}
    (result,) = verify(gpuelem, device, [case])
    assert result["check"]["notes"][0].startswith("as in PyTorch, values between the quantiles 0 ")


def test_calls_share_nothing_and_sizes_share_a_prefix(gpuelem, device):
    (first,) = verify(gpuelem, device, [{"op": "random_bits", "size": SIZE}], "--dump", "a")
    after = {"offset": first["rng"]["offset_after"]}
    cases = [{"op": "random_bits", "size": SIZE, "rng": after}, {"op": "random_bits", "size": 77}]
    verify(gpuelem, device, cases, "--dump", "b")
    one, following, short = (np.load(gpuelem.folder / k / "out.npy") for k in ("a/0", "b/0", "b/1"))
    assert np.intersect1d(one, following).size == 0
    assert (short == one[:77]).all()


# The native stream is frozen: these may never change.
PINNED = [
    ("uniform", "f32", {"low": -1, "high": 2.5}, "0a8cd738a96de1c5"),
    ("uniform", "f64", {}, "988afa707dfe041d"),
    ("uniform", "bf16", {}, "4dce9c30947b08bf"),
    ("bernoulli", "bool", {"p": 0.3}, "1eea18e42771a323"),
    ("randint", "i32", {"low": -2e9, "high": 1e9}, "faf90ae192d65054"),
    ("randint", "i64", WIDE_RANGE, "9c28b62426b700d7"),
    ("random_bits", "u8", {}, "e1da2c0758e08c21"),
    ("dropout", "bf16", {"mask_format": "bits"}, "07c05aad561bf2e0"),
    ("dropout_add", "f32", {"p": 0.25}, "8d1a323198e81ff0"),
    ("randperm", "i64", {}, "8da78380226ff4e9"),
    ("randperm", "i32", {"key_bits": 40}, "3dfce5fec2600bd3"),
    ("randperm", "i32", {"algorithm": "feistel"}, "55a61521f6715c6a"),
]
VARIATIONS = [
    {"launch": {"block": 96, "grid": 7}},
    {"launch": {"vector": 1, "unroll": 2}},
    {"out": {"order": "f"}},
    {"out": {"strides": [-1100, 2], "offset": 3}},
]


def test_native_checksums_are_the_same_everywhere(gpuelem, device):
    cases, expected = [], []
    for k, (op, dtype, params, checksum) in enumerate(PINNED):
        case = {"op": op, "dtype": dtype, "shape": [521, 509], "params": params}
        variations = VARIATIONS if device == "cuda" else [VARIATIONS[k % len(VARIATIONS)]]
        for variation in [{}, *variations]:
            cases.append({**case, "rng": {"seed": 2**40 + 1, "offset": 12}, **variation})
            expected.append(checksum)
    results = verify(gpuelem, device, cases)
    assert all(result["check"]["exact"] for result in results)
    pairs = zip(results, expected, strict=True)
    assert not [(r["id"], r["check"]["checksum"]) for r, e in pairs if r["check"]["checksum"] != e]
