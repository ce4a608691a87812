"""The check of include directions, on small trees that break each of its rules."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_includes.py"
TABLE = "| `src/low` | a job | |\n| `src/high` | a job | low |\n"
ONE_HEADER = TABLE.replace("| |", "| high/b.h |")

pytestmark = pytest.mark.own_build


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({}, ""),
        ({"src/low/part/a.h": '#include "high/b.h"'}, "src/low/part/a.h may not include high"),
        ({"src/low/a.c": '#include "../high/b.h"'}, "src/low/a.c may not include high"),
        ({"docs/architecture.md": ONE_HEADER, "src/low/a.c": '#include "high/b.h"'}, ""),
        (
            {"docs/architecture.md": ONE_HEADER, "src/low/a.c": '#include "high/c.h"'},
            "src/low/a.c may not include high",
        ),
        ({"src/other/a.c": ""}, "the table has no row for src/other"),
        (
            {"docs/architecture.md": TABLE.replace("| |", "| high |")},
            "the table lets low include high, which is not in an earlier row",
        ),
    ],
)
def test_each_rule(tmp_path, changes, complaint):
    tree = {
        "docs/architecture.md": TABLE,
        "src/low/a.c": '#include "low/a.h"\n#include <sys/stat.h>',
        "src/high/b.c": '#include "low/a.h"',
    }
    for name, text in (tree | changes).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, SCRIPT, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.strip()) == (bool(complaint), complaint)
