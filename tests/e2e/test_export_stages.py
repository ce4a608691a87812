"""Exports of reductions, quantisers and subscripts, and the PyTorch ops that `--torch` writes."""

import json
import re
import subprocess

import pytest
from conftest import NVCC
from test_export import export

QUANTISER = {
    "name": "quantise",
    "expr": "h = x * rsqrt(mean(x * x) + eps) * w; s = max(amax(abs(h)), 1e-4) / 448; q = h / s",
    "dtype": "bf16",
    "shape": [6, 64],
    "params": {"eps": 1e-6},
    "inputs": {"w": {"shape": [64]}},
    "outputs": {"s": {"dtype": "f32"}, "q": {"dtype": "f8e4m3"}},
}
NVFP4 = {
    "name": "nvfp4",
    "expr": "s = f8e4m3(amax(abs(x), block=16) / amax(abs(x), axis=all) * 448); q = x / (s + 1)",
    "shape": [128, 64],
    "outputs": {"s": {"dtype": "f8e4m3", "order": "swizzle128x4"}, "q": {"dtype": "f4e2m1"}},
}
STORE = {
    "name": "store",
    "expr": "cache[slot, index[1]] = group[index[0], index[1] ^ 1]",
    "shape": [5, 8],
    "inputs": {"cache": {"shape": [300, 8]}, "slot": {"dtype": "i32", "shape": [5, 1]}},
}
SAMPLE = [
    QUANTISER,
    NVFP4,
    STORE,
    {"name": "columns", "expr": "x - mean(x, axis=0)", "shape": [5003, 12]},
    {"name": "tiles", "expr": "sum(x, block=[4, 4]) + sum(x, block=[8, 4])", "shape": [4, 12]},
    {"name": "odd", "op": "softmax", "dtype": "bf16", "shape": [70, 7]},
    # It takes a cluster, which neither the CPU nor an older GPU has.
    {"name": "long", "op": "softmax", "shape": [2, 8200]},
    {"name": "dot", "op": "dot", "size": 4096},
]


@pytest.mark.toolkit
@pytest.mark.parametrize("case", SAMPLE, ids=[case["name"] for case in SAMPLE])
def test_a_launcher_takes_other_numbers_of_rows(gpuelem, device, case):
    assert export(gpuelem, case).code == 0
    path = gpuelem.folder / "out" / f"{case['name']}.json"
    config, shapes = json.loads(path.read_text()), []
    exported = config.pop("shape", None) or [config.pop("size")]
    for rows in [exported[0], 1, 131, 3 * exported[0] + 2 if case is not STORE else 200]:
        tensors = {key: case[key] for key in ["inputs", "outputs"] if key in case}
        tensors = json.loads(json.dumps(tensors).replace("[5, 1]", f"[{rows}, 1]"))
        shapes.append({**case, **tensors, "kernel": config["kernel"], "accuracy": "strict"})
        shapes[-1].pop("size", None)
        shapes[-1]["shape"] = [rows, *exported[1:]]
    (gpuelem.folder / "out" / "rows.json").write_text(json.dumps(shapes))
    ran = gpuelem("verify", "--device", device, "--format", "json", "out/rows.json")
    assert len(ran.passed()) == 4


@pytest.mark.toolkit
@pytest.mark.parametrize("expr", ["table[ids]", "table[ids] *= 2"])
def test_the_sweep_varies_a_table_only_where_the_launcher_can(gpuelem, device, expr):
    """A table that is read and written is copied first, to a scratch of one size."""
    inputs = {"table": {"shape": [7]}, "ids": {"dtype": "i32"}}
    assert export(gpuelem, {"expr": expr, "size": 5, "inputs": inputs}).code == 0
    arguments = json.loads((gpuelem.folder / "out/expr.json").read_text())["kernel"]["args"]
    assert arguments[-2] == ("7" if "=" in expr else "table.shape[0]")
    sweep = ["--sweep", "--sweep-time", "2s", "--device", device, "--format", "json"]
    gpuelem("verify", *sweep, "out/expr.json").passed()


@pytest.mark.gpu
def test_the_sample_passes_its_sweep(gpuelem):
    assert export(gpuelem, SAMPLE).code == 0
    configs = sorted((gpuelem.folder / "out").glob("*.json"))
    ran = gpuelem("verify", "--sweep", "--sweep-time", "3s", "--format", "json", *configs)
    assert len(ran.passed()) == len(SAMPLE)


def test_a_kernel_starts_early_only_after_one_that_is_always_launched(gpuelem):
    """The scales' padding needs a kernel only where the rows end inside a tile."""
    assert export(gpuelem, NVFP4).code == 0
    source = (gpuelem.folder / "out" / "nvfp4.cu").read_text()
    launches = re.findall(r"launch_stage<(\w+), \d+, (\w+)>", source)
    assert launches[0][0].startswith("pad") and len(launches) > 2
    assert [early for _, early in launches] == ["false"] * 2 + ["true"] * (len(launches) - 2)


CALLER = """
#include <stddef.h>
#include <stdio.h>
size_t scratch_bytes_both(size_t rows);
int launch_both(const float *x, float *out, void *scratch, size_t rows, void *stream);
int main(void) {
    _Alignas(16) float at[8];
    printf("%zu %zu ", scratch_bytes_both(10), scratch_bytes_both(100000));
    printf("%d", launch_both(at, at, at + 1, 10, NULL));
}
"""


@pytest.mark.toolkit
def test_a_c_program_asks_for_the_size_of_the_scratch(gpuelem):
    case = {"name": "both", "expr": "x * sum(x * amax(x), axis=0)", "shape": [10, 64]}
    assert export(gpuelem, case).code == 0
    (gpuelem.folder / "main.c").write_text(CALLER)
    build = [NVCC, "-arch=sm_75", "-Werror=all-warnings", "main.c", "out/both.cu", "-o", "main"]
    subprocess.run(build, cwd=gpuelem.folder, check=True)
    few, many, status = map(int, subprocess.check_output(gpuelem.folder / "main").split())
    misaligned_address = 716
    assert (few < 4096, 400_000 <= many < 404_096, status) == (True, True, misaligned_address)


def run_module(gpuelem, torch, script):
    cases = [QUANTISER, NVFP4, STORE, {"name": "any", "expr": "lambda * y + 1", "size": 8}]
    assert export(gpuelem, cases, "--torch").code == 0
    header = "import torch, any, nvfp4, quantise, store\n"
    subprocess.run([torch, "-c", header + script], cwd=gpuelem.folder / "out", check=True)


WITHOUT_DATA = """
def make(*shape, dtype=torch.bfloat16):
    return torch.empty(shape, dtype=dtype, device="meta")

def refusal(*args):
    try:
        quantise.op(*args, 1e-6)
    except (TypeError, ValueError) as error:
        return str(error)

s, q = torch.ops.gpuelem.quantise(make(9, 64), make(64), 1e-6)
assert (s.shape, s.dtype, q.shape, q.dtype) == ((9, 1), torch.float32, (9, 64), torch.float8_e4m3fn)
assert "x must be bfloat16" in refusal(make(9, 64, dtype=torch.float16), make(64))
assert "w must have the shape (64,)" in refusal(make(9, 64), make(32))
assert "x must have the strides" in refusal(make(64, 9).T, make(64))
s, q = nvfp4.op(make(130, 64, dtype=torch.float32))
assert (s.shape, q.shape, q.dtype) == ((256, 4), (130, 32), torch.uint8)
x = make(2, 3, 5, dtype=torch.float32)
assert any.op(x, x).shape == x.shape
cache, values = make(1000, 8, dtype=torch.float32), make(2, 8, dtype=torch.float32)
assert store.op(cache=cache, slot=make(2, 1, dtype=torch.int32), group_=values) is None
assert "!) cache" in str(torch.ops.gpuelem.store.default._schema)
"""


def test_an_op_checks_its_arguments_and_shapes_its_results(gpuelem, torch):
    run_module(gpuelem, torch, WITHOUT_DATA)


ON_A_GPU = """
def plain(x, w):
    h = x.float() * torch.rsqrt(x.float().square().mean(-1, keepdim=True) + 1e-6) * w
    return h

@torch.compile(fullgraph=True, dynamic=True)
def model(x, w):
    s, q = quantise.op(x + 0, w, 1e-6)
    return q.float() * s

w = torch.randn(64, dtype=torch.bfloat16, device="cuda")
for rows in (6, 77):
    x = torch.randn(rows, 64, dtype=torch.bfloat16, device="cuda")
    torch.testing.assert_close(model(x, w), plain(x, w), rtol=2**-4, atol=1e-3)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    s, q = quantise.op(x, w, 1e-6)
x.normal_()
graph.replay()
torch.testing.assert_close(q.float() * s, plain(x, w), rtol=2**-4, atol=1e-3)

cache, values = torch.zeros(1000, 8, device="cuda"), torch.randn(2, 8, device="cuda")
slot = torch.tensor([[700], [-1]], dtype=torch.int32, device="cuda")
store.op(cache=cache, slot=slot, group_=values)
assert torch.equal(cache[700], values[0, torch.arange(8) ^ 1]) and cache.count_nonzero() == 8
s, q = nvfp4.op(torch.ones(3, 64, device="cuda"))
assert s.float().sum() == 12 * 448
"""


@pytest.mark.gpu
def test_an_op_runs_in_a_compiled_model_and_in_a_graph(gpuelem, torch):
    run_module(gpuelem, torch, ON_A_GPU)


def test_an_op_cannot_be_made_for_outputs_that_share_a_buffer(gpuelem):
    halves = {"a": {"strides": [2]}, "b": {"alias": "a", "strides": [2], "offset": 1}}
    ran = export(gpuelem, {"expr": "a = x; b = -x", "size": 8, "outputs": halves}, "--torch")
    assert ran.code == 2 and "a PyTorch op" in ran.stdout
