"""Python functions as launchers, with NumPy on the CPU device."""

import platform
import sys
from pathlib import Path

import pytest

OPS = Path(__file__).parent / "kernels" / "numpy_ops.py"
WRITES = ["x", "y", "out"]

pytestmark = pytest.mark.usefixtures("python")


def case(launcher, args=WRITES, file=OPS, requires=None, kernel=None, **keys):
    kernel = {"file": str(file), "launcher": launcher, "framework": "numpy", **(kernel or {})}
    kernel["requires"] = {"max_size": 70_000, **(requires or {})}  # For a quick sweep.
    kernel |= {"args": args} if args else {}
    formula = {} if "expr" in keys else {"op": "add"}
    extent = {} if "shape" in keys else {"size": 64}
    return {"name": launcher, **formula, **extent, **keys, "kernel": kernel}


def by_name(ran):
    assert ran.stdout, ran.stderr
    return {result["case"]["name"]: result for result in ran.results}


def first_fault(result):
    return result["check"]["faults"][0]["kind"]


def test_right_functions_pass_the_sweep(gpuelem):
    config = [
        case("add", dtype="i16"),
        case("add_returned", None, shape=[6, 10]),
        case("add_in_place", ["x", "y"], out={"alias": "x"}),
        case("ignores_strides", shape=[6, 10], requires={"contiguous": True}),
        case("refuses_odd_sizes", requires={"multiple_of": 2}),
        case("uniform_global", ["out"], op="uniform", dtype="f64"),
        case("uniform_private", ["out"], op="uniform", dtype="f64"),
        case("dropout_without_mask", ["x", "p", "seed"], op="dropout"),
    ]
    results = gpuelem.verify(config, "--sweep").passed()
    notes = {r["case"]["name"]: " ".join(r["check"].get("notes", [])) for r in results}
    assert "allocates out itself" in notes["add_returned"]
    assert "allocates" not in notes["add"] + notes["add_in_place"]
    assert "own random state" in notes["uniform_private"]


def test_the_sweep_finds_and_shrinks_faults(gpuelem):
    config = [
        case("skips_the_tail"),
        case("returns_without_the_tail", None),
        case("writes_past_the_end"),
        case("ignores_strides", shape=[6, 10]),
        case("stumbles_on_odd_sizes"),
        case("fails_to_launch_odd_sizes"),
        case("uniform_always_alike", ["out"], op="uniform", dtype="f64"),
        case("dropout_backwards", ["x", "p", "seed"], op="dropout"),
    ]
    results = by_name(gpuelem.verify(config, "--sweep"))
    for name, status, kinds, words in [
        ("skips_the_tail", "fail", ["unwritten"], '"multiple_of": 4'),
        ("returns_without_the_tail", "fail", ["mismatch", "nondeterministic"], "out[4]"),
        ("writes_past_the_end", "fail", ["out_of_bounds"], "shrunk"),
        ("ignores_strides", "fail", ["mismatch"], '"contiguous": true'),
        ("stumbles_on_odd_sizes", "error", ["refused"], "out[len(x)] = 0"),
        ("fails_to_launch_odd_sizes", "error", ["refused"], "invalid configuration"),
        ("uniform_always_alike", "fail", ["distribution"], "the same values"),
        ("dropout_backwards", "fail", ["distribution"], "mask"),
    ]:
        result = results[name]
        assert (result["status"], first_fault(result) in kinds) == (status, True), result
        assert words in result["message"]
    again = gpuelem.verify(results["skips_the_tail"]["reproducer"]).results[0]
    assert (again["shape"], first_fault(again)) == ([1], "unwritten")


def test_a_functions_own_check_is_a_limit_unless_it_refuses_the_case(gpuelem):
    config = [case(name) for name in ["refuses_odd_sizes", "asserts_even_sizes", "refuses_empty"]]
    raised, asserted, empty = (
        r["check"]["limits"] for r in gpuelem.verify(config, "--sweep").passed()
    )
    assert [limit["requires"] for limit in raised + asserted] == [{"multiple_of": 2}] * 2
    assert raised[0]["detail"].startswith("ValueError: the size must be even")
    assert asserted[0]["detail"].startswith("AssertionError: assert len(x) % 2 == 0")
    assert [limit["kind"] for limit in empty] == ["empty"]

    [result] = gpuelem.verify(case("raises_from_deep_down")).results
    assert result["status"] == "error"
    headline, *frames = result["message"].splitlines()
    assert headline.endswith("ValueError: too deep")
    assert len(frames) == 2 and "numpy_ops.py" in frames[0] and "raise ValueError" in frames[0]


def test_a_function_that_caches_its_result_fails(gpuelem):
    config = [case(f"caches_by_{key}", None) for key in ["shape", "address", "id"]]
    for ran in gpuelem.verify(config), gpuelem.bench(config):
        assert [result["status"] for result in ran.results] == ["fail"] * 3


def test_a_call_needs_no_glue(gpuelem):
    kwargs = {"y": "y", "mode": {"text": "x + 1"}, "flag": True, "factor": "F", "bias": None}
    keys = {"kwargs": kwargs, "returns": [None, None, "out"], "defines": {"F": [1]}}
    scratch = {"scratch": {"work": {"bytes": "4 * n", "zeroed": True}}}
    installed = {"module": "numpy", "launcher": "add", "framework": "numpy"}
    config = [
        case("takes_keywords", ["x", None], kernel=keys),
        case("adds_through_scratch", [*WRITES, "work"], kernel=scratch),
        case("returns_a_row", None),
        case("returns_a_number", None, size=1),
        {"op": "add", "size": 64, "kernel": installed | {"kwargs": {"out": "out"}}},
    ]
    results = gpuelem.bench(config).passed()
    again = gpuelem.verify([result["case"] for result in results]).passed()
    assert [result["id"] for result in again] == [result["id"] for result in results]


def test_aliases_are_passed_and_returned_as_one_tensor(gpuelem):
    strided = {"strides": ["2 * shape[1]", 2]}
    layouts = {
        "multiplies_halves": {"y": {"alias": "x", "offset": "shape[1]"}},
        "multiplies_neighbours": {"x": strided, "y": {"alias": "x", "offset": 1}},
        "multiplies_stacked": {"y": {"alias": "x", "offset": "n"}},
    }
    config = [
        case(name, ["x.whole"], op="mul", shape=[6, 10], inputs=inputs)
        for name, inputs in layouts.items()
    ]
    rows = {"strides": ["2 * shape[1]", 1]}
    outputs = {"a": rows, "b": {"alias": "a", "offset": "shape[1]"}}
    keys = {"expr": "a = x + y; b = x * y", "shape": [6, 10], "outputs": outputs}
    config += [case("packs_sum_and_product", None, kernel={"returns": ["a.whole"]}, **keys)]
    for result in gpuelem.verify(config, "--sweep").passed():
        assert not result["check"]["limits"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"kernel": {"defines": {"BLOCK": [32, 64]}}}, "BLOCK: its values do not reach"),
        ({"kernel": {"returns": ["ou"]}}, 'did you mean "out"'),
        ({"kernel": {"returns": [None]}}, "name out here"),
        ({"kernel": {"kwargs": {"mode": "tanh"}}}, '{"text"'),
        ({"kernel": {"kwargs": {"mode": {"txt": "tanh"}}}}, '{"text"'),
        ({"kernel": {"module": "numpy"}}, "exclude each other"),
        ({"requires": {"params": {"eps": [0, 1]}}}, 'no param "eps"'),
        ({"args": ["x.whole"], "inputs": {"y": {"alias": "x", "offset": 70}}}, "make up one"),
    ],
)
def test_a_mistake_in_the_call_is_refused(gpuelem, keys, words):
    ran = gpuelem.verify(case("add_returned", **{"args": None} | keys))
    assert (ran.code, words in ran.stderr) == (2, True), ran


def test_half_bytes_are_passed_and_returned_as_bytes(gpuelem):
    keys = {"expr": "x", "dtype": "u8", "shape": [4, 16]}
    packing = {"inputs": {"x": {"range": [0, 16]}}, "out": {"dtype": "u4"}, **keys}
    config = [
        case("unpacks_nibbles", ["x"], inputs={"x": {"dtype": "u4"}}, out={"dtype": "u8"}, **keys),
        case("packs_nibbles", ["x", True], **packing),
        case("packs_nibbles", ["x", False], name="swapped", **packing),
    ]
    assert [r["status"] for r in gpuelem.verify(config).results] == ["pass", "pass", "fail"]


def test_a_tensor_that_is_returned_in_place_of_out_is_reported(gpuelem):
    config = [
        case("writes_out_returns_x"),
        case("writes_out_returns_a_view"),
        case("writes_out_returns_x", kernel={"returns": [None]}, name="ignored"),
        case("writes_out_returns_x", kernel={"returns": ["out"]}, name="checked"),
    ]
    results = gpuelem.verify(config).results
    assert [r["status"] for r in results] == ["pass", "pass", "pass", "fail"]
    is_noted = ["returns another tensor" in str(r["check"]["notes"]) for r in results]
    assert is_noted == [True, False, False, False]


def test_a_function_gets_the_layouts_and_values_of_its_case(gpuelem):
    x = {"strides": [1, -3], "offset": 1}
    args = ["x", "out", ["n", "1.0 / 2", "seed"], "stream"]
    keys = {"op": "copy", "dtype": "i16", "shape": [3, 4], "rng": {"seed": 2**64 - 1}}
    gpuelem.verify(case("sees_its_case", args, inputs={"x": x}, **keys)).passed()


def test_returned_outputs_are_timed_beside_other_kinds_of_case(gpuelem):
    two = {"expr": "a = x + y; b = x * y", "outputs": {"a": {}, "b": {}}}
    config = [
        case("sum_and_product", None, **two),
        case("writes_sum_returns_both", ["x", "y", "a"], **two),
        case("uniform_private", ["out"], op="uniform", dtype="f64", size="64Ki"),
        case("add", impl=["user", "tuned"], size="64Ki"),
    ]
    assert all(r["timing"]["median_us"] > 0 for r in gpuelem.bench(config).passed())


def test_a_dropout_is_held_to_its_level_of_accuracy(gpuelem):
    keys = {"op": "dropout_add", "size": 5000, "params": {"p": 0.3}}
    levels = {"rounds_to_halves": "f16", "divides_roughly": "f32", "flushes_its_input": "f32"}
    tiny = {"inputs": {"x": {"fill": 1e-40}, "y": {"fill": 0}}}
    config = [
        case(name, ["x", "y", "p"], dtype=dtype, accuracy=level, **keys)
        | {"name": f"{name}-{level}"}
        | (tiny if name == "flushes_its_input" else {})
        for name, dtype in levels.items()
        for level in ["standard", "fast", "half"]
    ]
    statuses = [result["status"] for result in gpuelem.verify(config).results]
    assert statuses == ["fail", "fail", "pass", *["fail", "pass", "pass"] * 2]


def test_each_mistake_costs_one_case_and_is_named(gpuelem):
    (gpuelem.folder / "broken.py").write_text("def add(:\n")
    expected = {
        "returns_doubles": "is float64, not float32",
        "returns_a_square": "of shape [8, 8], not [64]",
        "returns_nothing": "must return the outputs that are not in its args (out)",
        "returns_a_list": "not a numpy tensor",
        "crashes": f"at {OPS}:",
        "exits": "SystemExit",
        "imports_nothing_real": f"'no_such_module' (the interpreter is {sys.executable}",
        "missing": "has no attribute 'missing'",
        "calls": "calls is no function",
        "hangs_when_called_again": "timeout: not finished after 2 s",
    }
    config = [case(name, None if name.startswith("returns") else WRITES) for name in expected]
    config += [
        case("add", file="broken.py"),
        case("compiles_slowly"),
        case("wants_too_much_memory"),
    ]
    results = by_name(gpuelem.verify(config, "--timeout", 2))
    for name, words in {**expected, "add": "SyntaxError"}.items():
        assert results[name]["status"] == "error"
        assert words in results[name]["message"]
    assert results["compiles_slowly"]["status"] == "pass"
    assert results["wants_too_much_memory"]["status"] == "skip"


def test_files_of_one_name_keep_their_own_neighbours(gpuelem):
    for folder, sign in [("old", "+"), ("new", "-")]:
        package = gpuelem.folder / folder / "package"
        package.mkdir(parents=True)
        for place in [package, package.parent]:
            (place / "helper.py").write_text(f"def combine(x, y): return x {sign} y\n")
        (package / "__init__.py").touch()
        (package / "ops.py").write_text("from .helper import combine\n")
        (package.parent / "copy.py").write_text("import helper\n")
    config = [
        case(launcher, None, f"{folder}/{file}", op=op, name=f"{folder}-{launcher}")
        for file, launcher in [("copy.py", "helper.combine"), ("package/ops.py", "combine")]
        for folder, op in [("old", "add"), ("new", "sub")]
    ]
    gpuelem.verify(config).passed()


def test_an_import_is_outside_the_time_limit(gpuelem):
    (gpuelem.folder / "ops.py").write_text("import time\nfrom numpy import add\ntime.sleep(3)\n")
    gpuelem.verify(case("add", file="ops.py"), "--timeout", 2).passed()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="sets x86's control register")
def test_a_function_cannot_change_the_references_arithmetic(gpuelem):
    tiny = {"fill": 1e-40}
    gpuelem.verify(case("flushes_subnormals", inputs={"x": tiny, "y": tiny})).passed()


def test_a_missing_interpreter_costs_only_the_python_cases(gpuelem):
    config = case("add", impl=["user", "tuned"])
    user, tuned = gpuelem.verify(config, env={"GPUELEM_PYTHON": "/no/python"}).results
    assert (user["status"], tuned["status"]) == ("error", "pass")
    assert "cannot start /no/python" in user["message"]


def test_no_user_kernels_refuses_before_any_import(gpuelem):
    (gpuelem.folder / "ops.py").write_text("open('imported', 'w')\n")
    assert gpuelem.verify(case("add", file="ops.py"), "--no-user-kernels").code == 2
    assert not (gpuelem.folder / "imported").exists()
