"""A trace as a config's case, and the `kernel` keys that call a function as the reference was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from .._errors import describe
from .adapter import PART
from .arguments import plain_float
from .domains import Domain
from .dtypes import saturates
from .example import Example, Names
from .indexes import row_major, slowest_first
from .nodes import FP8, TraceError, walk
from .placement import Placement, aligned_shape, axis_strides, part_axis
from .recording import dense_strides
from .sketch import Sketch, sketch
from .symbols import find_symbols, resized
from .text import Writer, formula

Json = dict[str, Any]


def layout_keys(shape: list[int], strides: list[int]) -> Json:
    long = slowest_first(shape, strides)
    dense = dense_strides(tuple(shape), tuple(strides))
    if any(strides[d] != dense[d] for d in long):
        return {"strides": strides}
    units = [d for d in range(len(shape)) if d not in long]
    return {} if long == sorted(long) else {"order": units + long}


def part_keys(own: Placement, traced: Sketch, shape: list[int], strides: list[int]) -> list[Json]:
    step, count = axis_strides(own)[part_axis(len(own.parts))], len(own.parts)
    shared = [stride * count for stride in row_major(shape)[:-1]] + [1]
    pairs = zip(shape, strides, shared, strict=True)
    shares_rows = len(shape) > 1 and all(n == 1 or a == b for n, a, b in pairs)
    if shares_rows and step == shape[-1] == traced.shape[-1]:
        length = f"shape[{len(traced.shape) - 1}]"
        offsets = [length if k == 1 else f"{k} * {length}" for k in range(1, count)]
        return [{}] + [{"alias": own.parts[0], "offset": offset} for offset in offsets]
    aliases: list[Json] = [{"alias": own.parts[0], "offset": k * step} for k in range(1, count)]
    return [{"strides": strides}, *aliases]


def describe_tensor(name: str, traced: Sketch) -> dict[str, Json]:
    own = traced.placements[name]
    keys: Json = {} if own.tensor.dtype == traced.dtype else {"dtype": own.tensor.dtype}
    is_output = any(statement.target.value == name for statement in traced.statements)
    if is_output and own.tensor.dtype in FP8 and not saturates(own.tensor.dtype):
        keys["overflow"] = "ieee"
    if own.position is None:
        extents = [
            n.value if n.op == "constant" else Writer(0).text(n) for n in traced.extents[name]
        ]
        layout = layout_keys(list(own.tensor.shape), list(own.tensor.strides))
        return {name: {**keys, "shape": extents, **layout}}
    shape = aligned_shape(own, traced.order)
    by_axis: dict[Any, int] = axis_strides(own)
    strides = [by_axis.get(axis, 0) for axis in traced.order[len(traced.order) - len(shape) :]]
    if shape != traced.shape or name in traced.repeated:
        keys["shape"] = shape
    if len(own.parts) == 1:
        return {name: keys | layout_keys(shape, strides)}
    layouts = part_keys(own, traced, shape, strides)
    return {part: keys | layout for part, layout in zip(own.parts, layouts, strict=True)}


@dataclass
class Trace:
    example: Example
    sketch: Sketch
    free: list[int | str]  # The dimensions and params that may vary.

    @property
    def params(self) -> dict[str, float]:
        used = {node.value for node in walk(self.sketch.roots()) if node.op == "text"}
        return {name: value for name, value in self.example.params.items() if name in used}

    def inputs(self) -> list[str]:
        statements = self.sketch.statements
        values = [node for s in statements for node in (*s.target.args, s.value)]
        read = {node.value for node in walk(values) if node.op == "load"}
        read |= {s.target.value for s in statements if s.scatters}
        return [name for name in self.sketch.placements if name in read]

    def assumptions(self, domains: dict[str, Domain]) -> list[str]:
        tables = [
            f"{name} has each column twice, as in the example" for name in self.example.tables
        ]
        return [f"{n} is {domains[n].reason}" for n in self.inputs() if n in domains] + tables

    def case(
        self, name: str, data: dict[str, Domain] | None = None, assumed: Sequence[str] = ()
    ) -> Json:
        """`data` stand in place of those that the formula needs, but for subscripts."""
        traced, needed = self.sketch, self.sketch.domains
        domains = needed | (data or {}) | {n: d for n, d in needed.items() if not d.bounds}
        inputs, outputs = dict[str, Json](), dict[str, Json]()
        for own in traced.placements:
            is_input = own in self.inputs()
            for part, keys in describe_tensor(own, traced).items():
                bounds = domains[own].bounds if own in domains and is_input else None
                (inputs if is_input else outputs)[part] = keys | (
                    {"range": list(bounds)} if bounds else {}
                )
        for statement in (s for s in traced.statements if s.is_zeroed):
            outputs[statement.target.value] = inputs.pop(statement.target.value) | {"zeroed": True}
        names = Names(traced.recording.names.taken | {"out"})
        said = "; ".join([*self.assumptions(domains), *assumed])
        case = {
            "name": name,
            "description": said and f"Assumed: {said}.",
            "expr": formula(traced.statements, len(traced.shape), traced.names, names),
            "dtype": traced.dtype,
            "shape": traced.shape,
            "params": self.params,
            "inputs": {name: keys for name, keys in inputs.items() if keys},
            "out": outputs.pop("out", {}),
            "outputs": outputs,
            "accuracy": "eager" if traced.rounds else "",
        }
        return {key: value for key, value in case.items() if value or key == "shape"}

    def dimensions(self, own: Placement) -> list[list[int]] | None:
        """Those of the case that make up each of the tensor's."""
        order = self.sketch.order
        return own.position and [  # type: ignore[return-value]
            [order.index(axis) if axis in order else PART for axis in index.axes()]
            for index in own.position
        ]

    def kernel(self, takes_outputs: bool = False) -> Json:
        """adapter.py reads `call`."""
        example, recording, placements = self.example, self.sketch.recording, self.sketch.placements
        passed = [name for name in placements if name in recording.inputs or takes_outputs]
        takes = [part for name in passed for part in placements[name].parts or [name]]
        made = [*recording.returns, *recording.gradients.values()]
        state = {path: name for path, name in example.state.items() if name in placements}
        constants = {n: plain_float(v) for n, v in example.params.items() if n not in self.params}
        for name, tensor in recording.inputs.items():
            if name not in placements and name not in example.state.values():
                constants[name] = {"zeros": {"shape": tensor.shape, "dtype": tensor.dtype}}
        call = {
            "takes": [*takes, *self.params],
            "dimensions": {name: self.dimensions(own) for name, own in placements.items()},
            "parts": {name: own.parts for name, own in placements.items() if len(own.parts) > 1},
            "e8m0": [name for name, own in placements.items() if own.tensor.dtype == "f8e8m0"],
            "constants": constants,
            "args": example.args + [{"name": name} for name in made if takes_outputs],
            "kwargs": example.kwargs,
            "state": state,
            "returns": [] if takes_outputs else recording.returns,
            "keys": recording.keys,
            "views": recording.views,
            "seeds": recording.seeds,
            "gradients": recording.gradients,
        }
        shape = self.sketch.shape
        limits = [None if k in self.free or n == 1 else n for k, n in enumerate(shape)]
        return {
            "args": [*call["takes"], *(f"shape[{k}]" for k in range(len(shape)))],
            "call": {key: value for key, value in call.items() if value},
            "requires": {"min_shape": limits, "max_shape": limits} if any(limits) else {},
        } | ({"returns": names} if (names := [n for n in made if n and n not in passed]) else {})

    def smaller(self, most: int) -> "Trace":
        """With about that many elements, as far as its sizes may vary."""
        extents = {k: self.sketch.shape[k] for k in self.free if isinstance(k, int)}
        count = prod(self.sketch.shape)
        while extents and count > most and extents[k := max(extents, key=extents.__getitem__)] > 8:
            count = count // extents[k] * (extents[k] // 2)
            extents[k] //= 2
        if count == prod(self.sketch.shape):
            return self
        return trace_example(resized(self.example, self.sketch, extents))


def trace_example(example: Example) -> Trace:
    try:
        base = sketch(example)
        if not example.checks_state and set(base.placements) & base.recording.unchecked:
            return trace_example(replace(example, checks_state=True))
        return Trace(example, *find_symbols(example, base))
    except RecursionError:
        raise TraceError("the reference is too long to be stated as one formula") from None
    except TraceError:
        raise
    except Exception as error:
        raise TraceError(f"the reference fails on fake tensors: {describe(error)}") from error
