"""The tuned kernel's cheaper arithmetic, over every exponent, at the level that it claims."""

import numpy as np

EDGES = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 127.5, -128.5, 255.5, 2**31, -(2**31), 2**32])


def save_hostile(gpuelem, name, shape):
    """Random bit patterns, ordinary values and edges, each in rows of their own."""
    rng = np.random.default_rng(list(name.encode()))
    values = rng.integers(0, 2**32, shape, dtype=np.uint32).view(np.float32)
    values[1::3] = rng.normal(0, 100, values[1::3].shape)
    values[2::9] = rng.choice(EDGES, values[2::9].shape)
    values[5::9] = rng.choice(np.float32([0, -0.0, 3, -7]), values[5::9].shape)
    np.save(gpuelem.folder / name, rng.permutation(values))
    return {"file": name}


def test_division_by_one_value_a_row_is_correctly_rounded(gpuelem, device):
    cases = [
        {
            "op": "div",
            "inputs": {
                "x": save_hostile(gpuelem, f"x{columns}.npy", (900, columns)),
                "y": save_hostile(gpuelem, "y.npy", (900, 1)),
            },
            "out": {"dtype": dtype},
        }
        for columns in (64, 67)
        for dtype in ("f32", "f8e4m3")
    ]
    for result in gpuelem.verify(cases, "--emit-source", "src", device=device).passed():
        assert result["check"]["exact"]
    assert "divide_by_uniform(t0, t1)" in (gpuelem.folder / "src" / "0.cu").read_text()


def test_division_of_integers_by_one_value_a_row_is_correctly_rounded(gpuelem, device):
    y = save_hostile(gpuelem, "y.npy", (900, 1))
    cases = [
        {
            "expr": "f32(x) / y",
            "shape": [900, 256],
            "inputs": {"x": {"dtype": dtype}, "y": y},
        }
        for dtype in ("i8", "u64")
    ]
    for result in gpuelem.verify(cases, "--emit-source", "src", device=device).passed():
        assert result["check"]["exact"]
    assert "divide_by_uniform<true>" in (gpuelem.folder / "src" / "0.cu").read_text()


def test_a_sigmoid_s_division_meets_its_bound_where_the_divisor_overflows(gpuelem, device):
    expr, outputs = "a = silu(x); b = sigmoid(x)", {"a": {}, "b": {}}
    inputs = {"any": save_hostile(gpuelem, "x.npy", (900, 64)), "low": {"range": [-110, -60]}}
    cases = [
        {"name": name, "expr": expr, "shape": [900, 64], "inputs": {"x": x}, "outputs": outputs}
        for name, x in inputs.items()
    ]
    for result in gpuelem.verify(cases, "--emit-source", "src", device=device).passed():
        assert result["check"]["accuracy"] == "strict"
    assert "divide_nearly" in (gpuelem.folder / "src" / "0.cu").read_text()


def test_saturation_and_extremes_keep_their_edges(gpuelem, device):
    types = ["i8", "u8", "i16", "u16", "i32", "u32"]
    case = {
        "expr": "".join(f"to_{name} = x; " for name in types) + "low = min(x, y); out = max(x, y)",
        "inputs": {name: save_hostile(gpuelem, f"{name}.npy", (90, 64)) for name in "xy"},
        "outputs": {"low": {}, **{f"to_{name}": {"dtype": name} for name in types}},
    }
    gpuelem.verify(case, device=device).passed()


def test_fast_intrinsics_meet_their_level(gpuelem, device):
    functions = ["sqrt", "rsqrt", "exp", "exp2", "log", "log2", "sin", "cos", "tan", "tanh", "silu"]
    case = {
        "expr": "".join(f"{name}_x = {name}(x); " for name in functions) + "out = x / y",
        "inputs": {name: save_hostile(gpuelem, f"{name}.npy", (90, 64)) for name in "xy"},
        "outputs": {f"{name}_x": {} for name in functions},
        "accuracy": "fast",
    }
    (result,) = gpuelem.verify(case, device=device).passed()
    assert result["check"]["accuracy"] == "fast"
