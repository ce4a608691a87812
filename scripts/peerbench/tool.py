"""Runs gpuelem, on its own kernels and on the peers'."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import cupy_forms, libraries, torch_compile, torch_eager
from .cases import Json, NoFormError, read_case
from .launcher import Sources

LAUNCHERS = {
    "eager": torch_eager.launcher,
    "compile": torch_compile.launcher,
    "cupy": cupy_forms.launcher,
    "liger": libraries.LIGER.launcher,
    "flashinfer": libraries.FLASHINFER.launcher,
}
OUR_KEYS = ("rng", "launch", "kernel", "expect", "impl", "accuracy")
OUR_PARAMS = ("mask_format", "algorithm", "key_bits")


class NoReportError(Exception):
    """gpuelem did not get as far as running cases."""


@dataclass
class Tool:
    binary: str
    device: str
    is_cut_short: bool = False

    def bench(self, arguments: list[str]) -> Json:
        """A failed case, or Ctrl-C, still leaves a report, which says so."""
        command = [self.binary, "bench", "--device", self.device, "--format", "json", *arguments]
        env = {"GPUELEM_PYTHON": sys.executable, **os.environ}
        try:
            process = subprocess.Popen(command, stdout=subprocess.PIPE, env=env)
        except OSError as error:
            raise NoReportError(f"cannot run {self.binary}: {error.strerror}") from error
        try:
            output = process.communicate()[0]
        except KeyboardInterrupt:  # gpuelem has had the signal too.
            self.is_cut_short = True
            output = process.communicate()[0]
        try:
            report: Json = json.loads(output)
        except ValueError as error:
            message = f"{self.binary} ended with status {process.returncode} and no report"
            raise NoReportError(message) from error
        return report


def peer_case(peer: str, result: Json, name: str, sources: Sources) -> Json:
    """A result's case, for a peer to run. A Python peer's function is added to `sources`."""
    if peer == "copy":
        moved = (result.get("bytes_read") or 0) + (result.get("bytes_written") or 0)
        return {"name": name, "op": "copy", "dtype": "f32", "size": moved // 8}
    ours = result["case"]
    case = {key: value for key, value in ours.items() if key not in OUR_KEYS}
    case["name"] = name
    if ours.get("rng", {}).get("stream") == "torch":
        if peer != "eager":
            raise NoFormError("only eager PyTorch draws the torch stream's values")
        case["rng"] = ours["rng"]
    if peer == "vendor":
        return {**case, "impl": "vendor"}
    if "params" in case:
        case["params"] = {k: v for k, v in case["params"].items() if k not in OUR_PARAMS}
    work = read_case(result)
    # The loosest level, so that a peer is timed whichever it meets.
    return {**case, "accuracy": "half", "kernel": sources.add(name, LAUNCHERS[peer](work), work)}


def entry_of(result: Json) -> Json:
    if not result.get("timing"):
        word = result["status"] if result["status"] in ("fail", "error") else "skipped"
        return {word: result["message"]}
    name = {"name": result["plan"]} if result["impl"] == "vendor" else {}
    return {**result["timing"], **name, "accuracy": result["check"].get("accuracy")}


def time_peer(
    tool: Tool, peer: str, results: list[Json], folder: Path
) -> Iterator[tuple[str, Json]]:
    """Case ids with their entries."""
    cases, sources = {}, Sources(folder)
    for position, result in enumerate(results):
        try:
            cases[result["id"]] = peer_case(peer, result, f"{peer}_{position}", sources)
        except NoFormError as reason:
            yield result["id"], {"skipped": str(reason)}
    config = folder / f"{peer}.json"
    config.write_text(json.dumps([*cases.values()], indent=1))
    try:
        finished = tool.bench([str(config)])["results"] if cases and not tool.is_cut_short else []
        entries = {result["case"]["name"]: entry_of(result) for result in finished}
        missing = {"not run": "the run ended early"}
    except NoReportError as error:
        entries, missing = {}, {"error": str(error)}
    for case_id, case in cases.items():
        yield case_id, entries.get(case["name"], missing)
