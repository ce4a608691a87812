"""Expressions and conversions, whose dumped outputs must agree with NumPy."""

import itertools
import math

import numpy as np
import pytest

INTEGERS = {
    f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)
}
# Fraction bits, the least normal exponent and the greatest value.
NARROW_FLOATS = {
    "f16": (10, -14, 65504),
    "bf16": (7, -126, 255 * 2.0**120),
    "f8e4m3": (3, -6, 448),
    "f8e5m2": (2, -14, 57344),
}
WIDE_FLOATS = {"f32": np.float32, "f64": np.float64}
DTYPES = [*WIDE_FLOATS, *NARROW_FLOATS, *INTEGERS, "bool"]


def dumps(gpuelem, device, cases):
    """Each case's tensors by name. Every case must pass the tool's own check too."""
    gpuelem.verify(cases, "--dump", "dump", device=device).passed()
    folders = (gpuelem.folder / "dump" / str(k) for k in range(len(cases)))
    return [{file.stem: np.load(file) for file in folder.iterdir()} for folder in folders]


def with_outputs(expressions, **keys):
    """One case, and so one compile, that writes expression k to the output ok."""
    return {
        "name": "many",
        "expr": "; ".join(f"o{k} = {text}" for k, text in enumerate(expressions)),
        "outputs": {f"o{k}": {} for k in range(len(expressions))},
        **keys,
    }


def from_array(gpuelem, name, array):
    np.save(gpuelem.folder / f"{name}.npy", array)
    return {"file": f"{name}.npy"}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def test_each_form(gpuelem, device):
    shape = (7, 143)
    i = np.arange(7 * 143).reshape(shape)
    forms = [
        ("x * x - 1", lambda x: x * x - 1, {}),
        ("i % 3 == 0 ? x : i / f32(n)", lambda x: np.where(i % 3 == 0, x, i / i.size), {}),
        ("x * sigmoid(x) * y", lambda x, y: x * sigmoid(x) * y, {}),
        ("i & 1 ? x + y : x - y", lambda x, y: np.where(i & 1, x + y, x - y), {}),
        ("a * x + b", lambda x: 1.5 * x - 2, {"params": {"a": 1.5, "b": -2}}),
        ("x / s", lambda x, s: x / s, {"inputs": {"s": {"shape": []}}}),
        ("x > 0 && z < 1 ? y : z", lambda x, y, z: np.where((x > 0) & (z < 1), y, z), {}),
        (
            "relu(x + bias) * gain",
            lambda x, bias, gain: np.maximum(x + bias, 0) * gain,
            {
                "inputs": {
                    "x": {"order": "f", "dtype": "bf16"},
                    "bias": {"shape": [143]},
                    "gain": {"shape": [7, 1], "dtype": "i8"},
                }
            },
        ),
        ("a + b + c + d + e + f + g + h", lambda **inputs: sum(inputs.values()), {}),
    ]
    cases = [{"expr": text, "shape": shape, **keys} for text, _, keys in forms]
    for (text, expected, _), tensors in zip(forms, dumps(gpuelem, device, cases), strict=True):
        out = tensors.pop("out")
        np.testing.assert_allclose(out, expected(**tensors), rtol=1e-6, atol=2e-6, err_msg=text)


def test_assignments_update_inputs_and_fill_outputs(gpuelem, device):
    m, g, w = np.random.default_rng(1).normal(size=(3, 1001)).astype(np.float32)
    case = {
        "expr": "m = b*m + (1-b)*g; t = lr*m; w -= t; rose = t < 0",
        "params": {"b": 0.9, "lr": 0.25},
        "inputs": {k: from_array(gpuelem, k, v) for k, v in {"m": m, "g": g, "w": w}.items()},
        "outputs": {"rose": {"dtype": "bool"}},
    }
    (tensors,) = dumps(gpuelem, device, [case])
    np.testing.assert_allclose(tensors["m"], 0.9 * m + 0.1 * g, atol=1e-6)
    np.testing.assert_allclose(tensors["w"], w - 0.25 * tensors["m"], atol=1e-6)
    np.testing.assert_array_equal(tensors["rose"], tensors["m"] < 0)
    assert "t" not in tensors


erf = np.vectorize(math.erf)
FUNCTIONS = {
    "abs(x)": lambda x, _: np.abs(x),
    "min(x, y)": np.minimum,
    "max(x, y)": np.maximum,
    "clamp(x, -1, y)": lambda x, y: np.clip(x, -1, y),
    "fma(x, y, 2)": lambda x, y: x * y + 2,
    "floor(x)": lambda x, _: np.floor(x),
    "ceil(x)": lambda x, _: np.ceil(x),
    "round(floor(2 * x) / 2)": lambda x, _: np.round(np.floor(2 * x) / 2),
    "x % y": np.fmod,
    "sqrt(y)": lambda _, y: np.sqrt(y),
    "rsqrt(y)": lambda _, y: y**-0.5,
    "exp(x)": lambda x, _: np.exp(x),
    "exp2(x)": lambda x, _: np.exp2(x),
    "expm1(x)": lambda x, _: np.expm1(x),
    "log(y)": lambda _, y: np.log(y),
    "log2(y)": lambda _, y: np.log2(y),
    "log1p(y)": lambda _, y: np.log1p(y),
    "pow(y, x)": lambda x, y: y**x,
    "sin(x)": lambda x, _: np.sin(x),
    "cos(x)": lambda x, _: np.cos(x),
    "tanh(x)": lambda x, _: np.tanh(x),
    "erf(x)": lambda x, _: erf(x),
    "sigmoid(x)": lambda x, _: sigmoid(x),
    "relu(x)": lambda x, _: np.maximum(x, 0),
    "gelu(x)": lambda x, _: x / 2 * (1 + erf(x / math.sqrt(2))),
    "gelu_tanh(x)": lambda x, _: (
        x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    ),
    "silu(x)": lambda x, _: x * sigmoid(x),
    "trunc(x)": lambda x, _: np.trunc(x),
    "sign(trunc(x))": lambda x, _: np.sign(np.trunc(x)),
    "copysign(y, x)": lambda x, y: np.copysign(y, x),
    "isnan(sqrt(x)) + 2 * isinf(1 / trunc(x))": lambda x, _: (x < 0) + 2 * (abs(x) < 1),
    "hypot(x, y)": np.hypot,
    "tan(x)": lambda x, _: np.tan(x),
    "atan(x)": lambda x, _: np.arctan(x),
    "sinh(x)": lambda x, _: np.sinh(x),
    "cosh(x)": lambda x, _: np.cosh(x),
    "erfc(x)": lambda x, _: 1 - erf(x),
    "softplus(64 * x)": lambda x, _: np.logaddexp(0, 64 * x),
    "elu(x)": lambda x, _: np.where(x > 0, x, np.expm1(x)),
    "mish(x)": lambda x, _: x * np.tanh(np.logaddexp(0, x)),
    "hardswish(x)": lambda x, _: x * np.clip(x + 3, 0, 6) / 6,
}


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
def test_each_function(gpuelem, device, dtype):
    groups = [list(FUNCTIONS)[first : first + 14] for first in range(0, len(FUNCTIONS), 14)]
    keys = {"dtype": dtype, "size": 20001, "inputs": {"y": {"range": [0.01, 9]}}}
    cases = [with_outputs(group, name=group[0], **keys) for group in groups]
    close = 6 * np.finfo(WIDE_FLOATS[dtype]).eps
    for group, tensors in zip(groups, dumps(gpuelem, device, cases), strict=True):
        for k, text in enumerate(group):
            expected = FUNCTIONS[text](tensors["x"].astype(float), tensors["y"].astype(float))
            np.testing.assert_allclose(tensors[f"o{k}"], expected, close, close, err_msg=text)


def test_shape_and_index_follow_the_case_and_take_no_names(gpuelem, device):
    texts = ["index[0]", "index[1]", "index[-1] * shape[1]", "index + shape * sign(sign)"]
    keys = {"dtype": "i32", "shape": [3, 5, 7], "params": {"shape": 2, "sign": -4}}
    [tensors] = dumps(gpuelem, device, [with_outputs(texts, **keys)])
    first, second, third = np.indices((3, 5, 7))
    for k, expected in enumerate([first, second, third * 5, tensors["index"] - 2]):
        np.testing.assert_array_equal(tensors[f"o{k}"], expected)
    refused = gpuelem.verify({"expr": "index[1]", "size": 4})
    assert "one of the case's 1 dimension" in refused.stderr


def test_draws_are_independent_and_follow_their_laws(gpuelem, device):
    case = with_outputs(["rand()", "rand()", "randn()"], dtype=["f32"], size=100000)
    (tensors,) = dumps(gpuelem, device, [case])
    draws = np.array([tensors[f"o{k}"] for k in range(3)])
    np.testing.assert_allclose(draws.mean(axis=1), [0.5, 0.5, 0], atol=0.02)
    np.testing.assert_allclose(np.cov(draws), np.diag([1 / 12, 1 / 12, 1]), rtol=0.03, atol=0.005)


def integer_edges(dtype):
    info = np.iinfo(dtype)
    near = [0, 1, 2, 7, info.bits - 1, info.bits, info.max // 2, info.max - 1, info.max]
    return sorted({*near, *(max(~value, info.min) for value in near)})


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_OPERATIONS = {
    "x + y": lambda x, y, _: x + y,
    "x - y": lambda x, y, _: x - y,
    "x * y": lambda x, y, _: x * y,
    "y ? x / y : 0": lambda x, y, _: y and quotient(x, y),
    "y ? x % y : 0": lambda x, y, _: y and x - quotient(x, y) * y,
    "x << y": lambda x, y, bits: x << y if 0 <= y < bits else 0,
    "x >> y": lambda x, y, bits: x >> (y if 0 <= y < bits else bits),
    "-x": lambda x, *_: -x,
    "abs(x)": lambda x, *_: abs(x),
    "~x & y | x ^ y": lambda x, y, _: ~x & y | x ^ y,
    "min(x, y) - max(x, y)": lambda x, y, _: -abs(x - y),
    "(x < y) + 2 * (x >= y) + 4 * (x == y)": lambda x, y, _: 1 + (x >= y) + 4 * (x == y),
}


def test_integer_edges(gpuelem, device):
    cases = []
    for name, dtype in INTEGERS.items():
        x, y = np.array(list(itertools.product(integer_edges(dtype), repeat=2)), dtype).T
        inputs = {"x": from_array(gpuelem, f"x{name}", x), "y": from_array(gpuelem, f"y{name}", y)}
        cases.append(with_outputs(INTEGER_OPERATIONS, dtype=name, inputs=inputs))
    for dtype, tensors in zip(INTEGERS.values(), dumps(gpuelem, device, cases), strict=True):
        pairs = list(zip(tensors["x"].tolist(), tensors["y"].tolist(), strict=True))
        for k, (text, operation) in enumerate(INTEGER_OPERATIONS.items()):
            wide = [operation(x, y, 8 * dtype.itemsize) % 2**64 for x, y in pairs]
            expected = np.array(wide, np.uint64).astype(dtype)
            np.testing.assert_array_equal(tensors[f"o{k}"], expected, f"{text} on {dtype}")


def values_to_convert(dtype):
    """Short significands, which make ties in every type, their neighbours, and random bits."""
    if dtype == "bool":
        return np.array([False, True] * 9)
    stored = np.dtype(INTEGERS.get(dtype) or WIDE_FLOATS.get(dtype, np.float32))
    noise = np.frombuffer(np.random.default_rng(1).bytes(4001 * stored.itemsize), stored)
    odd = [(1 << bits) + step for bits in (0, 3, 4, 8, 11, 24, 53) for step in (-1, 0, 1, 3)]
    if dtype in INTEGERS:
        whole = [value << shift for value in odd for shift in range(64)]
        near = [sign * (v + step) % 2**64 for v in whole for step in (-1, 0, 1) for sign in (1, -1)]
        return np.concatenate([noise, np.array(near, np.uint64).astype(stored)])
    ties = np.outer([*odd, 29, 4095, np.inf, np.nan], 2.0 ** np.arange(-160, 130)).astype(stored)
    near = np.array([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)]).ravel()
    return np.concatenate([noise, near, -near])


def converted(x, dtype):
    if dtype == "bool":
        return x != 0
    if dtype in WIDE_FLOATS:
        return x.astype(WIDE_FLOATS[dtype])
    exact = x.astype(np.longdouble)
    if dtype in INTEGERS:
        info = np.iinfo(INTEGERS[dtype])
        saturated = np.clip(np.nan_to_num(exact), np.longdouble(info.min), np.longdouble(info.max))
        return (saturated if x.dtype.kind == "f" else x).astype(INTEGERS[dtype])
    fraction_bits, least_exponent, greatest = NARROW_FLOATS[dtype]
    place = np.maximum(np.frexp(exact)[1] - 1, least_exponent) - fraction_bits
    rounded = np.ldexp(np.rint(np.ldexp(exact, -place)), place)
    overflow = np.copysign(greatest if dtype.startswith("f8") else np.inf, rounded)
    return np.where(abs(rounded) > greatest, overflow, rounded)


@np.errstate(all="ignore")
def test_every_conversion(gpuelem, device):
    cases = [
        with_outputs(
            ["x"] * len(DTYPES),
            dtype=source,
            inputs={"x": from_array(gpuelem, source, values_to_convert(source))},
            outputs={f"o{k}": {"dtype": target} for k, target in enumerate(DTYPES)},
        )
        for source in DTYPES
    ]
    for source, tensors in zip(DTYPES, dumps(gpuelem, device, cases), strict=True):
        for k, target in enumerate(DTYPES):
            actual, expected = tensors[f"o{k}"], converted(tensors["x"], target)
            np.testing.assert_array_equal(actual, expected, f"{source} to {target}")
            assert (np.signbit(actual) == np.signbit(expected))[expected == 0].all()


def test_a_syntax_error_shows_a_caret(gpuelem):
    ran = gpuelem("verify", "--expr", "x * sigmod(x)")
    assert ran.code == 2
    assert "did you mean 'sigmoid'?" in ran.stderr
    assert "\n    x * sigmod(x)\n        ^" in ran.stderr


def test_a_bool_may_be_any_byte(gpuelem, device):
    source = """
    #include <cstdint>
    __global__ void count(const uint8_t *a, const uint8_t *b, int *out, int n, int raw) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = raw ? a[i] & b[i] : a[i] && b[i];
    }"""
    (gpuelem.folder / "count.cu").write_text(source)
    inputs = {
        "a": {"dtype": "bool", "bits": True, "values": [0, 1, 2, 255]},
        "b": {"dtype": "bool", "bits": True, "fill": 1},
    }
    case = {"expr": "a & b", "dtype": "i32", "size": 4, "inputs": inputs}
    kernel = {"file": "count.cu", "entry": "count"}
    cases = [case] + [
        case | {"name": f"raw{raw}", "kernel": kernel | {"args": ["a", "b", "out", "n", raw]}}
        for raw in (0, 1)
    ]
    results = gpuelem.verify(cases, device=device).results
    assert [result["status"] for result in results] == ["pass", "pass", "fail"]
