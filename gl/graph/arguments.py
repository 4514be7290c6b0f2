"""A step's values at one level, in the form that its shader takes them."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..affine import Affine
from ..device.tables import Table
from ..errors import FloatscopeError
from ..geometry import PIXELS, Cells, Extent, Region
from ..language.chain import Colormap, Step
from ..language.clock import Clock
from ..language.expression import Expression, spend
from ..language.parameter import FLOAT32_MAX
from ..language.stage import COMPONENTS, FACTS, Derived, Pass, Stage
from . import formulas, results
from .axis import Axis
from .choices import axis_index
from .descriptor import Descriptor
from .encoding import Encoding

MAX_REPEATS = 10_000
MAX_SIDE = 2**20  # of a resampled result
_ENTRY_COST = 20  # in a formula's steps, of converting and keeping one entry of a table

Constant = bool | int | float | tuple[float, ...] | Table


@dataclass(frozen=True, eq=False)
class Binding:
    stage: Stage  # with the step's formulas in place
    values: Mapping[str, Constant]  # parameters, derived values and tables
    scope: Mapping[str, Any]  # the same in float64, for formulas
    colormap: Table | None = None  # where the stage calls the engine's `colormap`
    clock: Clock | None = None  # where it runs in time

    def count(self, formula: Expression, what: str) -> int:
        return _count(formula(self.scope), what)

    def halo(self, function: Pass) -> tuple[int, int] | None:
        if function.halo is None:
            return None
        return self.pair(function.halo, "A halo")

    def pair(self, formula: Expression, what: str) -> tuple[int, int]:
        """Of a formula that gives one number for both axes, or one for each."""
        given = formula(self.scope)
        x, y = given if isinstance(given, tuple) and len(given) == 2 else (given, given)
        return _count(x, what), _count(y, what)

    def chosen(self, function: Pass) -> Pass:
        """The pass, or what stands in for it with these values."""
        return next((one for holds, one in function.stand_ins if holds(self.scope)), function)

    def cells(self, function: Pass) -> Cells:
        if function.cells is None:
            return PIXELS
        sizes = function.cells(self.scope)
        if not isinstance(sizes, tuple) or len(sizes) not in (2, 3):
            raise FloatscopeError("cells takes a width, a height and, if need be, a number of entries.")
        return Cells(*(max(1, _count(size, "A cell's size")) for size in sizes))

    def positions(self) -> int | list[int]:
        """What a `layers` formula gives: a reach along the stack, or the positions that are read."""
        assert isinstance(self.stage.layers, Expression)
        layers = self.stage.layers(self.scope)
        if isinstance(layers, list) and layers:
            return [_count(position, "A layer") for position in layers]
        return _count(layers, "layers")

    def region(self, given: Extent) -> Region:
        """What `result region` keeps of an input. As in slicing, it ends at the far edges."""
        assert self.stage.region
        numbers = self.stage.region(self.scope)
        if not isinstance(numbers, tuple) or len(numbers) != 4:
            raise FloatscopeError("result region takes a column, a row, a width and a height.")
        column, row, width, height = (_count(number, "Each number of a region") for number in numbers)
        region = Region(column, row, column + width, row + height).within(given.region())
        if not region.area:
            raise FloatscopeError(
                f"Nothing is left: {width}×{height} pixels from column {column} and row {row}, where the "
                f"input has columns 0 to {given.width - 1} and rows 0 to {given.height - 1}."
            )
        return region

    def grid(self, function: Pass) -> tuple[int, int, Affine]:
        """The size of a pass with a `result grid`, and the map from its pixels to those that it reads."""
        assert function.grid
        numbers = function.grid(self.scope)
        if not (isinstance(numbers, tuple) and len(numbers) == 8 and all(map(_is_number, numbers))):
            raise FloatscopeError("result grid takes a width, a height and the six numbers of an affine map.")
        width, height = (_count(number, "The side of a grid") for number in numbers[:2])
        to_read = Affine(*map(float, numbers[2:]))
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
            raise FloatscopeError(
                f"The result would be {width:,}×{height:,} pixels, where a side is from 1 to {MAX_SIDE:,}."
            )
        if not to_read.determinant or max(map(abs, to_read.covering(Region(0, 0, width, height)))) > 2**30:
            raise FloatscopeError("The map of a result grid must have an inverse, and stay near the input.")
        return width, height, to_read

    def span(self, formula: Expression, given: Descriptor) -> range:
        """Of a formula that gives a first position along the axis, a last one and perhaps a step.

        As in slicing, it ends with the axis. A negative last position counts from there.
        """
        numbers, depth = formula(self.scope), given.extent.depth
        if not (isinstance(numbers, tuple) and len(numbers) in (2, 3) and all(map(_is_number, numbers))):
            raise FloatscopeError("A span of layers takes a first and a last position, and perhaps a step.")
        first, last, step = _count(numbers[0], "A position"), int(numbers[1]), max(1, int((*numbers, 1)[2]))
        positions = range(first, min(depth, last + 1 + depth * (last < 0)), step)
        if not positions:
            raise FloatscopeError(
                f"Nothing is left from position {first} to {last}, where the axis "
                f"'{given.stack[given.extent.axis].name}' has positions 0 to {depth - 1}."
            )
        return positions

    @property
    def repeats(self) -> int:
        repeats = self.count(self.stage.repeat, "repeat") if self.stage.repeat else 1
        if repeats > MAX_REPEATS:
            raise FloatscopeError(f"A stage can repeat at most {MAX_REPEATS:,} times.")
        return repeats

    @property
    def rounds(self) -> int:
        """For a stage that carries on, those of all frames up to the clock's."""
        return self.repeats * (self.clock.frame + 1 if self.clock and self.clock.rounds else 1)


class Runnable(NamedTuple):
    step: Step  # with a stage that is settled for its formulas and choices
    given: Descriptor  # the input, with the axis along which the step works
    notices: tuple[str, ...]


def runnable(step: Step, given: Descriptor) -> Runnable:
    step = step.settled({"width": given.width, "height": given.height})
    if step.axis:
        given = results.changed(given, along=axis_index(given, step.axis))
        # Bands then count along that axis, whatever the others hold.
        stack = tuple(one if i == given.along else Axis("", one.size) for i, one in enumerate(given.stack))
        stage, axis, notices = formulas.filled(step, replace(given, stack=stack))
    else:
        stage, axis, notices = formulas.filled(step, given)
    if stage.offsets:
        name, words = stage.offsets
        stage = replace(stage, offset=words[stage.parameters[name].choices.index(str(step.value(name)))])
    given = given if axis == given.extent.axis else replace(given, along=axis)
    return Runnable(replace(step, stage=stage), given, notices)


def bind(
    step: Step, level: int, seen: Encoding, given: Descriptor, ranges: Mapping[str, Constant] = {}
) -> Binding:
    """`seen` is the encoding in which the stage sees its input, which is `given`.

    `ranges` are the values of those range parameters whose ends are known already.
    """
    size = given.extent.region(level)
    facts = (
        size.width,
        size.height,
        given.extent.depth,
        given.layer_step,
        given.channels,
        int(given.is_colour),
    )
    scope: dict[str, Any] = dict(zip(FACTS, facts, strict=True))
    scope |= {port: int(port in step.links) for port in step.stage.optional_ports}
    values = dict(ranges)
    for name, parameter in step.stage.parameters.items():
        if parameter.kind in ("range", "colormap"):
            continue
        value: Any = parameter.at_level(step.value(name), level)
        if parameter.kind == "choice":
            value = parameter.choices.index(value)
        elif parameter.kind == "frequencies":  # in a preview's pixels, where they alias as the waves do
            value = tuple((x * 2**level, y * 2**level) for x, y in parameter.pairs(value))
        elif parameter.kind == "float" and parameter.unit in ("data", "delta"):
            value = seen.store(value) if parameter.unit == "data" else value / seen.scale
            value = max(-FLOAT32_MAX, min(FLOAT32_MAX, value))
        scope[name] = values[name] = value
    for derived in step.stage.derived:
        known = tuple((name, scope[name]) for name in sorted(derived.formula.names))
        spend(sum(len(value) for _, value in known if isinstance(value, tuple)))  # for hashing them
        scope[derived.name], values[derived.name], cost = _derive(derived, known)
        spend(cost)
    for holds, refusal in step.stage.requirements:
        if level == 0 and not holds(scope):
            raise FloatscopeError(refusal)
    stage = step.stage
    binding = Binding(stage, values, scope, _table(step.colormap) if "colormap" in stage.supplied else None)
    if not stage.runs_in_time:
        return binding
    return replace(binding, clock=(step.clock or Clock())._replace(rounds=binding.repeats * stage.carries_on))


@functools.lru_cache(maxsize=8)
def _table(colormap: Colormap | None) -> Table:
    """A step outside any recipe has no display, and gets grey."""
    colours = np.frombuffer(colormap.colours, np.float32) if colormap else np.linspace(0, 1, 256).repeat(3)
    return Table.of(colours.reshape(-1, 3))


@functools.lru_cache(maxsize=256)
def _derive(derived: Derived, given: tuple[tuple[str, Any], ...]) -> tuple[Any, Constant, int]:
    """The value for formulas and for the shader, and its cost, which counts also when it is remembered."""
    result, cost = derived.formula.costed(dict(given))
    size, convert = COMPONENTS[derived.glsl_type], int if derived.glsl_type[0] == "i" else float

    def entry(value: Any) -> Any:
        parts = value if isinstance(value, tuple) else (value,)
        if len(parts) != size or not all(
            isinstance(part, int | float) and abs(part) <= FLOAT32_MAX for part in parts
        ):
            raise FloatscopeError(f"The formula of '{derived.name}' must give {derived.glsl_type} values.")
        return convert(parts[0]) if size == 1 else tuple(map(convert, parts))

    if not derived.table:
        return entry(result), entry(result), cost
    if not isinstance(result, list):
        raise FloatscopeError(f"The formula of the table '{derived.name}' must give a list.")
    parts = _plain_parts(result, size)
    if parts is None:
        entries = tuple(map(entry, result))
        return entries, Table.of(entries), cost + _ENTRY_COST * len(entries)
    parts = list(map(convert, parts))
    entries = tuple(parts if size == 1 else zip(*[iter(parts)] * size, strict=True))
    return entries, Table.of(np.array(parts, float).reshape(-1, size)), cost + _ENTRY_COST * len(entries)


def _plain_parts(entries: list[Any], size: int) -> list[Any] | None:
    """A table's numbers in one list, checked in bulk. None where it takes a look at each entry."""
    if size > 1:
        if set(map(type, entries)) != {tuple} or set(map(len, entries)) != {size}:
            return None
        entries = list(chain.from_iterable(entries))
    try:
        plain = entries and {int, float, bool}.issuperset(map(type, entries))
        return entries if plain and math.fsum(map(abs, entries)) < FLOAT32_MAX else None
    except OverflowError:
        return None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 2**53


def _count(value: Any, what: str) -> int:
    if not isinstance(value, int | float) or not 0 <= value < 2**30:
        raise FloatscopeError(f"{what} must be a number that is not negative, and this one is {value}.")
    return math.ceil(value)
