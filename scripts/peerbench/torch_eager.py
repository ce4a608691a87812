"""Each op in eager PyTorch: the fewest kernels, writing in place wherever the API allows."""

from collections.abc import Callable

import torch
from torch.nn import functional

from .buffers import Operands
from .cases import Case
from .expression import portable_text

Form = Callable[[Case, Operands], object]

PLAIN_FUNCTIONS = "abs floor ceil sqrt rsqrt exp exp2 expm1 log log2 log1p sin cos tanh erf"
FUNCTIONS: dict[str, object] = {
    **{name: getattr(torch, name) for name in PLAIN_FUNCTIONS.split()},
    **{name: getattr(functional, name) for name in ("sigmoid", "relu", "gelu", "silu")},
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
}


def expression(case: Case) -> Callable[..., torch.Tensor]:
    source = f"lambda {', '.join(case.inputs)}: {portable_text(case, FUNCTIONS)}"
    function: Callable[..., torch.Tensor] = eval(source, dict(FUNCTIONS))
    return function


def rounding(x: torch.Tensor) -> str | None:
    return None if x.is_floating_point() else "trunc"


def dropout_add(case: Case, t: Operands) -> object:
    out, mask = torch.native_dropout(t["x"], case.drop_chance, True)
    return out.add_(t["y"]), mask


def normal(case: Case, t: Operands) -> object:
    if not case.inputs:
        return t["out"].normal_(case.params["mean"], case.params["std"])
    given = {**case.params, **t}
    return torch.normal(given["mean"], given["std"], out=t["out"])


def log_normal(case: Case, t: Operands) -> object:
    if not case.inputs:
        return t["out"].log_normal_(case.params["mean"], case.params["std"])
    return normal(case, t), t["out"].exp_()


FORMS: dict[str, Form] = {
    "add": lambda c, t: torch.add(t["x"], t["y"], out=t["out"]),
    "sub": lambda c, t: torch.sub(t["x"], t["y"], out=t["out"]),
    "mul": lambda c, t: torch.mul(t["x"], t["y"], out=t["out"]),
    "div": lambda c, t: torch.div(t["x"], t["y"], rounding_mode=rounding(t["x"]), out=t["out"]),
    "copy": lambda c, t: t["out"].copy_(t["x"]),
    "fill": lambda c, t: t["out"].fill_(c.params["alpha"]),
    "scale": lambda c, t: torch.mul(t["x"], c.params["alpha"], out=t["out"]),
    "triad": lambda c, t: torch.add(t["x"], t["y"], alpha=c.params["alpha"], out=t["out"]),
    "dropout": lambda c, t: torch.native_dropout(t["x"], c.drop_chance, True),
    "dropout_add": dropout_add,
    "masked_scale": lambda c, t: torch.ops.aten.native_dropout_backward(
        t["x"], t["mask"], c.params["scale"]
    ),
    "uniform": lambda c, t: t["out"].uniform_(c.params["low"], c.params["high"]),
    "normal": normal,
    "log_normal": log_normal,
    "exponential": lambda c, t: t["out"].exponential_(c.params["rate"]),
    "cauchy": lambda c, t: t["out"].cauchy_(c.params["median"], c.params["sigma"]),
    "geometric": lambda c, t: t["out"].geometric_(c.params["p"]),
    "bernoulli": lambda c, t: t["out"].bernoulli_(t["p"] if "p" in t else c.params["p"]),
    "binomial": lambda c, t: torch.binomial(t["count"], t["prob"]),
    "randint": lambda c, t: t["out"].random_(int(c.params["low"]), int(c.params["high"])),
    "random_bits": lambda c, t: t["out"].random_(torch.iinfo(t["out"].dtype).min, None),
    "randperm": lambda c, t: torch.randperm(t["out"].numel(), out=t["out"]),
}


def bind(case: Case, sets: list[Operands]) -> Callable[[int], object]:
    """A function that launches the case on one buffer set."""
    if case.op != "expr":
        return lambda k: FORMS[case.op](case, sets[k])
    function = expression(case)

    def launch(k: int) -> object:
        out, value = sets[k]["out"], function(*(sets[k][name] for name in case.inputs))
        is_done = (value.dtype, value.stride()) == (out.dtype, out.stride()) and case.out.is_fresh
        return value if is_done else out.copy_(value)

    return launch
