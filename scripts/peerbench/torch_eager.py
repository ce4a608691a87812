"""Each op in eager PyTorch: the fewest kernels, writing in place wherever the API allows."""

from . import torch_stages
from .cases import ITEM_BYTES, Case
from .expression import Translator
from .launcher import Launcher, dtype_name
from .torch_functions import FUNCTIONS, HEAD

FORMS = {
    "add": "torch.add(x, y, out=out)",
    "sub": "torch.sub(x, y, out=out)",
    "mul": "torch.mul(x, y, out=out)",
    "div": "torch.div(x, y, rounding_mode={rounding}, out=out)",
    "copy": "out.copy_(x)",
    "fill": "out.fill_({alpha})",
    "scale": "torch.mul(x, {alpha}, out=out)",
    "triad": "torch.add(x, y, alpha={alpha}, out=out)",
    "dropout": "torch.native_dropout(x, {p}, True)",
    "dropout_add": "(dropped := torch.native_dropout(x, {p}, True))[0].add_(y), dropped[1]",
    "masked_scale": "torch.ops.aten.native_dropout_backward(x, mask, {scale})",
    "uniform": "out.uniform_({low}, {high})",
    "normal": "out.normal_({mean}, {std})",
    "log_normal": "out.log_normal_({mean}, {std})",
    "exponential": "out.exponential_({rate})",
    "cauchy": "out.cauchy_({median}, {sigma})",
    "geometric": "out.geometric_({p})",
    "bernoulli": "out.bernoulli_({p})",
    "binomial": "torch.binomial(count, prob)",
    "randint": "out.random_({low}, {high})",
    "random_bits": "out.random_(torch.iinfo(out.dtype).min, None)",
    "randperm": "torch.randperm(out.numel(), out=out)",
}
FORMS_WITH_TENSOR_PARAMS = {
    "normal": "torch.normal({mean}, {std}, out=out)",
    "log_normal": "torch.normal({mean}, {std}, out=out).exp_()",
}


def widenings(case: Case) -> list[str]:
    """PyTorch would round `0.1 * g` to a narrow g's own dtype, so such an input is widened."""
    wide = "f64" if case.dtype == "f64" else "f32"
    return [
        f"{name} = {name}.to(torch.{dtype_name(wide)})"
        for name, tensor in case.inputs.items()
        if tensor.is_float
        and name not in case.outputs
        and tensor.dtype != case.dtype
        and ITEM_BYTES[tensor.dtype] < ITEM_BYTES[wide]
    ]


def expression_lines(case: Case) -> list[str]:
    """The value is copied only if it has another dtype or layout than the case asks for."""
    value = Translator(case, FUNCTIONS).expression()
    if not case.out.is_fresh:
        return [*widenings(case), f"out.copy_({value})"]
    dtype, strides = f"torch.{dtype_name(case.out.dtype)}", case.out.strides
    return [
        *widenings(case),
        f"value = {value}",
        f"if (value.dtype, value.stride()) == ({dtype}, {strides}):",
        "    return value",
        f"return value.new_empty_strided({case.out.shape}, {strides}, dtype={dtype}).copy_(value)",
    ]


def statement_lines(case: Case) -> list[str]:
    stores = [f"{name}.copy_(new_{name})" for name in case.outputs]
    return [*widenings(case), *Translator(case, FUNCTIONS).statements(), *stores]


def launcher(case: Case) -> Launcher:
    if torch_stages.suits(case):
        return torch_stages.launcher(case, HEAD, is_compiled=False)
    if case.has_statements:
        return Launcher("torch", HEAD, statement_lines(case))
    if case.op == "expr":
        return Launcher("torch", HEAD, expression_lines(case))
    forms = FORMS | FORMS_WITH_TENSOR_PARAMS if case.inputs else FORMS
    return Launcher("torch", HEAD, [f"return {case.fill_in(forms[case.op])}"])
