#!/usr/bin/env python3
"""Measures which faults of tests/faults a plain test at one size would catch.

The plain test launches once on 2^20 contiguous normal elements and a zeroed output, and compares
with PyTorch's default tolerances. For a random op it looks at the mean and the variance; for a
permutation, at the sorted values. It shares no code with gpuelem, and needs a GPU, nvcc and NumPy.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CORPUS = Path(__file__).resolve().parents[1] / "tests" / "faults"
ELEMENTS = 1 << 20
TIMEOUT_SECONDS = 5
STANDARD_ERRORS = 5
STORAGE = {"f32": "f4", "f16": "f2", "bf16": "u2", "i64": "i8", "i32": "i4", "i8": "i1", "u8": "u1"}
# (rtol, atol) of torch.testing.assert_close. Integers must be equal.
TOLERANCES = {"f32": (1.3e-6, 1e-5), "f16": (1e-3, 1e-5), "bf16": (1.6e-2, 1e-5)}

# Arguments: the kernel's number, then a file for each tensor, which it reads and writes back.
HARNESS = """
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <unistd.h>
%(includes)s
struct Tensor {
    void *address;
    std::string bytes;
    template <class T> operator T *() const { return static_cast<T *>(address); }
};
int main(int argc, char **argv) {
    Tensor t[4];
    for (int k = 0; k < argc - 2; k++) {
        std::ifstream file(argv[k + 2], std::ios::binary);
        t[k].bytes.assign(std::istreambuf_iterator<char>(file), {});
        if (cudaMalloc(&t[k].address, t[k].bytes.size()) != cudaSuccess)
            return 3;
        cudaMemcpy(t[k].address, &t[k].bytes[0], t[k].bytes.size(), cudaMemcpyHostToDevice);
    }
    alarm(%(timeout)d);
    switch (atoi(argv[1])) {
%(launches)s
    }
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    for (int k = 0; k < argc - 2; k++) {
        cudaMemcpy(&t[k].bytes[0], t[k].address, t[k].bytes.size(), cudaMemcpyDeviceToHost);
        std::ofstream(argv[k + 2], std::ios::binary) << t[k].bytes;
    }
}
"""


@dataclass
class Trial:
    """One kernel of the corpus, at the plain test's size."""

    case: dict[str, Any]
    kernel: dict[str, Any]

    @property
    def dtype(self) -> str:
        return str(self.case.get("dtype", "f32"))

    @property
    def count(self) -> int:
        return int(min(ELEMENTS, self.kernel.get("requires", {}).get("max_size", ELEMENTS)))

    @property
    def tensors(self) -> list[str]:
        return [name for name in self.kernel["args"] if name in ("x", "y", "out", "mask")]

    def evaluate(self, expression: object) -> str:
        side = math.isqrt(self.count)
        names = {
            "n": self.count,
            "shape": (side, side),
            "x": SimpleNamespace(stride=(side, 1)),
            "block": self.kernel.get("block", 256),
            "seed": 0,
            "offset": 0,
            "cdiv": lambda a, b: -(-a // b),
            **self.case.get("params", {}),
        }
        return repr(eval(str(expression).replace("/", "//"), names))

    def launch(self) -> str:
        grid = self.kernel.get("grid", "cdiv(n, block)")
        extents = ", ".join(map(self.evaluate, grid if isinstance(grid, list) else [grid]))
        arguments = ", ".join(
            f"t[{self.tensors.index(a)}]" if a in self.tensors else self.evaluate(a)
            for a in self.kernel["args"]
        )
        return f"{self.kernel['entry']}<<<dim3({extents}), {self.evaluate('block')}>>>({arguments})"


def encode(values: Array, dtype: str) -> Array:
    if dtype != "bf16":
        return values.astype(STORAGE[dtype])
    bits = values.astype("f4").view("u4")
    rounded: Array = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return rounded.astype("u2")


def decode(stored: Array, dtype: str) -> Array:
    widened: Array = (stored.astype("u4") << 16).view("f4") if dtype == "bf16" else stored
    return widened.astype("f8")


def initial_tensor(trial: Trial, name: str) -> Array:
    if name in ("out", "mask"):
        return np.zeros(trial.count, "u1" if name == "mask" else STORAGE[trial.dtype])
    generator = np.random.default_rng(ord(name))
    if trial.dtype in TOLERANCES:
        return encode(generator.standard_normal(trial.count), trial.dtype)
    signs = generator.choice([-1, 1], trial.count)
    return encode(signs * generator.integers(1, 100, trial.count), trial.dtype)


def is_close(actual: Array, exact: Array, dtype: str) -> bool:
    rtol, atol = TOLERANCES.get(dtype, (0, 0))
    return bool(np.allclose(actual, decode(encode(exact, dtype), dtype), rtol, atol))


def has_moments(values: Array, mean: float, variance: float) -> bool:
    samples = ((values, mean), ((values - mean) ** 2, variance))
    return all(
        abs(sample.mean() - expected) <= STANDARD_ERRORS * sample.std() / math.sqrt(sample.size)
        for sample, expected in samples
    )


def is_accepted(trial: Trial, before: dict[str, Array], after: dict[str, Array]) -> bool:
    op, params = trial.case.get("op") or trial.case["expr"], trial.case.get("params", {})
    out = decode(after["out"], trial.dtype)
    x, y = (decode(before.get(name, before["out"]), trial.dtype) for name in "xy")
    if op == "uniform":
        return has_moments(out, 1 / 2, 1 / 12)
    if op == "randint":
        return has_moments(out, (params["high"] - 1) / 2, (params["high"] ** 2 - 1) / 12)
    if op == "randperm":
        return bool(np.array_equal(np.sort(out), np.arange(out.size)))
    if op == "dropout":
        keep, mask = 1 - params["p"], after["mask"].astype("f8")
        fair = has_moments(mask, keep, keep * (1 - keep))
        return fair and is_close(out, x * mask / keep, trial.dtype)
    references: dict[str, Any] = {
        "copy": lambda: x,
        "add": lambda: x + y,
        "mul": lambda: x * y,
        "div": lambda: x / y,
        "scale": lambda: params["alpha"] * x,
        "abs(x)": lambda: np.abs(x),
        "relu(x)": lambda: np.maximum(x, 0),
    }
    return is_close(out, references[op](), trial.dtype)


def build_harness(trials: list[Trial], folder: Path) -> Path:
    files = sorted({trial.kernel["file"] for trial in trials})
    source = folder / "harness.cu"
    source.write_text(
        HARNESS
        % {
            "includes": "\n".join(f'#include "{CORPUS / name}"' for name in files),
            "launches": "\n".join(f"case {k}: {t.launch()}; break;" for k, t in enumerate(trials)),
            "timeout": TIMEOUT_SECONDS,
        }
    )
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    subprocess.run([nvcc, "-O2", "-arch=native", source, "-o", folder / "harness"], check=True)
    return folder / "harness"


def passes(harness: Path, number: int, trial: Trial) -> bool:
    before = {name: initial_tensor(trial, name) for name in trial.tensors}
    paths = {name: harness.with_name(f"{number}-{name}") for name in before}
    for name, path in paths.items():
        before[name].tofile(path)
    status = subprocess.run([harness, str(number), *paths.values()], check=False).returncode
    if status == 3:
        sys.exit("no usable GPU")
    after = {name: np.fromfile(path, before[name].dtype) for name, path in paths.items()}
    return status == 0 and is_accepted(trial, before, after)


def main() -> None:
    faults = json.loads((CORPUS / "corpus.json").read_text())
    trials = [
        Trial(fault["case"], kernel)
        for fault in faults
        for kernel in ({**fault["kernel"], **fault["faulty"]}, fault["kernel"])
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(8) as pool:
        harness = build_harness(trials, Path(folder))
        passed = list(pool.map(lambda item: passes(harness, *item), enumerate(trials)))
    print("| # | fault | faulty kernel | correct twin |\n|---|---|---|---|")
    for fault, faulty, twin in zip(faults, passed[::2], passed[1::2], strict=True):
        verdicts = f"{'missed' if faulty else 'caught'} | {'passes' if twin else 'FALSE ALARM'}"
        print(f"| {fault['fault']} | {fault['what']} | {verdicts} |")


if __name__ == "__main__":
    main()
