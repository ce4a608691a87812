"""References as projects write them, each with a wrong twin. This prints a config for them."""

import json
import math

import torch
import torch.nn.functional as F
from gpuelem._tracing.case import trace_example
from gpuelem._tracing.example import describe
from torch import nn

BF16, LONG = torch.bfloat16, torch.long


def like(*shape, dtype=torch.float32, grad=False):
    return torch.empty(shape, dtype=dtype, device="meta", requires_grad=grad)


def case_for(launcher, file, reference, example, backward=False):
    traced = trace_example(describe(reference, example, {}, backward=backward))
    kernel = {"file": file, "launcher": launcher, **traced.kernel()}
    return traced.case(launcher) | {"kernel": kernel}


def rms_norm(x, weight, eps):
    h = x.float()
    return weight * (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype)


def rms_norm_in_f32(x, weight, eps):
    h = x.float()
    return (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + eps) * weight).to(x.dtype)


def rms_norm_without_its_gradient(x, weight, eps):
    h = x.float()
    return weight * (h * torch.rsqrt(h.detach().pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype)


def rotate_half(x, sign=-1):
    first, second = x.chunk(2, -1)
    return torch.cat((sign * second, first), -1)


def rope(q, k, cos, sin, sign=-1):
    return q * cos + rotate_half(q) * sin, k * cos + rotate_half(k, sign) * sin


def rope_of_half_tables(q, k, cos, sin):
    return rope(q, k, *(torch.cat([table.chunk(2, -1)[0]] * 2, -1) for table in (cos, sin)))


def rope_by_pairs(x, turns):
    a, b = x[..., ::2], x[..., 1::2]
    cos, sin = turns.real, turns.imag
    return torch.stack((a * cos - b * sin, a * sin + b * cos), -1).flatten(-2)


def rope_by_complex(x, turns):
    return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns).flatten(-2)


def gated(x, gate=0):
    parts = x.chunk(2, -1)
    return F.silu(parts[gate]) * parts[1 - gate]


class GatedInPlace(torch.autograd.Function):
    """Its backward pass writes over the inputs, as kernels for training do."""

    @staticmethod
    def forward(ctx, a, b):
        ctx.save_for_backward(a, b)
        return a * b

    @staticmethod
    def backward(ctx, grad):
        a, b = (tensor.data for tensor in ctx.saved_tensors)
        return b.mul_(grad), a.mul_(grad)


def spoils_its_input(a, b):
    product = a * b
    a.data.neg_()
    return product


def adam(p, g, m, v, lr, beta, eps, rate=1):
    m.lerp_(g, 1 - beta)
    v.mul_(0.999).addcmul_(g, g, value=0.001 * rate)
    p.addcdiv_(m, v.sqrt() + eps, value=-lr)


def quantise(x, group=16):
    groups = x.float().unflatten(-1, (-1, group))
    scales = groups.abs().amax(-1, keepdim=True) / 127
    codes = (groups / scales).round().to(torch.int8).flatten(-2)
    return codes, scales.repeat_interleave(group // 16, -2).squeeze(-1)


def causal_softmax(x, diagonal=0):
    keep = torch.ones(x.shape[-2:], dtype=torch.bool, device=x.device).tril(diagonal)
    return (x / math.sqrt(x.shape[-1])).masked_fill(~keep, -math.inf).softmax(-1)


def store(cache, slots, rows, scale=1):
    cache[slots] = rows * scale


def store_paged(cache, slots, rows, page=4):
    cache[slots // 4, slots % page] = rows


def hashed(ids, table, rounds=16):
    """Each remainder uses the last one several times, which a walk must not multiply."""
    for k in range(rounds):
        ids = (ids * 3 + 1) % (1000 - k)
    return table[ids // 100]


def polynomial(x, w, last=2):
    return w[0] * x * x + w[1] * x + w[last]


def causal_conv(x, w, start=0):
    return F.conv1d(x, w.unsqueeze(1), padding=3, groups=len(w))[..., start : start + x.shape[-1]]


def edit(x, last=-1):
    y = x.clone()
    y[:, 1:6:2] *= 2
    y[y < -3] = 0.5
    y[last] = 0
    return y


def halved_and_back(x, y):
    return (x * y).half().float() + y


def with_option(function, **options):
    return lambda *args: function(*args, **options)


ANGLES = torch.cat([torch.arange(20.0).view(5, 4)] * 2, -1)
HEADS = like(2, 5, 6, 8, grad=True).transpose(1, 2), like(2, 3, 5, 8, grad=True)
NORM = like(6, 40, dtype=BF16), like(40, dtype=BF16), 1e-6
ROWS, IMAGES = (like(6, 40),), (like(2, 12, 5, 3),)
TURNS = like(5, 24), like(5, 12, dtype=torch.complex64)

# The reference, its example, whether to go backward, another right function, and a wrong one.
TABLE = {
    "rms_norm": (rms_norm, NORM, True, rms_norm_in_f32, rms_norm_without_its_gradient),
    "cast_and_back": (halved_and_back, ROWS * 2, False, lambda x, y: x * y + y, torch.mul),
    "rope": (rope, (*HEADS, like(5, 8), like(5, 8)), True, None, rope_of_half_tables),
    "rope_tables": (
        *(rope, (*HEADS, ANGLES.cos(), ANGLES.sin()), True),
        *(rope_of_half_tables, with_option(rope, sign=1)),
    ),
    "complex": (rope_by_complex, TURNS, False, rope_by_pairs, lambda x, z: rope_by_pairs(x, -z)),
    "gated": (gated, (like(5, 48, dtype=BF16),), True, None, with_option(gated, gate=1)),
    "reused": (torch.mul, ROWS * 2, True, GatedInPlace.apply, spoils_its_input),
    "adam": (adam, (*ROWS * 4, 1e-3, 0.9, 1e-8), False, None, with_option(adam, rate=1.1)),
    "quantise": (quantise, (like(5, 64),), False, None, with_option(quantise, group=32)),
    "mask": (causal_softmax, ROWS, True, None, with_option(causal_softmax, diagonal=1)),
    "store": (
        *(store, (like(50, 12), like(7, dtype=LONG), like(7, 12)), False),
        *(None, with_option(store, scale=-1)),
    ),
    "paged": (
        *(store_paged, (like(9, 4, 12), like(7, dtype=LONG), like(7, 12)), False),
        *(None, with_option(store_paged, page=3)),
    ),
    "hashed": (
        hashed,
        (like(70, dtype=LONG), like(10, 8)),
        False,
        None,
        with_option(hashed, rounds=15),
    ),
    "scalars": (polynomial, (*ROWS, like(3)), False, None, with_option(polynomial, last=1)),
    "conv": (
        *(causal_conv, (like(2, 6, 11), like(6, 4)), False),
        *(None, with_option(causal_conv, start=1)),
    ),
    "pool": (nn.MaxPool2d(3, 2, 1), IMAGES, False, None, nn.AvgPool2d(3, 2, 1)),
    "einsum": (
        *(lambda x, w: torch.einsum("tkh,tk->th", x, w), (like(5, 3, 8), like(5, 3)), True),
        *(lambda x, w: (x * w[..., None]).sum(1), lambda x, w: (x * w[..., None]).mean(1)),
    ),
    "edit": (edit, ROWS, False, None, with_option(edit, last=0)),
    "layer_norm": (
        *(nn.LayerNorm(40), ROWS, True),
        *(lambda x, w, b: F.layer_norm(x, [40], w, b), nn.LayerNorm(40, eps=1e-2)),
    ),
    "group_norm": (nn.GroupNorm(4, 12), IMAGES, True, nn.GroupNorm(4, 12), nn.GroupNorm(3, 12)),
    "batch_norm": (nn.BatchNorm2d(12), IMAGES, False, None, nn.BatchNorm2d(12, momentum=0.2)),
    "inference": (nn.BatchNorm2d(12).eval(), IMAGES, False, None, nn.BatchNorm2d(12)),
    "embedding": (
        *(nn.Embedding(9, 4), (like(3, 7, dtype=LONG),), True),
        *(None, nn.Embedding(9, 4, scale_grad_by_freq=True)),
    ),
    "cross_entropy": (
        *(F.cross_entropy, (*ROWS, like(6, dtype=LONG)), True),
        *(None, with_option(F.cross_entropy, label_smoothing=0.01)),
    ),
    "binary": (F.binary_cross_entropy, ROWS * 2, False, None, F.mse_loss),
    "variance": (lambda x: x.var(0), ROWS, False, None, lambda x: x.var(0, correction=0)),
    "argmax": (lambda x: x.max(1), ROWS, False, None, lambda x: (x.amax(1), x.argmin(1))),
    "integers": (
        *(lambda a: (a // 7, a % 5), (like(70, dtype=torch.int32),), False),
        *(None, lambda a: (a // 7, a.fmod(5))),
    ),
}

for name, (reference, _, _, right, wrong) in TABLE.items():
    globals().update({f"own_{name}": reference, f"right_{name}": right, f"wrong_{name}": wrong})

if __name__ == "__main__":
    cases = []
    for name, (reference, example, backward, right, _) in TABLE.items():
        case = case_for(name, __file__, reference, example, backward)
        for kind in ("own", "right", "wrong") if right else ("own", "wrong"):
            launcher = f"{kind}_{name}"
            cases.append(
                case | {"name": launcher, "kernel": case["kernel"] | {"launcher": launcher}}
            )
    print(json.dumps(cases))
