"""What the self-test found, as text for a bug tracker."""

import platform
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from floatscope.gl import context, library

from . import cases

_WIDTH = 100
# Folders may have spaces in their names, so a path runs to its last separator.
_FOLDERS = re.compile(r"""(?:\b[A-Za-z]:|(?<![\w)\]]))[\\/]+(?=\S)(?:[^\\/'"\n:]+[\\/]+)+""")


@dataclass
class Report:
    chosen: Sequence[int]  # the numbers of the cases
    # By case: what is wrong, "" where it passed, and None where the device lacks what it tests.
    faults: dict[int, str | None] = field(default_factory=dict)
    device: context.DeviceInfo | None = None
    problem: str = ""  # why a process got no device
    seconds: float = 0.0

    @property
    def failed(self) -> list[int]:
        return [index for index in self.chosen if self.faults.get(index)]

    @property
    def unreached(self) -> list[int]:
        return [index for index in self.chosen if index not in self.faults]

    @property
    def passed(self) -> bool:
        essential = any(not cases.load()[index][0].rank for index in self.unreached)
        return not (self.failed or essential or self.problem)

    @property
    def verdict(self) -> str:
        right = sum(fault == "" for fault in self.faults.values())
        if self.failed:
            return f"FAILED: {len(self.failed)} of {len(self.failed) + right} cases went wrong."
        if self.problem:
            return f"FAILED: {_public(self.problem)}"
        if not self.passed:
            return f"INCOMPLETE: {right} cases gave the known values, but the time ran out."
        return f"PASSED: {right} cases gave the known values."

    def text(self) -> str:
        """It has no paths, and no name of a user or a computer."""
        lines = [f"Floatscope self-test. {self.verdict}", ""]
        lines += [f"  {name:10}{value}" for name, value in self._setting()]
        if self.failed:
            lines += ["", "Wrong"]
        for index in self.failed:
            fault = _public(self.faults[index] or "")
            lines += [f"  {cases.load()[index][0].title}", textwrap.indent(fault, " " * 6)]
        if self.unreached and self.device:
            subjects = dict.fromkeys(cases.load()[index][0].subject for index in self.unreached)
            lines += ["", f"Not reached in the time: {len(self.unreached)} cases, of"]
            lines += [textwrap.indent(textwrap.fill(", ".join(subjects), _WIDTH), "  ")]
            lines += ["Most drivers keep what they have compiled, so a second run gets further."]
        return "\n".join(lines)

    def _setting(self) -> list[tuple[str, str]]:
        versions = [f"{name} {_version(name)}" for name in ("Floatscope", "NumPy", "moderngl")]
        rows = [("program", ", ".join([*versions, f"Python {platform.python_version()}"]))]
        rows += [("system", f"{platform.system()} {platform.release()}, {platform.machine()}")]
        if device := self.device:
            rows += [("device", device.name), ("OpenGL", device.version)]
            rows += [("back end", f"{device.backend}, with {device.memory / 2**20:,.0f} MiB")]
        tested = {cases.load()[index][0].subject for index, fault in self.faults.items() if fault is not None}
        stages = f"{len(tested.intersection(library.names()))} of {len(library.names())} stages"
        parts = [stages, *sorted(tested.difference(library.names()))]
        return [*rows, ("tested", ", ".join(parts)), ("time", f"{self.seconds:.0f} s")]


def _version(package: str) -> str:
    return next((one.version for one in metadata.distributions(name=package)), "unknown")


def _public(text: str) -> str:
    home = Path.home()
    return _FOLDERS.sub("", text.replace(str(home), str(home.parent / "~")) if home.name else text)
