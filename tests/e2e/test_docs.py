"""Runs the examples of the README and the manual, each page from top to bottom in one folder.

The words after a fence's language say what to do with it:

    sh               run it; it must succeed
    sh exit=1        its last command must end with this status; exit=0,1 where times decide
    sh small         it is meant for GPUs or a repository, so STAND_INS are put into it first
    sh results       it reads reports from results/, as if the reader had made them
    sh, python gpu   run it only where there is a GPU
    sh torch         it needs PyTorch, so its page runs only where that is installed
    python           run it with PyTorch, under pytest if it has a test
    json             a config, which the parser and the schema must accept
    text printed     the last shell block printed these lines; "..." stands for any text
    ANY file=NAME    save it first, for later blocks
    sh, json norun   do not run it; a shell block's gpuelem options must still exist

A guide starts in an empty folder, as its reader does, and has nothing that is not run.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import pytest
from conftest import NVCC

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
STAND_INS = {
    "--suite stream": "--op add --size 64Ki",
    "--duration 10m": "--duration 300ms --memory 8MiB",
    "--device all": "--device cpu",
    "mpirun -n 32": "",
    "git worktree add base main": "mkdir base; cp kernels.json base",
}
MARKS = {"exit", "file", "gpu", "norun", "printed", "results", "small", "torch"}

pytestmark = pytest.mark.own_build
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@dataclass
class Block:
    place: str
    language: str
    marks: dict
    text: str


def blocks_of(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        line = 1 + text.count("\n", 0, fence.start())
        language, *words = fence[2].split() or [""]
        marks = dict(word.partition("=")[::2] for word in words)
        body = re.sub(f"^{fence[1]}", "", fence[3], flags=re.MULTILINE)
        yield Block(f"{page.name}:{line}", language, marks, body)


def run_shell(gpuelem, block):
    script, statuses = block.text, block.marks.get("exit", "0").split(",")
    for real, stand_in in STAND_INS.items() if "small" in block.marks else ():
        script = script.replace(real, stand_in)
    for report in ROOT.glob("results/*.json") if "results" in block.marks else ():
        shutil.copy(report, gpuelem.folder)
    folders = [gpuelem.binary.parent, os.environ["PATH"], *([Path(NVCC).parent] if NVCC else [])]
    if statuses != ["0"]:
        *earlier, last = script.replace("\\\n", "").strip().splitlines()
        script = "\n".join(["trap 'exit 99' ERR", *earlier, "trap - ERR", last])
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=gpuelem.folder,
        env={**os.environ, "PATH": ":".join(map(str, folders))},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    output = done.stdout + done.stderr
    assert str(done.returncode) in statuses, f"{block.place}\n{block.text}\n{output}"
    return output


def run_python(gpuelem, block, interpreter):
    (gpuelem.folder / "test_example.py").write_text(block.text)
    runner = ["-m", "pytest", "-q"] if "def test_" in block.text else []
    subprocess.run([interpreter, *runner, "test_example.py"], cwd=gpuelem.folder, check=True)


def check_printed(block, output):
    for line in block.text.splitlines():
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert re.search(f"^{pattern}$", output, re.MULTILINE), f"{block.place}\n{line}\n{output}"


def check_config(gpuelem, block):
    name = block.marks.get("file", "-")
    ran = gpuelem("bench", name, "--dry-run", stdin=block.text)
    assert ran.code == 0, f"{block.place}: {ran.stderr}"
    schema = json.loads((ROOT / "docs" / "config.schema.json").read_text())
    with suppress(json.JSONDecodeError):  # The parser forgives more than JSON does.
        jsonschema.validate(json.loads(block.text), schema)


def is_python_example(block):
    return block.language == "python" and "file" not in block.marks


def run_page(gpuelem, page, request, with_gpu):
    """Python examples come last, so that the others run without PyTorch too."""
    for name in ["configs", "results"] if page.parent.name != "guides" else []:
        shutil.copytree(ROOT / name, gpuelem.folder / name)
    output = ""
    for block in sorted(blocks_of(page), key=is_python_example):
        if "file" in block.marks:
            (gpuelem.folder / block.marks["file"]).write_text(block.text)
        if "norun" in block.marks or ("gpu" in block.marks and not with_gpu):
            continue
        if "torch" in block.marks:
            request.getfixturevalue("torch")
        if block.language == "sh":
            output = run_shell(gpuelem, block)
        elif is_python_example(block):
            run_python(gpuelem, block, request.getfixturevalue("torch"))
        elif "printed" in block.marks:
            check_printed(block, output)
        elif block.language == "json":
            check_config(gpuelem, block)


def pages_with(is_wanted):
    """A page that shows CUDA source or calls nvcc needs the toolkit."""
    needs_toolkit = re.compile(r"^(```cuda|nvcc )", re.MULTILINE).search
    pages = [
        pytest.param(page, marks=[pytest.mark.toolkit] if needs_toolkit(page.read_text()) else [])
        for page in PAGES
        if any(map(is_wanted, blocks_of(page)))
    ]
    assert pages, "no page has a block for this test to run"
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with(lambda block: block.language in ("sh", "json") and "norun" not in block.marks)
def test_the_examples_run(gpuelem, page, request):
    run_page(gpuelem, page, request, with_gpu=False)


@pytest.mark.gpu
@pages_with(lambda block: "gpu" in block.marks)
def test_the_examples_run_on_a_gpu(gpuelem, page, request):
    run_page(gpuelem, page, request, with_gpu=True)


@each_page
def test_every_block_is_marked_and_names_real_options(gpuelem, page):
    known = set(re.findall(r"--[a-z-]+", gpuelem("--help").stdout))
    for block in blocks_of(page):
        assert block.language not in ("", "bash", "shell", "console"), f"{block.place}: use sh"
        assert set(block.marks) <= MARKS, block.place
        assert "norun" not in block.marks or page.parent.name != "guides", block.place
        for call in re.findall(r"gpuelem ([^|;&#\n]*)", block.text.replace("\\\n", "")):
            if block.language != "text":
                assert set(re.findall(r"(?<!\S)--[a-z-]+", call)) <= known, block.place


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
