"""The shell in docs/examples, run on the CPU with stand-ins for Slurm and GitHub."""

import json
import os
import re
import subprocess
import textwrap

import pytest

# Starts rank 0 alone.
SRUN = """#!/bin/bash
while [[ $1 == --* ]]; do shift; done
SLURM_PROCID=0 SLURM_LOCALID=0 exec "$@"
"""


def bash(gpuelem, *args, **variables):
    path = os.pathsep.join([str(gpuelem.folder), str(gpuelem.binary.parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, **variables}
    return subprocess.run(
        ["bash", "-e", *args], cwd=gpuelem.folder, env=env, check=False
    ).returncode


@pytest.mark.parametrize(("tasks", "code"), [("1", 0), ("2", 1)])
def test_the_sbatch_script_fails_when_a_rank_is_silent(gpuelem, tasks, code):
    srun = gpuelem.folder / "srun"
    srun.write_text(SRUN)
    srun.chmod(0o755)
    script = gpuelem.root / "docs/examples/fleet.sbatch"
    case = ["--device", "cpu", "--op", "add", "--size", "1Mi"]
    assert bash(gpuelem, script, *case, SLURM_JOB_ID="7", SLURM_NTASKS=tasks) == code
    assert "add/f32/1048576/tuned" in (gpuelem.folder / "gpuelem-7/fleet.html").read_text()


def test_the_workflow_fails_a_branch_that_drops_a_case(gpuelem):
    for side, sizes in [("base", [64, 32]), ("new", [64])]:
        (gpuelem.folder / side).mkdir()
        config = {"op": "fill", "dtype": "u8", "size": sizes}
        (gpuelem.folder / side / "kernels.json").write_text(json.dumps(config))
    workflow = (gpuelem.root / "docs/examples/github-actions.yml").read_text()
    steps = map(textwrap.dedent, re.findall(r"run: \|\n((?: {10}.*\n)+)", workflow))
    variables = {
        "CONFIG": "kernels.json",
        "DEVICE": "cpu",
        "THRESHOLD": "2",
        "RUNNER_TEMP": "temp",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    assert [bash(gpuelem, "-c", step, **variables) for step in steps] == [0, 0, 1, 0]
    assert "**missing** fill/u8/32/tuned" in (gpuelem.folder / "summary.md").read_text()
