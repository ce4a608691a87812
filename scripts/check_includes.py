"""Checks that each folder of src/ includes only what the table in docs/architecture.md allows.

usage: check_includes.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"^\| `src/(\w+)` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*["<](?:\.\./)*(\w+)/([\w/.]+)', re.MULTILINE)


def violations(root: Path) -> Iterator[str]:
    allowed: dict[str, set[str]] = {}
    for folder, cell in ROW.findall((root / "docs/architecture.md").read_text()):
        names = set(re.findall(r"[\w/.]+", cell))
        whole_folders = {name for name in names if "/" not in name}
        for name in sorted(whole_folders - allowed.keys()):
            yield f"the table lets {folder} include {name}, which is not in an earlier row"
        allowed[folder] = names | {folder}

    source = root / "src"
    folders = {path.name for path in source.iterdir() if path.is_dir()}
    for folder in sorted(folders):
        if folder not in allowed:
            yield f"the table has no row for src/{folder}"
            continue
        for path in sorted((source / folder).rglob("*.[ch]*")):
            for name, header in sorted(set(INCLUDE.findall(path.read_text()))):
                if name in folders and not {name, f"{name}/{header}"} & allowed[folder]:
                    yield f"{path.relative_to(root)} may not include {name}"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]))
    sys.exit("\n".join(found) or 0)
