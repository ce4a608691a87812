"""Ops stated by other ops, where PyTorch has no decomposition or one that the check could not
follow. A variance must be the mean of squared deviations, for the check to accept Welford's method.
Each takes the op's arguments in their schema's order."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, prod
from typing import Any

import torch

from .nodes import TraceError

Tensor = Any


def widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def moments(x: Tensor, dim: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    mean = widened(x).mean(dim, keepdim=True)
    deviation = widened(x) - mean
    return mean, deviation, (deviation * deviation).mean(dim, keepdim=True)


def var_mean(
    x: Tensor, dim: Sequence[int] | None, correction: float | None, keepdim: bool
) -> tuple[Tensor, Tensor]:
    dim = dim or list(range(x.ndim))
    mean, _, variance = moments(x, dim)
    if correction != 0:
        count = torch.full((), prod(x.shape[d] for d in dim), dtype=variance.dtype)
        variance = variance * (count / (count - (correction or 1)).clamp(min=0))
    return (variance, mean) if keepdim else (variance.squeeze(dim), mean.squeeze(dim))


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def shaped(shape: Sequence[int], *tensors: Tensor) -> list[Tensor]:
    return [None if tensor is None else widened(tensor).reshape(shape) for tensor in tensors]


def folded(x: Tensor, mean: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """PyTorch's batch and group norms are one multiply-add, which cancels where x is near the mean.
    Beside the roundings of f16 and bf16 that is nothing."""
    if x.element_size() < 4:
        return affine((widened(x) - mean) * scale, None, bias)
    return x * scale + (-mean * scale if bias is None else bias - mean * scale)


def layer_norm(x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> Any:
    mean, deviation, variance = moments(x, list(range(-len(shape), 0)))
    rstd = torch.rsqrt(variance + eps)
    return affine(deviation * rstd, weight, bias), mean, rstd


def group_norm(x: Tensor, weight: Tensor, bias: Tensor, *sizes: Any) -> Any:
    batch, channels, _, groups, eps = sizes
    x = x.reshape(batch, groups, channels // groups, -1)
    mean, _, variance = moments(x, [2, 3])
    weight, bias = shaped([groups, -1, 1], weight, bias)
    rstd = torch.rsqrt(variance + eps)
    return folded(x, mean, affine(rstd, weight, None), bias), mean, rstd


def batch_norm(x: Tensor, weight: Tensor, bias: Tensor, *statistics: Any) -> Any:
    running_mean, running_var, training, momentum, eps = statistics
    per_channel = [x.shape[1]] + [1] * (x.ndim - 2)
    weight, bias, mean, variance = shaped(per_channel, weight, bias, running_mean, running_var)
    if training:
        mean, _, variance = moments(x, [0, *range(2, x.ndim)])
    if training and running_mean is not None:
        count = torch.full((), x.numel() // x.shape[1], dtype=variance.dtype)
        unbiased = variance * (count / (count - 1))
        for running, new in (running_mean, mean), (running_var, unbiased):
            running.copy_((1 - momentum) * running + momentum * new.flatten())
    rstd = torch.rsqrt(variance + eps)
    return folded(x, mean, affine(rstd, weight, None), bias), mean, rstd


def logsumexp(x: Tensor, dim: Sequence[int], keepdim: bool) -> Tensor:
    """In f16 and bf16, PyTorch rounds each of these steps."""
    top = x.amax(dim, keepdim=True)
    top = top.masked_fill(top.isinf(), 0)
    return (x - top).exp().sum(dim, keepdim=True).log() + top


def vector_norm(x: Tensor, order: float, dim: Any, keepdim: bool, dtype: Any = None) -> Tensor:
    x, dim = widened(x.to(dtype or x.dtype)), list(range(x.ndim)) if dim is None else dim
    if abs(order) == inf:
        return (torch.amax if order > 0 else torch.amin)(x.abs(), dim, keepdim)
    if order == 0:
        return (x != 0).sum(dim, keepdim)
    return ((x if order == 2 else x.abs()) ** order).sum(dim, keepdim) ** (1 / order)


def cat(pieces: Sequence[Tensor], dim: int) -> Tensor:
    pieces = [piece for piece in pieces if piece.numel()]
    shape, dtype, start = list(pieces[0].shape), pieces[0].dtype, 0
    shape[dim] = sum(piece.shape[dim] for piece in pieces)
    for piece in pieces:
        dtype = torch.promote_types(dtype, piece.dtype) if dtype != piece.dtype else dtype
    whole = torch.empty(shape, dtype=dtype)
    for piece in pieces:
        whole.narrow(dim, start, piece.shape[dim]).copy_(piece)
        start += piece.shape[dim]
    return whole


def with_part(view: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def write(x: Tensor, source: Tensor, *where: object) -> Tensor:
        x = x.clone()
        view(x, *where).copy_(source)
        return x

    return write


def windows(x: Tensor, rank: int, fill: float, *sizes: list[int]) -> tuple[Tensor, list[int]]:
    """Those of a pooling or a convolution, and their dimensions. `sizes` are the window's, and its
    stride, padding and dilation, each for all dimensions or for each."""
    for k, d in enumerate(range(x.ndim - rank, x.ndim)):
        size, stride, padding, dilation = (own[k % len(own)] for own in sizes)
        x = (
            torch.constant_pad_nd(x, [0, 0] * (rank - 1) + [padding, padding], fill)
            if padding
            else x
        )
        x = x.unfold(d, dilation * (size - 1) + 1, stride)[..., ::dilation]
    return x, list(range(-rank, 0))


def average_pool(rank: int, x: Tensor, size: Any, stride: Any, padding: Any, *rest: Any) -> Tensor:
    ceil_mode, counts_padding, divisor = rest
    if ceil_mode or divisor or (any(padding) and not counts_padding):
        raise TraceError("average pooling whose divisor is not the window's size")
    return torch.mean(*windows(x, rank, 0, size, stride or size, padding, [1]))


def max_pool(rank: int, x: Tensor, size: Any, stride: Any, padding: Any, *rest: Any) -> Tensor:
    dilation, ceil_mode = rest
    if ceil_mode:
        raise TraceError("pooling with ceil_mode")
    return torch.amax(*windows(x, rank, -inf, size, stride or size, padding, dilation))


def convolution(x: Tensor, weight: Tensor, bias: Tensor, *sizes: Any) -> Tensor:
    """A depthwise one is bound by memory."""
    *steps, is_transposed, _, groups = sizes
    if is_transposed or not 1 < groups == x.shape[1] == weight.shape[0]:
        raise TraceError("a convolution that is not depthwise")
    taps = list(weight.shape[2:])
    inputs, dimensions = windows(widened(x), len(taps), 0, taps, *steps)
    per_channel = [groups] + [1] * len(taps)
    total = (inputs * shaped(per_channel + taps, weight)[0]).sum(dimensions)
    return affine(total, None, *shaped(per_channel, bias))


def batched_product(a: Tensor, b: Tensor) -> Tensor:
    """einsum makes these of a dot product for each row, and of a weighted sum of rows."""
    if 1 not in (*a.shape[1:], b.shape[2]):
        raise TraceError("a matrix product, aten.bmm,")
    return (widened(a).unsqueeze(3) * widened(b).unsqueeze(1)).sum(2)


def logical(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def over(x: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
        return reduce((x != 0).int(), [] if dim is None else dim, keepdim) != 0

    return over


aten = torch.ops.aten

RULES: dict[str, Callable[..., Any]] = {
    "var_mean.correction": var_mean,
    "var.correction": lambda *args: var_mean(*args)[0],
    "std.correction": lambda *args: var_mean(*args)[0].sqrt(),
    "std_mean.correction": lambda *args: (var_mean(*args)[0].sqrt(), var_mean(*args)[1]),
    "native_layer_norm": layer_norm,
    "native_group_norm": group_norm,
    "native_batch_norm": batch_norm,
    "linalg_vector_norm": vector_norm,
    "sum.default": lambda x, dtype: aten.sum.dim_IntList(x, [], dtype=dtype),
    "mean.default": lambda x, dtype: aten.mean.dim(x, [], dtype=dtype),
    "max.default": torch.amax,
    "min.default": torch.amin,
    "max.dim": lambda *args: (torch.amax(*args), torch.argmax(*args)),
    "min.dim": lambda *args: (torch.amin(*args), torch.argmin(*args)),
    "any": logical(torch.amax),
    "all": logical(torch.amin),
    "convolution": convolution,
    "bmm": batched_product,
    "dot": lambda x, y: (widened(x) * widened(y)).sum(),
    "log_sigmoid_backward": lambda grad, x, buffer: widened(grad) * torch.sigmoid(-widened(x)),
    "cat": cat,
    "slice_scatter": with_part(aten.slice),
    "select_scatter": with_part(aten.select),
    **{f"avg_pool{rank}d": partial(average_pool, rank) for rank in (2, 3)},
    **{f"max_pool{rank}d_with_indices": partial(max_pool, rank) for rank in (2, 3)},
}
NARROW_RULES: dict[str, Callable[..., Any]] = {"logsumexp": logsumexp}
