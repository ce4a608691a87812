"""The scripts behind the performance tables."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest
import sample_layouts
from peerbench.cases import NoFormError, read_case, read_tensor
from peerbench.expression import Translator
from peerbench.launcher import Sources
from peerbench.record import new_record, save
from peerbench.table import TITLES, markdown
from peerbench.tool import Tool, peer_case, time_peer
from peerbench.torch_eager import expression_lines, statement_lines

pytestmark = pytest.mark.own_build


def script(gpuelem, name, *arguments):
    command = [sys.executable, gpuelem.root / "scripts" / name, *arguments]
    return subprocess.check_output(command, cwd=gpuelem.folder, text=True)


def test_a_result_tells_peers_the_layouts_and_params(gpuelem):
    inputs = {"x": {"order": "f", "offset": 1}, "y": {"shape": [4]}}
    config = [
        {"op": "triad", "shape": [2, 3, 4], "inputs": inputs, "out": {"order": [1, 2, 0]}},
        {"op": "dropout", "size": 0, "params": {"keep": 0.75}},
        {"expr": "a * silu(x) * y", "size": 0, "params": {"a": 2}},
    ]
    triad, dropout, expression = map(read_case, gpuelem.verify(config).passed())
    x, y = triad.inputs["x"], triad.inputs["y"]
    assert (x.strides, x.offset, y.shape, triad.out.strides) == ((1, 2, 6), 1, (4,), (1, 8, 2))
    assert (triad.fill_in("{alpha}"), dropout.fill_in("{p}")) == ("0.4", "0.25")
    assert list(expression.inputs) == ["x", "y"]


def test_the_headline_cases_become_valid_launchers(gpuelem):
    report = json.loads((gpuelem.root / "results" / "h200-headline-gpuelem.json").read_text())
    saved = json.loads((gpuelem.root / "results" / "h200-headline.json").read_text())
    config, sources = [], Sources(gpuelem.folder)
    for position, (result, row) in enumerate(zip(report["results"], saved["cases"], strict=True)):
        for peer in TITLES:
            if "median_us" in row["peers"].get(peer, {}):
                config.append(peer_case(peer, result, f"{peer}_{position}", sources))
    assert len(config) > 80
    ran = gpuelem.verify(config, "--dry-run")
    assert ran.code == 0, ran.stderr
    for file in gpuelem.folder.glob("*.py"):
        compile(file.read_text(), file, "exec")


def expression_case(text):
    case = {"expr": text, "params": {"a": 2}}
    return read_case({"dtype": "f32", "shape": [1], "case": case})


def test_only_arithmetic_reaches_a_peer():
    text = Translator(expression_case("-a * silu(x) / 3"), ["silu"]).expression()
    assert text == "(((-2.0) * silu(x)) / 3.0)"
    for other in ["x % 2", "x ? 1 : 2", "x + i", "open(x)", "x.real", "x = x + 1"]:
        with pytest.raises(NoFormError):
            Translator(expression_case(other), ["silu"]).expression()


def test_choices_nest_to_the_right():
    text = Translator(expression_case("x < 0 ? a : x == 1 ? x : -x"), ["where"]).expression()
    assert text == "where((x < 0.0), 2.0, where((x == 1.0), x, (-x)))"


def test_pytorch_s_forms_of_the_rows_suite_pass_their_checks(gpuelem, torch):
    suite = json.loads((gpuelem.root / "configs" / "rows.json").read_text())
    for position, case in enumerate(suite["cases"]):
        text = json.dumps(case).replace(f"[{case['shape'][0]},", "[128,")
        suite["cases"][position] = json.loads(re.sub(r"\b\d{4,}(?=[],])", "256", text))
    results = gpuelem.verify(suite).passed()
    sources = Sources(gpuelem.folder)
    cases = [peer_case("eager", result, f"peer_{k}", sources) for k, result in enumerate(results)]
    assert len(gpuelem.verify(cases).passed()) == len(suite["cases"])
    assert len(sources.files) == 1


def test_the_copy_moves_as_many_bytes_and_is_no_rival(gpuelem):
    [result] = gpuelem.verify({"expr": "x + y", "size": 100}).passed()
    [copy] = gpuelem.verify(peer_case("copy", result, "copy", None)).passed()
    assert (copy["bytes_read"], copy["bytes_written"]) == (600, 600)
    rows = new_record(report_of(200))["cases"]
    rows[0]["peers"] = {"eager": {"median_us": 900}, "copy": {"median_us": 100}}
    assert "| a | 200.0 | - | **900.0** | 100.0 | 4.500 |" in markdown(rows, list(TITLES))


def test_the_formula_sample_is_seeded_valid_and_has_peers(gpuelem):
    config = script(gpuelem, "sample_formulas.py", "5")
    assert config == script(gpuelem, "sample_formulas.py", "5")
    assert gpuelem("bench", "-", "--dry-run", stdin=config).code == 0
    results = [{**case, "case": case} for case in json.loads(config)]
    assert sum(read_case(result).has_stages for result in results) == len(results) / 2
    for result in results:
        assert peer_case("compile", result, "peer", Sources(gpuelem.folder))["kernel"]


def test_a_later_statement_reads_the_new_value():
    case = expression_case("s = x >> 4; m = m + s; out = m * a")
    assert (list(case.inputs), list(case.outputs)) == (["x", "m"], ["m", "out"])
    assert Translator(case, []).statements() == [
        "new_s = (x >> 4)",
        "new_m = (m + new_s)",
        "new_out = (new_m * 2.0)",
    ]


def test_a_narrow_input_is_widened_before_pytorch_computes_with_it():
    case = {"expr": "m = m + 0.1 * g", "inputs": {"g": {"dtype": "bf16"}}}
    lines = statement_lines(read_case({"dtype": "f32", "shape": [1], "case": case}))
    assert lines == ["g = g.to(torch.float32)", "new_m = (m + (0.1 * g))", "m.copy_(new_m)"]
    case = {"expr": "x * s", "inputs": {"s": {"dtype": "f16"}}}
    lines = expression_lines(read_case({"dtype": "bf16", "shape": [1], "case": case}))
    assert lines[:2] == ["s = s.to(torch.float32)", "value = (x * s)"]


def report_of(median_us):
    result = {"id": "a", "impl": "tuned", "case": {}, "status": "pass"}
    results = [{**result, "timing": {"median_us": median_us}}]
    return {"tool": {}, "started": "", "device": {}, "results": results}


def test_saved_times_give_the_ratio_to_the_fastest_peer_that_ran(gpuelem):
    first = {"eager": {"median_us": 400}, "vendor": {"median_us": 190, "name": "CUB"}}
    second = {"eager": {"median_us": 300, "accuracy": "half"}, "cupy": {"error": "no kernel"}}
    for name, entries in [("first.json", first), ("second.json", second)]:
        record = new_record(report_of(200))
        record["cases"][0]["peers"] = entries
        save(record, gpuelem.folder / name)
    saved = ["--saved", "first.json", "--saved", "second.json"]
    table = script(gpuelem, "peers.py", *saved)
    assert "| a | 200.0 | - | 300.0 (half) | error | **190.0 CUB** | 0.950 |" in table

    (gpuelem.folder / "newer.json").write_text(json.dumps(report_of(100)))
    table = script(gpuelem, "peers.py", *saved, "--report", "newer.json")
    assert "| a | 100.0 | - | 300.0 (half) | error | **190.0 CUB** | 1.900 |" in table


def test_a_case_has_no_ratio_until_every_peer_was_reached():
    rows = new_record(report_of(200))["cases"]
    rows[0]["peers"] = {"eager": {"median_us": 900}, "compile": {"not run": "interrupted"}}
    table = markdown(rows, list(TITLES))
    assert "| a | 200.0 | - | 900.0 | not run | - |" in table
    rows[0]["peers"] = {"eager": {"median_us": 900}, "copy": {"not run": "interrupted"}}
    assert "| **900.0** | not run | 4.500 |" in markdown(rows, list(TITLES))


def test_a_time_with_overlap_gets_no_ratio_to_one_without():
    report = report_of(200)
    report["results"][0]["timing"]["flags"] = ["overlapped"]
    rows = new_record(report)["cases"]
    rows[0]["peers"] = {"eager": {"median_us": 900}}
    assert "| a | 200.0 | - | 900.0 | - |" in markdown(rows, list(TITLES))


def test_the_summary_has_the_range_the_median_and_the_geometric_mean():
    (row,) = new_record(report_of(100))["cases"]
    rows = [{**row, "peers": {"eager": {"median_us": time}}} for time in (50, 100, 1600)]
    figures = re.findall(r"\d+\.\d+", markdown(rows, ["eager"]).splitlines()[-1])
    assert figures == ["0.50", "16.00", "1.00", "2.00"]


def test_a_record_of_other_cases_is_not_lost(tmp_path):
    record, path = new_record(report_of(200)), tmp_path / "r.json"
    for _ in range(2):
        save(record, path)
    before = path.read_text()
    save({**record, "cases": []}, path)
    assert [old.read_text() for old in tmp_path.glob("*.old*")] == [before]


def test_the_peers_after_an_interruption_are_not_run(gpuelem):
    results = gpuelem.verify({"op": "add", "size": 8}).passed()
    tool = Tool(gpuelem.binary, "cpu", is_cut_short=True)
    [(_, entry)] = time_peer(tool, "eager", results, gpuelem.folder)
    assert list(entry) == ["not run"]


def test_the_layout_sample_is_seeded_and_valid(gpuelem):
    config = script(gpuelem, "sample_layouts.py")
    assert config == script(gpuelem, "sample_layouts.py")
    cases = json.loads(config)
    assert len(cases) == 120
    assert {len(case["shape"]) for case in cases} == {1, 2, 3, 4, 5, 6}
    ran = gpuelem("bench", "-", "--dry-run", stdin=config)
    assert ran.code == 0, ran.stderr


@pytest.mark.parametrize(
    ("layout", "share"),
    [
        ({"order": "f"}, 1),
        ({"strides": [16, 1]}, 1),
        ({"strides": [16, 1], "offset": 1}, 0.5),
        ({"strides": [16, 2]}, 0.5),
        ({"strides": [9, 1]}, 8 / 9),
    ],
)
def test_sector_use(layout, share):
    tensor = read_tensor(layout, "f32", [1024, 8])
    assert sample_layouts.sector_use(tensor) == pytest.approx(share)


@pytest.mark.gpu
@pytest.mark.skipif(not (find_spec("torch") and find_spec("cupy")), reason="no PyTorch or CuPy")
def test_every_peer_is_timed(gpuelem):
    config = [{"op": ["add", "uniform"], "size": "16Mi"}]
    config.append({"expr": "silu(x) * y", "dtype": "bf16", "size": "16Mi"})
    (gpuelem.folder / "config.json").write_text(json.dumps(config))
    script(gpuelem, "peers.py", "config.json", "--gpuelem", gpuelem.binary, "-o", "peers.json")
    for row in json.loads((gpuelem.folder / "peers.json").read_text())["cases"]:
        for peer in ["eager", "compile", "cupy"]:
            assert row["peers"][peer].get("median_us", 0) > row["median_us"] / 2, row["peers"][peer]


@pytest.mark.parametrize("suite", ["rows", "workloads"])
def test_the_published_times_are_the_saved_ones_and_have_no_overlap(gpuelem, suite):
    page = (gpuelem.root / "docs" / "performance.md").read_text()
    published = dict(re.findall(r"^\| (\S+) \| ([\d.]+) \|", page, re.MULTILINE))
    report = json.loads((gpuelem.root / "results" / f"h200-{suite}-gpuelem.json").read_text())
    assert report["results"]
    for result in report["results"]:
        time_us = float(published[result["case"]["name"]])
        assert time_us == pytest.approx(result["timing"]["median_us"], rel=1e-3)
        assert "dependent_launch" not in result
