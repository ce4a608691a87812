"""The kernel cache saves time, and whatever happens to it costs nothing else."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

FILL = {"op": "fill", "size": 100}


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def verify(gpuelem, cache, config=FILL, device="cpu"):
    return gpuelem.verify(config, device=device, env={"GPUELEM_CACHE_DIR": str(cache)})


def inodes(cache):
    return {entry.name: entry.stat().st_ino for entry in cache.iterdir()}


def test_a_second_run_compiles_nothing(gpuelem, cache, device):
    verify(gpuelem, cache, device=device).passed()
    before = inodes(cache)
    verify(gpuelem, cache, device=device).passed()
    assert before and inodes(cache) == before


def test_damaged_entries_are_replaced(gpuelem, cache):
    verify(gpuelem, cache).passed()
    (entry,) = cache.iterdir()
    good = entry.read_bytes()
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :]
    for damaged in (b"", good[:middle], flipped):
        entry.write_bytes(damaged)
        verify(gpuelem, cache).passed()
        assert entry.read_bytes() != damaged


def test_a_read_only_cache_is_done_without(gpuelem, cache):
    verify(gpuelem, cache).passed()
    before = inodes(cache)
    # Root ignores permissions for as long as it has this capability.
    drop = "setpriv --inh-caps=-dac_override --bounding-set=-dac_override" * (os.geteuid() == 0)
    case = ["--op", "fill", "--size", "100", "--dtype", "f32,i8", "--device", "cpu"]
    cache.chmod(0o555)
    done = subprocess.run(
        [*drop.split(), gpuelem.binary, "verify", *case, "--format", "json"],
        env={**os.environ, "GPUELEM_CACHE_DIR": str(cache)},
        capture_output=True,
        check=True,
    )
    cache.chmod(0o755)
    assert [result["status"] for result in json.loads(done.stdout)["results"]] == ["pass", "pass"]
    assert inodes(cache) == before


def test_a_cache_that_cannot_exist_is_done_without(gpuelem, cache):
    cache.write_text("a file")  # This stops root too, which permissions do not.
    assert len(verify(gpuelem, cache / "below").passed()) == 1
    assert cache.read_text() == "a file"


def test_runs_share_a_cache(gpuelem, cache):
    (gpuelem.folder / "fill.json").write_text(json.dumps({**FILL, "dtype": ["f32", "i8"]}))
    arguments = ("verify", "fill.json", "--device", "cpu", "--format", "json")
    with ThreadPoolExecutor() as pool:
        environment = {"GPUELEM_CACHE_DIR": str(cache)}
        runs = [pool.submit(gpuelem, *arguments, env=environment) for _ in range(3)]
    assert [len(run.result().passed()) for run in runs] == [2, 2, 2]
    assert len(inodes(cache)) == 2


def test_a_changed_include_is_noticed(gpuelem, cache, device):
    headers = gpuelem.folder / "my héaders"
    headers.mkdir()
    (headers / "outer.h").write_text('#include "inner.h"\n')
    (gpuelem.folder / "k.cu").write_text(
        "#include <outer.h>\n__global__ void k(float *out) { out[threadIdx.x] = VALUE; }"
    )
    kernel = {"file": "k.cu", "entry": "k", "args": ["out"], "block": 100}
    case = {**FILL, "params": {"alpha": 1}, "kernel": {**kernel, "include": [headers.name]}}

    (headers / "inner.h").write_text("#define VALUE 1\n")
    verify(gpuelem, cache, case, device).passed()
    before = inodes(cache)
    verify(gpuelem, cache, case, device).passed()
    assert before and inodes(cache) == before
    (headers / "inner.h").write_text("#define VALUE 2\n")
    assert verify(gpuelem, cache, case, device).results[0]["status"] == "fail"


def test_a_kernel_may_lie_in_a_folder_whose_name_is_not_utf8(gpuelem, device):
    folder = gpuelem.folder / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "k.cu").write_text("__global__ void k(float *out) { out[threadIdx.x] = 1; }")
    kernel = {"file": "k.cu", "entry": "k", "args": ["out"], "block": 100}
    (folder / "k.json").write_text(json.dumps({**FILL, "params": {"alpha": 1}, "kernel": kernel}))
    ran = gpuelem("verify", folder / "k.json", "--device", device, "--format", "json")
    assert len(ran.passed()) == 1


def test_whatever_changes_the_text_that_is_compiled_is_noticed(gpuelem, cache, device):
    """None of these steps changes a file that the compile before it read."""
    for name, value in (("right", 1), ("wrong", 2)):
        (gpuelem.folder / name).mkdir()
        (gpuelem.folder / name / "op.h").write_text(f"#define VALUE {value}\n")
    (gpuelem.folder / "k.cu").write_text(
        '#include "op.h"\n__global__ void k(float *out) { out[threadIdx.x] = VALUE; }'
    )
    kernel = {"file": "k.cu", "entry": "k", "args": ["out"], "block": 100}

    def status(folder):
        env = {"GPUELEM_CACHE_DIR": str(cache), "CPATH": folder}
        case = {**FILL, "params": {"alpha": 1}, "kernel": kernel}
        return gpuelem.verify(case, device=device, env=env).results[0]["status"]

    assert [status("right"), status("wrong")] == ["pass", "fail"]
    (gpuelem.folder / "wrong" / "op.h").rename(gpuelem.folder / "op.h")
    assert status("right") == "fail"
