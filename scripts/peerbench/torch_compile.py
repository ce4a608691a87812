"""Each op as torch.compile fuses it into one kernel, compiled for the shape."""

from dataclasses import replace

from . import torch_eager, torch_functions, torch_stages
from .cases import Case, NoFormError
from .expression import Translator
from .launcher import Launcher, dtype_name

HEAD = f"""{torch_functions.HEAD}
import torch._inductor.config

torch._inductor.config.compile_threads = 1  # No pool of compilers starts up beside the timing.
device = "cuda" if torch.cuda.is_available() else "cpu"
"""

RAND, RANDN = (f"torch.{name}({{shape}}, device=device)" for name in ("rand", "randn"))
# An op that is absent has no Triton form: torch.compile would call the eager kernel.
FORMULAS = {
    "add": "x + y",
    "sub": "x - y",
    "mul": "x * y",
    "div": "torch.div(x, y, rounding_mode={rounding})",
    "copy": "x",
    "fill": "torch.full({shape}, {alpha}, dtype=dtype, device=device)",
    "scale": "x * {alpha}",
    "triad": "x + y * {alpha}",
    "dropout": "dropped",
    "dropout_add": "dropped + y",
    "masked_scale": "x * mask * {scale}",
    "uniform": RAND + " * ({high} - {low}) + {low}",
    "normal": RANDN + " * {std} + {mean}",
    "log_normal": "exp(" + RANDN + " * {std} + {mean})",
    "exponential": "log1p(-" + RAND + ") * (-1 / {rate})",
    "bernoulli": RAND + " < {p}",
    "randint": "torch.randint({low}, {high}, {shape}, device=device)",
}


def function(case: Case) -> Launcher:
    if torch_stages.suits(case):
        return torch_stages.launcher(case, HEAD, is_compiled=True)
    if case.has_statements:
        return Launcher("torch", HEAD, torch_eager.statement_lines(case))
    if case.op == "expr":
        value = Translator(case, torch_functions.FUNCTIONS).expression()
    elif case.op in FORMULAS:
        value = case.fill_in(FORMULAS[case.op])
    else:
        raise NoFormError("it would call the eager kernel")

    lines, mask = [f"dtype = torch.{dtype_name(case.out.dtype)}"], ""
    if case.op.startswith("dropout"):
        lines.append(case.fill_in("dropped, mask = torch.native_dropout(x, {p}, True)"))
        mask = "mask"
    if not case.out.is_fresh:
        return Launcher("torch", HEAD, [*lines, f"out.copy_({value})", f"return {mask}"])
    order = case.out.order
    inverse = tuple(order.index(d) for d in range(len(order)))
    lines += [
        f"value = ({value}).to(dtype).expand({case.out.shape}).permute({order})",
        f"return value.clone(memory_format=torch.contiguous_format).permute({inverse}), {mask}",
    ]
    return Launcher("torch", HEAD, lines)


def launcher(case: Case) -> Launcher:
    return replace(function(case), decorator="@torch.compile(dynamic=False, fullgraph=True)")
