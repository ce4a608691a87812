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


def test_only_its_own_files_are_replaced(gpuelem):
    assert export(gpuelem, TRANSPOSE).code == export(gpuelem, TRANSPOSE).code == 0
    case = {"name": "cases", "op": "add", "size": 8}
    outcome = export(gpuelem, case, to=".")
    assert outcome.code == 2
    assert "export did not write it" in outcome.stderr
    assert json.loads((gpuelem.folder / "cases.json").read_text()) == case


def test_an_unknown_architecture_lists_the_known(gpuelem):
    outcome = gpuelem("export", "--op", "add", "--to", "out", "--arch", "sm_11")
    assert outcome.code == 2
    assert "sm_75, sm_80" in outcome.stderr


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
    outcome = gpuelem("verify", "--sweep", "--device", device, "--format", "json", *configs)
    assert [result["sweep_variants"] > 20 for result in outcome.passed()] == [True] * len(SAMPLE)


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
    outcome = gpuelem("verify", "--format", "json", "cases.json", f"out/{case['name']}.json")
    tuned, exported = (result["check"]["checksum"] for result in outcome.passed())
    assert tuned == exported
