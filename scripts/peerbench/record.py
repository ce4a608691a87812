"""The times of one run, in the form that is saved."""

import json
from importlib import metadata
from pathlib import Path

from .cases import Json


def library_versions() -> dict[str, str]:
    found = ((package.name or "", package.version) for package in metadata.distributions())
    return {n: v for n, v in found if n in ("torch", "triton") or n.startswith("cupy")}


def new_row(result: Json) -> Json:
    timing = result.get("timing") or {}
    return {
        "id": result["id"],
        "name": result["case"].get("name", result["id"]),
        "status": result["status"],
        "median_us": timing.get("median_us"),
        "percent_of_peak": timing.get("percent_of_peak"),
        "peers": {},
    }


def new_record(report: Json) -> Json:
    """gpuelem's own times, with room for the peers'."""
    rows = [new_row(result) for result in report["results"] if result["impl"] != "vendor"]
    return {**{key: report[key] for key in ("tool", "started", "device")}, "cases": rows}


def merged(records: list[Json]) -> Json:
    """A later record's times replace an earlier one's, cell by cell."""
    rows: dict[str, Json] = {}
    for record in records:
        for row in record["cases"]:
            earlier = rows.get(row["id"], {}).get("peers", {})
            rows[row["id"]] = {**row, "peers": {**earlier, **row["peers"]}}
    return {**records[-1], "cases": list(rows.values())}


def save(record: Json, path: Path) -> None:
    """A line per case, and the whole file or none of it."""
    head = json.dumps({key: value for key, value in record.items() if key != "cases"})
    rows = ",\n".join(map(json.dumps, record["cases"]))
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(f'{head[:-1]}, "cases": [\n{rows}\n]}}\n')
    draft.replace(path)
