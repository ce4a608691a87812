"""The sweep must fail each faulty kernel of tests/faults, name the kind, and pass its twin."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from conftest import ROOT, Gpuelem

FOLDER = ROOT / "tests" / "faults"
CORPUS = json.loads((FOLDER / "corpus.json").read_text())
RUNS = [
    pytest.param(fault, device, id=f"{fault['fault']}-{device}", marks=marks)
    for device, marks in (("cpu", ()), ("cuda", pytest.mark.gpu))
    for fault in CORPUS
    if fault.get("only", device) == device
]


def case_of(fault, role, device):
    kernel = {
        **fault["kernel"],
        "file": str(FOLDER / fault["kernel"]["file"]),
        **(fault.get("on_cpu", {}) if device == "cpu" else {}),
        **(fault["faulty"] if role == "faulty" else {}),
    }
    return {"name": f"{role}-{fault['fault']}", **fault["case"], "kernel": kernel}


def flags_of(fault, role, device):
    sweep = "--sweep=large" if fault.get("large") and device == "cuda" else "--sweep"
    return (
        (sweep, "--timeout=4") if fault["kinds"] == ["timeout"] and role == "faulty" else (sweep,)
    )


def verify_all(jobs, device):
    """Runs (flags, case) pairs, one call for each set of flags, and gives the results by name."""

    def call(flags):
        with TemporaryDirectory() as folder:
            cases = [case for own_flags, case in jobs if own_flags == flags]
            outcome = Gpuelem(Path(folder)).verify(cases, *flags, device=device)
        assert outcome.stdout, outcome.stderr
        assert outcome.report["complete"]
        assert outcome.code == any(r["status"] != "pass" for r in outcome.results)
        return outcome.results

    with ThreadPoolExecutor(4 if device == "cuda" else 1) as pool:
        batches = pool.map(call, {flags for flags, _ in jobs})
        return {result["id"].split("/")[0]: result for batch in batches for result in batch}


@cache
def swept(device):
    """Each twin follows its faulty kernel, so it also shows that a fault costs only its case."""
    jobs = [
        (flags_of(fault, role, device), case_of(fault, role, device))
        for fault in CORPUS
        if fault.get("only", device) == device
        for role in ("faulty", "twin")
    ]
    return verify_all(jobs, device)


@cache
def reproduced(device):
    jobs = [
        (
            ("--timeout=4", "--sweep") if "--sweep" in r["message"] else ("--timeout=4",),
            r["reproducer"],
        )
        for r in swept(device).values()
        if "reproducer" in r and r["check"]["faults"] and max(r["reproducer"]["shape"]) < 2**30
    ]
    return verify_all(jobs, device)


def first_kind(result):
    assert result["status"] in ("fail", "error"), result["message"]
    assert result.get("check", {}).get("faults"), result["message"]
    return result["check"]["faults"][0]["kind"]


def test_the_corpus_has_every_kind():
    assert {int(fault["fault"].rstrip("ab")) for fault in CORPUS} == set(range(1, 23))


def test_the_manual_lists_the_corpus():
    manual = (ROOT / "docs" / "your-kernel.md").read_text()
    for fault in CORPUS:
        kinds = " or ".join(f"`{kind}`" for kind in fault["kinds"])
        assert f"| {fault['fault']} | {fault['what']} | {kinds} |" in manual


@pytest.mark.parametrize(("fault", "device"), RUNS)
def test_the_fault_is_caught_and_its_twin_passes(fault, device):
    faulty, twin = (swept(device)[f"{role}-{fault['fault']}"] for role in ("faulty", "twin"))
    assert twin["status"] == "pass", twin["message"]
    assert twin["sweep_variants"] >= 40
    assert first_kind(faulty) in fault["kinds"], faulty["message"]

    if fault.get("large") and device == "cuda":
        assert faulty["reproducer"]["shape"] == fault["large"], faulty["message"]
        return
    if "smallest" in fault:
        assert faulty["reproducer"]["shape"] == fault["smallest"], faulty["message"]
    again = reproduced(device)[f"faulty-{fault['fault']}"]
    if "cannot be launched" in faulty["message"]:
        assert again["status"] == "error"
        assert again["message"] in faulty["message"]
    else:
        assert first_kind(again) in fault["kinds"], again["message"]
