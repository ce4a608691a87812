"""A result of a gpuelem report, as the work that a peer must do."""

import math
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
    mode: str
    launches: int
    buffer_sets: int
    flushes: bool

    @property
    def is_random(self) -> bool:
        return self.op in RANDOM_OPS

    @property
    def drop_chance(self) -> float:
        return float(1 - self.params["keep"] if "keep" in self.params else self.params["p"])


def read_case(result: Json) -> Case:
    """Peers get the batch and the rotation that gpuelem chose, so the clocks are alike."""
    case, timing = result["case"], result.get("timing") or {}
    dtype, shape = result["dtype"], result["shape"]
    inputs = {name: read_tensor(d, dtype, shape) for name, d in case.get("inputs", {}).items()}
    if case.get("op") == "masked_scale":  # No peer has bit masks.
        inputs["mask"] = read_tensor({}, "bool", shape)
    mode = case.get("timing", "cold")
    return Case(
        id=result["id"],
        op=case.get("op", "expr"),
        expr=case.get("expr", ""),
        params=case.get("params", {}),
        inputs=inputs,
        out=read_tensor(case.get("out", {}), dtype, shape),
        stream=case.get("rng", {}).get("stream", "native"),
        mode=mode,
        launches=timing.get("launches_per_sample", 1),
        buffer_sets=timing.get("buffer_sets", 1),
        flushes=mode == "single" or "fits_cache" in timing.get("flags", []),
    )
