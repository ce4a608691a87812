"""Reading reports: old ones, resaved ones and bad ones."""

import csv
import io
import json
from pathlib import Path

import pytest
from saved_reports import report, result, save

# Written by the first release. Never regenerate them: every later one must read them as they are.
FORMAT_1 = Path(__file__).parent / "fixtures" / "report-format-1.json"
FORMAT_1_CUDA = FORMAT_1.with_stem("report-format-1-cuda")


def as_csv(gpuelem, content):
    (gpuelem.folder / "run.json").write_bytes(content)
    done = gpuelem("report", "run.json", "--format", "csv")
    assert done.code == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


def transformed(value, key=lambda k: k, leaf=lambda v: v):
    if isinstance(value, dict):
        return {key(k): transformed(v, key, leaf) for k, v in value.items()}
    return [transformed(v, key, leaf) for v in value] if isinstance(value, list) else leaf(value)


def rewritten(**how):
    return lambda text: json.dumps(transformed(json.loads(text), **how)).encode()


def is_name(value):
    return isinstance(value, str) and 0 < len(value.split()) <= 2


WORDS = {"pass", "cpu", "f32", "tuned", "cold", "noisy", "mismatch"}
RESAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "comments": lambda text: ("// main\n" + text.replace('"results"', '/**/ "results"')).encode(),
    "trailing commas": lambda text: text.replace("}\n", "},\n").rstrip(",\n").encode(),
    "upper-case keys": rewritten(key=str.upper),
    "spaces around keys": rewritten(key=" {} ".format),
    "numbers as strings": rewritten(leaf=lambda v: str(v) if isinstance(v, int | float) else v),
    "upper-case words": rewritten(leaf=lambda v: v.upper() if v in WORDS else v),
    "spaces around names": rewritten(leaf=lambda v: f" {v} " if is_name(v) else v),
}


@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_report_reads_the_same(gpuelem, resave):
    clean = as_csv(gpuelem, FORMAT_1.read_bytes())
    assert as_csv(gpuelem, resave(FORMAT_1.read_text())) == clean
    again = gpuelem("report", "run.json", "--format", "json")
    assert again.report.keys() == json.loads(FORMAT_1.read_text()).keys()
    assert as_csv(gpuelem, again.stdout.encode()) == clean


@pytest.mark.parametrize("path", [FORMAT_1, FORMAT_1_CUDA], ids=["cpu", "cuda"])
def test_format_1_comes_back_whole(gpuelem, path):
    assert gpuelem("report", path, "--format", "json").report == json.loads(path.read_text())


def test_format_1_serves_as_a_baseline(gpuelem):
    new = json.loads(FORMAT_1_CUDA.read_text())
    timing = new["results"][0]["timing"]
    timing["median_us"] *= 1.02
    timing["samples_us"] = [1.02 * sample for sample in timing["samples_us"]]
    path = save(gpuelem, "new.json", new)
    done = gpuelem("compare", FORMAT_1_CUDA, path, "--threshold", 1, "--format", "json")
    assert [r["verdict"] for r in done.results] == ["slower", "same"]


def test_format_1_is_understood(gpuelem):
    saved = json.loads(FORMAT_1.read_text())["results"]
    assert {r["status"] for r in saved} == {"pass", "fail", "error", "skip"}
    for row, r in zip(as_csv(gpuelem, FORMAT_1.read_bytes()), saved, strict=True):
        assert (row["id"], row["status"]) == (r["id"], r["status"])
        if r["status"] == "pass":
            assert float(row["median_us"]) == r["timing"]["median_us"]
            assert row["checksum"] == r["check"]["checksum"]


def test_the_published_results_are_readable(gpuelem):
    for path in [FORMAT_1_CUDA, *gpuelem.root.glob("results/**/*.json")]:
        saved = json.loads(path.read_text())
        if "format" in saved:
            assert len(as_csv(gpuelem, path.read_bytes())) == len(saved["results"])


def test_unknown_fields_are_kept_through_a_filter(gpuelem):
    results = [result("add", owner="a"), result("mul", owner="b", timing={"flags": ["later"]})]
    save(gpuelem, "run.json", report(results, commit="abc123"))
    done = gpuelem("report", "run.json", "--filter", "mul/*", "--format", "json")
    assert done.report["commit"] == "abc123"
    assert [(r["owner"], r["timing"]["flags"]) for r in done.results] == [("b", ["later"])]


def test_standard_input(gpuelem):
    done = gpuelem("report", "-", stdin=json.dumps(report([result()])))
    assert done.code == 0 and "1 passed" in done.stdout


def with_result(**changes):
    return json.dumps(report([result("mul"), {**result(), **changes}]))


GOOD = with_result()
REFUSALS = {
    "empty": ("", "empty"),
    "cut short": (GOOD[:-40], "line 1, column"),
    "two in one file": (GOOD + GOOD, "text follows"),
    "a table": ("case,time\nadd,1\n", "not a JSON report"),
    "a config": ('{"op": "add", "size": 8}', "not a gpuelem report"),
    "google benchmark": ('{"context": {}, "benchmarks": []}', "not a gpuelem report"),
    "a list": ("[]", "not a gpuelem report"),
    "newer": (json.dumps(report("anything", format=2)), "format 2 is newer"),
    "no results": (json.dumps(report(None)), 'no "results" list'),
    "no device": ('{"format": 1, "results": []}', "device"),
    "no id": (with_result(id=None), 'results[1]: "id" is missing'),
    "one id twice": (with_result(id=result("mul")["id"]), "two results have the id"),
    "unknown status": (with_result(status="ok"), "results[1]: status: expected pass, fail"),
    "no time": (with_result(timing={"mode": "cold"}), '"median_us" is missing'),
    "negative time": (with_result(timing={"median_us": -1}), "median_us"),
    "infinite time": (with_result(timing={"median_us": "inf"}), "median_us"),
    "ambiguous time": (with_result(timing={"median_us": "1,036"}), "1,036"),
    "bad sample": (with_result(timing={"median_us": 1, "samples_us": ["nan"]}), "samples_us"),
    "half a byte": (with_result(bytes_read=2.5), "bytes_read: expected a whole number"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_bad_report_is_refused_with_its_cause(gpuelem, text, cause):
    (gpuelem.folder / "good.json").write_text(GOOD)
    (gpuelem.folder / "bad.json").write_text(text)
    for command in ["report bad.json", "compare good.json bad.json", "compare bad.json good.json"]:
        done = gpuelem(*command.split())
        assert (done.code, done.stdout) == (2, "")
        assert "bad.json" in done.stderr and cause in done.stderr
