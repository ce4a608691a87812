"""A peer's way to run a case, as a Python file and the `kernel` that names it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .cases import Case, Json

DTYPE_KINDS = {"f": "float", "bf": "bfloat", "i": "int", "u": "uint"}
OTHER_DTYPES = {"f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "bool": "bool"}


def dtype_name(dtype: str) -> str:
    """As PyTorch and NumPy spell it."""
    kind = dtype.rstrip("0123456789")
    return OTHER_DTYPES.get(dtype) or DTYPE_KINDS[kind] + dtype.removeprefix(kind)


@dataclass(frozen=True)
class Launcher:
    framework: str
    head: str  # The imports, and whatever else the function needs.
    lines: list[str]  # The function's body. It is given the outputs that it names.
    returns: list[str] = field(default_factory=list)  # Needed where it returns several.
    decorator: str = ""


@dataclass
class Sources:
    """Functions with one head share a file, since each file costs a process and its imports."""

    folder: Path
    files: dict[str, Path] = field(default_factory=dict)

    def add(self, name: str, launcher: Launcher, case: Case) -> Json:
        if launcher.head not in self.files:
            self.files[launcher.head] = self.folder / f"{name}.py"
            self.files[launcher.head].write_text(launcher.head)
        file = self.files[launcher.head]
        body = "".join(f"    {line}\n" for line in launcher.lines)
        written = [output for output in case.outputs if re.search(rf"\b{output}\b", body)]
        args = list(dict.fromkeys([*case.inputs, *written]))
        with file.open("a") as source:
            source.write(f"\n{launcher.decorator}\ndef {name}({', '.join(args)}):\n{body}")
        kernel = {
            "file": str(file),
            "launcher": name,
            "args": args,
            "framework": launcher.framework,
        }
        return {**kernel, "returns": launcher.returns} if len(launcher.returns) > 1 else kernel
