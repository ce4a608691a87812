"""A run outlives its kernels, its worker, its pipes and its disk, and loses nothing finished."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = """
#include <stdio.h>
enum { ANNOUNCE, CRASH, HANG };
__global__ void copy(const float *x, float *out, int n, int deed) {
    if (deed == ANNOUNCE && threadIdx.x == 0)
        printf("launched\\n");
    if (deed == CRASH)
        out += 1ll << 44;
    while (deed == HANG && *(const volatile float *)x != 12345) {
    }
    if (threadIdx.x < n)
        out[threadIdx.x] = x[threadIdx.x];
}
"""
BEFORE = {"name": "before", "op": "add", "size": 1000}
AFTER = {**BEFORE, "name": "after"}
OLDER = "an older report"
PATIENCE_SECONDS = 300


def kernel_case(gpuelem, deed):
    (gpuelem.folder / "copy.cu").write_text(SOURCE)
    code = str(["announce", "crash", "hang"].index(deed))
    kernel = {"file": "copy.cu", "entry": "copy", "args": ["x", "out", "n", code], "grid": 1}
    return {"name": deed, "op": "copy", "size": 32, "kernel": kernel}


def statuses(report):
    return [result["status"] for result in report["results"]]


def saved(gpuelem, name="r.json"):
    return json.loads((gpuelem.folder / name).read_text())


def start(gpuelem, config, *args, **options):
    (gpuelem.folder / "config.json").write_text(json.dumps(config))
    command = [gpuelem.binary, "verify", "config.json", "--device", "cpu", *args]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=gpuelem.folder, text=True, **{**streams, **options})


def living_parent(pid):
    """None once the process has ended."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return None if state == "Z" else int(parent)


def assert_ends(pid):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while living_parent(pid) is not None:
        assert time.monotonic() < deadline, "the worker stayed behind"
        time.sleep(0.01)


@pytest.fixture
def hanging(gpuelem):
    """A run that has finished one case and hangs in the next, and its worker's pid."""
    (gpuelem.folder / "r.json").write_text(OLDER)
    with start(gpuelem, [BEFORE, kernel_case(gpuelem, "hang"), AFTER], "-o", "r.json") as run:
        try:
            assert any("hang/" in line for line in run.stderr)
            pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
            (worker,) = [pid for pid in pids if living_parent(pid) == run.pid]
            yield run, worker
        finally:
            run.kill()


def test_a_crash_and_a_hang_cost_one_case_each(gpuelem, device):
    crashed = gpuelem.bench([BEFORE, kernel_case(gpuelem, "crash"), AFTER], device=device)
    hung = gpuelem.verify([kernel_case(gpuelem, "hang"), AFTER], "--timeout", "3", device=device)
    for ran, kind in [(crashed, "crash"), (hung, "timeout")]:
        *_, blamed, after = ran.results
        assert (blamed["status"], after["status"]) == ("error", "pass"), ran.stdout
        assert blamed["check"]["faults"][0]["kind"] == kind
        assert "timing" not in blamed
        assert (ran.code, ran.report["complete"]) == (1, True)


def test_profile_launches_once_and_printf_stays_out_of_the_report(gpuelem, device):
    ran = gpuelem.bench(kernel_case(gpuelem, "announce"), "--profile", device=device)
    ran.passed()
    assert ran.stderr.count("launched") == 1


def test_a_killed_worker_costs_one_case(gpuelem, hanging):
    run, worker = hanging
    os.kill(worker, signal.SIGKILL)
    assert run.wait(PATIENCE_SECONDS) == 1
    assert statuses(saved(gpuelem)) == ["pass", "error", "pass"]
    assert "killed" in saved(gpuelem)["results"][1]["message"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("whole_job", [False, True])
def test_a_signal_saves_what_has_finished(gpuelem, hanging, name, whole_job):
    run, worker = hanging
    if whole_job:
        os.kill(worker, signal.Signals[name])
    run.send_signal(signal.Signals[name])
    assert run.wait(PATIENCE_SECONDS) == 130
    assert (statuses(saved(gpuelem)), saved(gpuelem)["complete"]) == (["pass"], False)
    assert "before/f32" in run.stdout.read()
    assert (gpuelem.folder / "r.json.old").read_text() == OLDER
    assert not (gpuelem.folder / "r.json.partial").exists()
    assert_ends(worker)


def test_a_killed_parent_leaves_its_results_and_no_worker(gpuelem, hanging):
    run, worker = hanging
    run.kill()
    assert_ends(worker)
    partial = saved(gpuelem, "r.json.partial")
    assert (statuses(partial), partial["complete"]) == (["pass"], False)
    assert (gpuelem.folder / "r.json").read_text() == OLDER


def test_closed_pipes_cost_no_report(gpuelem):
    reader, writer = os.pipe()
    os.close(reader)
    run = start(gpuelem, [BEFORE, AFTER], "-o", "r.json", stdout=writer, stderr=writer)
    os.close(writer)
    assert run.wait(PATIENCE_SECONDS) == 0
    assert statuses(saved(gpuelem)) == ["pass", "pass"]


def test_closed_streams_cost_no_report(gpuelem):
    script = '"$0" verify --device cpu --op add --size 1000 -o r.json <&- >&- 2>&-'
    subprocess.run(["sh", "-c", script, gpuelem.binary], cwd=gpuelem.folder, check=True)
    assert statuses(saved(gpuelem)) == ["pass"]


def test_a_full_disk_exits_3_and_the_results_go_elsewhere(gpuelem):
    elsewhere = {"TMPDIR": str(gpuelem.folder)}
    ran = gpuelem.verify(BEFORE, "-o", "json:/dev/full", "-o", "r.json", env=elsewhere)
    assert ran.code == 3
    assert "No space left" in ran.stderr
    (rescued,) = gpuelem.folder.glob("gpuelem-*.json")
    assert str(rescued) in ran.stderr
    assert saved(gpuelem, rescued) == saved(gpuelem) == ran.report


def test_a_full_stdout_exits_3_and_the_results_go_elsewhere(gpuelem):
    env = {**os.environ, "TMPDIR": str(gpuelem.folder)}
    with open("/dev/full", "w") as full, start(gpuelem, BEFORE, stdout=full, env=env) as run:
        assert "No space left" in run.stderr.read()
    assert run.returncode == 3
    (rescued,) = gpuelem.folder.glob("gpuelem-*.json")
    assert statuses(saved(gpuelem, rescued)) == ["pass"]


def test_a_write_cut_short_keeps_the_older_report(gpuelem):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    (gpuelem.folder / "r.json").write_text(OLDER)
    run = start(gpuelem, {"op": "add", "size": 0}, "-o", "r.json", preexec_fn=limit_files)
    stdout, stderr = run.communicate(timeout=PATIENCE_SECONDS)
    assert run.returncode == 3
    assert "r.json: cannot write" in stderr
    assert "1 passed" in stdout
    assert (gpuelem.folder / "r.json").read_text() == OLDER
    assert sorted(os.listdir(gpuelem.folder)) == ["config.json", "r.json"]
