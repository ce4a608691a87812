"""What a worker process does. It prepares beside the others, and measures alone."""

import gc
import importlib
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import torch

from . import clock
from .buffers import operand_sets
from .cases import Case, Json, NoFormError

MODULES = {"eager": "torch_eager", "compile": "torch_compile", "cupy": "cupy_forms"}


@cache
def use_side_stream() -> None:
    """A graph cannot be captured on the default stream."""
    torch.cuda.set_stream(torch.cuda.Stream())


def module_of(peer: str) -> Any:
    return importlib.import_module(f".{MODULES[peer]}", __package__)


def attempt(peer: str, case: Case, action: Callable[[], Json]) -> Json:
    try:
        use_side_stream()
        outcome = action()
    except NoFormError as reason:
        outcome = {"skipped": str(reason)}
    except Exception as error:  # One peer's failure must not cost the other measurements.
        outcome = {"error": f"{type(error).__name__}: {error}"[:2000]}
        gc.collect()
    if not torch.cuda.is_initialized():
        return outcome
    try:
        torch.cuda.synchronize()
        if "peerbench.cupy_forms" in sys.modules:
            module_of("cupy").release_memory()
        torch.cuda.empty_cache()
    except RuntimeError as error:  # The context is lost; the parent starts another worker.
        print(f"{case.id}: {peer}: {outcome.get('error', error)}", file=sys.stderr, flush=True)
        os._exit(1)
    return outcome


def prepare(peer: str, case: Case) -> Json:
    """Compiles, so that measuring need not. Empty when all went well."""

    def action() -> Json:
        launch = module_of(peer).bind(case, operand_sets(case, 1))
        if peer == "cupy":
            launch(0)
        return {}

    return attempt(peer, case, action)


def measure(peer: str, case: Case) -> Json:
    def action() -> Json:
        launch = module_of(peer).bind(case, operand_sets(case, case.buffer_sets))
        return clock.measure(case, launch)

    return attempt(peer, case, action)
