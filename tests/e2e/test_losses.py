"""A reduction of what another has made the same along an axis, as a loss's mean is."""

import pytest

SOURCE = """
import numpy as np

def loss(x, rows=slice(None)):
    return (x * x).sum(-1, keepdims=True)[rows].sum(0, keepdims=True) / np.float32(len(x))

def drops_a_row(x):
    return loss(x, slice(1, None))
"""


@pytest.mark.usefixtures("python")
@pytest.mark.parametrize("shape", [[7, 5], [300, 2000]])
def test_the_mean_of_row_losses_counts_each_row_once(gpuelem, shape):
    (gpuelem.folder / "loss.py").write_text(SOURCE)
    case = {"expr": "mean(sum(x * x), axis=0)", "shape": shape, "out": {"shape": [1, 1]}}
    cases = [
        case | {"name": name, "kernel": {"file": "loss.py", "launcher": name, "framework": "numpy"}}
        for name in ("loss", "drops_a_row")
    ]
    assert [result["status"] for result in gpuelem.verify(cases).results] == ["pass", "fail"]
