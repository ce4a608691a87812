"""The times of one run, in the form that is saved."""

import json
from importlib import metadata
from itertools import count
from pathlib import Path

from .cases import Json


def library_versions() -> dict[str, str]:
    found = ((package.name or "", package.version) for package in metadata.distributions())
    return {
        n: v
        for n, v in found
        if n in ("torch", "triton") or n.startswith(("cupy", "liger", "flashinfer"))
    }


def new_row(result: Json) -> Json:
    timing = result.get("timing") or {}
    return {
        "id": result["id"],
        "name": result["case"].get("name", result["id"]),
        "status": result["status"],
        "median_us": timing.get("median_us"),
        "percent_of_peak": timing.get("percent_of_peak"),
        "flags": timing.get("flags", []),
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


def would_lose(path: Path, record: Json) -> bool:
    """Whether the file is anything but a record of these cases, or of some of them."""
    try:
        saved = json.loads(path.read_text())
        return not {row["id"] for row in saved["cases"]} <= {row["id"] for row in record["cases"]}
    except (ValueError, LookupError, TypeError):
        return True


def save(record: Json, path: Path) -> None:
    """A line per case, and the whole file or none of it. One with other cases becomes FILE.old."""
    head = json.dumps({key: value for key, value in record.items() if key != "cases"})
    rows = ",\n".join(map(json.dumps, record["cases"]))
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(f'{head[:-1]}, "cases": [\n{rows}\n]}}\n')
    if path.is_file() and would_lose(path, record):
        names = (Path(f"{path}.old{serial if serial > 1 else ''}") for serial in count(1))
        path.rename(next(name for name in names if not name.exists()))
    draft.replace(path)
