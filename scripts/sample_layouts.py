#!/usr/bin/env python3
"""A seeded sample of large, irregular layouts, to show that tuning holds beyond the headline.

scripts/sample_layouts.py > sample.json
gpuelem bench sample.json -o report.json
scripts/sample_layouts.py report.json
"""

import argparse
import json
import math
import statistics
from pathlib import Path
from random import Random

from peerbench.cases import ITEM_BYTES, Json, Tensor, read_case, read_tensor, strides_in_order

LEAST_BYTES, MOST_BYTES = 200e6, 600e6
SECTOR_BYTES = 32
WORST_SHOWN = 15


def random_shape(rng: Random, rank: int, count: float) -> list[int]:
    """Extents of very different sizes: powers of two, multiples of 8, and any numbers."""
    weights = [rng.uniform(0.15, 1) for _ in range(rank)]
    shape = []
    while weights:
        extent = count ** (weights[-1] / sum(weights))
        weights.pop()
        choices = [2 ** round(math.log2(max(extent, 1))), 8 * round(extent / 8), round(extent)]
        shape.append(max(2, rng.choice(choices) or round(extent)))
        count /= shape[-1]
    return shape


def random_layout(rng: Random, shape: list[int], may_broadcast: bool) -> Json:
    rank, layout = len(shape), {}
    if may_broadcast and rank > 1 and rng.random() < 0.4:
        dropped = rng.sample(range(rank), rng.randint(1, rank - 1))
        shape = layout["shape"] = [1 if d in dropped else e for d, e in enumerate(shape)]
    order = rng.sample(range(rank), rank) if rng.random() < 0.4 else list(range(rank))
    if rank > 1 and rng.random() < 0.25:  # A slice of a larger tensor.
        whole, cut = list(shape), rng.choice(order[1:])
        whole[cut] += rng.choice([1, 3, 8, 64, shape[cut]]) if shape[cut] > 64 else shape[cut]
        layout["strides"] = list(strides_in_order(whole, order))
    elif order != sorted(order):
        layout["order"] = order
    if rng.random() < 0.2:
        return {**layout, "offset": rng.randint(1, 15)}
    return layout


def random_case(rng: Random, position: int) -> Json:
    op, dtype = rng.choice(["copy", "add"]), rng.choice(["i8", "bf16", "f32", "f64"])
    names = ["x", "y"] if op == "add" else ["x"]
    while True:
        count = rng.uniform(LEAST_BYTES, MOST_BYTES) / ITEM_BYTES[dtype] / rng.choice([2, 3])
        shape = random_shape(rng, 1 + position % 6, count)
        inputs = {name: random_layout(rng, shape, name == "y") for name in names}
        out = random_layout(rng, shape, False)
        elements = sum(
            math.prod(read_tensor(t, dtype, shape).shape) for t in [*inputs.values(), out]
        )
        if LEAST_BYTES <= elements * ITEM_BYTES[dtype] <= MOST_BYTES:
            case = {"name": f"sample-{position:03}", "op": op, "dtype": dtype, "shape": shape}
            return {**case, "inputs": inputs, "out": out}


def sector_use(tensor: Tensor) -> float:
    """The share of the 32-byte sectors it touches that the tensor fills, over many runs."""
    item_bytes, run = ITEM_BYTES[tensor.dtype], 1
    gaps: list[int] = []
    for dimension in reversed(tensor.order):
        stride, extent = abs(tensor.strides[dimension]), tensor.shape[dimension]
        if stride == run and not gaps:
            run *= extent
        elif stride and extent > 1:
            gaps.append(stride * item_bytes)
    run_bytes, step = run * item_bytes, math.gcd(SECTOR_BYTES, *gaps)
    starts = range(tensor.offset * item_bytes % step, SECTOR_BYTES, step)
    touched = statistics.mean(math.ceil((s + run_bytes) / SECTOR_BYTES) for s in starts)
    return run_bytes / min([touched * SECTOR_BYTES, *gaps])


def uses_whole_sectors(result: Json) -> bool:
    """Within 2%, which excuses the ragged ends of long runs. A broadcast stays in the cache."""
    case = read_case(result)
    tensors = [t for t in [*case.inputs.values(), case.out] if t.shape == case.out.shape]
    return all(sector_use(tensor) >= 0.98 for tensor in tensors)


def percent_of_peak(result: Json) -> float:
    return float((result.get("timing") or {}).get("percent_of_peak") or 0)


def summarise(results: list[Json]) -> None:
    """A case without a timing counts as 0%."""
    ranked = sorted(results, key=percent_of_peak)
    whole = [result for result in ranked if uses_whole_sectors(result)]
    for title, group in [("All cases", ranked), ("Using whole sectors", whole)]:
        if percents := [percent_of_peak(result) for result in group]:
            print(
                f"- {title}: {len(group)}; median {statistics.median(percents):.1f}% of peak, "
                f"worst {percents[0]:.1f}%, {sum(p < 60 for p in percents)} under 60%"
            )
    print("\n| % of peak | sectors | case | plan |\n| --: | --- | --- | --- |")
    for result in ranked:
        if result in ranked[:WORST_SHOWN] or result in whole[:WORST_SHOWN]:
            sectors = "whole" if result in whole else "partial"
            plan = result.get("plan") if result["status"] == "pass" else result["status"]
            print(f"| {percent_of_peak(result):.1f} | {sectors} | {result['id']} | {plan} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", nargs="?", type=Path, help="summarise this JSON report")
    parser.add_argument("--seed", type=int, default=0, help="of the sample (%(default)s)")
    parser.add_argument("--count", type=int, default=120, help="cases (%(default)s)")
    arguments = parser.parse_args()
    if arguments.report:
        summarise(json.loads(arguments.report.read_text())["results"])
        return
    rng = Random(arguments.seed)
    cases = (json.dumps(random_case(rng, position)) for position in range(arguments.count))
    print("[\n" + ",\n".join(cases) + "\n]")


if __name__ == "__main__":
    main()
