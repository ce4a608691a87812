"""Each op in CuPy: a ufunc, one fused ElementwiseKernel, or the Generator API."""

from collections.abc import Callable
from functools import cache
from typing import Any

import cupy
import numpy as np
import torch

from .buffers import Operands
from .cases import Case, NoFormError
from .expression import portable_text

Arrays = dict[str, Any]

UFUNCS = {"add": cupy.add, "sub": cupy.subtract, "mul": cupy.multiply}
FORMULAS = {
    "div": "x / y",  # CuPy's own integer division rounds down.
    "scale": "{alpha} * x",
    "triad": "x + {alpha} * y",
    "masked_scale": "x * mask * {scale}",
}
FUNCTIONS = {
    **{name: f"::{name}(v)" for name in ("sqrt", "rsqrt", "exp", "log", "sin", "cos", "tanh")},
    "sigmoid": "1 / (1 + ::exp(-v))",
    "silu": "v / (1 + ::exp(-v))",
    "relu": "v > 0 ? v : 0",
    "gelu": "v * real(0.5) * (1 + ::erf(v * real(0.7071067811865476)))",
}


def view(tensor: torch.Tensor) -> Any:
    name = str(tensor.dtype).removeprefix("torch.")
    if name == "bfloat16":
        import ml_dtypes  # noqa: F401 (Importing it teaches NumPy the name.)
    storage = tensor.untyped_storage()
    memory = cupy.cuda.UnownedMemory(
        storage.data_ptr(), storage.nbytes(), tensor, tensor.get_device()
    )
    strides = tuple(stride * tensor.itemsize for stride in tensor.stride())
    pointer = cupy.cuda.MemoryPointer(memory, tensor.data_ptr() - storage.data_ptr())
    return cupy.ndarray(tuple(tensor.shape), np.dtype(name), pointer, strides)


def fused_kernel(case: Case) -> Any:
    """Narrow floats compute in float and round once, as in gpuelem."""
    real = "double" if case.out.dtype == "f64" else "float" if case.out.is_float else "O"
    if case.op == "expr":
        formula = portable_text(case, FUNCTIONS, call="peer_{}", constant="real({})")
    else:
        formula = FORMULAS[case.op].format(**{k: f"real({v})" for k, v in case.params.items()})
    loads = "".join(f"real {name} = real({name}_in); " for name in case.inputs)
    helpers = "".join(
        f"template <class real> __device__ real peer_{name}(real v) {{ return {body}; }}\n"
        for name, body in FUNCTIONS.items()
        if f"peer_{name}(" in formula
    )
    parameters = ", ".join(f"{'ABCDEFGH'[k]} {name}_in" for k, name in enumerate(case.inputs))
    body = f"typedef {real} real; {loads}out = O({formula});"
    return cupy.ElementwiseKernel(parameters, "O out", body, "peer", preamble=helpers)


def sampler(case: Case) -> Callable[[Arrays], object]:
    """Only where one call does the whole job. cuRAND's own kernels are the vendor peer."""
    generator, params = cupy.random.default_rng(0), case.params
    standard = {
        "uniform": (generator.random, {"low": 0, "high": 1}),
        "normal": (generator.standard_normal, {"mean": 0, "std": 1}),
        "exponential": (generator.standard_exponential, {"rate": 1}),
    }
    if not case.out.is_fresh:
        raise NoFormError("its samplers write contiguous arrays only")
    if case.op in standard and case.out.dtype in ("f32", "f64") and not case.inputs:
        method, standard_params = standard[case.op]
        if params == standard_params:
            return lambda a: method(size=a["out"].shape, dtype=a["out"].dtype, out=a["out"])
    if case.op == "randint":
        low, high = int(params["low"]), int(params["high"])
        return lambda a: generator.integers(low, high, a["out"].shape, a["out"].dtype)
    if case.op == "binomial":
        return lambda a: generator.binomial(a["count"].astype(np.int64), a["prob"], a["out"].shape)
    if case.op == "randperm":
        return lambda a: cupy.random.permutation(a["out"].size)
    raise NoFormError("it has no single sampler for this")


def form(case: Case) -> Callable[[Arrays], object]:
    if case.is_random:
        return sampler(case)
    if case.op in UFUNCS:
        return lambda a: UFUNCS[case.op](a["x"], a["y"], out=a["out"])
    if case.op == "copy":
        return lambda a: cupy.copyto(a["out"], a["x"], casting="unsafe")
    if case.op == "fill":
        return lambda a: a["out"].fill(case.params["alpha"])
    kernel = fused_kernel(case)
    return lambda a: kernel(*(a[name] for name in case.inputs), a["out"])


@cache
def torch_stream() -> Any:
    return cupy.cuda.Stream.from_external(torch.cuda.current_stream())


def bind(case: Case, sets: list[Operands]) -> Callable[[int], object]:
    """A function that launches the case on one buffer set, in PyTorch's current stream."""
    torch_stream().use()
    function = form(case)
    # CuPy walks arrays in C order, so it does best when that is the output's order in memory.
    order = case.out.order
    arrays = [
        {name: view(t.expand(case.out.shape).permute(order)) for name, t in operands.items()}
        for operands in sets
    ]
    return lambda k: function(arrays[k])


def release_memory() -> None:
    cupy.get_default_memory_pool().free_all_blocks()
