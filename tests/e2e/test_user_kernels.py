"""Users' own .cu files, unedited: what runs, and what is said of those that cannot."""

import json
from pathlib import Path

import pytest

KERNELS = Path(__file__).parent / "kernels"
ADD_ARGS = ["x", "y", "out", "n"]
COPY = """
__global__ void copy(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i] * FACTOR;
}
"""


def kernel(file, entry, args, **more):
    return {"file": str(KERNELS / file), "entry": entry, "args": args, **more}


def copy_case(file, entry="copy", **more):
    copy = {"file": file, "entry": entry, "args": ["x", "out", "n"], **more}
    return {"op": "copy", "size": 1000, "kernel": copy}


@pytest.mark.toolkit
def test_a_tutorial_file_runs_without_its_main(gpuelem, device):
    case = {"op": "add", "size": 50000, "kernel": kernel("vector_add.cu", "vectorAdd", ADD_ARGS)}
    ran = gpuelem.verify(case, "--sweep", device=device)
    assert ran.passed()[0]["sweep_variants"] > 100
    assert "host code ran" not in ran.stdout + ran.stderr


@pytest.mark.toolkit
def test_a_half2_template_needs_only_its_alignment_declared(gpuelem, device):
    paired = kernel("paired_add.cu", "ops::paired_add<T>", ADD_ARGS, grid="cdiv(n, 4 * block)")
    case = {"op": "add", "dtype": "f16", "size": 4096, "kernel": paired}
    [result] = gpuelem.verify(case, "--sweep", device=device).results
    assert result["check"]["faults"][0]["kind"] == "crash", result["message"]
    assert '"requires": {"align": 4}' in result["message"]

    paired["requires"] = {"align": 4}
    gpuelem.verify({**case, "dtype": ["f16", "bf16"]}, "--sweep", device=device).passed()


@pytest.mark.toolkit
def test_every_kind_of_argument_reaches_the_kernel(gpuelem, device):
    x, out = ([name, [f"{name}.stride[0]", f"{name}.stride[1]"]] for name in ("x", "out"))
    kernels = [
        kernel("signatures.cu", "scalars", ["x", "out", "n", True, -1, "alpha", 2, 0]),
        kernel(
            "signatures.cu",
            "vectors",
            ["x", "out", "n / 4", "alpha"],
            requires={"align": 16, "multiple_of": 4},
        ),
        kernel(
            "signatures.cu",
            "structs",
            [["shape[0]", x, out, "shape[1]", "alpha"]],
            block=[32, 8],
            grid=["cdiv(shape[1], block[0])", "cdiv(shape[0], block[1])"],
            requires={"max_size": 32767},
        ),
        kernel(
            "signatures.cu",
            "shared",
            ["x", "out", "n", "alpha"],
            block=96,
            shared_bytes="block * sizeof(T)",
            requires={"max_size": 32767},
        ),
    ]
    cases = [{"name": k["entry"], "op": "scale", "shape": [30, 44], "kernel": k} for k in kernels]
    gpuelem.verify(cases, "--sweep", device=device).passed()


@pytest.mark.toolkit
def test_a_curand_kernel_is_checked_by_statistics(gpuelem, device):
    args = ["x", "out", "mask", "n", "keep", "seed", "offset"]
    cases = [
        {
            "name": f"by-{increment}",
            "op": "dropout",
            "size": 4096,
            "kernel": kernel(
                "curand_dropout.cu",
                "dropout",
                args,
                grid="cdiv(n, 4 * block)",
                offset_increment=increment,
            ),
        }
        for increment in (4, 0)
    ]
    right, wrong = gpuelem.verify(cases, "--sweep", device=device).results
    assert right["status"] == "pass", right["message"]
    assert "the calls at offsets 0 and 0 share" in wrong["message"]


TORCH_UNIFORM = """
#include <curand_kernel.h>
__global__ void uniform(float *out, int n, unsigned long long seed, unsigned long long offset) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    curandStatePhilox4_32_10_t state;
    curand_init(seed, thread, offset, &state);
    for (int i = thread; i < n;) {
        const float4 four = curand_uniform4(&state);
        const float draws[] = {four.x, four.y, four.z, four.w};
        for (int k = 0; k < 4 && i < n; k++, i += threads)
            out[i] = draws[k] == 1 ? 0 : draws[k];
    }
}
"""


@pytest.mark.toolkit
def test_the_torch_stream_follows_the_threads_that_the_kernel_is_told_of(gpuelem, device):
    (gpuelem.folder / "uniform.cu").write_text(TORCH_UNIFORM)
    uniform = {"file": "uniform.cu", "entry": "uniform", "args": ["out", "n", "seed", "offset"]}
    cases = [
        {"name": name, "op": "uniform", "size": 300000, "rng": {"stream": "torch", **rng}}
        | {"kernel": uniform | {"grid": grid}}
        for name, grid, rng in (
            ("fills", "min(cdiv(n, 256), sm_count * threads_per_sm / 256)", {}),
            ("declared", 4, {"threads": 1024}),
            ("fixed", 4, {}),
        )
    ]
    fills, declared, fixed = gpuelem.verify(cases, device=device).results
    assert (fills["status"], declared["status"], fixed["status"]) == ("pass", "pass", "fail")
    assert any("its grid has 1024 threads" in note for note in fixed["check"]["notes"])


def test_the_example_is_timed_beside_tuned(gpuelem, device):
    case = json.loads((gpuelem.root / "configs/examples/add.json").read_text())
    case["kernel"]["file"] = str(gpuelem.root / "configs/examples/add.cu")
    ran = gpuelem.bench({**case, "size": "1Mi"}, "-o", "report.json", device=device)
    user, tuned = ran.passed()
    assert (user["impl"], tuned["impl"]) == ("user", "tuned")
    assert user["check"]["checksum"] == tuned["check"]["checksum"]
    table = gpuelem("report", "report.json").stdout
    assert f"{tuned['timing']['median_us'] / user['timing']['median_us']:.2f}×" in table
    if device == "cuda":
        assert 8 <= user["registers"] <= 255
        assert "registers" in table


def test_defines_are_axes_and_a_changed_include_is_noticed(gpuelem, device):
    (gpuelem.folder / "my headers").mkdir()
    header = gpuelem.folder / "my headers" / "factor.h"
    (gpuelem.folder / "copy.cu").write_text("#include <factor.h>" + COPY)
    case = copy_case("copy.cu", include=["my headers"], defines={"A": [1, 2]}, options=["-DB=1"])
    for factor, statuses in (("(A * B)", ["pass", "fail"]), ("(A - B)", ["fail", "pass"])):
        header.write_text(f"#define FACTOR {factor}\n")
        results = gpuelem.verify(case, device=device).results
        assert [r["status"] for r in results] == statuses, [r["message"] for r in results]
    assert results[0]["id"] != results[1]["id"]


def test_each_spelling_of_a_macro_or_a_header_is_obeyed(gpuelem, device):
    (gpuelem.folder / "empty.h").touch()
    (gpuelem.folder / "twice.h").write_text(
        "__device__ inline int two() { return 2; }\n#define FACTOR two()\n"
    )
    (gpuelem.folder / "copy.cu").write_text("#ifndef FACTOR\n#define FACTOR 1\n#endif" + COPY)
    doubling = [
        ["-include", "empty.h,twice.h"],
        ["--pre-include=twice.h"],
        ["-DUNUSED=1,FACTOR=2"],
        ["-D", "A=2", "-D=FACTOR=A"],
        ["-Xcompiler", "-DFACTOR=2"],
        ["-Xcompiler=-O2,-DFACTOR=2"],
    ]
    undoing = [["-DFACTOR=2", "-UFACTOR"], ["-DFACTOR=2", "-U", "FACTOR"]]
    cases = [
        copy_case("copy.cu", options=options) | {"name": f"case{position}"}
        for position, options in enumerate(doubling + undoing)
    ]
    results = gpuelem.verify(cases, device=device).results
    expected = ["fail"] * len(doubling) + ["pass"] * len(undoing)
    assert [r["status"] for r in results] == expected, [r["message"] for r in results]


def test_the_cpu_device_does_not_ignore_an_options_file(gpuelem):
    (gpuelem.folder / "flags").write_text("-DFACTOR=2")
    (gpuelem.folder / "copy.cu").write_text("#ifndef FACTOR\n#define FACTOR 1\n#endif" + COPY)
    [result] = gpuelem.verify(copy_case("copy.cu", options=["--options-file", "flags"])).results
    assert result["status"] == "skip"
    assert "does not read --options-file" in result["message"]


@pytest.mark.toolkit
def test_nvcc_gets_a_folder_with_a_comma_and_the_host_compilers_options_whole(gpuelem, device):
    (gpuelem.folder / "a,b").mkdir()
    (gpuelem.folder / "a,b" / "factor.h").write_text(
        "#ifndef GIVEN\n#error a macro is missing\n#endif\n#define FACTOR one()\n"
        '__device__ inline int one() { int r; asm("mov.s32 %0, 1;" : "=r"(r)); return r; }\n'
    )
    (gpuelem.folder / "copy.cu").write_text("#include <factor.h>" + COPY)
    case = copy_case("copy.cu", include=["a,b"], options=["-Xcompiler", "-DGIVEN"])
    [result] = gpuelem.verify(case, device=device).results
    # The CPU device skips inline PTX only once nvcc has compiled the file.
    assert result["status"] == ("skip" if device == "cpu" else "pass"), result["message"]


@pytest.mark.toolkit
def test_what_cannot_be_used_costs_its_case_and_says_why(gpuelem, device):
    files = {
        "good.cu": "#define FACTOR 1" + COPY,
        "typo.cu": COPY,
        "framework.cu": "#include <torch/extension.h>" + COPY,
        "functor.cu": "class Op { int k; public: __device__ int f() { return k; } };\n"
        "__global__ void copy(const float *x, float *out, Op op) { *out = op.f(); }",
    }
    for name, text in files.items():
        (gpuelem.folder / name).write_text(text)
    signature = "copy(const float *, float *, int)"
    rows = [
        (copy_case("typo.cu"), ["typo.cu(4)", "FACTOR"]),
        (copy_case("framework.cu"), ["torch/extension.h"]),
        (copy_case("functor.cu"), ["Op", "__global__ wrapper"]),
        (copy_case("good.cu", "cpoy"), ["cpoy", "copy"]),
        (copy_case("good.cu", args=["x", "out"]), ["2 items for 3 parameters", signature]),
        ({**copy_case("good.cu"), "dtype": "f16"}, ["x holds f16", signature]),
    ]
    cases = [case for case, _ in rows] + [copy_case("good.cu")]
    ran = gpuelem.verify([{"name": f"k{k}", **c} for k, c in enumerate(cases)], device=device)
    assert ran.code == 1, ran.stderr
    *refused, last = ran.results
    for result, (_, parts) in zip(refused, rows, strict=True):
        assert result["status"] == "error", result["message"]
        assert all(part in result["message"] for part in parts), result["message"]
    assert last["status"] == "pass", last["message"]


def test_every_wrong_integer_is_counted(gpuelem, device):
    (gpuelem.folder / "copy.cu").write_text(COPY.replace("float", "int"))
    case = copy_case("copy.cu", defines={"FACTOR": "(i % 3 ? 1 : -i)"})
    case.update(dtype="i32", size=300001, inputs={"x": {"fill": 1}})
    [result] = gpuelem.verify(case, device=device).results
    assert (result["check"]["mismatches"], result["check"]["max_ulp"]) == (100001, 300001)


def test_a_misspelt_argument_is_refused_before_anything_runs(gpuelem):
    add = kernel("vector_add.cu", "vectorAdd", ["x", "y", ["C"], "n"])
    ran = gpuelem.verify([{"op": "add", "size": 8, "kernel": add}])
    assert (ran.code, ran.stdout) == (2, "")
    assert "kernel.args[2] must be a tensor (x, y, out)" in ran.stderr
    assert "config.json" in ran.stderr


def test_no_user_kernels_refuses_the_config(gpuelem):
    example = gpuelem.root / "configs/examples/add.json"
    for more in ([], ["--dry-run"], ["--filter", "*/tuned"]):
        ran = gpuelem("verify", example, "--no-user-kernels", "--device", "cpu", *more)
        assert (ran.code, ran.stdout) == (2, "")
        assert "--no-user-kernels" in ran.stderr
