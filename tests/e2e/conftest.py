"""Fixtures shared by the end-to-end tests, which drive the binary named by $GPUELEM."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("GPUELEM", ROOT / "build" / "gpuelem")).resolve()
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
os.environ.setdefault("GPUELEM_CACHE_DIR", str(BINARY.parent / "cache"))
os.environ["COLUMNS"] = "0"  # xdist's workers get a width, at which messages would wrap.


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def report(self):
        return json.loads(self.stdout)

    @property
    def results(self):
        return self.report["results"]

    def passed(self):
        """The results, all of which must have passed."""
        assert self.stdout, self.stderr
        others = [(r["id"], r["message"]) for r in self.results if r["status"] != "pass"]
        assert not others, others
        assert self.code == 0, self.stderr
        return self.results


class Gpuelem:
    """Runs the tool in a scratch folder."""

    binary = BINARY
    root = ROOT

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, stdin=None, env=None, timeout=900):
        done = subprocess.run(
            [self.binary, *map(str, args)],
            cwd=self.folder,
            input=stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        return Run(done.returncode, done.stdout, done.stderr)

    def run_config(self, command, config, *args, device="cpu", **options):
        path = self.folder / "config.json"
        path.write_text(json.dumps(config))
        return self(command, path, "--device", device, "--format", "json", *args, **options)

    def verify(self, config, *args, **options):
        return self.run_config("verify", config, *args, **options)

    def bench(self, config, *args, **options):
        return self.run_config("bench", config, *args, **options)


@cache
def has_gpu():
    """Also true for a GPU whose driver is broken, so that its tests fail and are not skipped."""
    case = ["verify", "--op", "fill", "--size", "0", "--format", "json"]
    done = subprocess.run([BINARY, *case], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return json.loads(done.stdout)["device"]["kind"] == "cuda"
    turned_off = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not turned_off and "built without CUDA" not in done.stderr


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU")
    config.addinivalue_line("markers", "toolkit: needs the CUDA Toolkit")


def pytest_itemcollected(item):
    if "torch" in item.fixturenames:  # A sanitizer cannot be loaded into conda's interpreter.
        item.add_marker("own_build")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no GPU")
    if item.get_closest_marker("toolkit") and not NVCC:
        pytest.skip("no CUDA Toolkit")


@pytest.fixture
def gpuelem(tmp_path):
    return Gpuelem(tmp_path)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def python(tmp_path, monkeypatch):
    """This interpreter hosts the worker. The sanitizers' runtimes must be loaded first."""
    libraries = subprocess.check_output(["ldd", BINARY], text=True).split()
    interpreter = sys.executable
    if runtimes := ":".join(
        path for path in libraries if "/libasan" in path or "/libubsan" in path
    ):
        interpreter = tmp_path / "python"
        interpreter.write_text(
            f"#!/bin/sh\nexport LD_PRELOAD={runtimes} ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0\n"
            f'exec {sys.executable} "$@"\n'
        )
        interpreter.chmod(0o755)
    monkeypatch.setenv("GPUELEM_PYTHON", str(interpreter))


@pytest.fixture
def torch(monkeypatch):
    """An interpreter with PyTorch, which hosts the worker and can import gpuelem."""
    installed = ROOT / ".venv" / "torch" / "bin" / "python"
    if not find_spec("torch") and not installed.exists():
        stop = pytest.fail if os.environ.get("GPUELEM_REQUIRE_TORCH") else pytest.skip
        stop("no PyTorch: scripts/test.sh installs it where there is micromamba or conda")
    interpreter = sys.executable if find_spec("torch") else str(installed)
    monkeypatch.setenv("GPUELEM_PYTHON", interpreter)
    monkeypatch.setenv("PYTHONPATH", str(BINARY.parent / "python"), prepend=os.pathsep)
    return interpreter
