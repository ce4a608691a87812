"""A machine that lacks something: the driver, NVML, a compiler, or a part of the toolkit."""

import subprocess
from pathlib import Path

import pytest
from conftest import NVCC

FILL = {"op": "fill", "size": 100}
COPY = {"op": "copy", "size": 1000, "impl": "vendor", "timing": "single"}  # Needs no kernel.


@pytest.fixture
def fakes(gpuelem):
    """Makes an environment with a fake driver, and a fake NVML or one that does not load."""
    built = gpuelem.binary.parent / "tests/unit/device/fakes"
    if not (built / "libcuda.so.1").exists():
        pytest.skip("the fake driver is built only with CUDA and the unit tests")

    def environment(nvml=True, **settings):
        if not nvml:
            (gpuelem.folder / "libnvidia-ml.so.1").write_text("no library")
        return {"LD_LIBRARY_PATH": f"{gpuelem.folder}:{built}", **settings}

    return environment


def toolkit_with(gpuelem, *parts):
    """Makes an environment whose toolkit has only these parts of the real one."""
    folder = gpuelem.folder / "toolkit"
    folder.mkdir()
    for part in parts:
        if not NVCC or not (real := Path(NVCC).resolve().parents[1] / part).exists():
            pytest.skip(f"no CUDA Toolkit with a {part} folder")
        (folder / part).symlink_to(real)
    return {"GPUELEM_TOOLKIT": str(folder)}


def assert_unusable(ran, cause):
    assert ran.code == 3, ran.stderr
    assert ran.stderr.count(cause) == 1, ran.stderr


def test_the_report_holds_what_the_driver_and_nvml_say(gpuelem, fakes):
    ran = gpuelem.bench(COPY, device="cuda", env=fakes())
    timing, facts = ran.passed()[0]["timing"], ran.report["device"]
    assert facts["uuid"] == "GPU-00112233-4455-6677-8899-aabbccddeeff"
    assert (facts["driver"], facts["peak_gb_per_s"]) == ("999.12.03", pytest.approx(3352.32))
    assert (timing["median_us"], timing["sm_clock_mhz"]) == (125, 1234)
    assert timing["throttle_reasons"] == "power_cap,hw_thermal"
    assert {"throttled", "shared"} <= set(timing["flags"])


@pytest.mark.parametrize(("bits", "names"), [("0x600", "board_limit,reliability"), ("0x103", None)])
def test_only_what_holds_the_clocks_down_is_throttling(gpuelem, fakes, bits, names):
    (result,) = gpuelem.bench(
        COPY, device="cuda", env=fakes() | {"FAKE_CLOCK_REASONS": bits}
    ).passed()
    assert result["timing"].get("throttle_reasons") == names
    assert ("throttled" in result["timing"]["flags"]) == bool(names)


def test_no_nvml_costs_only_its_facts(gpuelem, fakes):
    ran = gpuelem.bench(COPY, device="cuda", env=fakes(nvml=False))
    assert not {"throttled", "shared"} & set(ran.passed()[0]["timing"]["flags"])
    assert ran.report["device"]["driver"].startswith("CUDA ")


def test_a_gpu_newer_than_the_toolkit_runs(gpuelem, fakes):
    ran = gpuelem.verify(COPY, device="cuda", env=fakes(FAKE_ARCHITECTURE="990"))
    assert len(ran.passed()) == 1
    assert ran.report["device"]["architecture"] == 990


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"FAKE_ARCHITECTURE": "20"}, "as old as sm_20"),
        ({"FAKE_VERSION": "11020"}, "driver offers CUDA 11.2"),
        ({"FAKE_INIT_RESULT": "803"}, "driver does not start"),
        ({"FAKE_INIT_RESULT": "100"}, "GPU"),
        ({"GPUELEM_TOOLKIT": "/nonexistent"}, "libnvrtc"),
    ],
)
def test_an_unusable_gpu_gets_one_message(gpuelem, fakes, settings, cause):
    assert_unusable(gpuelem.verify(FILL, device="cuda", env=fakes(**settings)), cause)


def test_missing_headers_skip_only_what_needs_them(gpuelem, fakes):
    environment = fakes(**toolkit_with(gpuelem, "lib64"))
    ran = gpuelem.verify([COPY, {"op": "uniform", "size": 9}], device="cuda", env=environment)
    assert [r["status"] for r in ran.results] == ["pass", "skip"]
    assert "Toolkit's headers" in ran.results[1]["message"]


@pytest.mark.parametrize("code", ["226", "700", "721", "810"])
def test_an_error_that_ends_the_context_costs_one_case(gpuelem, fakes, code):
    environment = fakes(FAKE_FATAL_BYTES="4444", FAKE_FATAL_RESULT=code)
    ran = gpuelem.verify({**COPY, "size": [1111, 1000]}, device="cuda", env=environment)
    assert [result["status"] for result in ran.results] == ["error", "pass"]
    assert f"CUDA error {code}" in ran.results[0]["message"]


def test_an_integrated_gpu_has_no_peak_and_counts_the_page_cache_as_free(gpuelem, fakes):
    large = {**COPY, "size": "9Mi"}
    discrete, integrated = (
        gpuelem.bench(large, device="cuda", env=fakes(FAKE_FREE_MIB="0", FAKE_INTEGRATED=value))
        for value in "01"
    )
    assert discrete.results[0]["status"] == "skip"
    assert integrated.passed()[0]["timing"]["percent_of_peak"] is None
    assert integrated.report["device"]["peak_gb_per_s"] is None


def test_a_sweep_under_mps_warns_first(gpuelem, fakes):
    environment = fakes(CUDA_MPS_PIPE_DIRECTORY=str(gpuelem.folder))

    def warns(*options):
        case = {**COPY, "size": 1}
        return "MPS" in gpuelem.verify(case, *options, device="cuda", env=environment).stderr

    assert not warns("--sweep")
    (gpuelem.folder / "control").touch()
    assert warns("--sweep") and not warns()


@pytest.mark.parametrize("environment", [{"CXX": "/nonexistent"}, {"CXX": "", "PATH": ""}])
def test_no_host_compiler_gets_one_message(gpuelem, environment):
    ran = gpuelem.verify({**FILL, "dtype": ["f32", "i8"]}, env=environment)
    assert_unusable(ran, "needs a C++ compiler")


def user_case(gpuelem, name, text):
    (gpuelem.folder / f"{name}.cu").write_text(text)
    kernel = {"file": f"{name}.cu", "entry": "k", "args": ["out", "alpha"], "block": 100}
    return {**FILL, "name": name, "kernel": kernel}


def compiler_blind_to_cuda():
    """A value for CXX. Some machines link the toolkit's headers into the compiler's own folders."""
    probe = ["c++", "-v", "-E", "-xc++", "/dev/null"]
    said = subprocess.run(probe, capture_output=True, text=True, check=True).stderr
    folders = [Path(line[1:]) for line in said.splitlines() if line.startswith(" /")]
    kept = [f for f in folders if f.is_dir() and not (f / "cuda_runtime.h").exists()]
    if not any((folder / "stdio.h").exists() for folder in kept):
        pytest.skip("the toolkit's headers lie among the C library's")
    return "c++ -nostdinc " + " ".join(f"-isystem{folder}" for folder in kept)


def test_the_cpu_does_without_the_toolkit(gpuelem):
    plain = "__global__ void k(float *out, float alpha) { out[threadIdx.x] = alpha; }"
    cases = [
        {"op": "uniform", "size": 100},
        user_case(gpuelem, "plain", plain),
        user_case(gpuelem, "halves", "#include <cuda_fp16.h>\n" + plain),
        user_case(gpuelem, "wrong", "\n" + plain.replace("= alpha", "= beta")),
    ]
    environment = {**toolkit_with(gpuelem), "CXX": compiler_blind_to_cuda()}
    results = gpuelem.verify(cases, env=environment).results
    assert [r["status"] for r in results] == ["pass", "pass", "skip", "error"], results
    assert "Toolkit's headers" in results[2]["message"]
    assert "wrong.cu:2:" in results[3]["message"]


def test_a_users_kernel_on_a_gpu_needs_nvcc(gpuelem, fakes):
    environment = fakes(**toolkit_with(gpuelem, "lib64", "include"))
    (result,) = gpuelem.verify(
        user_case(gpuelem, "any", ""), device="cuda", env=environment
    ).results
    assert result["status"] == "error"
    assert "needs nvcc" in result["message"]


def test_a_failed_compile_leaves_no_files(gpuelem):
    folder = gpuelem.folder / "temporary"
    folder.mkdir()
    ran = gpuelem.verify(user_case(gpuelem, "wrong", "int a = b;"), env={"TMPDIR": str(folder)})
    assert "does not compile" in ran.results[0]["message"]
    assert not list(folder.iterdir())


def test_a_missing_tmpdir_is_done_without(gpuelem):
    environment = {"TMPDIR": "/nonexistent", "GPUELEM_CACHE_DIR": str(gpuelem.folder / "cache")}
    assert len(gpuelem.verify(FILL, env=environment).passed()) == 1
