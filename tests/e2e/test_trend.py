"""`gpuelem trend` on made-up histories."""

import csv
import io
import random
from xml.etree import ElementTree

import pytest
from saved_reports import HOSTILE_SHOWN, hostile_report, report, result, save


def trend(gpuelem, runs, *args, form="json"):
    """A run is a time, a list of results or a report. The files' names are in reverse order."""
    for k, given in enumerate(runs):
        run = [result(time_us=given)] if isinstance(given, int | float) else given
        run = report(run) if isinstance(run, list) else run
        origin = {"started": f"{2000 + k}-01-05T10:00:00Z", "labels": {"commit": f"c{k}"}}
        save(gpuelem, f"history/{999 - k}.json", run | origin)
    return gpuelem("trend", "history", "--format", form, *args)


HISTORIES = {
    "one run": ([1000], "new", [0]),
    "two runs": ([1000, 1040], "slower", [0, 1]),
    "steady": ([1000, 1002, 998, 1001, 999, 1025], "same", [0]),
    "an old step": ([1000] * 4 + [1050] * 9, "slower", [0, 4]),
    "a step at the end": ([1000] * 5 + [1031], "slower", [0, 5]),
    "a step that was mended": ([1000] * 3 + [1200] * 3 + [1000] * 3, "same", [0, 3, 6]),
    "a gain": ([1000] * 4 + [800] * 4, "same", [0, 4]),
    "a gain that was lost": ([1000] * 4 + [800] * 2 + [1000] * 4, "slower", [0, 4, 6]),
    "a lucky run": ([1000] * 3 + [800] + [1000] * 3, "same", [0]),
    "a lucky first run": ([800] + [1000] * 5, "same", [0]),
    "a lucky run just now": ([1000] * 5 + [800, 1000], "same", [0]),
    "an unlucky run": ([1000] * 3 + [3000] + [1000] * 3, "same", [0]),
    "under the floor": ([2] * 4 + [2.3] * 4, "same", [0]),
}


@pytest.mark.parametrize(("times", "verdict", "starts"), HISTORIES.values(), ids=HISTORIES)
def test_levels_and_verdicts(gpuelem, times, verdict, starts):
    done = trend(gpuelem, times)
    (case,) = done.results
    assert (case["verdict"], done.code) == (verdict, verdict == "slower")
    assert [level["first_run"] for level in case["levels"]] == starts
    assert case["times_us"] == times


def test_drift_that_passes_every_gate_fails(gpuelem):
    times = [1000 * 1.02**k for k in range(20)]
    done = trend(gpuelem, times)
    assert (done.code, round(done.results[0]["change_percent"])) == (1, 46)
    assert trend(gpuelem, times, "--threshold", 50).code == 0
    assert "commit=c1 to commit=c18" in trend(gpuelem, times, form="table").stdout


@pytest.mark.parametrize(("rise", "failures"), [(1, 0), (1.06, 100)])
def test_noise_between_runs_raises_no_alarm_and_hides_no_drift(gpuelem, rise, failures):
    rng = random.Random(1)
    runs = [
        [result(f"op{k}", rng.gauss(1000, 6) * rise ** (run / 39)) for k in range(100)]
        for run in range(40)
    ]
    assert sum(case["fails"] for case in trend(gpuelem, runs).results) == failures


def test_what_the_newest_run_lacks(gpuelem):
    assert trend(gpuelem, [1000, 1000, [result(status="fail")]]).code == 1
    assert trend(gpuelem, [1000, 1000, [result(status="skip")]]).code == 1
    assert trend(gpuelem, [1000, 1000, report([], complete=False)]).code == 1
    assert trend(gpuelem, [1000, 1100, [result("mul")]]).code == 1
    assert trend(gpuelem, [1000, 1100, [result("mul")]], "--allow-missing").code == 0


def test_a_folder_may_hold_the_runs_of_two_configs(gpuelem):
    other = [result("mul")]
    assert trend(gpuelem, [1000, other, 1000, other]).code == 0
    assert trend(gpuelem, [1000, other, 1100, other]).code == 1


@pytest.mark.parametrize(
    "newest",
    [[result("mul")], [], [result("plus"), result("times")]],
    ids=["one case", "none", "all renamed"],
)
def test_a_case_that_its_config_no_longer_runs_is_missing(gpuelem, newest):
    runs = [[result(), result("mul")]] * 3 + [newest]
    done = trend(gpuelem, runs)
    assert (done.code, done.results[0]["verdict"]) == (1, "missing")
    assert trend(gpuelem, runs, "--allow-missing").code == 0
    for form in ["table", "html", "csv", "junit"]:
        assert trend(gpuelem, runs, form=form).code == 1


@pytest.mark.parametrize("started", ["2999-01-01T00:00:00Z", None])
@pytest.mark.parametrize("name", ["0.json", "z.json"])
@pytest.mark.parametrize(
    ("times", "odd_us", "code"),
    [([1000] * 3 + [1500] * 2, 1000, 1), ([1000] * 4, 1500, 1), ([1000] * 4, 1000, 0)],
    ids=["hides", "is slow", "is healthy"],
)
def test_a_report_with_a_wrong_date_hides_nothing(gpuelem, started, name, times, odd_us, code):
    for k, time_us in enumerate(times, 1):
        save(gpuelem, f"{k}.json", report([result(time_us=time_us)], started=f"2020-01-0{k}"))
    save(gpuelem, name, report([result(time_us=odd_us)], started=started))
    done = gpuelem("trend", ".")
    assert done.code == code
    assert (f"{name} is dated in the future" in done.stdout) == bool(started)


@pytest.mark.parametrize(
    ("started", "newest"),
    [
        ("2026-01-05T11:00:00+02:00", "a.json"),
        ("2026-01-05 09:00:00-0200", "b.json"),
        ("2026-01-05T09:59:59.5Z", "a.json"),
        ("2026-01-05T10:00:00Z", "b.json"),
        ("2026-01-04", "a.json"),
        ("01/04/2026", "b.json"),
        (None, "b.json"),
    ],
)
def test_runs_are_in_the_order_of_their_start(gpuelem, started, newest):
    save(gpuelem, "a.json", report([result()], started="2026-01-05T10:00:00Z"))
    save(gpuelem, "b.json", report([result()], started=started))
    text = gpuelem("trend", ".").stdout
    assert f"newest: ./{newest}" in text
    assert ("in the order given" in text) == (started in ("01/04/2026", None))


def test_a_step_is_named_by_its_labels_with_what_else_changed(gpuelem):
    later = report([result(time_us=1100)], device={"driver": "590.1"})
    runs = [1000, 1000, 1000, later, later, later]
    line = next(
        line for line in trend(gpuelem, runs, form="table").stdout.splitlines() if "c3" in line
    )
    assert line.split()[-3:] == ["+10.0%", "commit=c3", "driver"]
    assert "commit=c3" in ElementTree.fromstring(trend(gpuelem, runs, form="svg").stdout).itertext()
    rows = list(csv.DictReader(io.StringIO(trend(gpuelem, runs, form="csv").stdout)))
    assert [row["labels"] for row in rows] == [f"commit=c{k}" for k in range(6)]
    assert trend(gpuelem, runs, form="junit").stdout.count('type="slower"') == 1


@pytest.mark.parametrize("form", ["table", "md", "html", "junit", "svg", "csv", "gbench"])
def test_hostile_text_stays_text(gpuelem, form):
    paths = [
        save(gpuelem, f"{k}.json", hostile_report() | {"labels": {"<i>": "\x1b"}}) for k in "ab"
    ]
    done = gpuelem("trend", *paths, "--format", form)
    assert done.code == 1 and "\x1b" not in done.stdout
    assert (HOSTILE_SHOWN in done.stdout) == (form == "table")
    assert form not in ("md", "html", "junit", "svg") or "<i>" not in done.stdout


@pytest.mark.parametrize(
    ("runs", "args", "cause"),
    [
        ([1000, report([result()], model="NVIDIA H200")], [], "--across-devices"),
        ([[result(status="skip")]], [], "no report has times"),
        ([1000], ["absent.json"], "absent.json"),
        ([1000], ["--filter", "mul/*"], "matches no case"),
        ([1000], ["-o", "history/999.json"], "being read"),
    ],
)
def test_bad_usage(gpuelem, runs, args, cause):
    done = trend(gpuelem, runs, *args)
    assert (done.code, done.stdout) == (2, "") and cause in done.stderr
