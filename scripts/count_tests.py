#!/usr/bin/env python3
"""Counts the individual tests in the folder of results that test.sh fills, and fails if any did.

For each step it holds STEP.json from Meson or STEP.xml from pytest, and STEP.failed if it failed.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

Verdicts = Iterator[tuple[str, str]]  # "passed", "failed" or "skipped", and the test's name.


def meson_verdicts(path: Path) -> Verdicts:
    for program in map(json.loads, path.read_text().splitlines()):
        tap = re.findall(r"^(ok|not ok) \d+ (.*)", program.get("stdout", ""), re.MULTILINE)
        verdicts = [
            "skipped" if "# SKIP" in name else "passed" if word == "ok" else "failed"
            for word, name in tap
        ]
        for verdict, (_, name) in zip(verdicts, tap, strict=True):
            yield verdict, f"{program['name']} {name}"
        # A program can also crash or leak after its last test, or not speak TAP at all.
        overall = {"OK": "passed", "SKIP": "skipped"}.get(program["result"], "failed")
        if not tap or (overall == "failed" and "failed" not in verdicts):
            yield overall, program["name"]


def pytest_verdicts(path: Path) -> Verdicts:
    for test in ElementTree.parse(path).iter("testcase"):
        tags = {child.tag for child in test}
        verdict = "skipped" if "skipped" in tags else "passed"
        name = f"{test.get('classname')}::{test.get('name')}"
        yield "failed" if tags & {"failure", "error"} else verdict, name


def step_verdicts(folder: Path, step: str) -> list[tuple[str, str]]:
    verdicts: list[tuple[str, str]] = []
    for suffix, read in [("json", meson_verdicts), ("xml", pytest_verdicts)]:
        if (path := folder / f"{step}.{suffix}").exists():
            verdicts += read(path)
    if (folder / f"{step}.failed").exists() and all(v != "failed" for v, _ in verdicts):
        verdicts.append(("failed", "the step itself"))
    return verdicts


def main() -> int:
    folder = Path(sys.argv[1])
    counts: Counter[str] = Counter()
    for step in sorted({path.stem for path in folder.iterdir()}):
        for verdict, name in step_verdicts(folder, step):
            counts[verdict] += 1
            if verdict == "failed":
                print(f"FAILED {step}: {name}")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
