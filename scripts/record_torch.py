#!/usr/bin/env python3
"""Records what PyTorch's CUDA generator gives, for the tests of the `torch` stream.

    scripts/record_torch.py > tests/e2e/data/torch-recording.jsonl

Each line holds a gpuelem `case`, `offset_after`, the first and last six values in logical order
and, for the exact ops, the SHA-256 of the data as `--dump` writes it. `large` marks a case that is
too big for the CPU device.
"""

import hashlib
import importlib
import json
from collections.abc import Iterator
from typing import Any

Case = dict[str, Any]

torch: Any = importlib.import_module("torch")

DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i64": torch.int64,
    "i32": torch.int32,
    "u8": torch.uint8,
    "bool": torch.bool,
}
# The method that fills a tensor; it takes the case's params in their order.
FILLS = {
    "uniform": "uniform_",
    "normal": "normal_",
    "log_normal": "log_normal_",
    "exponential": "exponential_",
    "cauchy": "cauchy_",
    "geometric": "geometric_",
    "bernoulli": "bernoulli_",
    "randint": "random_",
}
EXACT_OPS = {"uniform", "bernoulli", "randint", "random_bits", "randperm", "dropout"}
SEVERAL_BLOCKS = 1_100_003  # More than four draws for each of an H100's threads.
LARGE = 2**29 + 1027  # As f32, just over the 2 GiB at which PyTorch splits a launch.


def case(op: str, dtype: str, size: int | list[int], params: Case, **rest: Any) -> Case:
    extent = {"shape": size} if isinstance(size, list) else {"size": size}
    return {"op": op, "dtype": dtype, **extent, "params": params, **rest}


def cases() -> Iterator[Case]:
    span = {"low": -1.5, "high": 0.7}
    yield case("uniform", "f32", SEVERAL_BLOCKS, span)
    yield case("uniform", "f64", SEVERAL_BLOCKS // 2, span)
    yield case("uniform", "bf16", 5000, {"low": 0, "high": 1})
    yield case("uniform", "f32", [37, 50, 3], span, out={"strides": [1, 111, 37]})
    yield case("uniform", "f32", [300, 41], span, out={"strides": [2, 700]})
    yield case("uniform", "f32", LARGE, span)
    for dtype in ("f32", "f64", "f16"):
        yield case("normal", dtype, SEVERAL_BLOCKS, {"mean": -2, "std": 0.3})
    yield case("log_normal", "f32", 3000, {"mean": 0.5, "std": 0.25})
    yield case("exponential", "f32", 3000, {"rate": 3})
    yield case("cauchy", "f32", 3000, {"median": 1, "sigma": 0.5})
    yield case("geometric", "i32", 3000, {"p": 0.25})
    yield case("bernoulli", "bool", SEVERAL_BLOCKS, {"p": 0.7})
    chances = {"shape": [7], "dtype": "f32", "values": [0, 0.125, 0.25, 0.5, 0.625, 0.875, 1]}
    yield case("bernoulli", "f32", [501, 7], {}, inputs={"p": chances})
    counts = {"shape": [5, 1], "values": [0, 8, 30, 100, 1000]}
    yield case("binomial", "f32", [100, 5, 7], {}, inputs={"count": counts, "prob": chances})
    plenty = {"count": {"fill": 200}, "prob": {"fill": 0.75}}
    yield case("binomial", "f64", 3000, {}, inputs=plenty)
    yield case("randint", "u8", 3000, {"low": 3, "high": 200})
    yield case("randint", "i64", SEVERAL_BLOCKS // 2, {"low": -9, "high": 3 * 2**30})
    yield case("random_bits", "i64", 3000, {})
    for size in (10, 30083, 30084):  # The last one is the first with 64-bit keys.
        yield case("randperm", "i64", size, {})
    x = {"x": {"fill": -2.5}}
    for size in (SEVERAL_BLOCKS, 3002, 3004, 2 * SEVERAL_BLOCKS + 2):  # V = 1, 2, 4 and 8.
        yield case("dropout", "bf16", size, {"p": 0.3}, inputs=x)
    yield case("dropout", "f64", 3000, {"p": 0.3}, inputs=x)
    yield case("dropout", "f32", 3000, {"p": 0.3}, inputs={"x": {"fill": 3, "offset": 1}})
    for shape in ([20, 30], [21, 31]):  # Counted in memory order, and in logical order.
        transposed = {"x": {"fill": 3, "strides": [1, shape[0]]}}
        yield case("dropout", "f32", shape, {"p": 0.3}, inputs=transposed)


def make_tensor(description: Case, shape: list[int], dtype: str) -> Any:
    """A tensor with the description's layout and data, broadcast to `shape`."""
    own_shape = description.get("shape", shape)
    options = {"dtype": DTYPES[description.get("dtype", dtype)], "device": "cuda"}
    if "strides" in description:
        tensor = torch.empty_strided(own_shape, description["strides"], **options)
    else:
        offset = description.get("offset", 0)
        count = torch.Size(own_shape).numel()
        tensor = torch.empty(offset + count, **options)[offset:].view(own_shape)
    if "fill" in description:
        tensor.fill_(description["fill"])
    if "values" in description:
        tensor.copy_(torch.tensor(description["values"], **options).view(own_shape))
    return tensor.expand(shape)


def compute(spec: Case) -> Any:
    op, dtype, params = spec["op"], spec["dtype"], list(spec["params"].values())
    shape = spec.get("shape") or [spec["size"]]
    inputs = [make_tensor(each, shape, dtype) for each in spec.get("inputs", {}).values()]
    if op == "dropout":
        return torch.native_dropout(*inputs, *params, True)[0]
    if op == "binomial":
        return torch.binomial(*(each.contiguous() for each in inputs))
    if op == "randperm":
        return torch.randperm(spec["size"], dtype=DTYPES[dtype], device="cuda")
    out = make_tensor(spec.get("out", {}), shape, dtype)
    if op == "random_bits":
        return out.random_(-(2**63), None)
    return getattr(out, FILLS[op])(*inputs, *params)


def record(spec: Case, seed: int, offset: int) -> Case:
    device = torch.cuda.get_device_properties(0)
    threads = device.multi_processor_count * device.max_threads_per_multi_processor
    generator = torch.cuda.default_generators[0]
    generator.manual_seed(seed)
    generator.set_offset(offset)
    out = compute(spec)
    values = (out.float() if out.dtype == torch.bfloat16 else out).reshape(-1).cpu().numpy()
    rng = {"stream": "torch", "seed": seed, "offset": offset, "threads": threads}
    line = {
        "case": {**spec, "rng": rng},
        "offset_after": generator.get_offset(),
        "head": values[:6].tolist(),
        "tail": values[-6:].tolist(),
    }
    if spec["op"] in EXACT_OPS:
        line["sha256"] = hashlib.sha256(values.data).hexdigest()
    if values.size >= LARGE:
        line["large"] = True
    return line


def main() -> None:
    torch.cuda.init()
    for position, spec in enumerate(cases()):
        line = record(spec, seed=2**40 + position, offset=8 * (position % 3))
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
