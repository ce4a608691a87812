"""Each op in CuPy: a ufunc, one fused ElementwiseKernel, or the Generator API."""

from .cases import Case, NoFormError
from .expression import Translator
from .launcher import Launcher, dtype_name

HEAD = "import cupy\n"
CALLS = {
    "add": "cupy.add(x, y, out=out)",
    "sub": "cupy.subtract(x, y, out=out)",
    "mul": "cupy.multiply(x, y, out=out)",
    "copy": 'cupy.copyto(out, x, casting="unsafe")',
    "fill": "out.fill({alpha})",
}
# Only where one call does the whole job. cuRAND's own kernels are the vendor peer.
SAMPLERS = {
    "randint": "generator.integers({low}, {high}, {shape}, dtype)",
    "binomial": 'generator.binomial(count.astype("int64"), prob, {shape}).astype(dtype)',
    "randperm": "cupy.random.permutation({shape}[0]).astype(dtype, copy=False)",
}
STANDARD_SAMPLERS = {
    "uniform": ("random", {"low": 0, "high": 1}),
    "normal": ("standard_normal", {"mean": 0, "std": 1}),
    "exponential": ("standard_exponential", {"rate": 1}),
}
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


def fused_kernel(case: Case) -> str:
    """Narrow floats compute in float and round once, as in gpuelem."""
    real = "double" if case.out.dtype == "f64" else "float" if case.out.is_float else "O"
    if case.op == "expr":
        formula = Translator(case, FUNCTIONS, call="peer_{}", constant="real({})").expression()
    elif case.op not in FORMULAS:
        raise NoFormError("it has no single kernel for this")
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
    return (
        f"cupy.ElementwiseKernel({parameters!r}, 'O out', {body!r}, 'peer', preamble={helpers!r})"
    )


def sampler(case: Case) -> str:
    if not case.out.is_fresh:
        raise NoFormError("its samplers write contiguous arrays only")
    method, params = STANDARD_SAMPLERS.get(case.op, (None, None))
    if case.params == params and case.out.dtype in ("f32", "f64"):
        return f"generator.{method}(size=out.shape, dtype=out.dtype, out=out)"
    if case.op not in SAMPLERS:
        raise NoFormError("it has no single sampler for this")
    return f"return {case.fill_in(SAMPLERS[case.op])}"


def launcher(case: Case) -> Launcher:
    if case.has_statements or (case.op == "expr" and not case.out.is_float):
        raise NoFormError("only one expression with a float result is translated")
    if case.is_random:
        dtype = dtype_name(case.out.dtype)
        head = f"{HEAD}generator = cupy.random.default_rng(0)\ndtype = {dtype!r}\n"
        return Launcher("cupy", head, [sampler(case)])
    # CuPy walks arrays in C order, so it does best when that is the output's order in memory.
    names = [*case.inputs, "out"]
    lines = [f"{n} = cupy.broadcast_to({n}, out.shape)" for n in case.inputs]
    lines += [f"{n} = {n}.transpose({case.out.order})" for n in names]
    if case.op in CALLS:
        return Launcher("cupy", HEAD, [*lines, case.fill_in(CALLS[case.op])])
    head = f"{HEAD}kernel = {fused_kernel(case)}\n"
    return Launcher("cupy", head, [*lines, f"kernel({', '.join(names)})"])
