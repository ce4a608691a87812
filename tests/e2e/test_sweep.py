"""`verify --sweep`: the built-in kernels pass it, and what it says of those that do not."""

import pytest

QUICK = [
    {"op": "div", "dtype": "f16", "size": 4096},
    {"op": "dropout", "dtype": "bf16", "size": 4096, "impl": "classic"},
]
WIDE = [
    {"op": ["add", "div"], "dtype": ["f32", "bf16", "i8"], "size": 4096},
    {"op": "copy", "out": {"dtype": "f8e4m3"}, "size": 4096},
    {"op": "add", "dtype": "bf16", "shape": [64, 128], "inputs": {"y": {"shape": [128]}}},
    {"op": "add", "dtype": "bf16", "shape": [128, 128], "inputs": {"y": {"order": "f"}}},
    {"expr": "m = 0.9 * m + g; w = w - 0.1 * silu(m)", "name": "step", "size": 4096},
    {"op": "dropout", "dtype": "bf16", "size": 4096, "params": {"mask_format": ["bytes", "bits"]}},
    {"op": ["uniform", "normal"], "size": 4096, "rng": {"stream": "torch"}},
    {"op": ["uniform", "normal", "bernoulli", "binomial"], "size": 4096},
    {"op": "randint", "size": 4096, "params": {"high": 100}},
    {"op": "randperm", "size": 4096, "params": {"algorithm": ["sort", "feistel"]}},
]


def test_built_in_kernels_pass(gpuelem, device):
    for result in gpuelem.verify(QUICK, "--sweep", device=device).passed():
        assert result["sweep_variants"] > 100
        assert "reproducer" not in result


@pytest.mark.gpu
def test_every_family_passes_on_the_gpu(gpuelem):
    for result in gpuelem.verify(WIDE, "--sweep", device="cuda").passed():
        assert result["sweep_variants"] > 25


@pytest.mark.gpu
def test_large_sizes_pass_on_the_gpu(gpuelem):
    case = {"op": "add", "dtype": "i8", "size": 4096}
    [usual] = gpuelem.verify(case, "--sweep", device="cuda").passed()
    [large] = gpuelem.verify(case, "--sweep=large", device="cuda").passed()
    assert large["sweep_variants"] >= usual["sweep_variants"] + 7, large["check"].get("notes")


def test_a_failure_shrinks_to_one_element(gpuelem, device):
    """A tolerance of nothing makes a sound kernel fail."""
    case = {"expr": "exp(x)", "size": 4096, "tolerance": {"ulp": 0}}
    ran = gpuelem.verify(case, "--sweep", device=device)
    assert ran.code == 1, ran.stderr
    smallest = ran.results[0]["reproducer"]
    assert smallest["shape"] == [1]
    [again] = gpuelem.verify(smallest, device=device).results
    assert again["check"]["faults"][0]["kind"] == "mismatch"


def user_case(gpuelem, body, dtype="f32", **keys):
    """A kernel that should double x, with the statement that writes out[i]."""
    (gpuelem.folder / "twice.cu").write_text(
        "template <class T> __global__ void twice(const T *x, T *out, long long n) {\n"
        "  long long step = (long long)gridDim.x * blockDim.x;\n"
        "  for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step)\n"
        f"    {body};\n}}\n"
    )
    kernel = {"file": "twice.cu", "entry": "twice<T>", "args": ["x", "out", "n"]}
    return {"name": "twice", "expr": "x + x", "dtype": dtype, "size": 4096, "kernel": kernel} | keys


def test_only_the_exhaustive_sweep_finds_one_wrong_value(gpuelem, device):
    """All 2^32 values would take the CPU device minutes, so it gets 2^21 of them."""
    keys = {"inputs": {"x": {"range": [1.25, 1.5]}}} if device == "cpu" else {}
    # The GPU's largest size would hit a value within the range of ordinary data by chance.
    value = "1.37182891" if device == "cpu" else "4371.8291"
    case = user_case(gpuelem, f"out[i] = x[i] == {value}f ? 0 : x[i] + x[i]", **keys)
    gpuelem.verify(case, "--sweep", device=device).passed()
    [result] = gpuelem.verify(case, "--sweep=exhaustive", device=device).results
    assert result["status"] == "fail"
    assert f"x = {value}" in result["message"]
    [again] = gpuelem.verify(result["reproducer"], device=device).results
    assert again["check"]["faults"][0]["kind"] == "mismatch"


def test_one_run_names_every_requirement(gpuelem, device):
    body = "if (i < n / 4 * 4) out[i] = x[i] != x[i] ? 0 : x[i] + x[i]"
    case = user_case(gpuelem, body)
    [result] = gpuelem.verify(case, "--sweep", device=device).results
    assert '"requires": {"multiple_of": 4, "no_nan": true}' in result["message"]
    case["kernel"]["requires"] = {"multiple_of": 4, "no_nan": True}
    gpuelem.verify(case, "--sweep", device=device).passed()


def test_a_suggested_min_size_keeps_within_max_size(gpuelem):
    case = user_case(gpuelem, "out[i] = n < 290 ? 0 : x[i] + x[i]", size=300)
    case["kernel"]["requires"] = {"max_size": 300}
    [result] = gpuelem.verify(case, "--sweep").results
    assert '"requires": {"min_size": 300}' in result["message"]


def test_a_kernel_of_one_size_still_gets_every_value(gpuelem, device):
    case = user_case(gpuelem, "out[i] = x[i] > 5 && x[i] < 6 ? 10 : x[i] + x[i]", size=200000)
    case["kernel"]["requires"] = {"min_size": 200000, "max_size": 200000}
    gpuelem.verify(case, device=device).passed()
    [result] = gpuelem.verify(case, "--sweep", device=device).results
    assert result["status"] == "fail"
    assert "x in [5, 5.99" in result["message"]


LAUNCHER = """
__global__ void scaled(const float *x, float *out, float a, long n, long cols,
                       long x0, long x1, long o0, long o1) {
    long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i / cols * o0 + i % cols * o1] = a * x[i / cols * x0 + i % cols * x1];
}
int launch(const float *x, float *out, float a, long rows, long cols,
           long x0, long x1, long o0, long o1, int way) {
    if (way == 1 && cols % 4) return 1;
    if (way == 2 && x1 > 1 && o1 > 1) x0 = 0;
    if (way == 3 && x0 < 0) x0 = 0;
    if (way == 4 && a == 0) a = 1;
    if (way == 5) a *= 1.5f;
    scaled<<<(rows * cols + 255) / 256, 256>>>(x, out, a, rows * cols, cols, x0, x1, o0, o1);
    return 0;
}
"""
RIGHT, CHECKS_ITS_WIDTH, TWO_LAYOUTS, REVERSED, ZERO_PARAM, WRONG_CONSTANT = range(6)


def launcher_case(gpuelem, way, **requires):
    (gpuelem.folder / "scaled.cu").write_text(LAUNCHER)
    strides = [f"{name}.stride[{d}]" for name in ("x", "out") for d in (0, 1)]
    args = ["x", "out", "a", "shape[0]", "shape[1]", *strides, way]
    kernel = {
        "file": "scaled.cu",
        "launcher": "launch",
        "args": args,
        "requires": {"max_size": 1 << 14} | requires,
    }
    return {"expr": "a * x", "params": {"a": 0.3}, "shape": [8, 16], "kernel": kernel}


def test_limits_pass_until_they_are_stated_or_failed_on(gpuelem, device):
    case = launcher_case(gpuelem, CHECKS_ITS_WIDTH)
    [result] = gpuelem.verify(case, "--sweep", "-o", "run.txt", device=device).passed()
    stated = {limit["kind"]: limit["requires"] for limit in result["check"]["limits"]}
    assert stated == {"empty": {"min_size": 1}, "declined": {"multiple_of": 4}}
    assert (gpuelem.folder / "run.txt").read_text().count('"requires"') == 2
    ran = gpuelem.verify(case, "--sweep", "--fail-on", "limit", device=device)
    assert (ran.code, ran.results[0]["status"]) == (1, "fail")
    case = launcher_case(gpuelem, CHECKS_ITS_WIDTH, min_size=1, multiple_of=4)
    gpuelem.verify(case, "--sweep", "--fail-on", "limit", device=device).passed()


def test_an_empty_grid_fails_where_empty_tensors_are_promised(gpuelem, device):
    [result] = gpuelem.verify(
        launcher_case(gpuelem, RIGHT, min_size=0), "--sweep", device=device
    ).results
    assert result["check"]["faults"][0]["kind"] == "refused"
    assert 0 in result["reproducer"]["shape"]


@pytest.mark.parametrize(
    ("way", "requires"),
    [
        (TWO_LAYOUTS, {"contiguous": True}),
        (REVERSED, {"positive_strides": True}),
        (ZERO_PARAM, {"params": {"a": [0.1, 1]}}),
    ],
)
def test_a_fault_behind_layouts_or_params_is_found_unless_ruled_out(gpuelem, device, way, requires):
    [result] = gpuelem.verify(launcher_case(gpuelem, way), "--sweep", device=device).results
    assert result["status"] in ("fail", "error")
    assert gpuelem.verify(result["reproducer"], device=device).code == 1
    gpuelem.verify(launcher_case(gpuelem, way, **requires), "--sweep", device=device).passed()


@pytest.mark.parametrize("flags", [[], ["--sweep"]])
def test_one_cause_is_printed_once(gpuelem, flags):
    ran = gpuelem.verify(launcher_case(gpuelem, WRONG_CONSTANT), *flags, "-o", "run.txt")
    assert ran.code == 1
    assert (gpuelem.folder / "run.txt").read_text().count("mismatch in") == 1


def test_a_sweep_out_of_time_counts_what_it_left_out(gpuelem):
    case = launcher_case(gpuelem, RIGHT, min_size=1)
    [whole] = gpuelem.verify(case, "--sweep").passed()
    [cut] = gpuelem.verify(case, "--sweep", "--sweep-time", "0.001s").passed()
    assert "sweep_left_out" not in whole
    assert cut.get("sweep_variants", 0) + cut["sweep_left_out"] == whole["sweep_variants"]
    assert any(str(cut["sweep_left_out"]) in note for note in cut["check"]["notes"])


def test_a_large_error_beside_a_pass_is_explained(gpuelem):
    case = {"expr": "(x + 4096) - 4096", "size": 4096}
    [result] = gpuelem.verify(case, "-o", "run.txt").passed()
    assert result["check"]["max_ulp"] > 1000
    assert "ULP at x = " in (gpuelem.folder / "run.txt").read_text()


def test_an_interrupted_sweep_keeps_what_it_found(gpuelem):
    """The launcher is wrong for one element, and interrupts the run at its first large size."""
    (gpuelem.folder / "stops.cu").write_text(
        "#include <signal.h>\n#include <unistd.h>\n"
        "void stops(const float *x, float *out, long n) {\n"
        "  if (n > 1000000) { kill(getppid(), SIGINT); pause(); }\n"
        "  for (long i = 0; i < n; i++) out[i] = n == 1 ? 0 : x[i];\n}\n"
    )
    kernel = {"file": "stops.cu", "launcher": "stops", "args": ["x", "out", "n"]}
    ran = gpuelem.verify({"op": "copy", "size": 64, "kernel": kernel}, "--sweep")
    assert (ran.code, ran.report["complete"]) == (130, False)
    [result] = ran.results
    assert (result["status"], result["reproducer"]["shape"]) == ("fail", [1])
    assert result["sweep_left_out"] > result["sweep_variants"]
