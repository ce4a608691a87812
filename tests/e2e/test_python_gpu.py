"""Triton, PyTorch and CuPy functions on a GPU."""

import json
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

OPS = str(Path(__file__).parent / "kernels" / "triton_ops.py")

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.usefixtures("python"),
    pytest.mark.skipif(not find_spec("triton"), reason="no PyTorch with Triton"),
]


def copy_case(launcher, args=("x", "out"), size=4096):
    return {"op": "copy", "size": size, "kernel": {"file": OPS, "launcher": launcher, "args": args}}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("mask", "out_of_bounds"),
        ("alignment", "crash"),
        ("block", "refused"),
        ("grid", "unwritten"),
        ("stream", "wrong_stream"),
    ],
)
def test_a_faulty_launcher_is_caught_and_its_twin_passes(gpuelem, name, kind):
    args = ["x", "out", "stream"] if name == "stream" else ["x", "out"]
    config = [copy_case(f"{name}_{twin}", args) | {"name": twin} for twin in ("right", "faulty")]
    right, faulty = gpuelem.verify(config, "--sweep", device="cuda").results
    assert right["status"] == "pass", right["message"]
    assert faulty["check"]["faults"][0]["kind"] == kind, faulty["message"]


def test_the_current_stream_is_checked(gpuelem):
    names = [
        "copy",
        "joined",
        "synchronizes",
        "on_the_default_stream",
        "on_a_side_stream",
        "unjoined",
    ]
    config = [copy_case(name) | {"name": name} for name in names]
    checks = [result["check"] for result in gpuelem.verify(config, device="cuda").results]
    found = [[item["kind"] for item in check["faults"] + check["limits"]] for check in checks]
    assert found == [[], [], [], ["default_stream"], ["wrong_stream"], ["wrong_stream"]]


def test_two_versions_are_timed_in_turn(gpuelem):
    for side, launcher in [("old", "copy"), ("new", "copies_twice")]:
        config = copy_case(launcher, size="16Mi")
        (gpuelem.folder / f"{side}.json").write_text(json.dumps(config))
    options = ["--against", "old.json", "--device", "cuda"]
    assert gpuelem("bench", "old.json", *options).code == 0
    ran = gpuelem("bench", "new.json", *options)
    assert (ran.code, "slower" in ran.stdout) == (1, True), ran


def test_the_api_sends_a_triton_function_with_its_state(gpuelem, torch):
    source = f"""import sys
sys.path.insert(0, {str(Path(OPS).parent)!r})
import gpuelem, pytest, triton_ops
gpuelem.verify(triton_ops.grid_faulty, op="copy", size=1024)
triton_ops.BLOCK = 2048
with pytest.raises(AssertionError, match="unwritten"):
    gpuelem.verify(triton_ops.grid_faulty, op="copy", size=1024)
"""
    subprocess.run([torch, "-c", source], check=True)


def test_autotuning_is_no_timeout_and_other_streams_are_timed(gpuelem):
    config = [
        copy_case("autotuned", ["x"], "16Mi") | {"name": "autotuned"},
        copy_case("joined", size="16Mi") | {"name": "side"},
    ]
    for result in gpuelem.bench(config, "--timeout", 10, device="cuda").passed():
        assert 0 < result["timing"]["percent_of_peak"] < 100


def test_torch_takes_narrow_dtypes_and_draws_from_the_cases_seed(gpuelem):
    source = """import torch
def convert(x, out): out.copy_(x)
def dropout(x, p): return torch.native_dropout(x, p, True)
"""
    (gpuelem.folder / "ops.py").write_text(source)
    convert = {"file": "ops.py", "launcher": "convert", "args": ["x", "out"]}
    dropout = {"file": "ops.py", "launcher": "dropout", "args": ["x", "p"]}
    x = {"dtype": "f8e4m3", "order": "f", "offset": 3}
    rng = {"stream": "torch", "seed": 5, "offset": 8}
    config = [
        {"op": "copy", "dtype": "bf16", "shape": [67, 33], "inputs": {"x": x}, "kernel": convert},
        {"op": "dropout", "size": "1Mi", "rng": rng, "kernel": dropout},
    ]
    gpuelem.bench(config, device="cuda").passed()


@pytest.mark.skipif(not find_spec("cupy"), reason="no CuPy")
def test_cupy_passes_the_sweep(gpuelem):
    (gpuelem.folder / "ops.py").write_text("def add(x, y): return x + y\n")
    kernel = {"file": "ops.py", "launcher": "add", "framework": "cupy"}
    config = {"op": "add", "dtype": "f64", "shape": [64, 48], "kernel": kernel}
    gpuelem.verify(config, "--sweep", device="cuda").passed()
