#!/usr/bin/env python3
"""Times a config's cases in gpuelem and in its peers, which gpuelem verifies and times too.

    scripts/peers.py configs/headline.json -o peers.json
    scripts/peers.py configs/small-sizes.json --peers eager,vendor
    scripts/peers.py --report report.json --filter 'dropout*'
    scripts/peers.py --saved peers.json
    scripts/peers.py --between-products

Prints a Markdown table. Needs PyTorch, CuPy and ml_dtypes; Liger-Kernel and FlashInfer are timed
where they are installed. CUDA_VISIBLE_DEVICES picks the card.
The output file is brought up to date after each peer.
Where gpuelem packs a mask into bits, the peers use bytes, as they have nothing else.
TORCHINDUCTOR_MAX_AUTOTUNE_POINTWISE=1 gives torch.compile a longer search.
"""

import argparse
import json
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from peerbench import products
from peerbench.cases import Json
from peerbench.record import library_versions, merged, new_record, save
from peerbench.table import TITLES, markdown
from peerbench.tool import NoReportError, Tool, time_peer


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
    parser.add_argument(
        "--between-products",
        action="store_true",
        help="time a small exported kernel between matrix products, beside torch.compile's",
    )
    built = Path(__file__).resolve().parents[1] / "build" / "gpuelem"
    parser.add_argument("--gpuelem", default=str(built), help="the binary (build/gpuelem)")
    parser.add_argument("--filter", action="append", metavar="GLOB", help="case ids; repeatable")
    parser.add_argument("--peers", default=",".join(TITLES), help="some of %(default)s")
    parser.add_argument("--device", default="cuda", help="as for gpuelem (%(default)s)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the peers' files and configs")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="write every sample here, and gpuelem's report to NAME-gpuelem.json",
    )
    arguments = parser.parse_args()
    arguments.peers = arguments.peers.split(",")
    sources = [arguments.config, arguments.report or arguments.saved, arguments.between_products]
    if sum(map(bool, sources)) != 1:
        parser.error(
            "give a config, files to reuse with --report and --saved, or --between-products"
        )
    if unknown := set(arguments.peers) - set(TITLES):
        parser.error(f"unknown peer {unknown.pop()}; choose from {', '.join(TITLES)}")
    return arguments


def chosen(record: Json, globs: list[str] | None) -> Json:
    rows = [r for r in record["cases"] if any(fnmatchcase(r["id"], g) for g in globs or ["*"])]
    if not rows:
        sys.exit("peers.py: no case to compare")
    return {**record, "cases": rows}


def our_report(tool: Tool, arguments: argparse.Namespace) -> Json:
    options = [arguments.config]
    for glob in arguments.filter or []:
        options += ["--filter", glob]
    if arguments.output:
        options += ["-o", f"json:{arguments.output.with_suffix('')}-gpuelem.json"]
    try:
        return tool.bench(options)
    except NoReportError as error:
        sys.exit(f"peers.py: {error}")


def measure(arguments: argparse.Namespace, folder: Path) -> Json:
    tool = Tool(arguments.gpuelem, arguments.device)
    report = arguments.report or our_report(tool, arguments)
    record = {**chosen(new_record(report), arguments.filter), "libraries": library_versions()}
    rows = {row["id"]: row for row in record["cases"]}
    results = [result for result in report["results"] if result["id"] in rows]
    folder.mkdir(parents=True, exist_ok=True)
    for peer in arguments.peers:
        for case_id, entry in time_peer(tool, peer, results, folder.resolve()):
            rows[case_id]["peers"][peer] = entry
            if trouble := entry.get("fail") or entry.get("error"):
                print(f"{rows[case_id]['name']} {peer}: {trouble}", file=sys.stderr)
        if arguments.output:
            save(record, arguments.output)
    if tool.is_cut_short:
        record["is_cut_short"] = True
    return record


def recall(arguments: argparse.Namespace) -> Json:
    records = arguments.saved + ([new_record(arguments.report)] if arguments.report else [])
    if len({record["device"].get("uuid") for record in records}) > 1:
        print("peers.py: these times are from different cards", file=sys.stderr)
    return chosen(merged(records), arguments.filter)


def main() -> int:
    arguments = parse_arguments()
    if arguments.between_products:
        with tempfile.TemporaryDirectory() as folder:
            times = products.added_times(arguments.gpuelem, arguments.keep or Path(folder))
        print(products.markdown(times))
        return 0
    if arguments.saved:
        record = recall(arguments)
    else:
        with tempfile.TemporaryDirectory() as folder:
            record = measure(arguments, arguments.keep or Path(folder))
    if arguments.output:
        save(record, arguments.output)
    print(markdown(record["cases"], arguments.peers), flush=True)
    all_passed = all(row["status"] == "pass" for row in record["cases"])
    return 0 if all_passed and "is_cut_short" not in record else 1


if __name__ == "__main__":
    sys.exit(main())
