"""The expression language's functions, and the quantised formats, in PyTorch."""

IN_TORCH = "abs, floor, ceil, sqrt, rsqrt, exp, exp2, expm1, log, log2, log1p, sin, cos, tanh, erf"
IN_TORCH += ", clamp, round, where"
IN_FUNCTIONAL = "sigmoid, relu, gelu, silu, mish, softplus, elu, hardswish"
OURS = "gelu_tanh, f32, f8e4m3, max, min, pow2_ceil"
FUNCTIONS = f"{IN_TORCH}, {IN_FUNCTIONAL}, {OURS}".split(", ")
HEAD = f"""import torch
import torch.nn.functional as F
from torch import {IN_TORCH}
from torch.nn.functional import {IN_FUNCTIONAL}

def gelu_tanh(x):
    return gelu(x, approximate="tanh")

def f32(x):
    return x.float()

def f8e4m3(x):
    return to_f8e4m3(x).float()

def max(a, b):
    return clamp(a, min=b)

def min(a, b):
    return clamp(a, max=b)

def pow2_ceil(x):
    return ((x.float().view(torch.int32) + 0x7FFFFF) & 0x7F800000).view(torch.float32)

def to_f8e4m3(x):
    return clamp(x, -448, 448).to(torch.float8_e4m3fn)

def to_f8e8m0(power):
    return (power.float().view(torch.int32) >> 23).to(torch.uint8)

def to_f4e2m1(x):
    size = abs(x)
    code = torch.signbit(x).to(torch.uint8) * 8
    for tie in (0.25, 1.25, 2.5, 5.0):
        code = code + (size > tie)
    for tie in (0.75, 1.75, 3.5):
        code = code + (size >= tie)
    return code[..., ::2] | (code[..., 1::2] << 4)

def swizzled(scales):
    scales = scales.view(torch.uint8).flatten(0, -2)
    scales = F.pad(scales, (0, -scales.shape[1] % 4, 0, -scales.shape[0] % 128))
    return scales.view(-1, 4, 32, scales.shape[1] // 4, 4).transpose(1, 3).flatten()
"""
