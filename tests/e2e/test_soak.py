"""gpuelem soak. tests/unit/run/test_soak.c plants the flipped bits and the sags."""

import json
import signal
import subprocess
import time

import pytest
from test_device_faults import fakes  # noqa: F401 (a fixture)

SENSORS = ["sm_clock_mhz", "memory_clock_mhz", "gpu_temperature_c", "memory_temperature_c"]
SENSORS += ["power_w", "bytes_per_joule", "throttle_reasons", "ecc_uncorrected", "remapped_rows"]


def soak(gpuelem, *args, device="cpu", memory="8MiB", **options):
    quick = ["--duration", "300ms", "--memory", memory, "--format", "json"]
    return gpuelem("soak", "--device", device, *quick, *args, **options)


def test_a_soak_lasts_as_long_as_asked_and_its_report_opens(gpuelem, device):
    ran = soak(gpuelem, "-o", "a.json", "-o", "a.svg", device=device)
    (result,), record = ran.passed(), ran.report["soak"]
    assert record["memory_bytes"] == 8 << 20
    assert result["check"]["elements"] == record["passes"] << 20
    assert record["samples"][-1]["seconds"] >= 0.3
    assert all(sample["gb_per_s"] > 0 for sample in record["samples"])
    assert "too short to show a sag" in result["check"]["notes"][0]
    assert "<polyline" in (gpuelem.folder / "a.svg").read_text()
    assert gpuelem("report", "a.json", "--format", "json").report == ran.report


def test_the_card_s_readings_are_recorded_and_the_rest_is_null(gpuelem, fakes):  # noqa: F811
    ran = soak(gpuelem, "--duration", "1s", device="cuda", memory="50%", env=fakes())
    (result,), record = ran.passed(), ran.report["soak"]
    assert record["memory_bytes"] == ran.report["device"]["memory_bytes"] / 2
    first, *_, last = record["samples"]
    expected = [1234, 2619, 88, None, 350.5, None, "power_cap,hw_thermal", 0, 0]
    assert [first[key] for key in SENSORS] == expected
    assert last["bytes_per_joule"] > 0
    assert {"throttled", "shared"} <= set(result["timing"]["flags"])

    bare = soak(gpuelem, device="cuda", env=fakes(nvml=False))
    assert {bare.report["soak"]["samples"][0][key] for key in SENSORS} == {None}
    assert "ECC errors were not checked" in bare.passed()[0]["check"]["notes"][-1]


@pytest.mark.parametrize(
    ("settings", "args", "code", "said"),
    [
        ({"FAKE_ECC_ERROR_AT": "1"}, [], 1, "1 new uncorrected ECC error"),
        ({"FAKE_REMAP_FAILED": "1"}, [], 1, "failed to remap"),
        ({}, ["--memory", "90%"], 3, "(78%) are free"),
        ({}, ["--fail-on", "throttled"], 1, ""),
    ],
)
def test_a_card_that_is_not_accepted(gpuelem, fakes, settings, args, code, said):  # noqa: F811
    ran = soak(gpuelem, *args, "-o", "{device}.json", device="all", env=fakes(**settings))
    assert ran.code == code
    assert said in ran.results[0]["message"]


def test_report_ranks_and_screens_soaks(gpuelem):
    saved = soak(gpuelem).report
    timing = saved["results"][0]["timing"]
    for card, time_us in enumerate([400, 401, 800]):
        saved["device"]["uuid"] = f"GPU-{card}"
        timing.update(median_us=time_us, samples_us=[time_us] * 9, gb_per_s=1e6 / time_us, flags=[])
        (gpuelem.folder / f"card{card}.json").write_text(json.dumps(saved))
    ran = gpuelem("report", ".", "--fail-on-outlier", "--format", "json", "-o", "all.svg")
    assert ran.code == 1
    assert [(p["kind"], p["uuid"]) for p in ran.report["problems"]] == [("slow", "GPU-2")]
    assert (gpuelem.folder / "all.svg").read_text().count("<polyline") == 3


def test_ctrl_c_keeps_the_samples(gpuelem):
    command = [gpuelem.binary, "soak", "--device", "cpu", "--memory", "1MiB", "-o", "a.json", "-q"]
    with subprocess.Popen(command, cwd=gpuelem.folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (gpuelem.folder / "a.json.partial").exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    report = json.loads((gpuelem.folder / "a.json").read_text())
    assert (process.returncode, report["complete"]) == (130, False)
    assert report["soak"]["samples"]
    assert report["results"][0]["timing"]["gb_per_s"] > 0


@pytest.mark.parametrize(
    "words",
    ["--duration 0", "--duration 5x", "--duration nan", "--memory 0%", "--memory 101%", "a.json"],
)
def test_bad_input_is_named(gpuelem, words):
    ran = gpuelem("soak", *words.split())
    assert ran.code == 2
    assert words in ran.stderr
