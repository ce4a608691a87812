"""The time that a small activation adds between two matrix products.

Eight layers of (silu(h A) * (h B)) C run by cuBLAS in one CUDA graph, with and without it."""

import importlib
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

LAYERS, TOKENS, WIDTH, HIDDEN = 8, 16, 1024, 14336
SAMPLES, REPLAYS = 21, 10
CAPTURES = 5  # Two graphs of one model differ by up to 0.05 µs a layer.
LEVELS = ("strict", "fast")


def exported_ops(binary: str, folder: Path) -> dict[str, Callable[..., Any]]:
    case = {"expr": "silu(x) * y", "dtype": "bf16", "shape": [TOKENS, HIDDEN]}
    cases = [{**case, "name": f"swiglu_{level}", "accuracy": level} for level in LEVELS]
    command = [binary, "export", "-", "--torch", "--to", str(folder)]
    subprocess.run(command, input=json.dumps(cases), text=True, check=True, stdout=sys.stderr)
    sys.path.insert(0, str(folder))
    return {f"exported, {level}": importlib.import_module(f"swiglu_{level}").op for level in LEVELS}


def added_times(binary: str, folder: Path) -> dict[str, float]:
    """In µs for one layer. The graphs take turns, so that a drift in the clocks meets them all."""
    import torch

    def draw(rows: int, columns: int) -> Any:
        return (torch.randn(rows, columns, device="cuda") / rows**0.5).bfloat16()

    def swiglu(x: Any, y: Any) -> Any:
        return torch.nn.functional.silu(x) * y

    tokens = draw(TOKENS, WIDTH) * TOKENS**0.5
    layers = [
        (draw(WIDTH, HIDDEN), draw(WIDTH, HIDDEN), draw(HIDDEN, WIDTH)) for _ in range(LAYERS)
    ]

    def captured(activation: Callable[..., Any]) -> Any:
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

    activations = {
        "torch.compile": torch.compile(swiglu, dynamic=False),
        **exported_ops(binary, folder),
    }
    samples = []
    for _ in range(CAPTURES):
        bare = captured(lambda x, _: x)
        graphs = {name: captured(activation) for name, activation in activations.items()}
        samples += [
            {name: layer_time(graph) - layer_time(bare) for name, graph in graphs.items()}
            for _ in range(SAMPLES)
        ]
    return {name: median(sample[name] for sample in samples) for name in activations}


def markdown(times: dict[str, float]) -> str:
    rows = [f"| {name} | {time:.2f} |" for name, time in times.items()]
    return "\n".join(["| activation | µs added to a layer |", "| --- | --: |", *rows])
