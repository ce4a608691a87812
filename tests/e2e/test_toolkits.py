"""Finding the toolkit's parts in each way that people install them. The files are stand-ins."""

import platform
import re
import shutil
import subprocess

import pytest

HEADERS = ["curand_kernel.h", "cuda_runtime.h", "crt/host_config.h", "nv/target"]
TARGET = "targets/" + ("x86_64-linux" if platform.machine() == "x86_64" else "sbsa-linux")

# The root that the user names; then the folders of nvcc, of cuRAND and of the rest.
LAYOUTS = {
    "installer": ("cuda", "cuda", "cuda", "cuda"),
    "conda": ("env", "env", f"env/{TARGET}", f"env/{TARGET}"),
    "hpc sdk": ("sdk/cuda/12.6", "sdk/cuda/12.6", "sdk/math_libs/12.6", "sdk/cuda/12.6"),
    "hpc sdk module": ("sdk/compilers", "sdk/compilers", "sdk/math_libs", "sdk/cuda"),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "empty.so"
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", path], check=True)
    return path


def create(path, source=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path) if source else path.touch()
    return str(path)


def parts(gpuelem, **environment):
    ran = gpuelem("devices", "--format", "json", env=environment)
    return {part["name"]: part.get("path") or part["install"] for part in ran.report["parts"]}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_part_is_found(gpuelem, library, layout):
    root, compiler, math, rest = (gpuelem.folder / "a [b], {c}" / name for name in layout)
    expected = {
        "NVRTC": create(rest / "lib/libnvrtc.so.12", library),
        "cuRAND": create(math / "lib64/libcurand.so.10", library),
        "nvcc": create(compiler / "bin/nvcc"),
    }
    for name in HEADERS:
        create((math if "curand" in name else rest) / "include" / name)
    found = parts(gpuelem, GPUELEM_TOOLKIT=str(root))
    assert expected.items() <= found.items()
    assert set(found["headers"].split(":")) == {str(rest / "include"), str(math / "include")}


def test_a_missing_part_comes_with_its_command(gpuelem):
    shown = gpuelem("devices", env={"GPUELEM_TOOLKIT": str(gpuelem.folder)}).stdout
    assert re.search(r"NVRTC .* missing\n[\s\S]*\nFor NVRTC: pip install \S*nvrtc", shown), shown
