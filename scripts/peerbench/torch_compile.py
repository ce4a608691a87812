"""Each op as torch.compile fuses it into one kernel, compiled for the shape."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
import torch._dynamo
import torch._inductor.compile_fx  # Slow to import, so done while gpuelem runs.
import torch._inductor.config

from .buffers import Operands
from .cases import Case, NoFormError
from .torch_eager import expression, rounding

Formula = Callable[[Case, Operands], torch.Tensor]

torch._dynamo.config.recompile_limit = 4096  # Every case compiles the same Python function.
torch._dynamo.config.accumulated_recompile_limit = 4096
torch._inductor.config.compile_threads = 1  # The worker processes are the parallelism.


def draw(sampler: Callable[..., torch.Tensor], t: Operands) -> torch.Tensor:
    return sampler(t["out"].shape, device=t["out"].device)


def normal(case: Case, t: Operands) -> torch.Tensor:
    mean, std = (t[name] if name in t else case.params[name] for name in ("mean", "std"))
    return draw(torch.randn, t) * std + mean


# An op that is absent has no Triton form: torch.compile would call the eager kernel.
FORMULAS: dict[str, Formula] = {
    "add": lambda c, t: t["x"] + t["y"],
    "sub": lambda c, t: t["x"] - t["y"],
    "mul": lambda c, t: t["x"] * t["y"],
    "div": lambda c, t: torch.div(t["x"], t["y"], rounding_mode=rounding(t["x"])),
    "copy": lambda c, t: t["x"],
    "fill": lambda c, t: torch.full_like(t["out"], c.params["alpha"]),
    "scale": lambda c, t: t["x"] * c.params["alpha"],
    "triad": lambda c, t: t["x"] + t["y"] * c.params["alpha"],
    "masked_scale": lambda c, t: t["x"] * t["mask"] * c.params["scale"],
    "uniform": lambda c, t: (
        draw(torch.rand, t) * (c.params["high"] - c.params["low"]) + c.params["low"]
    ),
    "normal": normal,
    "log_normal": lambda c, t: normal(c, t).exp(),
    "exponential": lambda c, t: torch.log1p(-draw(torch.rand, t)) * (-1 / c.params["rate"]),
    "bernoulli": lambda c, t: draw(torch.rand, t) < (t["p"] if "p" in t else c.params["p"]),
    "randint": lambda c, t: torch.randint(
        int(c.params["low"]), int(c.params["high"]), t["out"].shape, device=t["out"].device
    ),
}


def whole_function(case: Case) -> Callable[[Operands], object]:
    order, is_fresh = case.out.order, case.out.is_fresh

    def deliver(value: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
        if not is_fresh:
            return out.copy_(value)
        in_memory_order = value.to(out.dtype).expand(out.shape).permute(order)
        return in_memory_order.clone(memory_format=torch.contiguous_format)

    def dropout(t: Operands) -> object:
        value, mask = torch.native_dropout(t["x"], case.drop_chance, True)
        return deliver(value + t["y"] if "y" in t else value, t["out"]), mask

    if case.op in ("dropout", "dropout_add"):
        return dropout
    if case.op == "expr":
        function = expression(case)
        return lambda t: deliver(function(*[t[name] for name in case.inputs]), t["out"])
    if case.op not in FORMULAS:
        raise NoFormError("it would call the eager kernel")
    formula = FORMULAS[case.op]
    return lambda t: deliver(formula(case, t), t["out"])


class HeldBackError(Exception):
    """Leaves a compiled function just before its kernels would start."""


class Compiled:
    """Inductor picks a kernel's launch shape by timing its first run. That run must wait for an
    idle GPU, so compiling, which many processes do at once, stops short of it."""

    def __init__(self, case: Case, operands: Operands):
        self.may_run = False
        self.function = torch.compile(
            whole_function(case), backend=self.inductor, dynamic=False, fullgraph=True
        )
        with suppress(HeldBackError):
            self.function(operands)
        self.may_run = True

    def inductor(self, graph: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> Any:
        kernels = torch._dynamo.lookup_backend("inductor")(graph, inputs)

        def run(*arguments: torch.Tensor) -> object:
            if not self.may_run:
                raise HeldBackError
            return kernels(*arguments)

        return run


compiled: dict[str, Compiled] = {}


def bind(case: Case, sets: list[Operands]) -> Callable[[int], object]:
    """A function that launches the case on one buffer set."""
    if case.id not in compiled:
        compiled[case.id] = Compiled(case, sets[0])
    function = compiled[case.id].function
    return lambda k: function(sets[k])
