"""A result of a gpuelem report, as the work that a peer must do."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

ITEM_BYTES = {
    **dict.fromkeys(["f64", "i64", "u64"], 8),
    **dict.fromkeys(["f32", "i32", "u32"], 4),
    **dict.fromkeys(["f16", "bf16", "i16", "u16"], 2),
    **dict.fromkeys(["f8e4m3", "f8e5m2", "f8e8m0", "i8", "u8", "bool"], 1),
}
RANDOM_OPS = frozenset(
    {"dropout", "dropout_add", "uniform", "normal", "log_normal", "exponential", "cauchy"}
    | {"geometric", "bernoulli", "binomial", "randint", "random_bits", "randperm"}
)
REDUCTIONS = ("sum", "mean", "amax", "amin", "softmax", "log_softmax", "logsumexp")
# A report's case describes only the inputs that are off their defaults.
DEFAULT_INPUTS = {
    **dict.fromkeys(["add", "sub", "mul", "div", "triad", "dropout_add"], ("x", "y")),
    **dict.fromkeys(["copy", "scale", "dropout", "softmax"], ("x",)),
    "dot": ("x", "y"),
    "rmsnorm": ("x", "weight"),
    "layernorm": ("x", "weight", "bias"),
    "masked_scale": ("x", "mask"),
    "binomial": ("count", "prob"),
}


class NoFormError(Exception):
    """The peer has no way to run this case."""


def strides_in_order(shape: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    """Dense strides, given the dimensions from slowest to fastest."""
    strides, stride = [0] * len(shape), 1
    for dimension in reversed(order):
        strides[dimension] = stride
        stride *= shape[dimension]
    return tuple(strides)


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    is_alias: bool
    is_swizzled: bool
    block: tuple[int, ...]  # Along the last axes; empty for none.

    @property
    def is_float(self) -> bool:
        return self.dtype.startswith(("f", "bf"))

    @property
    def span(self) -> int:
        return 1 + sum(abs(s) * (e - 1) for s, e in zip(self.strides, self.shape, strict=True))

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(sorted(range(len(self.shape)), key=lambda d: (-self.strides[d], d)))

    @property
    def is_fresh(self) -> bool:
        """Laid out as a newly allocated tensor could be."""
        return self.offset == 0 and self.span == math.prod(self.shape) and not self.is_alias

    @property
    def is_contiguous(self) -> bool:
        return self.is_fresh and self.strides == strides_in_order(
            self.shape, range(len(self.shape))
        )


def lengths_of(block: int | Sequence[int]) -> tuple[int, ...]:
    return (block,) if isinstance(block, int) else tuple(block)


def read_tensor(description: Json, dtype: str, shape: Sequence[int]) -> Tensor:
    shape = tuple(description.get("shape", shape))
    order = description.get("order", "c")
    is_swizzled = order == "swizzle128x4"
    if isinstance(order, str):
        order = range(len(shape))[:: -1 if order == "f" else 1]
    strides = tuple(description.get("strides") or strides_in_order(shape, order))
    offset = description.get("offset", 0)
    if not all(isinstance(value, int) for value in (offset, *strides)):
        raise NoFormError("expressions in layouts are not translated")
    dtype, block = description.get("dtype", dtype), lengths_of(description.get("block", ()))
    return Tensor(dtype, shape, strides, offset, "alias" in description, is_swizzled, block)


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    shape: tuple[int, ...]
    expr: str
    params: Json
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    stream: str

    @property
    def out(self) -> Tensor:
        return self.outputs["out"]

    @property
    def has_statements(self) -> bool:
        return bool(assigned_names(self.expr))

    @property
    def has_stages(self) -> bool:
        """Whether its formula has reductions, subscripts or blocks."""
        has_blocks = any(tensor.block for tensor in self.inputs.values())
        return has_blocks or bool(re.search(rf"\b({'|'.join(REDUCTIONS)})\s*\(|\[", self.expr))

    @property
    def is_random(self) -> bool:
        return self.op in RANDOM_OPS

    def fill_in(self, form: str) -> str:
        """Replaces each {param} with its value, or with its name where it is a tensor."""
        values = {**self.params, **{name: name for name in self.inputs}}
        if "keep" in values:
            values["p"] = 1 - values["keep"]
        rounding = None if self.out.is_float else "trunc"
        return form.format(**values, shape=self.out.shape, rounding=repr(rounding))


def assigned_names(expr: str) -> list[str]:
    return re.findall(r"(?:^|;)\s*(\w+)\s*(?:\[[^;]*\]\s*\+?)?=(?!=)", expr)


def input_descriptions(op: str, case: Json) -> dict[str, Json]:
    if op == "expr":
        names, others = [], {"i", "n", "index", "all", *case.get("params", {})}
        for statement in case["expr"].split(";"):
            read = re.findall(r"\b[A-Za-z_]\w*\b(?!\s*(?:\(|=(?!=)))", statement)
            names += [name for name in read if name not in others]
            others.update(assigned_names(statement))
    else:
        names = list(DEFAULT_INPUTS.get(op, ()))
    return {name: {} for name in names} | dict(case.get("inputs", {}))


def read_case(result: Json) -> Case:
    case, dtype, shape = result["case"], result["dtype"], result["shape"]
    op = "expr" if "expr" in case else result["op"]
    inputs = {n: read_tensor(d, dtype, shape) for n, d in input_descriptions(op, case).items()}
    assigned = assigned_names(case.get("expr", ""))
    outputs = {n: read_tensor(d, dtype, shape) for n, d in case.get("outputs", {}).items()}
    outputs |= {name: inputs[name] for name in assigned if name in inputs}
    if "out" in assigned or not assigned_names(case.get("expr", "").split(";")[-1]):
        outputs["out"] = read_tensor(case.get("out", {}), dtype, shape)
    return Case(
        op=op,
        dtype=dtype,
        shape=tuple(shape),
        expr=case.get("expr", ""),
        params=case.get("params", {}),
        inputs=inputs,
        outputs=outputs,
        stream=case.get("rng", {}).get("stream", "native"),
    )
