"""What a worker process does. It prepares beside the others, and measures alone."""

import importlib
import traceback
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from .cases import Case, Json, NoFormError

MODULES = {"eager": "torch_eager", "compile": "torch_compile", "cupy": "cupy_forms"}
ERROR_CHARACTERS = 1500


def load(name: str) -> Any:
    """Late, so that a missing library is the error of the cells that need it."""
    return importlib.import_module(f".{name}", __package__)


@cache
def use_side_stream() -> None:
    """A graph cannot be captured on the default stream."""
    import torch

    torch.cuda.set_stream(torch.cuda.Stream())


def perform(step: str, peer: str, case: Case) -> Json:
    """Preparing compiles, so that measuring need not. Its outcome is empty if all went well."""
    use_side_stream()
    sets = load("buffers").operand_sets(case, case.buffer_sets if step == "measure" else 1)
    launch = load(MODULES[peer]).bind(case, sets)
    if step == "measure":
        outcome: Json = load("clock").measure(case, launch)
        return outcome
    if peer != "compile":  # Which tunes itself on its first run, and so needs an idle GPU.
        launch(0)
    return {}


def attempt(step: str, peer: str, case: Case) -> Json:
    try:
        return perform(step, peer, case)
    except NoFormError as reason:
        return {"skipped": str(reason)}
    except Exception as error:  # One peer's failure must not cost the other measurements.
        return {
            "error": f"{type(error).__name__}: {error}"[:ERROR_CHARACTERS],
            "traceback": "".join(traceback.format_tb(error.__traceback__))[-ERROR_CHARACTERS:],
            "is_fatal": step == "measure",  # A broken capture leaves PyTorch's generator unusable.
        }


def leave_gpu_idle(peer: str) -> None:
    import torch

    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
        if peer == "cupy":
            load(MODULES[peer]).release_memory()


def serve(pipe: Connection, peers: list[str]) -> None:
    for peer in peers:
        with suppress(Exception):  # It will recur, and be reported, with the peer's first case.
            load(MODULES[peer])
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            step, peer, case = pipe.recv()
            outcome = attempt(step, peer, case)
            try:
                with suppress(ImportError):
                    leave_gpu_idle(peer)
            except RuntimeError as error:  # The CUDA context is lost.
                outcome = {"error": outcome.get("error", str(error)), "is_fatal": True}
            pipe.send(outcome)
