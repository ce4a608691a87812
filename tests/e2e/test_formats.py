"""Every format, read back by a parser that is not ours, and the files that -o names."""

import contextlib
import csv
import io
import json
import os
import pty
import re
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest
from saved_reports import HOSTILE, HOSTILE_SHOWN, hostile_report, report, result, save

FORMATS = ["table", "json", "csv", "md", "html", "junit", "gbench", "svg"]
MIXED = [
    result("add", 1036.123456789012),
    result("mul", status="fail", message="3 elements are wrong"),
    result("div", status="error", message="first line\nsecond line"),
    result("sub", status="skip", message="too large"),
]
IDS = [r["id"] for r in MIXED]


def render(gpuelem, document, form):
    done = gpuelem("report", save(gpuelem, "run.json", document), "--format", form)
    assert (done.code, done.stderr) == (0, "")
    return done.stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


@pytest.fixture(params=["report a.json", "report a.json b.json c.json", "compare a.json b.json"])
def hostile(gpuelem, request):
    """Renders hostile reports in a format, through each command."""
    for card, name in enumerate("abc"):
        save(gpuelem, f"{name}.json", hostile_report(card))

    def in_format(form):
        done = gpuelem(*request.param.split(), "--format", form)
        assert done.code == request.param.startswith("compare"), done.stderr
        return done.stdout

    return in_format


def test_table_is_aligned_whatever_the_script(gpuelem):
    names = ["add", "漢字", "e\u0301", "\x1b"]
    text = render(gpuelem, report([result(n, 10**k) for k, n in enumerate(names)]), "table")

    def width(part):
        wide = sum(unicodedata.east_asian_width(c) == "W" for c in part)
        return len(part) + wide - sum(map(bool, map(unicodedata.combining, part)))

    lines = [line for line in text.splitlines() if line.endswith(("verdict", " pass"))]
    assert len(lines) == 5
    assert len({width(line[: line.rindex(" ")]) for line in lines}) == 1
    assert lines[-1].split()[1:3] == ["1.000", "ms"] and "3221" in lines[-1]


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(gpuelem, env, coloured):
    ours, theirs = pty.openpty()
    subprocess.run(
        [gpuelem.binary, "report", save(gpuelem, "run.json", report(MIXED[:1]))],
        cwd=gpuelem.folder,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **env},
        stdout=theirs,
        check=True,
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(4096):
            shown += part
    assert b"1 passed" in shown
    assert (b"\x1b[" in shown) == coloured


def test_csv_keeps_every_digit_and_line(gpuelem):
    rows = rows_of(render(gpuelem, report(MIXED), "csv"))
    for key in ["id", "status", "message"]:
        assert [row[key] for row in rows] == [r[key] for r in MIXED]
    assert [row["median_us"] for row in rows] == ["1036.123456789012", "", "", ""]


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " =", "\t=", "\r=", "\n="])
def test_csv_text_is_never_a_formula(gpuelem, start):
    (row,) = rows_of(render(gpuelem, report([result(start + "x", message=start + "y")]), "csv"))
    assert {row[key][0] for key in ["id", "op", "message"]} <= {"'", "\\"}


def test_csv_columns_keep_their_places(gpuelem):
    graded = result(check={"accuracy": "strict"})
    for command in [["report", "a.json"], ["report", "a.json", "a.json"]]:
        save(gpuelem, "a.json", report([graded]))
        (row, *_) = rows_of(gpuelem(*command, "--format", "csv").stdout)
        assert list(row)[23] == "complete" and list(row.values())[-2] == "strict"
    assert list(row)[24] == "problems"


def test_csv_numbers_keep_their_sign(gpuelem):
    paths = [save(gpuelem, f"{time}.json", report([result(time_us=time)])) for time in (400, 300)]
    (row,) = rows_of(gpuelem("compare", *paths, "--format", "csv").stdout)
    assert (row["verdict"], row["change_percent"]) == ("faster", "-25")


def test_junit(gpuelem):
    suite = ElementTree.fromstring(render(gpuelem, report(MIXED), "junit")).find("testsuite")
    assert [suite.get(key) for key in ["tests", "failures", "errors", "skipped"]] == list("4111")
    cases = suite.findall("testcase")
    assert [case.get("name") for case in cases] == IDS
    assert [[part.tag for part in c] for c in cases] == [[], ["failure"], ["error"], ["skipped"]]
    assert cases[2][0].text == "first line\nsecond line\n"


def test_junit_fails_what_the_gate_fails(gpuelem):
    save(gpuelem, "base.json", report([result("add"), result("mul"), result("div")]))
    save(gpuelem, "new.json", report([result("add", 900), result("mul", 1100)]))
    text = gpuelem("compare", "base.json", "new.json", "--format", "junit").stdout
    cases = ElementTree.fromstring(text).iter("testcase")
    assert [[part.get("type") for part in case] for case in cases] == [[], ["slower"], ["missing"]]


def test_gbench_has_a_row_only_for_a_real_time(gpuelem):
    below_floor = result("copy", 2000) | {"status": "fail", "message": "below expect"}
    rows = json.loads(render(gpuelem, report([*MIXED, below_floor]), "gbench"))["benchmarks"]
    assert [row["name"] for row in rows] == [IDS[0], below_floor["id"]]
    assert {(row["time_unit"], row["threads"]) for row in rows} == {("us", 1)}
    timed = rows[0]
    assert timed["real_time"] == timed["cpu_time"] == 1036.123456789012
    assert timed["iterations"] == 15
    assert [row.get("error_message") for row in rows] == [None, "below expect"]


def test_svg_bars_are_in_proportion(gpuelem):
    save(gpuelem, "a.json", report([result(time_us=1050)]))
    save(gpuelem, "b.json", report([result(time_us=750)], 1, "NVIDIA H200"))
    picture = ElementTree.fromstring(gpuelem("report", ".", "--format", "svg").stdout)
    bars = [r for r in picture.iterfind(".//{*}rect") if r.get("class").startswith("solid")]
    h100, h200 = (float(bar.get("width")) for bar in bars[-2:])
    assert h200 / h100 == pytest.approx(1.4, rel=1e-3)
    assert {"3068", "4295", "1.40×"} <= set(picture.itertext())


def test_one_size_has_no_size_chart(gpuelem):
    assert "against size" not in render(gpuelem, report(MIXED), "html")


def test_regressions_come_worst_first_and_small_ones_still_show(gpuelem):
    times = {"a": 1000, "b": 1045, "c": 500, "d": 1500}
    save(gpuelem, "base.json", report([result(name) for name in times]))
    save(gpuelem, "new.json", report([result(*pair) for pair in times.items()]))
    gpuelem("compare", "base.json", "new.json", "-o", "a.txt", "-o", "a.svg", "-o", "a.html")
    text, picture, page = [(gpuelem.folder / f"a.{e}").read_text() for e in ["txt", "svg", "html"]]
    assert re.findall(r"(\w)/f32", text) == [*"dbac", *"db"]
    worst, small, none, _ = map(float, re.findall(r'<circle cx="([\d.]+)"', picture))
    assert 25 < small - none < worst - none
    assert "baseline, peak 3352 GB/s" in page


def test_a_size_sweep_is_drawn_with_its_peak_and_cache(gpuelem):
    sweep = [result(time_us=4**k, shape=[4**k], bytes_read=4**k * 10**6) for k in range(6)]
    for point in sweep:
        point["bytes_written"] = 0
    picture = ElementTree.fromstring(render(gpuelem, report(sweep), "svg"))
    assert {"Bandwidth against size", "peak 3352", "L2"} <= set(picture.itertext())
    assert len(picture.find(".//{*}polyline").get("points").split()) == 6


@pytest.mark.parametrize("form", FORMATS)
def test_an_incomplete_report_is_marked(gpuelem, form):
    mark = re.compile(r'incomplete|"complete": false|,false$', re.MULTILINE)
    assert mark.search(render(gpuelem, report(MIXED, complete=False), form))
    assert not mark.search(render(gpuelem, report(MIXED), form))


@pytest.mark.parametrize("results", [[], MIXED[1:], [result(bytes_read=0, bytes_written=0)]])
def test_nothing_to_draw_is_no_trouble(gpuelem, results):
    for form in FORMATS:
        assert not re.search(r"\b(nan|inf)\b", render(gpuelem, report(results), form))


def test_hostile_text_never_reaches_a_terminal(hostile):
    for form in FORMATS:
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", hostile(form)), form
    assert HOSTILE_SHOWN in hostile("table")


def test_hostile_text_in_data_formats(hostile):
    assert json.loads(hostile("json"))["results"][0]["id"].startswith(HOSTILE)
    assert HOSTILE in json.loads(hostile("gbench"))["benchmarks"][0]["name"]
    rows = rows_of(hostile("csv"))
    assert rows[0]["id"].startswith("'" + HOSTILE_SHOWN)
    assert not any(None in row or None in row.values() for row in rows)


def test_hostile_text_in_xml(hostile):
    assert HOSTILE_SHOWN in "".join(ElementTree.fromstring(hostile("junit")).itertext())
    tags = {part.tag.split("}")[1] for part in ElementTree.fromstring(hostile("svg")).iter()}
    assert tags <= {"svg", "title", "style", "g", "rect", "path", "circle", "text", "tspan"}


def test_hostile_text_in_markdown(hostile):
    text = re.sub(r"\\.|```json\n.*\n *```|<br>", "", hostile("md"))
    assert not re.search(r"[<>`\[\]]|\*b\b|://|@name", text)
    tables = re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)
    assert tables
    for table in tables:
        assert len({line.count("|") for line in table.splitlines()}) == 1


def test_each_file_gets_the_format_that_its_name_asks_for(gpuelem):
    names = ["a.txt", "a.JSON", "a.csv", "a.md", "a.html", "a.xml", "gbench:b.json", "é b.svg"]
    expected = [render(gpuelem, report(MIXED), form) for form in FORMATS]
    assert gpuelem("report", "run.json", *(part for n in names for part in ["-o", n])).code == 0
    assert [(gpuelem.folder / n.split(":")[-1]).read_text() for n in names] == expected


def test_placeholders_cannot_leave_the_folder(gpuelem):
    save(gpuelem, "run.json", report(MIXED, host="../up", rank=3))
    assert gpuelem("report", "run.json", "-o", "{host}-{rank}-{device}.md").code == 0
    assert set(os.listdir(gpuelem.folder)) == {"run.json", "_._up-3-0000:18:00.0.md"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.pdf", "cannot tell the format"), ("{hots}.md", "{host}"), ("run.json", "being read")],
)
def test_bad_file_names(gpuelem, name, cause):
    done = gpuelem("report", save(gpuelem, "run.json", report(MIXED)), "-o", name)
    assert done.code == 2 and cause in done.stderr
    assert os.listdir(gpuelem.folder) == ["run.json"]


def test_one_unwritable_file_costs_no_other(gpuelem):
    save(gpuelem, "run.json", report(MIXED))
    done = gpuelem("report", "run.json", "-o", "absent/a.md", "-o", "md:/dev/full", "-o", "b.md")
    assert done.code == 3
    assert "absent/a.md" in done.stderr and "No space left" in done.stderr
    assert "1 passed" in done.stdout and "1 passed" in (gpuelem.folder / "b.md").read_text()


def test_a_write_that_stops_half_way_leaves_the_old_file(gpuelem):
    save(gpuelem, "run.json", report(MIXED))
    (gpuelem.folder / "page.html").write_text("old")
    limited = 'trap "" XFSZ; ulimit -f 1; exec "$0" report run.json -o page.html'
    done = subprocess.run(
        ["bash", "-c", limited, gpuelem.binary],
        cwd=gpuelem.folder,
        capture_output=True,
        check=False,
    )
    assert done.returncode == 3
    assert (gpuelem.folder / "page.html").read_text() == "old"
    assert set(os.listdir(gpuelem.folder)) == {"run.json", "page.html"}


def test_a_chart_leaves_out_long_keys_unless_they_tell_cases_apart(gpuelem):
    keys = "/q.dtype=f8e4m3/s.order=swizzle128x4/s.offset="
    ids = [f"{name}/f32/1000{keys}{k}/tuned" for name, k in [("one", 7), ("two", 8), ("two", 9)]]
    path = save(gpuelem, "a.json", report([result() | {"id": name} for name in ids]))
    texts = list(
        ElementTree.fromstring(gpuelem("report", path, "--format", "svg").stdout).itertext()
    )
    titles = [text for text in texts if text.startswith("f32")]
    assert titles[0] == "f32 · 1000 · …"
    assert [title[-8:] for title in titles[1:]] == ["offset=8", "offset=9"]
