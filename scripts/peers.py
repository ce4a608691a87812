#!/usr/bin/env python3
"""Times a config's cases in gpuelem and in its peers, on one card and with one kind of clock.

    scripts/peers.py configs/headline.json -o results/h100-peers.json
    scripts/peers.py configs/small-sizes.json --peers eager
    scripts/peers.py --report results/h100-headline.json --filter 'dropout*'

Prints a Markdown table. Needs PyTorch, CuPy and ml_dtypes; CUDA_VISIBLE_DEVICES picks the card.
Where gpuelem packs a mask into bits, the peers use bytes, as they have nothing else.
TORCHINDUCTOR_MAX_AUTOTUNE_POINTWISE=1 gives torch.compile a longer search.
"""

import argparse
import json
import os
import sys
from fnmatch import fnmatchcase
from importlib import metadata
from pathlib import Path

from peerbench.cases import Json, read_case
from peerbench.libraries import time_libraries
from peerbench.table import TITLES, comparison, markdown
from peerbench.tool import bench, time_vendor

MAX_JOBS = 12  # Each holds a case's tensors on the GPU while it compiles.


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("config", nargs="?", help="the cases")
    source.add_argument("--report", type=Path, help="reuse a JSON report made on this card")
    built = Path(__file__).resolve().parents[1] / "build" / "gpuelem"
    parser.add_argument("--gpuelem", default=str(built), help="the binary (build/gpuelem)")
    parser.add_argument("--filter", action="append", metavar="GLOB", help="case ids; repeatable")
    parser.add_argument("--peers", default=",".join(TITLES), help="some of %(default)s")
    parser.add_argument(
        "--jobs",
        type=int,
        default=min(os.cpu_count() or 1, MAX_JOBS),
        help="processes that compile at once (%(default)s)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="write every sample here, and gpuelem's report to NAME-gpuelem.json",
    )
    arguments = parser.parse_args()
    arguments.peers = arguments.peers.split(",")
    if unknown := set(arguments.peers) - set(TITLES):
        parser.error(f"unknown peer {unknown.pop()}; choose from {', '.join(TITLES)}")
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return arguments


def our_report(arguments: argparse.Namespace) -> Json:
    if arguments.report:
        report: Json = json.loads(arguments.report.read_text())
        return report
    options = [arguments.config, "--device", "cuda"]
    for glob in arguments.filter or []:
        options += ["--filter", glob]
    if arguments.output:
        options += ["-o", f"json:{arguments.output.with_suffix('')}-gpuelem.json"]
    return bench(arguments.gpuelem, options)


def library_versions() -> dict[str, str]:
    found = ((package.name, package.version) for package in metadata.distributions())
    return {
        name: version for name, version in found if name.startswith(("torch", "triton", "cupy"))
    }


def main() -> int:
    arguments = parse_arguments()
    report = our_report(arguments)
    results = [
        result
        for result in report["results"]
        if result["impl"] != "vendor"
        and any(fnmatchcase(result["id"], glob) for glob in arguments.filter or ["*"])
    ]
    if not results:
        sys.exit("peers.py: no case to compare")

    vendor = time_vendor(arguments.gpuelem, results) if "vendor" in arguments.peers else {}
    libraries = [peer for peer in arguments.peers if peer != "vendor"]
    outcomes = time_libraries([read_case(r) for r in results], libraries, arguments.jobs)
    for case_id, outcome in vendor.items():
        outcomes[case_id]["vendor"] = outcome
    rows = [comparison(result, outcomes[result["id"]]) for result in results]

    print(markdown(rows, arguments.peers), flush=True)
    if arguments.output:
        context = {key: report[key] for key in ("tool", "started", "device")}
        document = {**context, "libraries": library_versions(), "cases": rows}
        arguments.output.write_text(json.dumps(document, indent=1) + "\n")
    return 0 if all(row["status"] == "pass" for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
