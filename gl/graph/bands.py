"""Which names in a step's formulas stand for bands of its input, and along which axis those lie."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from ..language.formula.scope import SHORTHANDS, Scope
from ..language.formula.syntax import Formula
from ..language.tokens import is_name
from .descriptor import Descriptor

_NUMBERED = re.compile(r"b[1-9]\d{0,5}")


@dataclass
class Bands:
    code: dict[str, str] = field(default_factory=dict)  # by the name that the formula has
    notices: list[str] = field(default_factory=list)


def spelt(given: Descriptor, axis: int) -> dict[str, str]:
    """The labels along an axis as a formula can write them, by their lower case."""
    return {name.lower(): name for name in _names(given, axis) if name.isidentifier()}


def is_band(word: str, given: Descriptor) -> bool:
    numbered = _NUMBERED.fullmatch(word) and given.layers > 1
    return bool(numbered) or any(word.lower() in spelt(given, axis) for axis in range(len(given.stack)))


def _names(given: Descriptor, axis: int) -> list[str]:
    labels = given.stack[axis].labels if given.stack else ()
    return [re.sub(r"\W+", "_", label).strip("_") for label in labels]


def _variables(formula: Formula, taken: Container[str]) -> Iterator[tuple[str, int]]:
    code = formula.tokens
    for index, word in enumerate(code):
        if is_name(word) and word not in taken and code[index - 1] != "." and code[index + 1] != "(":
            yield word, index


def axis_of(
    formulas: list[Formula], scope: Scope, given: Descriptor, taken: Container[str]
) -> tuple[int, bool]:
    """The axis that has the bands which the formulas mention, and whether they mention one by its name.

    Numbered bands are channels, where the input has some. The names in `taken` are no bands.
    """
    free = {word for formula in formulas for word, _ in _variables(formula, taken) if word not in scope.own}
    usual, words = given.extent.axis, {word.lower() for word in free}
    for axis in sorted(range(len(given.stack)), key=lambda axis: axis != usual):
        if not words.isdisjoint(spelt(given, axis)):
            return axis, True
    channels = (i for i, axis in enumerate(given.stack) if axis.name in ("channel", "band") and axis.size > 1)
    return (next(channels, usual) if any(map(_NUMBERED.fullmatch, free)) else usual), False


def of(formula: Formula, scope: Scope, given: Descriptor, taken: Container[str], *, wired: bool) -> Bands:
    """Along the axis on which `given` works. `wired` says that the step was given a second input."""
    axis, depth, found = given.extent.axis, given.extent.depth, Bands()
    labels = spelt(given, axis)
    positions = {name.lower(): position for position, name in enumerate(_names(given, axis))}
    words = dict(reversed(list(_variables(formula, taken))))
    named = [word for word in words if word.lower() in labels and word not in scope.own]
    for word, index in reversed(words.items()):
        position = positions.get(word.lower(), int(word[1:]) - 1 if _NUMBERED.fullmatch(word) else None)
        if position is None or (word in scope.own and word.lower() not in labels):
            continue
        label, place = labels.get(word.lower()), formula.place(index)
        if word in scope.own:
            # Beside `B`, a `v` is not the band `V`. And with no other band, it is what it always was.
            cased = word != label and any(other != other.lower() for other in named)
            free = word in SHORTHANDS and word not in scope.stage.parameters and not (word == "w" and wired)
            if not (free and named and not cased):
                found.notices.append(
                    f"{place}: '{word}' has the stage's own meaning here. "
                    f"For the band '{label}', write b{position + 1}."
                )
                continue
            if word != label:
                found.notices.append(
                    f"{place}: '{word}' is the band '{label}' here, as other bands are named."
                )
        if position >= depth:
            raise formula.error(index, f"There is no band {word}: the input has {depth}.")
        found.code[word] = f"at(p, {position})"
    return found
