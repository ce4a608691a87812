"""The `torch` framework, on the CPU device and on a GPU."""

import subprocess
from pathlib import Path

OPS = Path(__file__).parent / "kernels" / "torch_ops.py"


def case(launcher, expr, **keys):
    kernel = {"file": str(OPS), "launcher": launcher, "requires": {"max_size": 70_000}}
    return {"name": launcher, "expr": expr, "shape": [8, 512], "kernel": kernel, **keys}


def run_pytest(torch, folder, source):
    (folder / "test_user.py").write_text(source)
    command = [torch, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_user.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_eager_code_passes_and_its_near_misses_fail(gpuelem, torch):
    config = [
        case("swiglu", "silu(x) * y", dtype="bf16"),
        case("swiglu_truncated", "silu(x) * y", dtype="bf16"),
        case("gelu_by_tanh", "gelu(x)", dtype="bf16", inputs={"x": {"range": [-5, 5]}}),
    ]
    assert [r["status"] for r in gpuelem.verify(config).results] == ["pass", "fail", "fail"]


def test_a_layout_that_is_refused_is_a_limit_and_one_that_is_ignored_a_fault(gpuelem, torch):
    config = [case("adds_flat_views", "x + y"), case("adds_in_memory_order", "x + y")]
    refusing, ignoring = gpuelem.verify(config, "--sweep").results
    assert refusing["status"] == "pass", refusing["message"]
    assert {"contiguous": True} in [limit.get("requires") for limit in refusing["check"]["limits"]]
    assert ignoring["status"] == "fail"


def test_quantised_outputs_are_taken_by_their_bytes(gpuelem, torch):
    keys = {"inputs": {"x": {"dtype": "f8e8m0"}}, "out": {"dtype": "f8e8m0"}}
    gpuelem.verify(case("copies_as_words", "x", **keys)).passed()


def test_an_installed_function_takes_keywords(gpuelem, torch):
    kernel = {"module": "torch.nn.functional", "launcher": "gelu"}
    kernel["kwargs"] = {"approximate": {"text": "tanh"}}
    gpuelem.bench({"expr": "gelu_tanh(x)", "size": 4096, "kernel": kernel}).passed()


def test_modules_and_compiled_functions_keep_their_state(gpuelem, torch):
    source = """import gpuelem, pytest, torch

class Gain(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(1.0))

    def forward(self, x):
        return x * self.gain

layer = Gain()

def test_state():
    layer.gain.data.fill_(2)
    gpuelem.verify(layer, expr="2 * x", size=64, device="cpu")
    compiled = torch.compile(lambda x: layer(x), backend="eager", fullgraph=True)
    gpuelem.verify(compiled, expr="2 * x", size=64, device="cpu")
    with torch.autocast("cpu"), pytest.raises(RuntimeError, match="cannot be judged"):
        gpuelem.verify(lambda x: x @ torch.eye(8), expr="x", shape=[8, 8], device="cpu")
"""
    run_pytest(torch, gpuelem.folder, source)
