"""What `bench` adds to `verify`: timing modes, floors, the baseline, and sizes past 32 bits."""

import json
import os
import statistics
import subprocess

import pytest

SMALL = {"op": "add", "size": "64Ki"}


def test_each_mode_reports_figures_that_follow_from_its_samples(gpuelem, device):
    config = [{**SMALL, "timing": ["cold", "hot", "single"]}, {**SMALL, "out": {"alias": "x"}}]
    timings = [result["timing"] for result in gpuelem.bench(config, device=device).passed()]
    for timing in timings:
        samples = timing["samples_us"]
        assert timing["median_us"] == pytest.approx(statistics.median(samples))
        assert timing["min_us"] == min(samples) > 0
        assert timing["gb_per_s"] == pytest.approx(12 * 65536 / timing["median_us"] / 1e3)
        assert (timing["percent_of_peak"] is None) == (device == "cpu")
    cold, hot, single, _ = timings
    assert [timing["mode"] for timing in timings] == ["cold", "hot", "single", "cold"]
    assert cold["launches_per_sample"] % cold["buffer_sets"] == 0
    assert hot["buffer_sets"] == single["buffer_sets"] == single["launches_per_sample"] == 1


def test_verify_profile_and_an_empty_tensor_are_not_timed(gpuelem):
    for ran in [
        gpuelem.verify(SMALL),
        gpuelem.bench(SMALL, "--profile"),
        gpuelem.bench({"op": "add", "size": 0}),
    ]:
        assert "timing" not in ran.passed()[0]


def test_a_floor_fails_below_it_and_where_it_cannot_be_checked(gpuelem):
    config = [
        {**SMALL, "name": "low", "expect": {"min_gb_per_s": 1e-6}},
        {**SMALL, "name": "high", "expect": {"min_gb_per_s": 1e6}},
        {**SMALL, "name": "no-peak", "expect": {"min_percent_of_peak": 1}},
        {"op": "add", "size": [0, "2^44"], "expect": {"min_gb_per_s": 1}},
    ]
    ran = gpuelem.bench(config)
    low, high, *unchecked = ran.results
    assert (ran.code, low["status"], high["status"]) == (1, "pass", "fail")
    assert " GB/s is below expect.min_gb_per_s" in high["message"]
    assert high["timing"]["gb_per_s"] < 1e6
    assert [r["status"] for r in unchecked] == ["fail"] * 3
    assert all("cannot be checked" in r["message"] for r in unchecked)
    gpuelem.verify(config[:3]).passed()


def write_baseline(gpuelem, config, median_us, **device):
    report = gpuelem.bench(config).report
    report["device"].update(device)
    for result in report["results"]:
        result["timing"].update(
            median_us=median_us, samples_us=[median_us] * 15, noise_percent=0, flags=[]
        )
    (gpuelem.folder / "base-cpu.json").write_text(json.dumps(report))


def test_a_suspect_is_measured_again_before_it_fails(gpuelem):
    config = {"op": "add", "size": "1Mi"}
    write_baseline(gpuelem, config, 1e-3)
    ran = gpuelem.bench(config, "--baseline", "base-{device}.json", "--fail-on", "noisy")
    assert ran.code == 1
    assert ran.stderr.count("measuring again") == 2
    assert ran.results[0]["verdict"] in {"slower", "noisy"}


def test_a_faster_run_passes_and_a_filter_applies_to_the_baseline(gpuelem):
    write_baseline(gpuelem, [SMALL, {"op": "add", "size": 1000}], 1e9)
    gate = ["--baseline", "base-cpu.json"]
    assert gpuelem.bench(SMALL, *gate).code == 1  # The other case is missing.
    ran = gpuelem.bench(SMALL, *gate, "--filter", "*/65536/*", "--threshold", "5%")
    assert ran.passed()[0]["verdict"] == "faster"
    assert "measuring again" not in ran.stderr


def test_another_model_is_refused_before_the_run(gpuelem):
    write_baseline(gpuelem, SMALL, 1e9, name="Abacus")
    ran = gpuelem.bench(SMALL, "--baseline", "base-cpu.json")
    assert (ran.code, ran.stdout) == (2, "")
    assert "--across-devices" in ran.stderr
    gpuelem.bench(SMALL, "--baseline", "base-cpu.json", "--across-devices").passed()


def test_a_zero_divisor_is_an_error_that_names_the_index(gpuelem, device):
    zero = {"op": "div", "dtype": "i32", "size": 4, "inputs": {"y": {"values": [1, 2, 0, 0]}}}
    ran = gpuelem.bench([zero, SMALL], device=device)
    assert [r["status"] for r in ran.results] == ["error", "pass"]
    assert "index 2" in ran.results[0]["message"]
    assert ran.code == 1


@pytest.mark.gpu
def test_no_cold_rate_exceeds_the_peak(gpuelem):
    config = {"op": ["add", "fill"], "size": {"from": "1Ki", "to": "256Mi", "factor": 4}}
    results = gpuelem.bench(config, device="cuda").passed()
    percents = {r["id"]: r["timing"]["percent_of_peak"] for r in results}
    assert max(percents.values()) <= 100, percents


def run_measuring_memory(gpuelem, sizes):
    """The results, and the most bytes that the tool or its worker held."""
    options = f"verify --device cuda --op add --dtype i8 --size {sizes} -q -o r.json"
    process = subprocess.Popen([gpuelem.binary, *options.split()], cwd=gpuelem.folder)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return json.loads((gpuelem.folder / "r.json").read_text())["results"], usage.ru_maxrss << 10


@pytest.mark.gpu
def test_sizes_past_32_bits_pass_in_little_host_memory(gpuelem):
    sizes = [2**31 - 2, 2**32 + 1]
    _, idle_bytes = run_measuring_memory(gpuelem, 1)
    results, peak_bytes = run_measuring_memory(gpuelem, ",".join(map(str, sizes)))
    if results[-1]["status"] == "skip":
        pytest.skip(results[-1]["message"])
    assert [(r["status"], r["message"]) for r in results] == [("pass", "")] * 2
    assert [r["check"]["elements"] for r in results] == sizes
    assert peak_bytes - idle_bytes < 1 << 30
