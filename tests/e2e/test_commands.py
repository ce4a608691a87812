"""The command line: options, listings, exit statuses, and the files that a run writes."""

import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from conftest import NVCC

ADD = ["--op", "add", "--size", "1000", "--device", "cpu"]
ADD_ID = "add/f32/1000/tuned"
TOO_LARGE = {"op": "add", "size": "2^44"}


def test_help_and_version(gpuelem):
    assert re.fullmatch(r"gpuelem \d+\.\d+\.\d+\n", gpuelem("--version").stdout)
    overview = gpuelem("--help")
    assert overview.code == 0
    for command in ["bench", "verify", "compare", "report", "list", "devices"]:
        assert f"\n  gpuelem {command}" in overview.stdout
        page = gpuelem(command, "--help").stdout
        assert page == gpuelem("help", command).stdout
        assert f"Examples:\n  gpuelem {command}" in page
        assert ("--sweep[=MORE]" in page) == (command == "verify")
        assert max(map(len, page.splitlines())) <= 100
    bare = gpuelem()
    assert (bare.code, bare.stdout, bare.stderr) == (2, "", overview.stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bnech", 'did you mean "bench"'),
        ("cases.json", "gpuelem bench CONFIG"),
        ("bench --devcie cpu", "did you mean --device"),
        ("bench --repeat 3", "unknown option --repeat; --help lists"),
        ("bench --dry", "did you mean --dry-run"),
        ("bench -x", "unknown option -x"),
        ("bench -qx", "unknown option -qx"),
        ("bench -o", "--output needs a value"),
        ("bench --suite", "--suite needs a value"),
        ("bench --dump=", "--dump needs a value"),
        ("bench --dry-run=yes", "takes no value"),
        ("bench --sweep", "not an option of bench, but of: verify"),
        ("verify --sweep=huge", "--sweep=large"),
        ("verify --sweep --profile", "rules out --sweep"),
        ("bench --timeout 0", "seconds above 0"),
        ("bench --timeout nan", "seconds above 0"),
        ("compare a b --threshold -1", "percentage"),
        ("report a --expect-devices 1.5", "whole number"),
        ("bench --threshold 1", "needs --baseline"),
        ("bench --fail-on new", "--baseline"),
        ("bench --fail-on slow", "noisy"),
        ("bench --format yaml", "json"),
        ("bench --dry-run --format html", "table or json"),
        ("bench --device gpu", "cuda:N"),
        ("bench --device all -o r.json", "needs {device}"),
        ("bench --device all --dump d", "needs {device}"),
        ("bench -o r.yaml", "cannot tell the format"),
        ("bench --size 10", "goes with --op or --expr"),
        ("bench --expr x --expr y", "given twice"),
        ("bench --suite quik", "quick"),
        ("bench --suite quick --suite quick", "name"),
        ("bench --filter nothing", "matches no case"),
        ("bench absent.json", "absent.json"),
        ("bench --device cpu --baseline absent.json", "absent.json"),
        ("list opps", "ops"),
        ("devices cuda", "no argument"),
    ],
)
def test_bad_usage_exits_2_with_one_message(gpuelem, words, message):
    ran = gpuelem(*words.split())
    assert (ran.code, ran.stdout) == (2, "")
    assert message in ran.stderr
    assert ran.stderr.count("\n") == 1


def test_a_message_cannot_steer_the_terminal(gpuelem):
    ran = gpuelem("bench", "\x1b[2Jabsent.json")
    assert "absent.json" in ran.stderr
    assert "\x1b" not in ran.stderr


def test_cases_come_from_files_suites_and_options_in_any_order(gpuelem):
    (gpuelem.folder / "-a.json").write_text('{"op": "mul", "size": 5}')
    words = "--dry-run --op sub bench - --dtype f16 --size 1,2 --dtype i8 --filter */[15]/* --"
    ran = gpuelem(
        *words.split(), "-a.json", stdin='{"op": "div", "size": 1}', env={"POSIXLY_CORRECT": "1"}
    )
    assert ran.stdout.split() == [
        "div/f32/1/tuned",
        "mul/f32/5/tuned",
        "sub/f16/1/tuned",
        "sub/i8/1/tuned",
    ]
    quick = gpuelem("bench", "--dry-run", "--suite", "quick").stdout
    assert gpuelem("bench", "--dry-run").stdout == quick != ""


def test_a_dry_run_needs_no_device_and_writes_no_file(gpuelem):
    ran = gpuelem.bench(TOO_LARGE, "--dry-run", "-o", "r.json", device="cuda:99")
    assert ran.code == 0
    assert ran.results[0]["bytes_written"] == 4 << 44
    assert gpuelem.bench(ran.results[0]["case"], "--dry-run").results == ran.results
    assert not (gpuelem.folder / "r.json").exists()


def test_no_user_kernels_refuses_even_a_filtered_out_kernel(gpuelem):
    (gpuelem.folder / "k.cu").write_text("")
    kernel = {"file": "k.cu", "entry": "k", "args": ["out"], "grid": 1}
    config = [{"op": "add", "size": 1}, {"op": "fill", "size": 1, "kernel": kernel}]
    assert gpuelem.verify(config, "--dry-run").code == 0
    ran = gpuelem.verify(config, "--no-user-kernels", "--filter", "add/*")
    assert ran.code == 2
    assert "--no-user-kernels" in ran.stderr


def test_list(gpuelem):
    offer = gpuelem("list", "--format", "json").report
    examples = {"ops": "randperm", "dtypes": "bf16", "functions": "gelu_tanh", "suites": "stream"}
    assert offer.keys() == examples.keys()
    for topic, name in examples.items():
        assert name in [row["name"] for row in offer[topic]]
        text = gpuelem("list", topic).stdout
        assert [word for word in examples.values() if f"\n{word} " in text] == [name]


def test_devices_lists_what_a_run_reports(gpuelem, device):
    ran_on = gpuelem.verify({"op": "add", "size": 0}, device=device).report["device"]
    listed = gpuelem("devices", "--format", "json").report["devices"]
    assert {**ran_on, "device": "cuda:0" if device == "cuda" else "cpu"} in listed
    assert ran_on["name"] in gpuelem("devices").stdout


@pytest.mark.parametrize("name", ["cuda", "cuda:99", "all"])
def test_a_missing_gpu_exits_3(gpuelem, name):
    ran = gpuelem("bench", "--device", name, env={"CUDA_VISIBLE_DEVICES": ""})
    assert (ran.code, ran.stdout) == (3, "")
    assert ran.stderr.startswith("gpuelem: ")


def test_auto_says_when_it_takes_the_cpu(gpuelem):
    ran = gpuelem.verify({"op": "add", "size": 1000}, device="auto")
    ran.passed()
    assert ("on the CPU" in ran.stderr) == (ran.report["device"]["kind"] == "cpu")


def test_a_rank_never_falls_back_to_the_cpu(gpuelem):
    rank = {"SLURM_PROCID": "5", "SLURM_LOCALID": "1", "CUDA_VISIBLE_DEVICES": ""}
    assert gpuelem("verify", "--op", "add", env=rank).code == 3
    ran = gpuelem("verify", *ADD, "-o", "{host}-{rank}-{device}.json", "-q", env=rank)
    assert (ran.code, ran.stderr) == (0, "")
    assert (gpuelem.folder / f"{os.uname().nodename}-5-cpu.json").exists()
    assert "put {rank} in it" in gpuelem("verify", *ADD, "-o", "{host}.json", env=rank).stderr


@pytest.mark.gpu
def test_all_gpus_and_wrapping_ranks(gpuelem):
    gpus = gpuelem("devices", "--format", "json").report["devices"][:-1]
    config = {"op": "add", "size": 1000}
    ran = gpuelem.bench(config, "-o", "gpu-{device}.json", device="all")
    assert ran.code == 0, ran.stderr
    for gpu in gpus:
        report = json.loads((gpuelem.folder / f"gpu-{gpu['pci']}.json").read_text())
        assert (report["device"]["uuid"], report["complete"]) == (gpu["uuid"], True)
    rank = {"SLURM_PROCID": "0", "SLURM_LOCALID": str(2 * len(gpus) - 1)}
    assert (
        gpuelem.verify(config, device="auto", env=rank).report["device"]["pci"] == gpus[-1]["pci"]
    )


def test_a_case_too_large_is_skipped_with_its_bytes(gpuelem, device):
    ran = gpuelem.bench(TOO_LARGE, device=device)
    assert (ran.code, ran.results[0]["status"]) == (3, "skip")
    needed, free = map(int, re.findall(r"(\d+) bytes", ran.results[0]["message"]))
    assert free < 12 << 44 < needed < 13 << 44


def test_a_skip_fails_only_when_asked_to(gpuelem):
    config = [TOO_LARGE, {"op": "add", "size": 1000}]
    assert gpuelem.verify(config).code == 0
    assert gpuelem.verify(config, "--fail-on", "skip").code == 1


def test_an_unwritable_report_is_found_before_the_run(gpuelem):
    ran = gpuelem("bench", *ADD, "-o", "absent/r.json")
    assert (ran.code, ran.stdout) == (3, "")
    assert "absent/r.json: cannot write" in ran.stderr
    assert ADD_ID not in ran.stderr


def test_a_report_does_not_replace_its_config(gpuelem):
    config = {"op": "add", "size": 1000}
    assert gpuelem.verify(config, "-o", "./config.json").code == 2
    assert json.loads((gpuelem.folder / "config.json").read_text()) == config


def test_every_output_is_written_and_nothing_else(gpuelem):
    ran = gpuelem("verify", *ADD, "--format=json", "-o", "r.json", "-or.csv", "-o", "md:r")
    files = {path.name: path.read_text() for path in gpuelem.folder.iterdir()}
    assert files.keys() == {"r.json", "r.csv", "r"}
    assert json.loads(files["r.json"]) == ran.report
    assert ran.report["complete"]
    assert ADD_ID in files["r.csv"]
    assert "|" in files["r"]


@pytest.mark.parametrize("blocked", ["dump/0", "dump/0/out.npy/in the way"])
def test_a_dump_that_cannot_be_written_is_the_machines_fault(gpuelem, blocked):
    (gpuelem.folder / blocked).parent.mkdir(parents=True)
    (gpuelem.folder / blocked).touch()
    ran = gpuelem.verify({"op": "fill", "size": [1, 2]}, "--dump", "dump")
    assert (ran.code, [r["status"] for r in ran.results]) == (3, ["error", "pass"])
    assert "dump/0" in ran.results[0]["message"]


def test_dump_is_in_logical_order_and_numpy_types(gpuelem, device):
    layouts = {"inputs": {"x": {"order": "f"}, "y": {"shape": [7]}}, "out": {"strides": [-8, 1]}}
    config = [
        {"op": "add", "shape": [5, 7], **layouts},
        {"op": "copy", "dtype": "bf16", "size": 3, "inputs": {"x": {"values": [1, -2.5, 0.125]}}},
        {"expr": "w = w - g", "size": 300000},
        {"op": "dropout", "size": 100, "params": {"p": 0.5}},
    ]
    gpuelem.verify(config, "--dump", "a/b", device=device).passed()

    def load(name):
        return np.load(gpuelem.folder / "a" / "b" / f"{name}.npy")

    np.testing.assert_array_equal(load("0/out"), load("0/x") + load("0/y"), strict=True)
    np.testing.assert_array_equal(load("1/out"), np.float32([1, -2.5, 0.125]), strict=True)
    np.testing.assert_array_equal(load("2/w"), load("2/w.before") - load("2/g"))
    assert load("3/mask").dtype == np.uint8
    np.testing.assert_array_equal(load("3/out"), load("3/x") * load("3/mask") * 2)


def test_emit_source_writes_one_whole_file_a_case(gpuelem):
    assert gpuelem("verify", *ADD, "--op", "copy", "--emit-source", "src").code == 0
    first, second = [(gpuelem.folder / "src" / f"{k}.cu").read_text() for k in range(2)]
    assert first != second
    assert "__global__" in first
    assert not re.search(r'#include ".*\.cuh"', first)


@pytest.mark.toolkit
@pytest.mark.parametrize(
    "case",
    [
        {"op": "add", "dtype": "bf16", "shape": [300, 200], "inputs": {"y": {"order": "f"}}},
        {"op": "dropout", "size": 1000},
    ],
    ids=["tiled", "random"],
)
def test_nvcc_compiles_the_emitted_source(gpuelem, case):
    gpuelem.verify(case, "--emit-source", "src").passed()
    command = [NVCC, "-std=c++17", "-Werror=all-warnings", "-c", "src/0.cu", "-o", "0.o"]
    done = subprocess.run(command, cwd=gpuelem.folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_progress_goes_to_stderr_with_an_eta(gpuelem):
    ran = gpuelem("verify", *ADD, "--size", "2000")
    assert re.search(r"^\[1/2, ETA \d+:\d\d\] add/f32/2000/tuned$", ran.stderr, re.M)
    assert "ETA" not in ran.stdout
    assert "\x1b" not in ran.stdout + ran.stderr
    assert gpuelem("verify", *ADD, "--quiet").stderr == ""


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_one_line_of_progress(gpuelem, no_color):
    screen, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    command = [gpuelem.binary, "verify", *ADD]
    subprocess.run(command, stdout=terminal, stderr=terminal, env=env, check=True, timeout=300)
    shown = b""
    while b"1 passed" not in shown:
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert f"[0/1] {ADD_ID}\r\x1b[K".encode() in shown
    assert (b"\x1b[32mpass" in shown) == (no_color == "")
