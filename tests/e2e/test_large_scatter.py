"""A scatter with more sums than the checker holds at once."""

import pytest

SOURCE = """
def scatter(table, ids, g):
    for row, terms in zip(ids[:, 0], g):
        table[row] += terms

def loses_an_update(table, ids, g):
    scatter(table, ids[:-1], g)
    table[ids[-1, 0], 1:] += g[-1, 1:]
"""


@pytest.mark.slow
@pytest.mark.usefixtures("python")
def test_each_batch_of_sums_gets_all_its_terms(gpuelem):
    (gpuelem.folder / "ops.py").write_text(SOURCE)
    ids = [*(7 * k % 520 for k in range(520)), 0, 519]
    case = {
        "expr": "table[ids, index[1]] += g",
        "shape": [len(ids), 4096],
        "inputs": {
            "table": {"shape": [520, 4096]},
            "ids": {"dtype": "i32", "shape": [len(ids), 1], "values": ids},
        },
    }
    kernel = {"file": "ops.py", "framework": "numpy", "args": ["table", "ids", "g"]}
    cases = [
        case | {"name": name, "kernel": kernel | {"launcher": name}}
        for name in ("scatter", "loses_an_update")
    ]
    right, wrong = gpuelem.verify(cases).results
    assert right["status"] == "pass", right["message"]
    assert [fault["coordinates"] for fault in wrong["check"]["faults"]] == [[519, 0]]
