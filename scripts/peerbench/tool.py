"""Runs gpuelem, on its own kernels and on the vendor's."""

import json
import subprocess
from collections.abc import Iterator

from .cases import Json


class NoReportError(Exception):
    """gpuelem did not get as far as running cases."""


def bench(binary: str, arguments: list[str], config: object = None) -> Json:
    """A failed or skipped case still leaves a report, which says so."""
    command = [binary, "bench", "--device", "cuda", "--format", "json", *arguments]
    stdin = None if config is None else json.dumps(config)
    try:
        done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        raise NoReportError(f"cannot run {binary}: {error.strerror}") from error
    try:
        report: Json = json.loads(done.stdout)
    except ValueError as error:
        message = f"{binary} ended with status {done.returncode} and no report"
        raise NoReportError(message) from error
    return report


def vendor_case(result: Json, position: int) -> Json:
    ours_only = ("rng", "launch", "kernel", "expect")
    kept = {key: value for key, value in result["case"].items() if key not in ours_only}
    return {**kept, "name": f"vendor-{position}", "impl": "vendor"}


def vendor_outcome(result: Json) -> Json:
    if not result.get("timing"):
        return {"skipped" if result["status"] in ("skip", "pass") else "error": result["message"]}
    return {**result["timing"], "name": result["plan"]}


def time_vendor(binary: str, results: list[Json]) -> Iterator[tuple[str, Json]]:
    """Case ids with their outcomes. The vendor cannot draw the torch stream's values."""
    wanted = [r for r in results if r["case"].get("rng", {}).get("stream") != "torch"]
    config = [vendor_case(result, position) for position, result in enumerate(wanted)]
    try:
        finished = bench(binary, ["-"], config)["results"] if config else []
        outcomes = {result["case"]["name"]: vendor_outcome(result) for result in finished}
        missing = "the run ended early"
    except NoReportError as error:
        outcomes, missing = {}, str(error)
    for ours, theirs in zip(wanted, config, strict=True):
        yield ours["id"], outcomes.get(theirs["name"], {"error": missing})
