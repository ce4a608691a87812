"""The tool as a stranger gets it: built from a tarball or a clone, installed, its source gone."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.own_build

CHEAP_BUILD = ["-Dcuda=disabled", "-Dtests=disabled", "-Dbuildtype=plain", "-Dwerror=true"]
INSTALLED = [
    "share/man/man1/gpuelem.1",
    "share/bash-completion/completions/gpuelem",
    "share/gpuelem/config.schema.json",
    "share/doc/gpuelem/LICENSE",
]


def run(*command, cwd, **variables):
    outside = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "GPUELEM"))}
    done = subprocess.run(
        command, cwd=cwd, env={**outside, **variables}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout


def commit_working_tree(repository):
    """A repository of its own, so that changes not yet committed are tested too."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"]
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", *(f for s in settings for f in ("-c", s)), "commit", "-m", "Test", cwd=repository)


def from_tarball(repository, folder):
    run("meson", "setup", "build", *CHEAP_BUILD, cwd=repository)
    run("meson", "dist", "-C", "build", "--no-tests", "--formats", "gztar", cwd=repository)
    (tarball,) = (repository / "build" / "meson-dist").glob("*.tar.gz")
    run("tar", "xf", tarball, cwd=folder)
    return folder / tarball.name.removesuffix(".tar.gz")


def from_clone(repository, folder):
    run("git", "clone", repository.as_uri(), "a clone", cwd=folder)
    return folder / "a clone"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
@pytest.mark.parametrize(("fetch", "compiler"), [(from_tarball, "gcc"), (from_clone, "clang")])
def test_runs_installed_with_the_source_gone(tmp_path, fetch, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    work, prefix = tmp_path / "work", tmp_path / "prefix"
    commit_working_tree(work / "repository")
    source = fetch(work / "repository", work)
    run("meson", "setup", "build", f"--prefix={prefix}", *CHEAP_BUILD, cwd=source, CC=compiler)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(work)

    assert [name for name in INSTALLED if not (prefix / name).is_file()] == []
    (tmp_path / "config.json").write_text('{"op": ["add", "dropout"], "size": 1000}')
    command = [prefix / "bin" / "gpuelem", "bench", "--device", "cpu"]
    cache = {"GPUELEM_CACHE_DIR": str(tmp_path / "cache")}
    report = json.loads(run(*command, "config.json", "--format", "json", cwd=tmp_path, **cache))
    assert [result["status"] for result in report["results"]] == ["pass", "pass"]
    assert all(result["timing"]["median_us"] > 0 for result in report["results"])
    assert "add/f32" in run(*command, "--suite", "stream", "--dry-run", cwd=tmp_path, **cache)


def test_the_program_alone_finds_its_compilers_with_no_help_from_the_shell(gpuelem, device):
    """On a GPU, that is libnvrtc and the toolkit's headers."""
    program = shutil.copy(gpuelem.binary, gpuelem.folder)
    # Where a container mounts the driver, only the loader's path leads to it.
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    driver = ":".join(folder for folder in folders if Path(folder, "libcuda.so.1").exists())
    bare = ["env", "-i", "PATH=/usr/bin:/bin", f"LD_LIBRARY_PATH={driver}", program]
    case = ["--op", "add,uniform", "--dtype", "bf16", "--size", "1000", "--device", device]
    report = json.loads(run(*bare, "verify", *case, "--format", "json", cwd=gpuelem.folder))
    assert [result["status"] for result in report["results"]] == ["pass", "pass"]
