"""The directives that give a pass a faster form: for a run of pixels, for a team, or for some values.

Each counts only where the file has the function or the passes that it names. Otherwise it is a remark.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ..errors import FloatscopeError
from ..geometry import Run
from .declarations import Declarations
from .expression import Expression
from .glsl_scan import Globals
from .stage import COMPONENTS, Derived, Team
from .text import Line

MAX_RUN = 32  # floats in a run: a fragment can count on 8 outputs of 4
MAX_MARGIN = 32  # with more, a tile would not fit the shared memory that every device has
_MAX_HOLDING = 16
_MAX_TEAM = 1024
_RUN = re.compile(r"\s*//\s*run\s+(\w+)\s*:\s*(.*?)(?://.*)?$", re.ASCII)
_TEAM = re.compile(r"\s*//\s*team\s+(\w+)\s*:\s*(\d{1,9})\s*,(.*?)(?://.*)?$", re.ASCII)
_REPLACE = re.compile(r"\s*//\s*replace\s+(\w+)\s*:\s*(\w+)\s+if\b(.*?)(?://.*)?$", re.ASCII)


class Replacement(NamedTuple):
    stand_in: str
    condition: Expression
    line: Line


class Forms:
    """By the name of the pass."""

    def __init__(
        self, lines: tuple[Line, ...], names: Globals, passes: Collection[str], declared: Declarations
    ) -> None:
        known, derived = declared.known, declared.derived.values()
        self.lines: list[Line] = []
        self.runs: dict[str, Run] = {}
        self.teams: dict[str, Team] = {}
        self.replacements: dict[str, list[Replacement]] = {name: [] for name in passes}
        for line, name, (sizes,) in _matches(_RUN, lines, passes):
            for function in names.functions.get(f"{name}_run", [])[:1]:
                self.lines.append(line)
                with line.blamed():
                    self.runs[name] = _run(sizes, names.type(function.returns), derived)
        for line, name, (members, size) in _matches(_TEAM, lines, passes):
            if f"{name}_team" in names.functions:
                self.lines.append(line)
                if not 1 <= int(members) <= _MAX_TEAM or name in self.runs or name not in names.functions:
                    raise line.error(
                        f"A team has 1 to {_MAX_TEAM:,} members. Its pass needs the function '{name}' for "
                        "devices without teams, and cannot also have a run."
                    )
                with line.blamed():
                    self.teams[name] = Team(int(members), Expression.parse(size, known))
        for line, name, (stand_in, condition) in _matches(_REPLACE, lines, passes):
            if stand_in in passes:
                self.lines.append(line)
                with line.blamed():
                    self.replacements[name].append(
                        Replacement(stand_in, Expression.parse(condition, known), line)
                    )

    def functions(self, name: str) -> list[str]:
        """Those that compute a pass, besides the one of its own name."""
        return [f"{name}_run"] * (name in self.runs) + [f"{name}_team"] * (name in self.teams)


def _run(text: str, returns: str, derived: Iterable[Derived]) -> Run:
    values: dict[str, Any] = {}
    for one in derived:
        if not one.table and one.formula.names <= values.keys():
            values[one.name] = one.formula(values)
    sizes = Expression.parse(text, values)(values)
    if not (isinstance(sizes, tuple) and len(sizes) in (2, 3) and all(type(one) is int for one in sizes)):
        raise FloatscopeError("A run takes a width, a height and, if need be, a margin, as whole numbers.")
    run, components = Run(*sizes), COMPONENTS.get(returns.replace("vec3", "vec4"), 1)
    if min(run.width, run.height) < 1 or run.width * run.height * components > MAX_RUN:
        raise FloatscopeError(f"A run holds 1 to {MAX_RUN} floats, where a vec3 counts as 4.")
    if not 0 <= run.margin <= MAX_MARGIN or (run.margin and max(run.width, run.height) > _MAX_HOLDING):
        raise FloatscopeError(
            f"A run's margin is from 0 to {MAX_MARGIN}, and its sides then at most {_MAX_HOLDING}."
        )
    return run


def _matches(
    pattern: re.Pattern[str], lines: tuple[Line, ...], passes: Collection[str]
) -> Iterator[tuple[Line, str, tuple[str, ...]]]:
    for line in lines:
        if (found := pattern.match(line.text)) and found[1] in passes:
            yield line, found[1], found.groups()[1:]
