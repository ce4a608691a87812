"""Follows the ATen ops that a function runs on fake tensors, and keeps each storage's contents as
a Value. This is the layer on which make_fx is built. Here the user's frame is still at hand, with
its line and its names, and strides say what every view and in-place update means."""

import inspect
import linecache
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch._subclasses import fake_tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from .._modules import is_platform
from . import complex_ops, decompositions, operations, pointwise
from .call import Call
from .dtypes import convert, dtype_name
from .indexes import Position
from .nodes import NARROW, Node, TraceError, constant, is_float
from .operations import Result
from .values import Lowering, Storage, Value, View, refusal

Tensor = Any

MOST_CONSTANTS = 64
MOST_OPS = 5000  # Far more than a formula holds, and some seconds' worth.
DATA_DEPENDENT = (fake_tensor.DataDependentOutputException, fake_tensor.DynamicOutputShapeException)
# PyTorch decomposes some of these, into far more work than the op is.
KINDS = {
    **dict.fromkeys(("mm", "addmm", "baddbmm", "mv", "addmv"), "a matrix product"),
    **dict.fromkeys(("cumsum", "cumprod", "logcumsumexp"), "a scan"),
    "_scaled_dot_product_flash_attention_for_cpu": "attention",
}


def users_frame() -> FrameType | None:
    """The innermost, within the function that is being recorded."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not Recorder.run.__code__:
        if not is_platform(frame.f_globals.get("__name__", ""), frame.f_code.co_filename):
            return frame
        frame = frame.f_back
    return None


def place_of(frame: FrameType | None) -> str:
    if not frame:
        return ""
    file, line = frame.f_code.co_filename, frame.f_lineno
    return f"\n  at {file}:{line}: {linecache.getline(file, line).strip()}".removesuffix(": ")


def view_of(tensor: Tensor) -> View:
    return View(tuple(tensor.shape), tuple(tensor.stride()), tensor.storage_offset())


def storage_key(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def is_fake(tensor: Tensor) -> bool:
    return isinstance(tensor, fake_tensor.FakeTensor)


def is_complex(value: Any) -> bool:
    return bool(torch.is_tensor(value) and value.is_complex())


class OnTheHost(TorchFunctionMode):  # type: ignore[misc]
    """Gives one trace with a GPU and without. For CUDA, PyTorch would pick cuDNN's ops."""

    def __torch_function__(
        self, function: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if function is torch.Tensor.cuda:
            return args[0]
        if function is torch.Tensor.to:
            args = ["cpu" if isinstance(arg, (str, torch.device)) else arg for arg in args]
        if kwargs.get("device") is not None:
            kwargs["device"] = "cpu"
        return function(*args, **kwargs)


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.rules = dict(operations.RULES)
        self.storages: dict[int, Storage] = {}
        self.kept: list[Tensor] = []  # So that no storage's key is used again.
        self.frames: dict[FrameType, None] = {}
        self.calls = self.depth = 0
        self.outermost: object = None  # The op that is being decomposed, which the user knows.
        self.computes_narrow = False  # Some arithmetic gave f16 or bf16.

    @contextmanager
    def active(self) -> Iterator[None]:
        # Fake tensors log each error that they raise.
        was_quiet, fake_tensor.log.disabled = fake_tensor.log.disabled, True
        try:
            with (
                torch.inference_mode(False),
                fake_tensor.FakeTensorMode(allow_non_fake_inputs=True),
                OnTheHost(),
                self,
            ):
                yield
        finally:
            fake_tensor.log.disabled = was_quiet

    def run(self, function: Callable[[], Any]) -> Any:
        returned = function()
        for frame in self.frames:
            self.note_names(frame)
        return returned

    def bind(self, tensor: Tensor, value: Value) -> Tensor:
        self.kept.append(tensor)
        self.storages[storage_key(tensor)] = Storage(value, view_of(tensor))
        return tensor

    def read(self, tensor: Tensor, place: str = "") -> Value:
        if not is_fake(tensor):
            return self.constants(tensor, place)
        storage, dtype = self.storages[storage_key(tensor)], dtype_name(tensor.dtype)
        if storage.value.dtype != dtype:
            return refusal(tensor.shape, dtype, f"a view as another dtype cannot be stated{place}")
        return storage.read(view_of(tensor))

    def constants(self, tensor: Tensor, place: str) -> Value:
        dtype = dtype_name(tensor.dtype)
        if tensor.numel() > MOST_CONSTANTS or tensor.is_meta:
            message = (
                f"a tensor of shape {list(tensor.shape)} is neither an argument nor a parameter or "
                f"buffer of the reference: make it one{place}"
            )
            return refusal(tensor.shape, dtype, message)
        with _disable_current_modes():
            return operations.table(tensor.shape, dtype, tensor.detach().flatten().tolist())

    def faked(self, tensor: Tensor, place: str) -> Tensor:
        if is_fake(tensor):
            if storage_key(tensor) not in self.storages and not self.depth:
                raise TraceError(f"the reference keeps a tensor from one call to the next{place}")
            return tensor
        return self.bind(
            torch.empty(tensor.shape, dtype=tensor.dtype), self.constants(tensor, place)
        )

    def note_names(self, frame: FrameType) -> None:
        for name, tensor in frame.f_locals.items():
            storage = self.storages.get(storage_key(tensor)) if is_fake(tensor) else None
            if storage and not storage.value.name and view_of(tensor).is_like(storage.view):
                storage.value.name = name

    def __torch_dispatch__(self, op: Any, types: object, args: Any = (), kwargs: Any = None) -> Any:
        if op.namespace == "prim":  # Such as a question for the device.
            return op(*args, **(kwargs or {}))
        with self:  # Inside a decomposition, autograd does not expand `to` or `reshape` for us.
            returned = op.decompose(*args, **(kwargs or {})) if self.depth else NotImplemented
        if returned is not NotImplemented:
            return returned
        frame = users_frame()
        place = place_of(frame)
        if frame and not self.depth:
            self.frames[frame] = None
            self.note_names(frame)
        if op is torch.ops.aten.lift_fresh.default and not is_fake(args[0]):
            return self.bind(op(*args), self.constants(args[0], place))
        args, kwargs = tree_map_only(
            torch.Tensor, lambda tensor: self.faked(tensor, place), (args, kwargs or {})
        )
        try:
            returned = op(*args, **kwargs)
        except DATA_DEPENDENT:
            raise TraceError(
                f"a branch, a number or a size that depends on the data ({op}){place}"
            ) from None
        except fake_tensor.UnsupportedOperatorException:
            raise TraceError(f"{op} cannot be stated as a formula{place}") from None
        if self.calls > MOST_OPS:
            raise TraceError(
                f"the reference runs over {MOST_OPS} ops, too many for a formula{place}"
            )
        call = Call.of(op, args, kwargs, place)
        self.outermost = self.outermost if self.depth else op.overloadpacket
        results = call.written or [t for t in tree_leaves(returned) if isinstance(t, torch.Tensor)]
        call.is_complex = any(map(is_complex, tree_leaves((args, results))))
        is_view = not call.written and all(storage_key(t) in self.storages for t in results)
        if not is_view and torch.Tag.inplace_view not in op.tags:
            results = [complex_ops.as_real(tensor) for tensor in results]
            self.record(call, results, lambda: decomposition_table[op](*args, **kwargs))
        return returned

    def record(self, call: Call, results: list[Tensor], decompose: Callable[[], Any]) -> None:
        values: list[Value] = []
        message = f"one of the results of {self.outermost} cannot be stated{call.place}"
        try:
            values = self.values_of(call, results, decompose)
        except TraceError as error:
            message = str(error) if "\n" in str(error) else f"{error} cannot be stated{call.place}"
        values += [refusal(t.shape, dtype_name(t.dtype), message) for t in results[len(values) :]]
        for tensor, value in zip(results, values, strict=True):
            if call.written:
                self.storages[storage_key(tensor)].write(view_of(tensor), value, call.place)
            else:
                self.bind(tensor, value)

    def values_of(
        self, call: Call, results: list[Tensor], decompose: Callable[[], Any]
    ) -> list[Value]:
        self.calls += 1
        first = results[0]
        result = Result(tuple(first.shape), dtype_name(first.dtype), str(self.calls), call.place)
        rule = call.rule(self.rules)
        own = call.rule(decompositions.RULES) if call.op.namespace == "aten" else None
        own = own or (call.rule(decompositions.NARROW_RULES) if result.dtype in NARROW else None)
        moves = call.name in operations.MOVES
        self.computes_narrow |= not self.depth and not moves and result.dtype in NARROW
        if call.is_complex:
            if not (in_parts := call.rule(complex_ops.RULES)) or call.written:
                raise TraceError(f"{call.op.overloadpacket} of complex numbers")
            return self.decomposed(
                call,
                results,
                lambda: torch.stack(torch.broadcast_tensors(*in_parts(*call.arguments)), -1),
            )
        if own:
            return self.decomposed(call, results, lambda: own(*call.arguments))
        if rule:
            values = tree_map_only(torch.Tensor, lambda t: self.read(t, call.place), call.arguments)
            return [rule(result, *values)]
        if formula := call.rule(pointwise.RULES):
            return [self.elementwise(call, result, formula)]
        if call.name in KINDS:
            raise TraceError(f"{KINDS[call.name]}, {call.op.overloadpacket},")
        if torch.Tag.nondeterministic_seeded in call.op.tags:
            raise TraceError(f"a random op, {call.op.overloadpacket},")
        if call.op not in decomposition_table:
            raise TraceError(str(self.outermost))
        return self.decomposed(call, results, decompose)

    def decomposed(self, call: Call, results: list[Tensor], run: Callable[[], Any]) -> list[Value]:
        self.depth += 1
        try:
            with self:
                returned = run()
                if returned is NotImplemented:
                    raise TraceError(str(call.op.overloadpacket))
                parts = call.written or [t for t in tree_leaves(returned) if t is not None]
                if call.written and call.rule(decompositions.RULES):
                    parts = tree_leaves(returned)
                # An unused result may be empty, as are a batch norm's statistics for inference.
                parts = [
                    part.to(like.dtype).reshape(like.shape) if like.numel() else torch.empty(0)
                    for part, like in zip(parts, results, strict=False)
                ]
        finally:
            self.depth -= 1
        return [self.read(part) for part in parts]

    def elementwise(self, call: Call, result: Result, formula: pointwise.Rule) -> Value:
        dtype = result.dtype
        if dtype == "bool" and call.name not in pointwise.MASKS:  # A comparison, or the like.
            operands = call.arguments
            dtype = dtype_name(torch.result_type(operands[0], operands[-1]))
        operands = [self.read(a, call.place) if torch.is_tensor(a) else a for a in call.arguments]

        def operand(k: int, lowering: Lowering, position: Position) -> object:
            given = operands[k]
            if k == pointwise.MASKS.get(call.name):
                return given.at(lowering, position)
            if isinstance(given, Value):
                return convert(given.at(lowering, position), given.dtype, dtype)
            if not isinstance(given, (int, float)):
                return given
            return constant(float(given) if is_float(dtype) else given)

        def compute(lowering: Lowering, position: Position) -> Node:
            return formula(*(operand(k, lowering, position) for k in range(len(operands))))

        return result.value(compute)
