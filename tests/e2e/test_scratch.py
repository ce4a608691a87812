"""`kernel.scratch`: guarded work buffers, which may be cleared before each launch."""

import pytest
from conftest import ROOT

pytestmark = pytest.mark.toolkit

FILE = str(ROOT / "tests" / "e2e" / "kernels" / "scratch.cu")
ARGS = ["x", "out", "n", "next", "staged"]
CALLS = [{"entry": "copy_tiles", "args": ARGS}, {"launcher": "copy", "args": [*ARGS, "stream"]}]


def case(name, call, zeroed=True, staged="4 * n", timing="cold"):
    scratch = {"next": {"bytes": 4, "zeroed": zeroed}, "staged": {"bytes": staged}}
    kernel = {"file": FILE, "scratch": scratch, **call}
    return {"name": name, "op": "copy", "size": 3000, "timing": timing, "kernel": kernel}


@pytest.mark.parametrize("call", CALLS, ids=["kernel", "launcher"])
def test_scratch_is_guarded_and_cleared_only_if_asked(gpuelem, device, call):
    cases = [
        case("cold", call),
        case("hot", call, timing="hot"),
        case("dirty", call, zeroed=False),
        case("short", call, staged="4 * (n - 1)"),
    ]
    cold, hot, dirty, short = gpuelem.bench(cases, device=device).results
    for result in (cold, hot):
        assert result["status"] == "pass", result["message"]
        assert result["timing"]["launches_per_sample"] == result["timing"]["buffer_sets"]
        assert result["bytes_written"] == 12000
    assert dirty["check"]["faults"][0]["kind"] == "unwritten"
    fault = short["check"]["faults"][0]
    assert (fault["kind"], fault["tensor"]) == ("out_of_bounds", "staged")


def test_a_mistake_in_its_size_is_named(gpuelem):
    ran = gpuelem.verify(case("wrong", CALLS[0], staged="4 * m"))
    assert ran.code == 2
    assert "kernel.scratch.staged.bytes" in ran.stderr
