"""Sets gpuelem's time against the fastest peer's."""

from .cases import Json

TITLES = {"eager": "PyTorch eager", "compile": "torch.compile", "cupy": "CuPy", "vendor": "vendor"}


def comparison(result: Json, outcomes: dict[str, Json]) -> Json:
    """`ratio` is the fastest peer's time over ours: above 1, gpuelem is ahead."""
    timing = result.get("timing") or {}
    ours_us = timing.get("median_us")
    timed = [peer for peer in outcomes if "median_us" in outcomes[peer]]
    best = min(timed, key=lambda peer: outcomes[peer]["median_us"], default=None)
    return {
        "id": result["id"],
        "name": result["case"].get("name", result["id"]),
        "status": result["status"],
        "median_us": ours_us,
        "percent_of_peak": timing.get("percent_of_peak"),
        "fastest_peer": best and outcomes[best].get("name", TITLES[best]),
        "ratio": outcomes[best]["median_us"] / ours_us if best and ours_us else None,
        "peers": outcomes,
    }


def time_text(microseconds: float) -> str:
    return f"{microseconds:.{2 if microseconds < 100 else 1 if microseconds < 10_000 else 0}f}"


def peer_cell(outcome: Json) -> str:
    if "median_us" not in outcome:
        return "error" if "error" in outcome else "-"
    mark = "*" if outcome.get("includes_host") else ""
    return f"{time_text(outcome['median_us'])}{mark} {outcome.get('name', '')}".strip()


def markdown(rows: list[Json], peers: list[str]) -> str:
    header = ["case", "gpuelem", "% of peak", *(TITLES[p] for p in peers), "fastest peer", "ratio"]
    lines = [header, ["---", *["--:"] * (len(header) - 1)]]
    label = "name" if len({row["name"] for row in rows}) == len(rows) else "id"
    for row in rows:
        lines.append(
            [
                row[label].replace("|", "\\|"),
                time_text(row["median_us"]) if row["median_us"] else row["status"],
                f"{row['percent_of_peak']:.1f}" if row["percent_of_peak"] else "-",
                *(peer_cell(row["peers"].get(peer, {})) for peer in peers),
                row["fastest_peer"] or "-",
                f"{row['ratio']:.3f}" if row["ratio"] else "-",
            ]
        )
    legend = "Times are in µs; the ratio is the fastest peer's time over gpuelem's."
    if any(outcome.get("includes_host") for row in rows for outcome in row["peers"].values()):
        legend += " A peer marked * waits for the device, so its time includes some of the host's."
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in lines), "", legend])
