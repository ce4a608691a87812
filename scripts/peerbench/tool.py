"""Runs gpuelem, on its own kernels and on the vendor's."""

import json
import subprocess
import sys

from .cases import Json

VENDOR_LIBRARIES = {"copy": "cudaMemcpy", "uniform": "cuRAND", "normal": "cuRAND"}


def bench(binary: str, arguments: list[str], config: object = None) -> Json:
    """A failed or skipped case still leaves a report, which says so."""
    command = [binary, "bench", "--format", "json", *arguments]
    stdin = None if config is None else json.dumps(config)
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        sys.exit(f"peers.py: {binary} ended with status {done.returncode} and no report")
    report: Json = json.loads(done.stdout)
    return report


def vendor_case(result: Json, position: int) -> Json:
    ours_only = ("rng", "launch", "kernel", "expect")
    kept = {key: value for key, value in result["case"].items() if key not in ours_only}
    return {**kept, "name": f"vendor-{position}", "impl": "vendor"}


def vendor_outcome(result: Json) -> Json:
    if result["status"] != "pass":
        return {"skipped" if result["status"] == "skip" else "error": result["message"]}
    return {**result["timing"], "name": VENDOR_LIBRARIES.get(result["op"], "CUB")}


def time_vendor(binary: str, results: list[Json]) -> dict[str, Json]:
    """Outcomes by case id. The vendor cannot draw the torch stream's values."""
    wanted = [r for r in results if r["case"].get("rng", {}).get("stream") != "torch"]
    if not wanted:
        return {}
    config = [vendor_case(result, position) for position, result in enumerate(wanted)]
    report = bench(binary, ["-", "--device", "cuda"], config)
    pairs = zip(wanted, report["results"], strict=True)
    return {ours["id"]: vendor_outcome(theirs) for ours, theirs in pairs}
