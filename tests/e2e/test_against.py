"""bench NEW --against OLD. tests/unit/run/test_paired.c has the statistics."""

import json
import subprocess

import pytest

# One source for both checkouts, which differ in a header alone.
KERNEL = """#include "version.h"
__device__ int calls;
__global__ void add(const float *x, const float *y, float *out, int n, int slow, int fault) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (fault == 10 + VERSION) out = nullptr;
    if (fault == 20 + VERSION && i == 0 && ++calls > 20) return;
    for (volatile int turn = 0; turn < (slow == VERSION ? 300 : 1); turn = turn + 1)
        if (i < n) out[i] = x[i] + y[i] + (fault == VERSION);
}
"""


def case(name, slow=0, fault=0, file="add.cu", **keys):
    kernel = {"file": file, "entry": "add", "args": ["x", "y", "out", "n", slow, fault]}
    return {"name": name, "op": "add", "size": 1000, "timing": "hot", "kernel": kernel, **keys}


def check_out(gpuelem, old, new):
    for version, (side, cases) in enumerate([("old", old), ("new", new)], 1):
        folder = gpuelem.folder / side
        folder.mkdir()
        (folder / "add.cu").write_text(KERNEL)
        (folder / "broken.cu").write_text("no C++")
        (folder / "version.h").write_text(f"#define VERSION {version}\n")
        (folder / "k.json").write_text(json.dumps(cases))


def against(gpuelem, *args, device="cpu"):
    sides = ["new/k.json", "--against", "old/k.json"]
    one_core = {"OMP_NUM_THREADS": "1"}  # On a busy machine, threads wait for each other.
    return gpuelem("bench", *sides, "--device", device, "--format", "json", *args, env=one_core)


def test_each_kind_of_change_gets_its_verdict(gpuelem, device):
    both = [
        case("same", threshold=100),
        case("in-place", out={"alias": "x"}, threshold=100),
        case("slower", slow=2),
        case("faster", slow=1),
        case("mended", fault=1),
        case("wrong", fault=2),
        case("crashed-before", fault=11),
        case("crashes", fault=12),
        case("stops-writing", fault=22),  # The old side's output must not cover for it.
        case("empty", size=0),
    ]
    old = [case("removed"), case("builds", file="broken.cu"), case("data", slow=2, seed=1)]
    new = [case("added"), case("builds"), case("data", slow=2, seed=2)]
    check_out(gpuelem, both + old, both + new)
    ran = against(gpuelem, device=device)
    changes = {c["id"].split("/")[0]: c for c in ran.report["comparison"]["results"]}
    assert {name: (c["verdict"], c["fails"]) for name, c in changes.items()} == {
        "same": ("same", False),
        "in-place": ("same", False),
        "slower": ("slower", True),
        "faster": ("faster", False),
        "mended": ("new", False),
        "wrong": ("broken", True),
        "crashed-before": ("new", False),
        "crashes": ("broken", True),
        "stops-writing": ("broken", True),
        "empty": ("same", False),
        "added": ("new", False),
        "builds": ("new", False),
        "data": ("slower", True),
        "removed": ("missing", True),
    }
    assert ran.code == 1
    results = {r["id"].split("/")[0]: r for r in ran.results}
    assert all("timing" in results[name] for name in ["mended", "crashed-before", "builds"])
    assert "does not compile" in results["builds"]["check"]["notes"][-1]
    assert "buffers of its own" in results["data"]["check"]["notes"][0]
    assert "buffers of its own" not in json.dumps(results["slower"])
    assert len(changes["same"]["base_samples_us"]) == len(results["same"]["timing"]["samples_us"])


@pytest.mark.usefixtures("python")
def test_python_sides_have_their_own_modules_and_the_same_buffers(gpuelem):
    kernel = {"file": "ops.py", "launcher": "add", "framework": "numpy", "args": ["x", "y"]}
    config = {"op": "add", "size": 1000, "kernel": kernel}  # Cold, for many buffer sets.
    check_out(gpuelem, config, config)
    for side, turns in [("old", 1), ("new", 100)]:
        (gpuelem.folder / side / "helper.py").write_text(f"TURNS = {turns}")
        (gpuelem.folder / side / "ops.py").write_text(
            "import helper\ndef add(x, y): return [x + y for _ in range(helper.TURNS)][0]"
        )
    assert against(gpuelem).results[0]["verdict"] == "slower"


def test_the_gate_s_options_apply(gpuelem):
    fill = {"op": "fill", "dtype": "u8", "timing": "hot"}
    check_out(gpuelem, {**fill, "size": [64, 32]}, {**fill, "size": [64, 16]})
    wide = ["--threshold", "1000"]
    assert against(gpuelem, *wide).code == 1
    assert against(gpuelem, *wide, "--allow-missing").code == 0
    assert against(gpuelem, *wide, "--filter", "*/64/*").code == 0
    assert against(gpuelem, *wide, "--allow-missing", "--fail-on", "new").code == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--against absent.json", "absent.json"),
        ("--against old/k.json --baseline b.json", "--baseline"),
        ("--against old/k.json --profile", "--profile"),
        ("--against old/k.json --no-user-kernels", "has a kernel"),
        ("--against old/k.json -o old/k.json", "being read"),
    ],
)
def test_bad_input_is_named(gpuelem, words, said):
    check_out(gpuelem, case("a"), {"op": "fill", "size": 1})
    ran = gpuelem("bench", "new/k.json", "--device", "cpu", *words.split())
    assert ran.code == 2
    assert said in ran.stderr


SPELLINGS = [
    ["-Iinc"],
    ["-I", "inc"],
    ["--include-path=none,inc"],
    ["-isystem", "inc"],
    ["-Xcompiler", "-O2,-Iinc"],
    ["-include", "inc/repeats.h"],
]


@pytest.mark.parametrize("options", SPELLINGS, ids=" ".join)
def test_paths_in_options_start_at_the_config(gpuelem, device, options):
    for folder, repeats in ((gpuelem.folder, 1), (gpuelem.folder / "old", 2)):
        (folder / "inc").mkdir(parents=True)
        (folder / "inc" / "repeats.h").write_text(f"#define REPEATS {repeats}\n")
    (folder / "k.cu").write_text(
        "#ifndef REPEATS\n#include <repeats.h>\n#endif\n"
        "__global__ void k(const float *x, float *out) { *out = REPEATS * *x; }"
    )
    kernel = {"file": "k.cu", "entry": "k", "args": ["x", "out"], "block": 1, "options": options}
    (folder / "k.json").write_text(json.dumps({"expr": "2 * x", "size": 1, "kernel": kernel}))
    gpuelem("verify", "old/k.json", "--device", device, "--format", "json").passed()


@pytest.mark.gpu
@pytest.mark.parametrize("shared", [False, True])
def test_each_side_runs_its_own_library_or_the_result_names_it(gpuelem, shared):
    linked = str(gpuelem.folder / "old" / "lib") if shared else "lib"
    kernel = {"file": "call.cu", "launcher": "call", "args": ["x", "y", "out", "n", "stream"]}
    config = [case("linked") | {"kernel": kernel | {"options": [f"-L{linked}", "-lturns"]}}]
    check_out(gpuelem, config, config)
    for side, slow in (("old", 0), ("new", 2)):
        folder = gpuelem.folder / side
        (folder / "lib").mkdir()
        (folder / "turns.c").write_text(f"int slow(void) {{ return {slow}; }}")
        build = ["cc", "-shared", "-fPIC", "-Wl,-soname,libturns.so", "turns.c"]
        subprocess.run([*build, "-o", "lib/libturns.so"], cwd=folder, check=True)
        (folder / "call.cu").write_text(
            '#include "add.cu"\nextern "C" int slow();\n'
            "void call(const float *x, const float *y, float *out, int n, cudaStream_t s) {"
            "add<<<4, 256, 0, s>>>(x, y, out, n, slow(), 0); }"
        )
    ran = against(gpuelem, "--threshold", 20, device="cuda")
    assert ran.code == (0 if shared else 1), ran.stderr
    notes = " ".join(ran.results[0]["check"].get("notes", []))
    assert ("libturns.so" in notes) == shared
    assert ran.report["comparison"]["results"][0]["verdict"] == ("same" if shared else "slower")
