"""The time that a small activation adds between two matrix products.

Eight layers of (silu(h A) * (h B)) C run by cuBLAS in one CUDA graph, with and without it."""

import importlib
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import Any

LAYERS, TOKENS, WIDTH, HIDDEN = 8, 16, 1024, 14336
SAMPLES, REPLAYS = 21, 10
NAMINGS: list[dict[str, Any]] = [
    {},
    {"triton.descriptive_names": "inductor_node"},
    {"triton.unique_kernel_names": False},
]
COPIES = 2 * len(NAMINGS)  # Two copies of one kernel, each in its own graph, can differ by 0.3 µs.

Activation = Callable[..., Any]


def exported_copies(binary: str, folder: Path) -> list[Activation]:
    names = [f"swiglu_{copy}" for copy in range(COPIES)]
    case = {"expr": "silu(x) * y", "dtype": "bf16", "shape": [TOKENS, HIDDEN]}
    cases = json.dumps([{**case, "name": name} for name in names])
    command = [binary, "export", "-", "--torch", "--to", str(folder)]
    subprocess.run(command, input=cases, text=True, check=True, stdout=sys.stderr)
    sys.path.insert(0, str(folder))
    return [importlib.import_module(name).op for name in names]


def compiled_copies() -> list[Activation]:
    """Inductor loads a kernel once for each source, so these differ in names or operand order."""
    import torch

    silu = torch.nn.functional.silu
    return [
        torch.compile(swiglu, dynamic=False, options=naming)
        for swiglu in (lambda x, y: silu(x) * y, lambda x, y: y * silu(x))
        for naming in NAMINGS
    ]


def added_times(binary: str, folder: Path) -> dict[str, list[float]]:
    """In µs for one layer, by copy. The graphs take turns, so that any drift meets them all."""
    import torch

    def draw(rows: int, columns: int) -> Any:
        return (torch.randn(rows, columns, device="cuda") / rows**0.5).bfloat16()

    tokens = draw(TOKENS, WIDTH) * TOKENS**0.5
    layers = [
        (draw(WIDTH, HIDDEN), draw(WIDTH, HIDDEN), draw(HIDDEN, WIDTH)) for _ in range(LAYERS)
    ]

    def captured(activation: Activation) -> Any:
        def model() -> None:
            h = tokens
            for gate, up, down in layers:
                h = activation(h @ gate, h @ up) @ down

        model()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            model()
        return graph

    def layer_time(graph: Any) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()
        start.record()
        for _ in range(REPLAYS):
            graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1000 / (REPLAYS * LAYERS)

    kinds = {"torch.compile": compiled_copies(), "exported": exported_copies(binary, folder)}
    times: dict[str, list[float]] = {name: [] for name in kinds}
    for copy in range(COPIES):
        bare = captured(lambda x, _: x)
        graphs = {name: captured(copies[copy]) for name, copies in kinds.items()}
        samples = [
            {name: layer_time(graph) - layer_time(bare) for name, graph in graphs.items()}
            for _ in range(SAMPLES)
        ]
        for name in kinds:
            times[name].append(median(sample[name] for sample in samples))
    return times


def markdown(times: dict[str, list[float]]) -> str:
    rows = [
        f"| {name} | {mean(copies):.2f} | {min(copies):.2f} to {max(copies):.2f} |"
        for name, copies in times.items()
    ]
    header = f"| activation | µs added to a layer | over {COPIES} copies |"
    return "\n".join([header, "| --- | --: | --: |", *rows])
