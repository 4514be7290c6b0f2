"""A step's values at one level, in the form that its shader takes them."""

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..codegen.kernel import Constant
from ..device.tables import Table
from ..errors import FloatscopeError
from ..geometry import PIXELS, Cells, Extent
from ..language import glsl_scan, parser
from ..language.chain import Step
from ..language.expression import Expression
from ..language.parameter import FLOAT32_MAX
from ..language.stage import COMPONENTS, Derived, Pass, Stage
from .source import Encoding

MAX_REPEATS = 10_000


@dataclass(frozen=True)
class Binding:
    stage: Stage  # with the step's formulas in place
    values: Mapping[str, Constant]  # parameters, derived values and tables
    scope: Mapping[str, Any]  # the same in float64, for formulas

    def count(self, formula: Expression, what: str) -> int:
        return _count(formula(self.scope), what)

    def halo(self, function: Pass) -> tuple[int, int] | None:
        if function.halo is None:
            return None
        halo = function.halo(self.scope)
        x, y = halo if isinstance(halo, tuple) and len(halo) == 2 else (halo, halo)
        return _count(x, "A halo"), _count(y, "A halo")

    def cells(self, function: Pass) -> Cells:
        if function.cells is None:
            return PIXELS
        sizes = function.cells(self.scope)
        if not isinstance(sizes, tuple) or len(sizes) not in (2, 3):
            raise FloatscopeError("cells takes a width, a height and, if need be, a number of entries.")
        return Cells(*(max(1, _count(size, "A cell's size")) for size in sizes))

    @property
    def repeats(self) -> int:
        repeats = self.count(self.stage.repeat, "repeat") if self.stage.repeat else 1
        if repeats > MAX_REPEATS:
            raise FloatscopeError(f"A stage can repeat at most {MAX_REPEATS:,} times.")
        return repeats


def runnable(step: Step, source: Extent) -> Step:
    """The step with a stage that is settled for its formulas and choices."""
    step = _with_formulas(step, source)
    if step.stage.offsets is None:
        return step
    name, words = step.stage.offsets
    return replace(
        step,
        stage=replace(
            step.stage, offset=words[step.stage.parameters[name].choices.index(str(step.value(name)))]
        ),
    )


def _with_formulas(step: Step, source: Extent) -> Step:
    """In a formula, b1, b2... and the bands' own names read those layers."""
    formulas = [one.name for one in step.stage.parameters.values() if one.kind == "formula"]
    if not formulas:
        return step
    taken = {"p", *step.stage.parameters, *glsl_scan.names_in(step.stage.code)}
    bands = {
        re.sub(r"\W+", "_", label.lower()).strip("_"): index for index, label in enumerate(source.labels)
    }

    def read_band(word: re.Match[str]) -> str:
        index = int(word[0][1:]) - 1 if re.fullmatch(r"b[1-9]\d{0,5}", word[0]) else None
        index = None if word[0] in taken else bands.get(word[0].lower(), index)
        if index is not None and index >= source.depth:
            raise FloatscopeError(f"There is no band {word[0]}: the input has {source.depth}.")
        return word[0] if index is None else f"at(p, {index})"

    texts = tuple(
        (name, re.sub(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()", read_band, str(step.value(name))))
        for name in formulas
    )
    return replace(step, stage=parser.with_formulas(step.stage, texts))


def bind(step: Step, level: int, seen: Encoding, facts: Mapping[str, int]) -> Binding:
    """`seen` is the encoding in which the stage sees its input. `facts` are parser.FACTS."""
    scope: dict[str, Any] = dict(facts)
    values: dict[str, Constant] = {}
    for name, parameter in step.stage.parameters.items():
        value: Any = parameter.at_level(step.value(name), level)
        if parameter.kind == "formula":
            continue
        if parameter.kind == "choice":
            value = parameter.choices.index(value)
        elif parameter.kind == "float" and parameter.unit in ("data", "delta"):
            value = seen.store(value) if parameter.unit == "data" else value / seen.scale
            value = max(-FLOAT32_MAX, min(FLOAT32_MAX, value))
        scope[name] = values[name] = value
    for derived in step.stage.derived:
        given = tuple((name, scope[name]) for name in sorted(derived.formula.names))
        scope[derived.name], values[derived.name] = _derive(derived, given)
    for holds, refusal in step.stage.requirements:
        if level == 0 and not holds(scope):
            raise FloatscopeError(refusal)
    return Binding(step.stage, values, scope)


@functools.lru_cache(maxsize=256)
def _derive(derived: Derived, given: tuple[tuple[str, Any], ...]) -> tuple[Any, Constant]:
    result = derived.formula(dict(given))
    size, convert = COMPONENTS[derived.glsl_type], int if derived.glsl_type[0] == "i" else float

    def entry(value: Any) -> Any:
        parts = value if isinstance(value, tuple) else (value,)
        if len(parts) != size or not all(
            isinstance(part, int | float) and abs(part) <= FLOAT32_MAX for part in parts
        ):
            raise FloatscopeError(f"The formula of '{derived.name}' must give {derived.glsl_type} values.")
        return convert(parts[0]) if size == 1 else tuple(map(convert, parts))

    if not derived.table:
        return entry(result), entry(result)
    if not isinstance(result, list):
        raise FloatscopeError(f"The formula of the table '{derived.name}' must give a list.")
    entries = tuple(map(entry, result))
    return entries, Table.of(entries)


def _count(value: Any, what: str) -> int:
    if not isinstance(value, int | float) or not 0 <= value < 2**30:
        raise FloatscopeError(f"{what} must be a number that is not negative, and this one is {value}.")
    return math.ceil(value)
