"""A case's tensors in device memory, with gpuelem's strides and offsets, for every peer."""

import math

import torch

from .cases import ITEM_BYTES, Case, NoFormError, Tensor

Operands = dict[str, torch.Tensor]

ALIGNMENT_BYTES = 256
TYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f8e4m3": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "i64": torch.int64,
    "i32": torch.int32,
    "i16": torch.int16,
    "i8": torch.int8,
    "u64": torch.uint64,
    "u32": torch.uint32,
    "u16": torch.uint16,
    "u8": torch.uint8,
    "bool": torch.bool,
}


def fill_input(memory: torch.Tensor, tensor: Tensor) -> None:
    """Data like gpuelem's, since constant data move faster and samplers depend on theirs."""
    if "fill" in tensor.description:
        memory.fill_(float(tensor.description["fill"]))
    elif tensor.dtype == "bool":
        memory.bernoulli_(0.5)
    elif memory.is_floating_point() and memory.itemsize > 1:
        memory.uniform_(*map(float, tensor.description.get("range", (-4, 4))))
        if tensor.description.get("is_whole"):
            memory.floor_()
    else:
        memory.view(torch.uint8).random_(1, 256)  # Never a zero divisor.


def allocate(tensor: Tensor, sets: int, is_input: bool, device: str) -> list[torch.Tensor]:
    if "alias" in tensor.description or min(tensor.strides, default=0) < 0:
        raise NoFormError("aliases and negative strides are not translated")
    step = ALIGNMENT_BYTES // ITEM_BYTES[tensor.dtype]
    pitch = math.ceil((tensor.offset + tensor.span) / step) * step
    memory = torch.empty(sets * pitch, dtype=TYPES[tensor.dtype], device=device)
    if is_input:
        fill_input(memory, tensor)
    starts = (k * pitch + tensor.offset for k in range(sets))
    return [memory.as_strided(tensor.shape, tensor.strides, start).detach() for start in starts]


def operand_sets(case: Case, sets: int, device: str = "cuda") -> list[Operands]:
    columns = {name: allocate(tensor, sets, True, device) for name, tensor in case.inputs.items()}
    columns["out"] = allocate(case.out, sets, False, device)
    return [{name: column[k] for name, column in columns.items()} for k in range(sets)]
