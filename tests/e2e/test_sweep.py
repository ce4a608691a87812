"""The built-in kernels under `verify --sweep`."""

import pytest

QUICK = [
    {"op": "div", "dtype": "f16", "size": 4096},
    {"op": "dropout", "dtype": "bf16", "size": 4096, "impl": "classic"},
]
WIDE = [
    {"op": ["add", "div"], "dtype": ["f32", "bf16", "i8"], "size": 4096},
    {"op": "copy", "out": {"dtype": "f8e4m3"}, "size": 4096},
    {"op": "add", "dtype": "bf16", "shape": [64, 128], "inputs": {"y": {"shape": [128]}}},
    {"op": "add", "dtype": "bf16", "shape": [128, 128], "inputs": {"y": {"order": "f"}}},
    {"expr": "m = 0.9 * m + g; w = w - 0.1 * silu(m)", "name": "step", "size": 4096},
    {"op": "dropout", "dtype": "bf16", "size": 4096, "params": {"mask_format": ["bytes", "bits"]}},
    {"op": ["uniform", "normal"], "size": 4096, "rng": {"stream": "torch"}},
    {"op": ["uniform", "normal", "bernoulli", "binomial"], "size": 4096},
    {"op": "randint", "size": 4096, "params": {"high": 100}},
    {"op": "randperm", "size": 4096, "params": {"algorithm": ["sort", "feistel"]}},
]


def test_built_in_kernels_pass(gpuelem, device):
    for result in gpuelem.verify(QUICK, "--sweep", device=device).passed():
        assert result["sweep_variants"] > 100
        assert "reproducer" not in result


@pytest.mark.gpu
def test_every_family_passes_on_the_gpu(gpuelem):
    for result in gpuelem.verify(WIDE, "--sweep", device="cuda").passed():
        assert result["sweep_variants"] > 25


@pytest.mark.gpu
def test_large_sizes_pass_on_the_gpu(gpuelem):
    case = {"op": "add", "dtype": "i8", "size": 4096}
    [usual] = gpuelem.verify(case, "--sweep", device="cuda").passed()
    [large] = gpuelem.verify(case, "--sweep=large", device="cuda").passed()
    assert large["sweep_variants"] >= usual["sweep_variants"] + 7, large["check"].get("notes")


def test_a_failure_shrinks_to_one_element(gpuelem, device):
    """A tolerance of nothing makes a sound kernel fail."""
    case = {"expr": "exp(x)", "size": 4096, "tolerance": {"ulp": 0}}
    outcome = gpuelem.verify(case, "--sweep", device=device)
    assert outcome.code == 1, outcome.stderr
    smallest = outcome.results[0]["reproducer"]
    assert smallest["shape"] == [1]
    [again] = gpuelem.verify(smallest, device=device).results
    assert again["check"]["faults"][0]["kind"] == "mismatch"
