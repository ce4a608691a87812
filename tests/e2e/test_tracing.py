"""PyTorch functions as references. The folder `tracing` has the code that needs PyTorch."""

import json
import subprocess
from pathlib import Path

from test_python_torch import run_pytest

FOLDER = Path(__file__).parent / "tracing"


def check_twins(gpuelem, torch, device, *script):
    """The cases whose names start with `wrong` must fail, and the others pass."""
    done = subprocess.run([torch, *script], cwd=FOLDER, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    results = gpuelem.verify(json.loads(done.stdout), device=device).results
    wanted = ["fail" if result["id"].startswith("wrong") else "pass" for result in results]
    pairs = zip(results, wanted, strict=True)
    assert not [(r["id"], r["message"], r["case"]["expr"]) for r, w in pairs if r["status"] != w]
    return wanted


def test_references_pass_their_traces_and_wrong_twins_fail(gpuelem, torch, device):
    assert check_twins(gpuelem, torch, device, "references.py").count("fail") > 20


def test_random_compositions_pass_and_their_mutants_fail(gpuelem, torch):
    assert check_twins(gpuelem, torch, "cpu", "compositions.py", "0", "24").count("fail") > 20


def test_the_python_api(gpuelem, torch):
    run_pytest(torch, gpuelem.folder, (FOLDER / "api.py").read_text())
