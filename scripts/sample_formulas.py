#!/usr/bin/env python3
"""Prints a config of seeded formulas and shapes that no suite has, half of them with reductions.

scripts/sample_formulas.py SEED > sample.json
scripts/peers.py sample.json --peers eager,compile
"""

import argparse
import json
import math
import random

from peerbench.cases import ITEM_BYTES, Json

CASES = 20
INPUT_BYTES = (100e6, 250e6)  # Of x.
WIDTHS = [40, 49, 64, 96, 160, 257, 384, 577, 1000, 1152, 1536, 2560, 3584, 5120, 11008, 32000]
FUNCTIONS = [
    *(f"{name}(@)" for name in ["silu", "gelu", "gelu_tanh", "sigmoid", "tanh", "relu", "erf"]),
    *["exp(-abs(@))", "log1p(abs(@))", "sqrt(abs(@))", "clamp(@, -1, 2)", "(@ > 0 ? @ : 0.1 * @)"],
]
# F and G stand for functions. w has a value for each column, and c one for each channel.
ELEMENTWISE = [
    "F[x]",
    "F[x] * y",
    "F[x] + G[y]",
    "F[x + w]",
    "F[x * w + y]",
    "x * F[c] + y",
    "F[(x - c) * 0.5]",
    "x / (1.5 + abs(y))",
    "F[x] * y + 0.25 * z",
]
REDUCING = [
    "h = F[x]; h * rsqrt(mean(h * h) + 1e-5) * w",
    "x * rsqrt(mean(x * x) + 1e-5) * (1 + w) * F[y]",
    "h = x + y; d = h - mean(h); d * rsqrt(mean(d * d) + 1e-5) * w",
    "x / max(sqrt(sum(x * x)), 1e-6)",
    "softmax(0.125 * x + y)",
    "log_softmax(x)",
    "softmax(x, axis=1)",
    "y * (x - sum(x * y))",
    "mean(F[x])",
    "sum(x * y, axis=[0, 1])",
    "amax(x, axis=1)",
    "d = x - mean(x, axis=[1, 2]); h = d * rsqrt(mean(d * d, axis=[1, 2]) + 1e-5); F[h]",
    "h = F[x]; s = max(amax(abs(h)), 1e-4) / 448; q = h / s",
    "h = x + y; s = max(amax(abs(h), block=64), 1e-4) / 448; q = h / s",
]


def filled_in(rng: random.Random, template: str) -> str:
    for letter in "FG":
        before, found, rest = template.partition(f"{letter}[")
        if found:
            argument, _, after = rest.partition("]")
            argument = argument if argument.isidentifier() else f"({argument})"
            template = before + rng.choice(FUNCTIONS).replace("@", argument) + after
    return template


def draw_case(rng: random.Random, template: str) -> Json:
    dtype = rng.choice(["bf16", "bf16", "f16", "f32"])
    width = rng.choice([w for w in WIDTHS if w % 64 == 0 or "block" not in template])
    channels = rng.choice([12, 32, 80, 256])
    batch = math.ceil(rng.uniform(*INPUT_BYTES) / (ITEM_BYTES[dtype] * channels * width))
    shapes = {"w": [width], "c": [channels, 1]}
    names = set(template.translate(str.maketrans("()[];,", "      ")).split())
    case: Json = {
        "expr": filled_in(rng, template),
        "dtype": dtype,
        "shape": [batch, channels, width],
        "inputs": {name: {"shape": shape} for name, shape in shapes.items() if name in names},
    }
    if "q" in names:
        case["outputs"] = {"s": {"dtype": "f32"}, "q": {"dtype": "f8e4m3"}}
    return case


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("seed", type=int)
    rng = random.Random(parser.parse_args().seed)
    templates = rng.choices(ELEMENTWISE, k=CASES // 2) + rng.sample(REDUCING, CASES // 2)
    cases = [{"name": f"formula-{k}", **draw_case(rng, t)} for k, t in enumerate(templates)]
    print("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]")


if __name__ == "__main__":
    main()
