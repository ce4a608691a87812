"""What a run makes of users' reductions and subscripts: repeats, cleared outputs, errors, bytes."""

import random
from pathlib import Path

import numpy as np
import pytest

FILE = str(Path(__file__).parent / "kernels" / "atomic_sum.cu")
ROW_SUMS = {
    "expr": "sum(x)",
    "shape": [64, 3000],
    "out": {"zeroed": True},
    "kernel": {
        "file": FILE,
        "entry": "row_sums",
        "args": ["x", "out", "shape[1]"],
        "grid": "shape[0]",
    },
}


def embedding(ids, expr="table[ids, index[1]]"):
    return {
        "name": "embedding",
        "expr": expr,
        "shape": [len(ids), 8],
        "inputs": {
            "table": {"shape": [10, 8]},
            "ids": {"dtype": "i32", "shape": [len(ids), 1], "values": ids},
        },
        "kernel": {
            "file": FILE,
            "entry": "gather",
            "args": ["table", "ids", "out", "shape[1]"],
            "grid": "shape[0]",
        },
    }


@pytest.mark.toolkit
def test_a_sum_by_atomics_passes_and_is_timed_but_does_not_repeat(gpuelem, device):
    (result,) = gpuelem.bench(ROW_SUMS, device=device).passed()
    assert result["check"]["repeatable"] is False
    assert result["timing"]["median_us"] > 0
    demanded = gpuelem.verify(ROW_SUMS | {"expect": {"repeatable": True}}, device=device)
    assert demanded.results[0]["check"]["faults"][0]["kind"] == "nondeterministic"


@pytest.mark.toolkit
def test_an_output_that_needs_clearing_is_named(gpuelem, device):
    (result,) = gpuelem.verify(ROW_SUMS | {"out": {}}, device=device).results
    assert result["status"] == "fail"
    assert any("zeroed" in note for note in result["check"]["notes"])


@pytest.mark.toolkit
def test_a_subscript_out_of_range_is_an_error_before_any_launch(gpuelem, device):
    guarded = "ids < 0 ? 0 : table[ids, index[1]]"
    gpuelem.verify(embedding([9, -100, 0], guarded), device=device).passed()
    for expr in (guarded, "table[ids, index[1]]"):
        (result,) = gpuelem.verify(embedding([9, 2**30, 0], expr), device=device).results
        assert result["status"] == "error"
        assert f"subscript {2**30} " in result["message"]
        assert "check" not in result


def test_given_subscripts_that_collide_are_an_error_only_under_assignment(gpuelem):
    ids = {"dtype": "i32", "values": [1, 3, 1]}
    case = {"size": 3, "inputs": {"t": {"shape": [5]}, "ids": ids}}
    (result,) = gpuelem.verify(case | {"expr": "t[ids] = x"}).results
    assert result["status"] == "error"
    assert "t[1] " in result["message"]
    gpuelem.verify(case | {"expr": "t[ids] += x"}).passed()


@pytest.mark.toolkit
def test_bandwidth_counts_the_distinct_elements(gpuelem):
    (result,) = gpuelem.verify(embedding([4, 4, 7, 4])).passed()
    assert (result["bytes_read"], result["bytes_written"]) == ((2 * 8 + 4) * 4, 4 * 8 * 4)


def test_a_dump_has_each_tensor_at_its_own_shape(gpuelem):
    outputs = {"kept": {}, "squeezed": {"shape": [3]}}
    case = {"expr": "kept = amax(x, block=4); squeezed = amin(x)", "shape": [3, 10]}
    gpuelem.verify(case | {"outputs": outputs}, "--dump", "d").passed()
    x, kept, squeezed = (np.load(gpuelem.folder / f"d/0/{name}.npy") for name in ["x", *outputs])
    assert (kept == np.maximum.reduceat(x, [0, 4, 8], axis=1)).all()
    assert np.array_equal(squeezed, x.min(axis=1))


@pytest.mark.parametrize(
    ("expr", "dtype", "x", "y"),
    [
        ("sum(x * y)", "f64", [-1 - 2**-29, 1 + 2**-30], [1, 1 + 2**-30]),
        ("sum(x * 0.1) * y", "f32", [1.875, -1.875], [1, 1]),
    ],
)
def test_an_fma_may_keep_what_the_rounded_products_cancel(gpuelem, expr, dtype, x, y):
    inputs = {"x": {"values": x}, "y": {"values": y}}
    case = {"expr": expr, "dtype": dtype, "size": 2, "inputs": inputs, "impl": ["classic", "tuned"]}
    gpuelem.verify(case, "--dump", "dump").passed()
    rounded, fused = (np.load(gpuelem.folder / f"dump/{k}/out.npy")[0] for k in range(2))
    assert rounded == 0 != fused


def test_a_formula_that_constrains_nothing_says_so(gpuelem):
    (result,) = gpuelem.verify({"expr": "1 / sum(x - mean(x))", "shape": [8, 500]}).results
    assert result["check"]["faults"][0]["kind"] == "unconstrained"


def test_a_long_sum_of_given_data_says_what_it_cannot_show(gpuelem):
    case = {"op": "sum", "size": 100_000, "inputs": {"x": {"fill": 0.1}}}
    (result,) = gpuelem.verify(case).passed()
    assert any("missing term" in note for note in result["check"]["notes"])


IN_NUMPY = """
import numpy as np

def reducer(function):
    def reduce(x, axis=-1, block=None):
        if block is None:
            return np.broadcast_to(function(x, axis=axis, keepdims=True), x.shape)
        parts = np.split(x, range(block, x.shape[-1], block), axis=-1)
        return np.concatenate([reduce(part) for part in parts], axis=-1)
    return reduce

NAMES = {name: reducer(getattr(np, name)) for name in ["sum", "mean", "amax", "amin"]}
NAMES |= {"all": None, "tanh": np.tanh}

def evaluate(x, y, text):
    with np.errstate(all="ignore"):
        return eval(text, NAMES, {"x": x.astype(float), "y": y.astype(float)}).astype(x.dtype)
"""
REDUCTIONS = ["sum", "mean", "amax", "amin"]
GROUPS = ["axis=-1", "axis=0", "axis=1", "axis=all", "block=4", "block=5"]
FORMS = ["x - {}", "y * {}", "{} + x * x", "tanh(y) * tanh({})"]


def nested_reductions(choices):
    text = "x * y"
    for form, reduction, group in choices:
        text = form.format(f"{reduction}({text}, {group})")
    return text


def test_random_reductions_pass_in_double_and_fail_when_mutated(gpuelem, python):
    """A mutant has another reduction, or other groups, at its outermost one."""
    (gpuelem.folder / "formulas.py").write_text(IN_NUMPY)
    rng = random.Random(1)
    cases, statuses, in_numpy = [], [], {}
    exec(IN_NUMPY, in_numpy)
    x, y = np.random.default_rng(1).normal(size=(2, 3, 6, 11))
    for number in range(12):
        choices = [tuple(map(rng.choice, (FORMS, REDUCTIONS, GROUPS))) for _ in range(3)]
        form, reduction, group = choices[-1]
        outermost = {
            "right": choices[-1],
            "reduction": (form, rng.choice([r for r in REDUCTIONS if r != reduction]), group),
            "group": (form, reduction, rng.choice([g for g in GROUPS if g != group])),
        }
        right = in_numpy["evaluate"](x, y, nested_reductions(choices))
        for kind, choice in outermost.items():
            text = nested_reductions([*choices[:-1], choice])
            if kind != "right" and np.allclose(in_numpy["evaluate"](x, y, text), right, atol=0.01):
                continue  # Such as the mean of a group that holds one value, for its maximum.
            args = ["x", "y", {"text": text}]
            kernel = {"file": "formulas.py", "launcher": "evaluate", "framework": "numpy"}
            case = {"name": f"{kind}{number}", "expr": nested_reductions(choices)}
            cases.append(case | {"kernel": kernel | {"args": args}})
            statuses.append("pass" if kind == "right" else "fail")
    config = {"defaults": {"shape": [3, 6, 11], "accuracy": "standard"}, "cases": cases}
    results = gpuelem.verify(config).results
    assert [(r["id"], r["status"]) for r in results] == [
        (r["id"], status) for r, status in zip(results, statuses, strict=True)
    ]
    assert statuses.count("fail") >= 12
