"""Host functions in C++ files: how they are named, called, refused and timed."""

import os
import subprocess

import pytest
from conftest import NVCC, ROOT

pytestmark = pytest.mark.toolkit

FAULTS = ROOT / "tests" / "faults" / "launchers.cu"
FORMS = ROOT / "tests" / "e2e" / "kernels" / "launchers.cu"
WAYS = [
    line.strip(" ,") for line in FAULTS.read_text().split("{")[1].split("}")[0].strip().split("\n")
]


def add(way, size=4096, **kernel):
    args = [WAYS.index(way), "x", "y", "out", "n", "stream"]
    kernel = {"file": str(FAULTS), "launcher": "add", "args": args, **kernel}
    return {"name": way, "op": "add", "size": size, "kernel": kernel}


def scale(name, launcher, args, size=1000):
    kernel = {"file": str(FORMS), "launcher": launcher, "args": args}
    return {"name": name, "op": "scale", "params": {"alpha": 1.5}, "size": size, "kernel": kernel}


def by_name(ran):
    return {result["id"].split("/")[0]: result for result in ran.results}


def test_faults_and_limits_are_told_apart(gpuelem, device):
    faults = {
        "IGNORES_AN_ALIGNMENT": "crash",
        "BLOCK_OVER_1024": "refused",
        "DEFAULT_STREAM": "wrong_stream",
        "TAIL_ON_DEFAULT_STREAM": "wrong_stream",
    }
    limits = {
        "EMPTY_GRID": ("empty", "it left cudaErrorInvalid", {"min_size": 1}),
        "EXITS": ("empty", "it called exit(3)", {"min_size": 1}),
        "ASSERTS": ("declined", "it asserts `way != ASSERTS || n % 4 == 0`", {"multiple_of": 4}),
        "THROWS": ("declined", "it threw: needs 16-byte alignment", {"align": 16}),
        "RETURNS_AN_ERROR": ("declined", "it returned cudaErrorInvalidValue", {"multiple_of": 8}),
    }
    twins = [add("CORRECT"), add("ASSERTS", requires={"multiple_of": 4}) | {"name": "DECLARED"}]
    cases = [*map(add, faults | limits), *twins]
    results = by_name(gpuelem.verify(cases, "--sweep", device=device))
    for way, kind in faults.items():
        found = [fault["kind"] for fault in results[way]["check"]["faults"]]
        assert found == [kind], results[way]["message"]
    for way, (kind, detail, requires) in limits.items():
        assert results[way]["status"] == "pass", results[way]["message"]
        (limit,) = results[way]["check"]["limits"]
        assert (limit["kind"], limit["requires"]) == (kind, requires)
        assert detail in limit["detail"]
    for twin in ("CORRECT", "DECLARED"):
        assert results[twin]["status"] == "pass", results[twin]["message"]
        assert results[twin]["sweep_variants"] >= 40
        assert not results[twin]["check"].get("limits")


ENDINGS = """#include <stdexcept>
__global__ void copy(const float *x, float *out) { out[threadIdx.x] = x[threadIdx.x]; }
int launch(int way, const float *x, float *out, int n) {
    if (way == 0) return 7;
    copy<<<1, way == 2 || way == 3 ? 2000 : n>>>(x, out);
    if (way == 2 && cudaGetLastError()) throw std::runtime_error("CUDA failed");
    if (way == 3) exit(1);
    if (way == 4)
        *(volatile int *)8 = 0;
    return way == 1;
}
"""


def ending(gpuelem, way):
    (gpuelem.folder / "endings.cu").write_text(ENDINGS)
    kernel = {"file": "endings.cu", "launcher": "launch", "args": [way, "x", "out", "n"]}
    return {"name": f"way{way}", "op": "copy", "size": 32, "kernel": kernel}


def test_an_error_that_follows_a_launch_is_not_the_codes_own_check(gpuelem, device):
    results = gpuelem.verify([ending(gpuelem, way) for way in range(4)], device=device).results
    faults = [result["check"]["faults"][0] for result in results]
    assert [fault["kind"] for fault in faults] == ["refused"] * 4
    assert [fault.get("declined", False) for fault in faults] == [True, False, False, False]


def test_a_crash_on_the_host_gives_its_place(gpuelem, device, monkeypatch):
    # AddressSanitizer would catch the fault first.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0")
    (result,) = gpuelem.verify(ending(gpuelem, 4), device=device).results
    assert result["check"]["faults"][0]["kind"] == "crash"
    assert f"at {gpuelem.folder}/endings.cu:9" in result["message"]


def test_overloads_templates_and_structs_can_be_called(gpuelem, device):
    cases = [
        scale("overloaded", "ops::scale<T>", ["x", "out", 0, "alpha", "n"]),
        scale("struct", "scale_problem<T>", [["x", "out", "alpha", "n"], "stream"]),
        scale("too-large", "ops::scale<T>", ["x", "out", 0, "alpha", "n << 32"]),
        scale("miscounted", "scale_problem<T>", ["x"]),
        scale("kernel", "only_a_kernel", ["x", "out", "alpha", "n"]),
        scale("own-stream", "scale_on_own_stream", ["x", "out", "alpha", "n"]),
    ]
    results = by_name(gpuelem.verify(cases, device=device))
    for name in ("overloaded", "struct"):
        assert results[name]["status"] == "pass", results[name]["message"]
    assert "4294967296000 does not fit" in results["too-large"]["message"]
    assert "1 item for 2 parameters. The launcher is" in results["miscounted"]["message"]
    assert "as kernel.entry" in results["kernel"]["message"]
    if device == "cpu":
        assert results["own-stream"]["status"] == "skip"
        assert "cudaStreamCreateWithFlags" in results["own-stream"]["message"]
    else:
        assert results["own-stream"]["status"] == "pass"


@pytest.mark.parametrize("other", ["width.c", "width.cpp", "width.cu"])
def test_macros_reach_the_other_sources_that_options_name(gpuelem, device, other):
    (gpuelem.folder / other).write_text(
        "#if WIDTH + DEPTH != 5\n#error a macro is missing\n#endif\n"
        '#ifdef __cplusplus\nextern "C"\n#endif\nint width(void) { return WIDTH; }\n'
    )
    (gpuelem.folder / "copy.cu").write_text(
        'extern "C" int width();\nvoid copy(const float *x, float *out, size_t n) {'
        "cudaMemcpy(out, x, width() * n, cudaMemcpyDeviceToDevice); }"
    )
    kernel = {"file": "copy.cu", "launcher": "copy", "args": ["x", "out", "n"]}
    kernel |= {"defines": {"WIDTH": 4}, "options": ["-DDEPTH=1", other]}
    (result,) = gpuelem.verify({"op": "copy", "size": 100, "kernel": kernel}, device=device).results
    # The CPU device links nothing, and skips a launcher only once nvcc has built it.
    assert result["status"] == ("skip" if device == "cpu" else "pass"), result["message"]


def test_a_launcher_takes_no_launch_shape_and_counts_as_user_code(gpuelem):
    shaped = gpuelem.verify(add("CORRECT", grid=1))
    assert shaped.code == 2
    assert "chooses its own kernel and launch shape" in shaped.stderr
    assert gpuelem.verify(add("CORRECT"), "--no-user-kernels").code == 2


def test_a_launcher_is_timed_on_the_cpu(gpuelem):
    (result,) = gpuelem.bench(add("SYNCHRONISES")).passed()
    assert result["timing"]["method"] == "synchronous"


@pytest.mark.gpu
def test_each_launcher_gets_the_most_exact_method_that_it_allows(gpuelem):
    size, plain = "1Mi", ["x", "out", 0, "alpha", "n"]
    legacy = scale("legacy", "ops::scale<T>", plain, size)
    legacy["kernel"]["options"] = ["--default-stream", "legacy"]
    cases = [
        *(add(way, size) for way in ("CORRECT", "SYNCHRONISES", "ALLOCATES")),
        scale("default", "ops::scale<T>", plain, size),
        scale("own-stream", "scale_on_own_stream", ["x", "out", "alpha", "n"], size),
        legacy,
    ]
    ran = gpuelem.bench(cases, device="cuda")
    ran.passed()
    assert {name: result["timing"]["method"] for name, result in by_name(ran).items()} == {
        "CORRECT": "graph",
        "SYNCHRONISES": "graph",
        "ALLOCATES": "synchronous",
        "default": "graph",
        "own-stream": "synchronous",
        "legacy": "queued",
    }


@pytest.mark.gpu
def test_a_forked_stream_must_be_joined(gpuelem):
    cases = [
        scale(name, "scale_forked", ["x", "out", "alpha", "n", name == "joins", "stream"], "16Mi")
        for name in ("joins", "forgets")
    ]
    joins, forgets = gpuelem.bench(cases, device="cuda").results
    assert joins["timing"]["method"] == "graph"
    assert forgets["check"]["faults"][0]["kind"] == "wrong_stream"


@pytest.mark.gpu
def test_a_prebuilt_library_is_linked_anew_when_it_changes(gpuelem):
    folder = gpuelem.folder
    (folder / "call.cpp").write_text("void copy(const float *, float *, size_t, cudaStream_t);\n")
    kernel = {"file": "call.cpp", "launcher": "copy", "args": ["x", "out", "n", "stream"]}
    case = {"op": "copy", "size": 100, "kernel": kernel | {"options": [f"-L{folder}", "-lcopy"]}}
    for count, status in (("n", "pass"), ("n - 1", "fail")):
        (folder / "copy.cu").write_text(
            "void copy(const float *x, float *out, size_t n, cudaStream_t stream) {"
            f"cudaMemcpyAsync(out, x, 4 * ({count}), cudaMemcpyDeviceToDevice, stream); }}"
        )
        build = [NVCC, "-lib", "-Xcompiler=-fPIC", "copy.cu", "-o", "libcopy.a"]
        subprocess.run(build, cwd=folder, check=True)
        (result,) = gpuelem.verify(case, device="cuda").results
        assert result["status"] == status, result.get("message")
