"""The built-in kernels for reductions and subscripts, against NumPy in f64."""

from types import SimpleNamespace

import numpy as np
import pytest

# Results are rounded once to the output's type, after arithmetic in f32 or f64.
RELATIVE_ERRORS = {"f64": 1e-12, "f32": 2e-5, "f16": 2**-10, "bf16": 2**-7}


def total(x, axis=-1):
    return x.sum(axis, keepdims=True)


def mean(x, axis=-1):
    return x.mean(axis, keepdims=True)


def amax(x, axis=-1):
    return x.max(axis, keepdims=True)


def by_blocks(reduce, x, *lengths):
    for axis, length in enumerate(lengths, x.ndim - len(lengths)):
        x = reduce.reduceat(x, np.arange(0, x.shape[axis], length), axis)
    return x


def spread(blocks, like, *lengths):
    for axis, length in enumerate(lengths, like.ndim - len(lengths)):
        blocks = np.take(blocks, np.arange(like.shape[axis]) // length, axis)
    return blocks


def softmax(x, axis=-1):
    return np.exp(x - amax(x, axis)) / total(np.exp(x - amax(x, axis)), axis)


def layernorm(t):
    centred = t.x - mean(t.x)
    return centred / np.sqrt(mean(centred**2) + 1e-5) * t.weight + t.bias


def scattered(target, rows, values, adds=False):
    result, kept = target.copy(), rows[:, 0] >= 0
    if adds:
        np.add.at(result, rows[kept, 0], values[kept])
    else:
        result[rows[kept, 0]] = values[kept]
    return result


def load(folder):
    """Inputs by name, in f64 if they are floats; an updated one as it was before the launch."""
    arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    arrays = {name: a.astype(float) if a.dtype.kind == "f" else a for name, a in arrays.items()}
    before = {name[: -len(".before")]: a for name, a in arrays.items() if name.endswith(".before")}
    return SimpleNamespace(**{**arrays, **before}), arrays


def agree_with_numpy(gpuelem, device, case, reference, variants=({},)):
    """`reference` gives `out`, or a dict of outputs. Returns the results."""
    cases = [{"name": f"v{k}", **case, **variant} for k, variant in enumerate(variants)]
    results = gpuelem.verify(cases, "--dump", "dump", device=device).passed()
    assert len(results) == len(cases)
    for k, own in enumerate(cases):
        inputs, actual = load(gpuelem.folder / "dump" / str(k))
        with np.errstate(all="ignore"):
            expected = reference(inputs)
        for name, values in (expected if isinstance(expected, dict) else {"out": expected}).items():
            assert actual[name].shape == values.shape, (own, name)
            error = RELATIVE_ERRORS.get(own.get("dtype", "f32"), 0)
            scale = np.abs(values[np.isfinite(values)]).max(initial=0) * min(error, 2e-5)
            np.testing.assert_allclose(actual[name], values, error, scale, err_msg=f"{own}: {name}")
    return results


def every_loop(device):
    """With a block size, the CPU shares a group among threads as a GPU does."""
    return [{}, {"impl": "classic"} if device == "cuda" else {"launch": {"block": 64}}]


FORMULAS = {
    "layernorm": ({"op": "layernorm", "shape": [37, 200], "dtype": "bf16"}, layernorm),
    "odd rows": ({"op": "softmax", "shape": [9, 197], "dtype": "f16"}, lambda t: softmax(t.x)),
    "misaligned rows": (
        {"op": "layernorm", "shape": [5, 1001], "inputs": {"x": {"offset": 3}}},
        layernorm,
    ),
    "short odd rows in place": (
        {"expr": "x = x / sum(abs(x))", "shape": [777, 7], "inputs": {"x": {"offset": 3}}},
        lambda t: {"x": t.x / total(abs(t.x))},
    ),
    "short rows of whole packs": (
        {"op": "softmax", "shape": [300, 24], "dtype": "bf16"},
        lambda t: softmax(t.x),
    ),
    "short odd blocks": (
        {"expr": "x - amax(x, block=5)", "shape": [1003], "dtype": "bf16"},
        lambda t: t.x - spread(by_blocks(np.maximum, t.x, 5), t.x, 5),
    ),
    "extremes of 16 bits": (
        {
            "expr": "a = amax(x); b = amin(x); c = amax(abs(x)); d = amin(abs(x))",
            "shape": [9, 328],
            "dtype": "f16",
            "outputs": {name: {} for name in "abcd"},
        },
        lambda t: {"a": amax(t.x), "b": -amax(-t.x), "c": amax(abs(t.x)), "d": -amax(-abs(t.x))},
    ),
    "a slow function in two passes": (
        {"expr": "h = silu(x); h / sum(h * h)", "shape": [5, 20_000]},
        lambda t: (h := t.x / (1 + np.exp(-t.x))) / total(h * h),
    ),
    "a long variance about a large mean": (
        {
            "expr": "d = x - mean(x); mean(d * d)",
            "shape": [2, 300_007],
            "inputs": {"x": {"range": [99, 101]}},
        },
        lambda t: t.x.var(1, keepdims=True),
    ),
    "two variances of columns": (
        {
            "expr": "d = x - mean(x, axis=0); sum(d * d, axis=0) + mean(d * d, axis=0)",
            "shape": [5003, 12],
        },
        lambda t: 5004 * t.x.var(0, keepdims=True),
    ),
    "few long rows": (
        {"op": "softmax", "shape": [2, 300_007], "inputs": {"x": {"range": [-9, 9]}}},
        lambda t: softmax(t.x),
    ),
    "many rows": ({"expr": "sum(x)", "shape": [70_001, 2]}, lambda t: total(t.x)),
    "dot": ({"op": "dot", "size": 200_003, "dtype": "f64"}, lambda t: total(t.x * t.y)),
    "columns": ({"expr": "mean(x, axis=0)", "shape": [5003, 44]}, lambda t: mean(t.x, 0)),
    "long odd columns": (
        {"expr": "sum(x * y, axis=0)", "shape": [5003, 49], "inputs": {"y": {"offset": 1}}},
        lambda t: total(t.x * t.y, 0),
    ),
    **{
        f"{rows} rows of {width} in the middle": (
            {"expr": "amax(x, axis=1)", "shape": [5, rows, width], "dtype": "bf16"},
            lambda t: amax(t.x, 1),
        )
        for rows, width in [(12, 3), (80, 64), (83, 6), (300, 77)]
    },
    "softmax of columns": (
        {"expr": "softmax(x, axis=1)", "shape": [3, 21, 136]},
        lambda t: softmax(t.x, 1),
    ),
    "transposed": (
        {"expr": "x - amin(x)", "shape": [40, 33], "inputs": {"x": {"strides": [1, 40]}}},
        lambda t: t.x + amax(-t.x),
    ),
    "reversed, with gaps": (
        {"expr": "x * sum(x)", "shape": [6, 35], "inputs": {"x": {"strides": [80, -2]}}},
        lambda t: t.x * total(t.x),
    ),
    "running mean in place": (
        {
            "expr": "out = x - m; m = 0.5 * m + mean(x, axis=[0, 2, 3])",
            "shape": [4, 3, 5, 8],
            "inputs": {"m": {"shape": [3, 1, 1]}},
        },
        lambda t: {"out": t.x - t.m, "m": 0.5 * t.m + mean(t.x, (0, 2, 3))[0]},
    ),
    "rows and columns": (
        {"expr": "x = (x - mean(x)) * sum(x * amax(x), axis=0)", "shape": [19, 24]},
        lambda t: {"x": (t.x - mean(t.x)) * total(t.x * amax(t.x), 0)},
    ),
    "blocks within a whole": (
        {
            "expr": "s = amax(abs(x), block=16) / amax(abs(x), axis=all); out = x / s",
            "shape": [7, 72],
            "outputs": {"s": {}, "out": {}},
        },
        lambda t: {
            "s": (s := by_blocks(np.maximum, abs(t.x), 16) / abs(t.x).max()),
            "out": t.x / spread(s, t.x, 16),
        },
    ),
    "short tiles": (
        {"expr": "mean(x, block=[5, 12])", "shape": [2, 13, 43]},
        lambda t: by_blocks(np.add, t.x, 5, 12) / by_blocks(np.add, np.ones_like(t.x), 5, 12),
    ),
    "blocks that do not nest": (
        {"expr": "sum(x, block=6) + sum(x, block=4)", "shape": [3, 28]},
        lambda t: sum(spread(by_blocks(np.add, t.x, k), t.x, k) for k in (6, 4))[:, ::2],
    ),
    "scales as inputs": (
        {"expr": "sum(x * s)", "shape": [5, 100], "inputs": {"s": {"block": [2, 6]}}},
        lambda t: total(t.x * spread(t.s, t.x, 2, 6)),
    ),
    "a full output of sums": (
        {"expr": "sum(x * index[1] + i)", "shape": [5, 12], "outputs": {"out": {"shape": [5, 12]}}},
        lambda t: total(t.x * np.arange(12) + np.arange(60).reshape(5, 12)).repeat(12, 1),
    ),
    "integers": (
        {
            "expr": "out = sum(x); low = amin(x); high = amax(x)",
            "shape": [6, 300],
            "dtype": "i8",
            "outputs": {"out": {"dtype": "i64"}, "low": {}, "high": {}},
        },
        lambda t: {"out": total(t.x), "low": t.x.min(1, keepdims=True), "high": amax(t.x)},
    ),
    "empty rows": (
        {"expr": "out = sum(x) + 1; m = mean(x)", "shape": [3, 0], "outputs": {"out": {}, "m": {}}},
        lambda t: {"out": np.ones((3, 1)), "m": np.full((3, 1), np.nan)},
    ),
    "embedding": (
        {
            "expr": "ids < 0 ? 0 : table[ids, index[1]]",
            "shape": [33, 48],
            "dtype": "bf16",
            "inputs": {
                "table": {"shape": [50, 48]},
                "ids": {"dtype": "i32", "shape": [33, 1], "range": [-20, 50]},
            },
        },
        lambda t: np.where(t.ids < 0, 0, t.table[t.ids[:, 0]]),
    ),
    "neighbours in place": (
        {"expr": "x = x + 2 * x[index[0], index[1] ^ 1]", "shape": [9, 1030]},
        lambda t: {"x": t.x + 2 * t.x[:, np.arange(1030) ^ 1]},
    ),
    "mean cross-entropy": (
        {
            "expr": "mean(logsumexp(x) - x[index[0], label], axis=all)",
            "shape": [11, 3000],
            "inputs": {"label": {"dtype": "i64", "shape": [11, 1]}},
        },
        lambda t: -mean(np.log(np.take_along_axis(softmax(t.x), t.label, 1)), (0, 1)),
    ),
    "store": (
        {
            "expr": "cache[slot, index[1]] = k",
            "shape": [20, 36],
            "inputs": {
                "cache": {"shape": [40, 36]},
                "slot": {"dtype": "i32", "shape": [20, 1], "values": list(range(39, -11, -2))[5:]},
            },
        },
        lambda t: {"cache": scattered(t.cache, t.slot, t.k)},
    ),
    **{
        f"{dtype} gradient": (
            {
                "expr": "table[ids, index[1]] += g",
                "shape": [40, 9],
                "dtype": dtype,
                "inputs": {
                    "table": {"shape": [5, 9], "fill": 1},
                    "ids": {"dtype": "i32", "shape": [40, 1], "range": [-1, 5]},
                    "g": {"dtype": "i8", "range": [-3, 4]},
                },
            },
            lambda t: {"table": scattered(t.table, t.ids, t.g, adds=True)},
        )
        for dtype in ("f32", "bf16", "i8")
    },
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_agrees_with_numpy(gpuelem, device, name):
    agree_with_numpy(gpuelem, device, *FORMULAS[name], every_loop(device))


@pytest.mark.parametrize("name", ["layernorm", "dot", "columns", "embedding"])
def test_the_classic_kernel_agrees_with_numpy(gpuelem, name):
    (result,) = agree_with_numpy(gpuelem, "cpu", *FORMULAS[name], [{"impl": "classic"}])
    assert result["plan"] == "classic"


@pytest.mark.parametrize(
    "launch", [{"block": 96, "grid": 2}, {"block": 7, "unroll": 3}, {"block": 256, "vector": 16}]
)
def test_any_launch_gives_the_same_values(gpuelem, device, launch):
    case = {"op": "layernorm", "shape": [7, 1203], "launch": launch}
    agree_with_numpy(gpuelem, device, case, layernorm)


@pytest.mark.parametrize("length", [40, 150_000])
def test_infinities_and_nan_stay_in_their_rows(gpuelem, device, length):
    """A long row takes the online form, which must survive a masked run at its start."""
    x = np.random.default_rng(1).normal(size=(5, length)).astype(np.float32)
    x[0, : length * 3 // 4] = x[1] = -np.inf
    x[2, -1], x[3, length // 2] = np.nan, np.inf
    np.save(gpuelem.folder / "x.npy", x)
    case = {
        "expr": "out = softmax(x); high = amax(x)",
        "inputs": {"x": {"file": "x.npy"}},
        "outputs": {"out": {}, "high": {}},
    }
    agree_with_numpy(
        gpuelem,
        device,
        case,
        lambda t: {"out": softmax(t.x), "high": amax(t.x)},
        every_loop(device),
    )


def test_draws_beside_a_reduction_are_those_of_the_elements(gpuelem, device):
    case = {
        "expr": "u = rand(); out = u / sum(u)",
        "shape": [6, 52],
        "outputs": {"u": {}, "out": {}},
    }
    agree_with_numpy(gpuelem, device, case, lambda t: t.u / total(t.u))
    gpuelem.verify({"expr": "rand()", "shape": [6, 52]}, "--dump", "plain", device=device).passed()
    drawn, plain = (np.load(gpuelem.folder / path) for path in ("dump/0/u.npy", "plain/0/out.npy"))
    assert (drawn == plain).all()


def test_a_quantisers_short_division_gives_the_codes_of_a_plain_one(gpuelem, device):
    """Every bf16 value meets ordinary, extreme, negative and special scales."""
    scales = [3, 0.1, 1 / 448, -5, 1, 1 - 2**-24, 1 + 2**-23, 0, np.inf, np.nan]
    scales += [1e-40, 2**-100, 8e-19, 9e-19, 7e-13, 1e-12, 1e12, 2e12, 1e18, 2e18, 1e38]
    every_value = np.arange(1 << 16).astype(np.uint16)
    np.save(gpuelem.folder / "x.npy", every_value[None].repeat(len(scales), 0))
    np.save(gpuelem.folder / "s.npy", np.float32(scales)[:, None])
    case = {
        "expr": "a = x / s; b = clamp(round(x / s), -127, 127); c = amax(x)",
        "dtype": "bf16",
        "inputs": {"x": {"file": "x.npy", "bits": True}, "s": {"file": "s.npy", "dtype": "f32"}},
        "outputs": {"a": {"dtype": "f8e5m2"}, "b": {"dtype": "i8"}, "c": {}},
        "impl": ["tuned", "classic"],
    }
    gpuelem.verify(case, "--dump", "dump", "--emit-source", "source", device=device).passed()
    assert "divide_for_codes" in (gpuelem.folder / "source/0.cu").read_text()
    for name in "ab":
        tuned, classic = (np.load(gpuelem.folder / f"dump/{k}/{name}.npy") for k in range(2))
        np.testing.assert_array_equal(tuned, classic)
        assert (np.signbit(tuned) == np.signbit(classic))[~np.isnan(tuned)].all()


HALF_BYTES = {
    "dense": ([6, 32], {}),
    "high first": ([6, 32], {"nibbles": "high_first"}),
    "odd rows that share bytes": ([5, 7], {"offset": 1}),
    "long misaligned rows": ([3, 1101], {"strides": [1104, 1], "offset": 3}),
    "ggml": ([5, 2, 16], {"strides": [32, 1, 2]}),
}


@pytest.mark.parametrize("name", HALF_BYTES)
def test_half_bytes_are_loaded_and_stored_in_any_layout(gpuelem, device, name):
    shape, layout = HALF_BYTES[name]
    case = {
        "expr": "out = (q + 3) & 15; wide = q",
        "shape": shape,
        "dtype": "u4",
        "inputs": {"q": layout},
        "outputs": {"out": layout, "wide": {"dtype": "u8"}},
    }
    agree_with_numpy(gpuelem, device, case, lambda t: {"out": (t.q + 3) % 16, "wide": t.q})


def test_half_bytes_are_gathered_and_scattered(gpuelem, device):
    case = {
        "expr": "cache[slot, index[1]] = table[slot, index[1]]",
        "shape": [3, 32],
        "dtype": "i4",
        "inputs": {
            "table": {"shape": [5, 32], "strides": [48, 1]},
            "cache": {"shape": [5, 32], "strides": [33, 1]},
            "slot": {"dtype": "i32", "shape": [3, 1], "values": [4, 0, 1]},
        },
    }
    agree_with_numpy(
        gpuelem, device, case, lambda t: {"cache": scattered(t.cache, t.slot, t.table[[4, 0, 1]])}
    )


def test_swizzled_scales_are_read_and_written_with_their_padding(gpuelem, device):
    swizzled = {"block": 16, "order": "swizzle128x4"}
    case = {
        "expr": "amax(x * s, block=16)",
        "shape": [2, 67, 80],
        "inputs": {"s": swizzled},
        "out": swizzled,
    }
    agree_with_numpy(
        gpuelem, device, case, lambda t: by_blocks(np.maximum, t.x * spread(t.s, t.x, 16), 16)
    )


def test_inputs_that_alternate_in_one_buffer(gpuelem, device):
    """They are loaded as vectors, of which every other lane is kept."""
    variants = [
        {
            "shape": shape,
            "inputs": {
                "x": {"strides": strides, "offset": offset},
                "y": {"alias": "x", "strides": strides, "offset": offset + 1},
            },
        }
        for shape, strides, offset in [([1001], [2], 0), ([5, 24], [64, 2], 6)]
    ]
    case = {"expr": "x - y", "dtype": "bf16"}
    agree_with_numpy(gpuelem, device, case, lambda t: t.x - t.y, variants)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["bf16", "f32"])
@pytest.mark.parametrize("op", ["softmax", "layernorm"])
def test_rows_of_every_size_of_team(gpuelem, op, dtype):
    lengths = [1, 3, 8, 31, 64, 129, 768, 1025, 7168, 32768, 32776, 50257, 128256, 262152]
    variants = [{"shape": [300 if length < 1e5 else 5, length]} for length in lengths]
    reference = layernorm if op == "layernorm" else lambda t: softmax(t.x)
    agree_with_numpy(gpuelem, "cuda", {"op": op, "dtype": dtype}, reference, variants)
