"""Numeric parameters that run between two values: over the frames of an animation, or the cells of a sweep.

A step carries its own tracks, so that they follow it wherever it is moved. A view's are the recipe's.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import (
    PARAMETERS,
    SURFACE_PARAMETERS,
    MeshView,
    Parameter,
    Range,
    Surface,
    UsageError,
    Value,
    unknown,
)

from .model import Recipe

# By their fields in the recipe: the parameters, and the default view.
VIEWS: dict[str, tuple[Mapping[str, Parameter], Any]] = {
    "surface": (SURFACE_PARAMETERS, Surface()),
    "mesh": (PARAMETERS, MeshView()),
}
_UNSPOKEN = ("data", "delta", "position", "columns", "rows")  # these units only tell a slider its span

Owner = int | str  # a step's position, or one of VIEWS


class Track(NamedTuple):
    owner: Owner
    parameter: Parameter
    start: Value
    stop: Value

    @classmethod
    def of(cls, owner: Owner, parameter: Parameter, ends: Iterable[object]) -> "Track":
        """Checks the ends, and converts text. Raises UsageError."""
        start, stop = map(parameter.check, ends)
        if isinstance(start, str):
            modes = {Range.parse(str(end)).mode for end in (start, stop)}
            if modes not in ({"fixed"}, {"percentile"}):
                raise UsageError(f"{parameter.name} runs between two pairs of numbers, or of percentiles.")
        return cls(owner, parameter, start, stop)

    @property
    def key(self) -> tuple[Owner, str]:
        return self.owner, self.parameter.name

    def value(self, index: int, count: int) -> Value:
        """One of `count` even steps, of which the first is `start` and the last `stop`."""
        if index in (0, count - 1):
            return self.stop if index else self.start
        start, stop = _numbers(self.start), _numbers(self.stop)
        value = (start * (count - 1 - index) + stop * index) / (count - 1)
        if self.parameter.kind == "int":
            return 2 * math.floor(value / 2) + 1 if self.parameter.odd else math.floor(value + 0.5)
        value = value.clip(np.minimum(start, stop), np.maximum(start, stop))
        if isinstance(self.start, str):
            return str(replace(Range.parse(self.start), low=value[0], high=value[1]))
        return tuple(value.tolist()) if value.ndim else float(value)

    def text(self, index: int, count: int) -> str:
        """With its unit, and with the same decimals for every step, so that a stamp stands still."""
        start = _numbers(self.start).ravel()
        steps = (_numbers(self.stop) - start) / max(1, count - 1)
        known = np.r_[start, _numbers(self.stop).ravel(), steps]
        least = np.abs(known).min(where=known != 0, initial=np.abs(known).max()) or 1.0
        most = 0 if self.parameter.kind == "int" else max(0, math.ceil(-math.log10(least / 20)))
        exact = (n for n in range(most) if np.abs(known.round(n) - known).max() < least * 1e-9)
        decimals = next(exact, most)
        parts = _numbers(self.value(index, count)).ravel()
        texts = [f"{part:z.{decimals}f}" if decimals < 7 else f"{part:z.10g}" for part in parts]
        unit = "" if self.parameter.unit in _UNSPOKEN else self.parameter.unit.replace("deg", "°")
        unit = "%" if "%" in str(self.start) else unit
        if unit in ("°", "%"):
            return ", ".join(text + unit for text in texts)
        return f"{', '.join(texts)} {unit}".strip()


def _numbers(value: Value) -> NDArray[np.float64]:
    if isinstance(value, str):
        ends = Range.parse(value)
        value = ends.low, ends.high
    return np.array(value, float)


def is_numeric(parameter: Parameter) -> bool:
    return parameter.kind in ("float", "int", "vec2", "colour", "range")


def parameters(recipe: Recipe, owner: Owner) -> dict[str, Parameter]:
    """Those that can have a track."""
    every = VIEWS[owner][0] if isinstance(owner, str) else recipe.steps[owner].stage.parameters
    return {name: one for name, one in every.items() if is_numeric(one)}


def owners(recipe: Recipe) -> list[Owner]:
    return [*range(len(recipe.steps)), *(name for name in VIEWS if getattr(recipe, name))]


def value_of(recipe: Recipe, owner: Owner, name: str) -> Value:
    if isinstance(owner, int):
        return recipe.steps[owner].value(name)
    value: Value | None = getattr(getattr(recipe, owner) or VIEWS[owner][1], name)
    return VIEWS[owner][0][name].default if value is None else value


def with_value(recipe: Recipe, owner: Owner, name: str, value: Value) -> Recipe:
    if isinstance(owner, int):
        return recipe.with_step(owner, recipe.steps[owner].with_values({name: value}))
    return replace(recipe, **{owner: (getattr(recipe, owner) or VIEWS[owner][1]).changed({name: value})})


def address(recipe: Recipe, owner: Owner, name: str) -> str:
    """STEP.PARAMETER, by the first of a label, a stage's name and a number that can mean nothing else."""
    words = [str(owner)]
    if isinstance(owner, int):
        words = [recipe.steps[owner].name, recipe.steps[owner].stage.name, str(owner + 1)]
    plain = (word for word in words if re.fullmatch(r"[\w.-]+", word) and _meant(recipe, word) == [owner])
    return f"{next(plain, '#' + words[-1])}.{name}"


def spelled(recipe: Recipe, track: Track) -> str:
    """What `parse` reads."""
    return f"{address(recipe, *track.key)}={spelled_value(track.start)}:{spelled_value(track.stop)}"


def spelled_value(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({','.join(map(spelled_value, value))})"
    return f"({value})" if isinstance(value, str) else repr(value).removesuffix(".0")


def parse(recipe: Recipe, text: object, form: str = "STEP.PARAMETER=FROM:TO") -> tuple[Track, list[str]]:
    """The track, and what follows it where `form` has further fields. Raises UsageError."""
    target, _, span = text.partition("=") if isinstance(text, str) else ("", "", "")
    word, _, name = target.strip().rpartition(".")
    fields = [field.strip() for field in span.split(":")]
    if not (word and name) or len(fields) != form.count(":") + 1:
        example = "hillshade.azimuth=0:360" + ":8" * (form.count(":") - 1)
        raise UsageError(f"Write {text!r} as {form}, such as {example}.")
    owner = _owner(recipe, word)
    known = parameters(recipe, owner)
    if name not in known:
        every = VIEWS[owner][0] if isinstance(owner, str) else recipe.steps[owner].stage.parameters
        problem = f"'{name}' is not a number." if name in every else unknown("parameter", name, known)
        raise UsageError(f"{word}: {problem}")
    try:
        return Track.of(owner, known[name], fields[:2]), fields[2:]
    except UsageError as error:
        raise UsageError(f"{word}: {error}") from None


def _meant(recipe: Recipe, word: str) -> list[Owner]:
    """A label comes first, then a stage's name, then a number or a view. A # leaves only the last two."""
    steps = list(enumerate(recipe.steps))
    fixed: dict[str, Owner] = {str(index + 1): index for index, _ in steps}
    fixed |= {name: name for name in VIEWS}
    labelled: list[Owner] = [index for index, step in steps if step.name == word]
    of_stage: list[Owner] = [index for index, step in steps if step.stage.name == word]
    return labelled or of_stage or [fixed[one] for one in [word.removeprefix("#")] if one in fixed]


def _owner(recipe: Recipe, word: str) -> Owner:
    found = _meant(recipe, word)
    if len(found) > 1:
        numbers = " or ".join(str(int(index) + 1) for index in found)
        raise UsageError(f"Several steps are '{word}'. Give one a name=, or use its number: {numbers}.")
    if not found:
        names = (name for step in recipe.steps for name in (step.name, step.stage.name) if name)
        raise UsageError(unknown("step", word, dict.fromkeys((*names, *VIEWS))))
    return found[0]
