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
    **dict.fromkeys(["f8e4m3", "f8e5m2", "i8", "u8", "bool"], 1),
}
RANDOM_OPS = frozenset(
    {"dropout", "dropout_add", "uniform", "normal", "log_normal", "exponential", "cauchy"}
    | {"geometric", "bernoulli", "binomial", "randint", "random_bits", "randperm"}
)
# A report's case describes only the inputs that are off these defaults.
DEFAULT_INPUTS: dict[str, dict[str, Json]] = {
    **{op: {"x": {}, "y": {}} for op in ("add", "sub", "mul", "div", "triad", "dropout_add")},
    **{op: {"x": {}} for op in ("copy", "scale", "dropout", "masked_scale")},
    "binomial": {"count": {"range": [0, 200], "is_whole": True}, "prob": {"range": [0, 1]}},
}
OPTIONAL_INPUTS: dict[tuple[str, str], Json] = {
    ("normal", "std"): {"range": [0.25, 2]},
    ("log_normal", "std"): {"range": [0.25, 2]},
    ("bernoulli", "p"): {"range": [0, 1]},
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
    description: Json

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
        return self.offset == 0 and self.span == math.prod(self.shape)


def read_tensor(description: Json, dtype: str, shape: Sequence[int]) -> Tensor:
    shape = tuple(description.get("shape", shape))
    order = description.get("order", "c")
    if isinstance(order, str):
        order = range(len(shape))[:: 1 if order == "c" else -1]
    strides = tuple(description.get("strides") or strides_in_order(shape, order))
    offset = description.get("offset", 0)
    if not all(isinstance(value, int) for value in (offset, *strides)):
        raise NoFormError("expressions in layouts are not translated")
    return Tensor(description.get("dtype", dtype), shape, strides, offset, description)


@dataclass(frozen=True)
class Case:
    id: str
    op: str
    expr: str
    params: Json
    inputs: dict[str, Tensor]
    out: Tensor
    stream: str
    launches: int
    buffer_sets: int
    flushes: bool

    @property
    def is_random(self) -> bool:
        return self.op in RANDOM_OPS

    @property
    def drop_chance(self) -> float:
        return float(1 - self.params["keep"] if "keep" in self.params else self.params["p"])


def input_descriptions(op: str, case: Json) -> dict[str, Json]:
    if op == "expr":
        names = re.findall(r"\b[A-Za-z_]\w*\b(?!\s*\()", case["expr"])
        others = {"i", "n", *case.get("params", {})}
        inputs: dict[str, Json] = {name: {} for name in names if name not in others}
    else:
        inputs = dict(DEFAULT_INPUTS.get(op, {}))
    for name, given in case.get("inputs", {}).items():
        inputs[name] = {**inputs.get(name, OPTIONAL_INPUTS.get((op, name), {})), **given}
    if op == "masked_scale":  # No peer has bit masks.
        inputs["mask"] = {"dtype": "bool"}
    return inputs


def read_case(result: Json) -> Case:
    """Peers get the batch and the rotation that gpuelem chose, so the clocks are alike."""
    case, timing = result["case"], result.get("timing") or {}
    dtype, shape = result["dtype"], result["shape"]
    op = "expr" if "expr" in case else result["op"]
    inputs = {n: read_tensor(d, dtype, shape) for n, d in input_descriptions(op, case).items()}
    return Case(
        id=result["id"],
        op=op,
        expr=case.get("expr", ""),
        params=case.get("params", {}),
        inputs=inputs,
        out=read_tensor(case.get("out", {}), dtype, shape),
        stream=case.get("rng", {}).get("stream", "native"),
        launches=timing.get("launches_per_sample", 1),
        buffer_sets=timing.get("buffer_sets", 1),
        flushes=case.get("timing") == "single" or "fits_cache" in timing.get("flags", []),
    )
