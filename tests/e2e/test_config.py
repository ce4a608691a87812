"""Configs as files: pinned ids, the ways people save them, and the limits.

The rules of single keys are tested in tests/unit/config.
"""

import json
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1 = FIXTURES / "config-format-1.json"


def listed(gpuelem, path, **options):
    done = gpuelem("verify", path, "--dry-run", "--format", "json", **options)
    assert done.code == 0, done.stderr
    return done.results


def saved(gpuelem, config, name="config.json"):
    path = gpuelem.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(config if isinstance(config, bytes) else json.dumps(config).encode())
    return name


def test_ids_never_change(gpuelem):
    pinned = FORMAT_1.with_suffix(".ids").read_text().splitlines()
    assert [r["id"] for r in listed(gpuelem, FORMAT_1)] == pinned


def test_every_case_resolves_to_itself(gpuelem):
    results = listed(gpuelem, FORMAT_1)
    assert listed(gpuelem, saved(gpuelem, [r["case"] for r in results])) == results


def test_a_reported_case_runs_the_same_thing_again(gpuelem):
    chosen = ["add/f32/3/*", "copy/f32/2x3/*", "momentum/*", "*/rng.stream=torch/*", "*=32/user"]
    filters = [word for glob in chosen for word in ("--filter", glob)]
    first = gpuelem("verify", FORMAT_1, "--device", "cpu", "--format", "json", *filters).passed()
    again = gpuelem.verify([r["case"] for r in first]).passed()
    assert len(first) == len(chosen)
    assert [(r["id"], r["check"]) for r in again] == [(r["id"], r["check"]) for r in first]


CLEAN = {
    "defaults": {"dtype": ["f32", "bf16"], "size": 1000000},
    "cases": [
        {"name": "größe", "op": "add", "shape": [4, 8], "inputs": {"y": {"strides": [1, 4]}}},
        {"op": "dropout", "params": {"p": [0.25, 0.5]}, "rng": {"stream": "torch", "seed": 42}},
    ],
}
TEXT = json.dumps(CLEAN, indent=2, ensure_ascii=False)


def rewritten(value=CLEAN, key=lambda k: k, leaf=lambda v: v):
    if isinstance(value, dict):
        return {key(k): rewritten(v, key, leaf) for k, v in value.items()}
    return [rewritten(v, key, leaf) for v in value] if isinstance(value, list) else leaf(value)


def shouted(value):
    return value.upper() if isinstance(value, str) and value.isascii() else value


SAVINGS = {
    "bom": TEXT.encode("utf-8-sig"),
    "powershell": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": TEXT.encode("utf-16-be"),
    "latin-1": TEXT.encode("latin-1"),
    "comments": ("/* a\n b */" + TEXT.replace("\n", ' // "c"\n')).encode(),
    "trailing commas": TEXT.replace("}\n", "},\n").replace("]\n", "],\n").encode(),
    "letter case": rewritten(key=str.title, leaf=shouted),
    "spaces": rewritten(key=" {} ".format, leaf=" {} ".format),
    "no-break spaces": rewritten(key="{}\u00a0".format, leaf="\u00a0{}\u00a0".format),
    "numbers as strings": rewritten(leaf=str),
    "whole floats": rewritten(leaf=lambda v: float(v) if isinstance(v, int) else v),
    "underscores": TEXT.replace("1000000", '"1_000_000"').encode(),
    "nulls": TEXT.replace('"op"', '"expr": null, "dtype": null, "kernel": null, "op"').encode(),
}


@pytest.mark.parametrize("config", SAVINGS.values(), ids=SAVINGS)
def test_a_config_reads_the_same_however_it_was_saved(gpuelem, config):
    clean = listed(gpuelem, "-", stdin=json.dumps(CLEAN))
    assert clean[0]["id"] == "größe/f32/4x8/y.strides=1,4/tuned"
    assert listed(gpuelem, saved(gpuelem, config)) == clean


def test_a_locale_with_a_decimal_comma_changes_nothing(gpuelem):
    source = gpuelem.folder / "comma.def"
    source.write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    )
    subprocess.run(["localedef", "-c", "-i", source, gpuelem.folder / "comma"], check=False)
    if not (gpuelem.folder / "comma" / "LC_NUMERIC").exists():
        pytest.skip("no locale can be built here")
    comma = {"LOCPATH": str(gpuelem.folder), "LC_ALL": "", "LC_NUMERIC": "comma"}
    name = saved(gpuelem, CLEAN)
    assert listed(gpuelem, name, env=comma) == listed(gpuelem, name)


def test_paths_start_at_the_config(gpuelem):
    config = {"op": "copy", "inputs": {"x": {"file": "mes données.npy"}}}
    name = saved(gpuelem, config, "été 2/my config.json")
    missing = gpuelem("verify", name)
    assert missing.code == 2
    assert f"{name}: inputs.x.file: " in missing.stderr
    assert "paths are relative to the config file" in missing.stderr

    shutil.copy(FIXTURES / "counting.npy", gpuelem.folder / "été 2" / "mes données.npy")
    assert [r["id"] for r in listed(gpuelem, name)] == ["copy/i16/2x3/tuned"]


def test_files_give_a_case_its_dtype_and_shape(gpuelem):
    np.save(gpuelem.folder / "x.npy", np.zeros((2, 1), np.int64))
    np.save(gpuelem.folder / "y.npy", np.zeros(3, np.float16))
    case = {"op": "add", "inputs": {"x": {"file": "x.npy"}, "y": {"file": "y.npy"}}}
    results = listed(gpuelem, saved(gpuelem, [case, {**case, "dtype": "f64"}]))
    assert [r["id"] for r in results] == [
        "add/f16/2x3/x.dtype=i64/x.shape=2x1/y.shape=3/tuned",
        "add/f64/2x3/x.shape=2x1/y.shape=3/tuned",
    ]


def test_a_bad_case_stops_everything_before_it_runs(gpuelem):
    good = saved(gpuelem, {"op": "add", "size": 8}, "good.json")
    bad = saved(gpuelem, [{"op": "mul", "size": 8}, {"op": "normal", "params": {"std": -1}}])
    done = gpuelem("bench", good, bad, "-o", "report.json")
    assert (done.code, done.stdout) == (2, "")
    assert done.stderr == (
        "gpuelem: config.json: cases[1].params.std: std must be finite and 0 or more, not -1\n"
    )
    assert not (gpuelem.folder / "report.json").exists()


def test_ids_are_unique_across_files(gpuelem):
    names = [saved(gpuelem, {"op": "add", "size": 8}, name) for name in ("a.json", "b.json")]
    done = gpuelem("verify", *names)
    assert done.code == 2
    assert 'b.json: has the same id, add/f32/8/tuned, as a.json; give one a "name"' in done.stderr


def capped(gpuelem, path):
    """Lists the cases under caps on memory and processor time."""
    if b"__asan_init" in gpuelem.binary.read_bytes():
        pytest.skip("AddressSanitizer cannot start under a memory cap")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (96 << 20, 96 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [gpuelem.binary, "verify", path, "--dry-run"]
    return subprocess.run(
        command, cwd=gpuelem.folder, preexec_fn=cap, capture_output=True, text=True, check=False
    )


MANY = list(range(1, 1001))
PAST_A_LIMIT = {
    "file size": (lambda: b" " * (17 << 20), "limit of 16 MiB"),
    "nesting": (lambda: b"[" * 10**6, "deeper than the limit of 64"),
    "cases": (lambda: [{}] * 100_001, "limit of 100000 cases"),
    "one axis": (lambda: {"op": "add", "size": [1] * 100_001}, "limit of 100000 cases"),
    "axes": (
        lambda: {"expr": "a", "size": MANY, "params": dict.fromkeys("abcdefgh", MANY)},
        "limit of 100000 cases",
    ),
    "ranges": (
        lambda: {"op": "add", "size": [{"from": 1, "to": "1P", "factor": 1.01}] * 10**4},
        "limit of 100000 cases",
    ),
    "values times axes": (
        lambda: {"op": "scale", "inputs": {"x": {"values": MANY * 100}}, "params": {"alpha": MANY}},
        "limit of 256 MiB",
    ),
    "names": (lambda: {"params": {f"p{k}": 1 for k in range(10**5)}}, "limit of 64"),
    "expression length": (lambda: {"expr": "x+" * 10**6 + "x", "size": 1}, "16384"),
    "expression depth": (lambda: {"expr": "(" * 5000 + "x" + ")" * 5000, "size": 1}, "128"),
    "expression size": (
        lambda: {"expr": "+".join(f"gelu(x+{k})" for k in MANY), "size": 1},
        "2048",
    ),
    "elements": (lambda: {"op": "add", "shape": [2**32] * 8}, "limit of 2^50"),
}


@pytest.mark.parametrize("make, message", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_what_passes_a_limit_is_refused_in_little_memory(gpuelem, make, message):
    done = capped(gpuelem, saved(gpuelem, make()))
    assert done.returncode == 2, done.stderr
    assert "config.json: " in done.stderr and message in done.stderr


def test_an_endless_file_is_refused(gpuelem):
    done = capped(gpuelem, "/dev/zero")
    assert done.returncode == 2 and "limit of 16 MiB" in done.stderr


def test_ten_thousand_cases_expand_in_little_memory(gpuelem):
    config = [{"op": "triad", "size": size, "params": {"alpha": MANY[:10]}} for size in MANY]
    done = capped(gpuelem, saved(gpuelem, config))
    assert done.returncode == 0, done.stderr
    assert len(set(done.stdout.splitlines())) == 10_000


@pytest.mark.parametrize(
    ("word", "mend"), [("outt", "'out'"), ("X", "'x'"), ("sed", "'seed'"), ("m * 2", "'n'")]
)
def test_a_misspelt_argument_gets_the_nearest_name(gpuelem, word, mend):
    kernel = {"file": str(FIXTURES / "mul.cu"), "entry": "mul", "args": [word]}
    done = gpuelem.verify({"op": "mul", "size": 8, "kernel": kernel}, "--dry-run")
    assert done.code == 2
    assert f"did you mean {mend}?" in done.stderr


def test_fp8_alone_names_both_formats(gpuelem):
    done = gpuelem("verify", "--op", "add", "--dtype", "FP8")
    assert done.code == 2
    assert "f8e4m3 or f8e5m2" in done.stderr
