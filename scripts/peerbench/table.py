"""Sets gpuelem's time against the fastest peer's."""

from statistics import geometric_mean, median

from .cases import Json

TITLES = {
    "eager": "PyTorch eager",
    "compile": "torch.compile",
    "cupy": "CuPy",
    "vendor": "vendor",
    "liger": "Liger-Kernel",
    "flashinfer": "FlashInfer",
    "copy": "copy",  # gpuelem's own, of as many bytes: the memory's limit, and no rival.
}
LOOSE_LEVELS = ("standard", "fast", "eager", "half")


def time_text(microseconds: float) -> str:
    decimals = sum(microseconds < limit for limit in (10, 100, 10_000))
    return f"{microseconds:.{decimals}f}"


def peer_cell(entry: Json) -> str:
    if "median_us" not in entry:
        return next((word for word in ("fail", "error", "not run") if word in entry), "-")
    level = f"({entry['accuracy']})" if entry.get("accuracy") in LOOSE_LEVELS else ""
    return " ".join(filter(None, [time_text(entry["median_us"]), entry.get("name"), level]))


def overlaps(timing: Json) -> bool:
    return "overlapped" in timing.get("flags", [])


def comparison_cells(row: Json, peers: list[str]) -> list[str]:
    """Each peer's time, the fastest in bold, and then that time over ours."""
    entries = [row["peers"].get(peer, {}) for peer in peers]
    rivals = [entry for peer, entry in zip(peers, entries, strict=True) if peer != "copy"]
    unlike = any("median_us" in o and overlaps(o) != overlaps(row) for o in entries)
    if unlike or any("not run" in o for o in rivals):  # That one may be the fastest.
        return [*map(peer_cell, entries), "-"]
    best = min((o["median_us"] for o in rivals if "median_us" in o), default=0)
    cells = [f"**{peer_cell(o)}**" if o.get("median_us") == best else peer_cell(o) for o in entries]
    return [*cells, f"{best / row['median_us']:.3f}" if best and row["median_us"] else "-"]


def markdown(rows: list[Json], wanted: list[str]) -> str:
    peers = [
        peer
        for peer in wanted
        if any("skipped" not in row["peers"].get(peer, ["skipped"]) for row in rows)
    ]
    header = ["case", "gpuelem", "% of peak", *(TITLES[p] for p in peers), "ratio"]
    lines = [header, ["---", *["--:"] * (len(header) - 1)]]
    label = "name" if len({row["name"] for row in rows}) == len(rows) else "id"
    for row in rows:
        lines.append(
            [
                row[label].replace("|", "\\|"),
                time_text(row["median_us"]) if row["median_us"] else row["status"],
                f"{row['percent_of_peak']:.1f}" if row["percent_of_peak"] else "-",
                *comparison_cells(row, peers),
            ]
        )
    legend = "Times are in µs; the ratio is the fastest peer's time, in bold, over gpuelem's."
    legend += " A peer that is less accurate than `strict` has its level in brackets."
    if ratios := [float(cells[-1]) for cells in lines[2:] if cells[-1] != "-"]:
        legend += f" The ratios run from {min(ratios):.2f} to {max(ratios):.2f}."
        legend += f" Their median is {median(ratios):.2f}"
        legend += f", and their geometric mean {geometric_mean(ratios):.2f}."
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in lines), "", legend])
