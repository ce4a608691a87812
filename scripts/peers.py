#!/usr/bin/env python3
"""Times a config's cases in gpuelem and in its peers, on one card and with one kind of clock.

    scripts/peers.py configs/headline.json -o peers.json
    scripts/peers.py configs/small-sizes.json --peers eager,vendor
    scripts/peers.py --report report.json --filter 'dropout*'
    scripts/peers.py --saved peers.json

Prints a Markdown table. Needs PyTorch, CuPy and ml_dtypes; CUDA_VISIBLE_DEVICES picks the card.
The output file is brought up to date after every measurement, so a run cut short loses nothing.
Where gpuelem packs a mask into bits, the peers use bytes, as they have nothing else.
TORCHINDUCTOR_MAX_AUTOTUNE_POINTWISE=1 gives torch.compile a longer search.
"""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from fnmatch import fnmatchcase
from pathlib import Path

from peerbench.cases import Json, NoFormError, read_case
from peerbench.libraries import Libraries
from peerbench.record import library_versions, merged, new_record, save
from peerbench.table import TITLES, markdown
from peerbench.tool import NoReportError, bench, time_vendor

MAX_JOBS = 14  # Each holds a case's tensors on the GPU while it compiles.


def json_file(path: str) -> Json:
    try:
        document: Json = json.loads(Path(path).read_text())
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"{path}: {error}") from error
    return document


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("config", nargs="?", help="the cases")
    parser.add_argument("--report", type=json_file, help="take gpuelem's times from its report")
    parser.add_argument(
        "--saved",
        type=json_file,
        action="append",
        help="run nothing, and print what -o wrote; repeatable, and later times win",
    )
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
    if bool(arguments.config) == bool(arguments.report or arguments.saved):
        parser.error("give either a config, or files to reuse with --report and --saved")
    if unknown := set(arguments.peers) - set(TITLES):
        parser.error(f"unknown peer {unknown.pop()}; choose from {', '.join(TITLES)}")
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return arguments


def chosen(record: Json, globs: list[str] | None) -> Json:
    rows = [r for r in record["cases"] if any(fnmatchcase(r["id"], g) for g in globs or ["*"])]
    if not rows:
        sys.exit("peers.py: no case to compare")
    return {**record, "cases": rows}


def our_report(arguments: argparse.Namespace) -> Json:
    options = [arguments.config]
    for glob in arguments.filter or []:
        options += ["--filter", glob]
    if arguments.output:
        options += ["-o", f"json:{arguments.output.with_suffix('')}-gpuelem.json"]
    try:
        return bench(arguments.gpuelem, options)
    except NoReportError as error:
        sys.exit(f"peers.py: {error}")


def cells(
    arguments: argparse.Namespace, libraries: Libraries, results: list[Json]
) -> Iterator[tuple[str, str, Json]]:
    """Each case's id, a peer, and what became of it."""
    if "vendor" in arguments.peers:
        for case_id, outcome in time_vendor(arguments.gpuelem, results):
            yield case_id, "vendor", outcome
    cases = []
    for result in results:
        try:
            cases.append(read_case(result))
        except NoFormError as reason:
            yield from ((result["id"], peer, {"skipped": str(reason)}) for peer in libraries.peers)
    for (peer, case), outcome in libraries.outcomes(cases):
        yield case.id, peer, outcome


def measure(arguments: argparse.Namespace, libraries: Libraries) -> Json:
    started = time.monotonic()
    report = arguments.report or our_report(arguments)
    record = {**chosen(new_record(report), arguments.filter), "libraries": library_versions()}
    rows = {row["id"]: row for row in record["cases"]}
    results = [result for result in report["results"] if result["id"] in rows]
    try:
        for case_id, peer, outcome in cells(arguments, libraries, results):
            rows[case_id]["peers"][peer] = outcome
            if arguments.output:
                save(record, arguments.output)
            if news := outcome.get("median_us") or outcome.get("error", "").split("\n")[0][:200]:
                seconds = time.monotonic() - started
                print(f"{seconds:3.0f} s {rows[case_id]['name']} {peer}: {news}", file=sys.stderr)
    except KeyboardInterrupt:
        print("peers.py: interrupted", file=sys.stderr)
        record["is_cut_short"] = True
    return record


def recall(arguments: argparse.Namespace) -> Json:
    records = arguments.saved + ([new_record(arguments.report)] if arguments.report else [])
    if len({record["device"].get("uuid") for record in records}) > 1:
        print("peers.py: these times are from different cards", file=sys.stderr)
    return chosen(merged(records), arguments.filter)


def main() -> int:
    arguments = parse_arguments()
    if arguments.saved:
        record = recall(arguments)
    else:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        peers = [peer for peer in arguments.peers if peer != "vendor"]
        with closing(Libraries(peers, arguments.jobs)) as libraries:
            record = measure(arguments, libraries)
    if arguments.output:
        save(record, arguments.output)
    print(markdown(record["cases"], arguments.peers), flush=True)
    all_passed = all(row["status"] == "pass" for row in record["cases"])
    return 0 if all_passed and "is_cut_short" not in record else 1


if __name__ == "__main__":
    sys.exit(main())
