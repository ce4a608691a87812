"""The files that `export` writes compile with nvcc, and pass through their launchers."""

import json
import re
import subprocess

import pytest
from conftest import NVCC

# One of each way in which a launcher works out its launch.
SAMPLE = [
    {
        "name": "any count",
        "expr": "new = new * a + n; out = x / 3",
        "params": {"a": 0.5},
        "size": 5000,
        "inputs": {"x": {"offset": 1}},
    },
    {
        "name": "rows",
        "expr": "silu(x) * y + bias * shape[0]",
        "dtype": "bf16",
        "shape": [9, 40],
        "inputs": {
            "x": {"strides": [80, 1]},
            "y": {"alias": "x", "strides": [80, 1], "offset": 40},
            "bias": {"shape": [40]},
        },
        "out": {"strides": [43, 1]},
    },
    {"name": "whole slabs", "expr": "silu(x) * y", "dtype": "bf16", "size": 4096},
    {"name": "table", "expr": "mish(x)", "dtype": "bf16", "size": "16Mi"},
    {"name": "tiles", "op": "copy", "shape": [5, 48, 70], "out": {"order": [0, 2, 1]}},
    {
        "name": "random",
        "op": "dropout",
        "dtype": "f16",
        "size": 5000,
        "params": {"mask_format": "bits"},
    },
]
TRANSPOSE = {"name": "transpose", "op": "copy", "shape": [300, 200], "out": {"order": "f"}}

CALLER = """
#include <stddef.h>
#include <stdio.h>
int launch_transpose(const void *x, void *out, size_t n, void *stream);
int launch_random(const void *x, void *out, void *mask, size_t n, double p, unsigned long seed,
                  unsigned long offset, void *stream);
int main(void) {
    _Alignas(16) char at[32];
    printf("%d ", launch_transpose(at, at, 300, NULL));
    printf("%d ", launch_transpose(at, at + 4, 60000, NULL));
    printf("%d ", launch_random(at, at, at, 0, 0.5, 0, 0, NULL));
    printf("%d ", launch_random(at, at, at, 1ul << 31, 0.5, 0, 0, NULL));
    printf("%d", launch_random(at, at, at, 8, 1.5, 0, 0, NULL));
}
"""


def export(gpuelem, config, *args, to="out"):
    (gpuelem.folder / "cases.json").write_text(json.dumps(config))
    return gpuelem("export", "cases.json", "--to", to, "--arch", "sm_90", *args)


def test_a_file_is_short_and_speaks_the_users_language(gpuelem):
    case = {"expr": "gain * x + 2 * y", "params": {"gain": 0.5}, "size": 1000, "accuracy": "fast"}
    assert export(gpuelem, case).code == 0
    source = (gpuelem.folder / "out" / "expr.cu").read_text()
    assert len(source.splitlines()) < 80
    assert source.startswith("// gain * x + 2 * y\n")
    for words in ["[n], contiguous", "Accuracy: fast", "H100", "f32(2)", "gain[lane]"]:
        assert words in source
    signature = "launch_expr(const float *x, const float *y, float *out, size_t n, double gain,"
    assert signature in " ".join(source.split())
    assert not re.search(r"\bt0\b|0x", source)


def test_each_case_gets_a_name_of_its_own(gpuelem):
    cases = [
        {"op": "add", "dtype": ["f32", "f16"], "size": [8, 9]},
        {"name": "../My kernel!", "op": "mul", "size": 8},
    ]
    assert export(gpuelem, cases).code == 0
    names = {path.stem for path in (gpuelem.folder / "out").glob("*.cu")}
    assert names == {"add_f32", "add_f32_2", "add_f16", "add_f16_2", "My_kernel"}


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"op": "randperm"}, "randperm is planned for one size"),
        ({"op": "normal", "rng": {"stream": "torch"}}, "depend on the size"),
        ({"op": "add", "impl": "vendor"}, "only a tuned kernel"),
        ({"expr": "stream + 1"}, "rename"),
        ({"op": "add", "size": 0}, "no elements"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_reason(gpuelem, case, reason):
    case = {"size": 100, **case}
    alone = export(gpuelem, case)
    assert alone.code == 2
    assert reason in alone.stdout
    assert not (gpuelem.folder / "out").exists()
    assert export(gpuelem, [case, TRANSPOSE]).code == 0
    assert (gpuelem.folder / "out" / "transpose.cu").exists()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_users_file_is_kept_and_the_config_even_under_force(gpuelem):
    (gpuelem.folder / "transpose.cu").write_text("// Mine.")
    ran = export(gpuelem, TRANSPOSE, to=".")
    assert ran.code == 2 and "export did not write it" in ran.stderr
    case = {"name": "cases", "op": "add", "size": 8}
    ran = export(gpuelem, case, "--force", to=".")
    assert ran.code == 2 and "being read" in ran.stderr
    assert json.loads((gpuelem.folder / "cases.json").read_text()) == case
    assert (gpuelem.folder / "transpose.cu").read_text() == "// Mine."


@pytest.mark.parametrize("name", ["transpose.cu", "transpose.json", "gpuelem/launch.cuh"])
@pytest.mark.parametrize("edit", ["\n{}", "{}\n"], ids=["start", "end"])
def test_an_edited_file_stops_the_whole_export_unless_it_is_forced(gpuelem, name, edit):
    out = gpuelem.folder / "out"
    assert export(gpuelem, TRANSPOSE).code == 0
    original = (out / name).read_text()
    (out / name).write_text(edit.format(original))
    before = contents(out)
    ran = export(gpuelem, [SAMPLE[0], TRANSPOSE])
    assert (ran.code, contents(out)) == (2, before)
    assert name in ran.stderr and "edited" in ran.stderr
    assert export(gpuelem, TRANSPOSE, "--force").code == 0
    assert (out / name).read_text() == original


@pytest.mark.parametrize("change", [{"dtype": "f16"}, {"size": 9}, {"expr": "gelu(x)"}])
def test_another_case_of_the_same_name_does_not_replace_a_file(gpuelem, change):
    case = {"name": "act", "expr": "relu(x)", "size": 8}
    assert export(gpuelem, case).code == 0
    before = contents(gpuelem.folder / "out")
    ran = export(gpuelem, case | change)
    assert ran.code == 2 and "another case" in ran.stderr
    assert contents(gpuelem.folder / "out") == before


def test_the_same_case_is_replaced_for_another_gpu_and_after_a_windows_checkout(gpuelem):
    assert export(gpuelem, TRANSPOSE).code == 0
    for path, data in contents(gpuelem.folder / "out").items():
        path.write_bytes(data.replace(b"\n", b"\r\n"))
    assert export(gpuelem, TRANSPOSE, "--arch", "sm_80").code == 0
    assert "A100" in (gpuelem.folder / "out/transpose.cu").read_text()


def test_names_stay_apart_when_a_given_one_looks_like_a_numbered_one(gpuelem):
    cases = [
        {"name": "k_F32_2", "op": "add", "size": 8},
        {"name": "k", "op": "add", "size": [8, 9, 10]},
        {"name": "k_f32_3", "op": "add", "size": 8},
    ]
    assert export(gpuelem, cases).code == 0
    assert len({path.name.lower() for path in (gpuelem.folder / "out").glob("*.cu")}) == 5


@pytest.mark.parametrize("asked", [False, True])
def test_an_export_lets_the_next_kernel_start_only_on_request_and_says_so(gpuelem, asked):
    launch = {"launch": {"dependent": True}} if asked else {}
    assert export(gpuelem, {"op": "add", "size": 8, **launch}).code == 0
    top, code = (gpuelem.folder / "out/add.cu").read_text().split("#include", 1)
    assert ("next kernel start" in top) == ("wait_for_previous_kernel" in code) == asked


# Stands in for the runtime, to show what a launcher asks of a given driver.
SPY = """
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
int given;
#define cudaDriverGetVersion(version) (*(version) = given, cudaSuccess)
#define cudaFuncSetAttribute(...) cudaSuccess
#define cudaLaunchKernelEx(config, ...) \\
    (printf("%zu %u", (config)->dynamicSmemBytes, (config)->numAttrs), cudaSuccess)
#include "out/big.cu"
int main(int, char **words) {
    given = atoi(words[1]);
    return launch_big(nullptr, nullptr, 1 << 28, nullptr);
}
"""
BIG = {"name": "big", "op": "copy", "dtype": "bf16", "shape": [16384, 16384], "out": {"order": "f"}}


@pytest.mark.toolkit
@pytest.mark.parametrize(("architecture", "kib", "early"), [(90, 99, 1), (75, 64, 0)])
def test_a_launch_suits_every_gpu_and_driver_that_can_run_it(gpuelem, architecture, kib, early):
    """For an H100 this transpose asks for 112 KiB, mostly to hold blocks back."""
    assert export(gpuelem, {**BIG, "launch": {"dependent": True}}).code == 0
    (gpuelem.folder / "spy.cu").write_text(SPY)
    build = [NVCC, f"-arch=compute_{architecture}", "spy.cu", "-o", "spy"]
    subprocess.run(build, cwd=gpuelem.folder, check=True)
    for driver, attributes in [("12020", 0), ("12030", early)]:
        said = subprocess.check_output([gpuelem.folder / "spy", driver], text=True)
        assert said == f"{kib << 10} {attributes}"


@pytest.mark.toolkit
def test_a_tile_that_a_gpu_cannot_hold_does_not_compile_for_it(gpuelem):
    inputs = {name: {"order": "f"} for name in "abcdefgh"}
    case = {"name": "wide", "expr": "+".join(inputs), "dtype": "f64", "shape": [16384, 16384]}
    assert export(gpuelem, {**case, "inputs": inputs}).code == 0
    build = [NVCC, "-arch=compute_75", "-c", "out/wide.cu"]
    done = subprocess.run(build, cwd=gpuelem.folder, capture_output=True, text=True, check=False)
    assert done.returncode != 0 and "more shared memory" in done.stderr


def test_an_unknown_architecture_lists_the_known(gpuelem):
    ran = gpuelem("export", "--op", "add", "--to", "out", "--arch", "sm_11")
    assert ran.code == 2
    assert "sm_75, sm_80" in ran.stderr


@pytest.mark.toolkit
def test_two_files_link_into_a_c_program_and_refuse_what_they_cannot_take(gpuelem):
    assert export(gpuelem, [TRANSPOSE, SAMPLE[-1]]).code == 0
    (gpuelem.folder / "main.c").write_text(CALLER)
    sources = ["main.c", "out/transpose.cu", "out/random.cu"]
    build = [NVCC, "-arch=sm_90", "-Werror=all-warnings", *sources, "-o", "main"]
    subprocess.run(build, cwd=gpuelem.folder, check=True)
    done = subprocess.run(gpuelem.folder / "main", capture_output=True, text=True, check=True)
    invalid_value, misaligned_address = 1, 716
    assert list(map(int, done.stdout.split())) == [
        invalid_value,
        misaligned_address,
        0,
        invalid_value,
        invalid_value,
    ]


@pytest.mark.toolkit
def test_the_sample_passes_its_sweep_through_its_launchers(gpuelem, device):
    assert export(gpuelem, SAMPLE).code == 0
    configs = sorted((gpuelem.folder / "out").glob("*.json"))
    ran = gpuelem("verify", "--sweep", "--device", device, "--format", "json", *configs)
    assert [result["sweep_variants"] > 20 for result in ran.passed()] == [True] * len(SAMPLE)


# Each has a product inside a library function or a sampler, and then a sum.
FUSABLE = [
    {
        "name": "draws",
        "op": "binomial",
        "inputs": {"count": {"fill": 100}, "prob": {"range": [0, 1]}},
    },
    {"name": "noise", "expr": "randn() + silu(x)"},
]


@pytest.mark.toolkit
@pytest.mark.parametrize("case", FUSABLE)
def test_nvcc_finds_nothing_to_fuse(gpuelem, case):
    assert export(gpuelem, {**case, "size": 100}).code == 0
    counts = []
    for option in ["--fmad=true", "--fmad=false"]:
        build = [NVCC, "-arch=sm_90", option, "-ptx", f"out/{case['name']}.cu", "-o", "code.ptx"]
        subprocess.run(build, cwd=gpuelem.folder, check=True)
        counts.append((gpuelem.folder / "code.ptx").read_text().count("fma.rn.f32"))
    assert counts[0] == counts[1] > 0


@pytest.mark.gpu
@pytest.mark.parametrize("case", FUSABLE)
def test_an_export_draws_what_tuned_draws(gpuelem, case):
    assert export(gpuelem, {**case, "size": "64Mi"}).code == 0
    ran = gpuelem("verify", "--format", "json", "cases.json", f"out/{case['name']}.json")
    tuned, exported = (result["check"]["checksum"] for result in ran.passed())
    assert tuned == exported
