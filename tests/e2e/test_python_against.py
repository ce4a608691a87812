"""Under --against, each side runs its own Python code."""

import json

import pytest

ADD = "import time\ndef add(x, y):\n    time.sleep({wait})\n    return x + y\n"
ON_PATH = """import os, sys
sys.path.insert(0, os.path.dirname(__file__) + "/lib")
from fastops import add
"""
LIBRARY_OP = """import time, torch
library = torch.library.Library("ours", "DEF")
library.define("add(Tensor x, Tensor y) -> Tensor")
library.impl("add", lambda x, y: time.sleep({wait}) or x + y, "CPU")
add = torch.ops.ours.add
"""


def against(gpuelem, files, framework="numpy", waits=(0, 0.02), **options):
    kernel = {"file": "ops.py", "launcher": "add", "framework": framework}
    for side, wait in zip(["old", "new"], waits, strict=True):
        (gpuelem.folder / side / "lib").mkdir(parents=True)
        config = {"op": "add", "size": 64, "kernel": kernel}
        (gpuelem.folder / side / "c.json").write_text(json.dumps(config))
        for name, text in files.items():
            (gpuelem.folder / side / name).write_text(text.format(wait=wait))
    return gpuelem("bench", "new/c.json", "--against", "old/c.json", "--device", "cpu", **options)


@pytest.mark.parametrize(("waits", "code"), [((0, 0.02), 1), ((0.02, 0), 0)])
def test_each_side_imports_its_own_modules(gpuelem, python, waits, code):
    ran = against(gpuelem, {"ops.py": ON_PATH, "lib/fastops.py": ADD}, waits=waits)
    assert ran.code == code, ran
    assert ("slower" if code else "faster") in ran.stdout
    assert "both sides load" not in ran.stdout


def test_each_side_has_its_own_torch_op(gpuelem, torch):
    ran = against(gpuelem, {"ops.py": LIBRARY_OP}, "torch")
    assert (ran.code, "slower" in ran.stdout) == (1, True), ran
    assert "both sides load" not in ran.stdout


def test_a_module_that_both_sides_load_is_named(gpuelem, python):
    files = {"ops.py": "import numpy\nfrom fastops import add\n", "lib/fastops.py": ADD}
    ran = against(gpuelem, files, env={"PYTHONPATH": str(gpuelem.folder / "new/lib")})
    assert "both sides load the same fastops (" in ran.stdout
    assert "numpy" not in ran.stdout


@pytest.mark.parametrize("crashing", ["old", "new"])
def test_a_crash_while_timing_is_blamed_on_its_side(gpuelem, python, crashing):
    source = f"""import itertools, os
calls = itertools.count()
def add(x, y):
    if next(calls) > 20 and os.path.dirname(__file__).endswith("{crashing}"):
        os.abort()
    return x + y
"""
    ran = against(gpuelem, {"ops.py": source})
    assert "crash" in ran.stdout + ran.stderr
    assert ("the old code: " in ran.stdout) == (crashing == "old"), ran


def test_a_function_is_timed_against_the_launcher_that_it_replaces(gpuelem, python):
    (gpuelem.folder / "ops.py").write_text(ADD.format(wait=0.02))
    (gpuelem.folder / "ops.cu").write_text("""
__global__ void kernel(const float *x, const float *y, float *out) {
    out[threadIdx.x] = x[threadIdx.x] + y[threadIdx.x];
}
void add(const float *x, const float *y, float *out) { kernel<<<1, 64>>>(x, y, out); }
""")
    kernels = {"old": {"file": "ops.cu", "args": ["x", "y", "out"]}}
    kernels["new"] = {"file": "ops.py", "framework": "numpy"}
    for side, kernel in kernels.items():
        config = {"op": "add", "size": 64, "kernel": kernel | {"launcher": "add"}}
        (gpuelem.folder / f"{side}.json").write_text(json.dumps(config))
    ran = gpuelem("bench", "new.json", "--against", "old.json", "--device", "cpu")
    assert (ran.code, "slower" in ran.stdout) == (1, True), ran
