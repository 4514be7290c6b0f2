"""The axis and the channels that a step names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import FloatscopeError
from .descriptor import Descriptor

_SYNONYMS = {
    "t": ("time",),
    "time": ("t",),
    "c": ("channel", "band"),
    "channel": ("band",),
    "band": ("channel",),
}
_LISTED = 20


class Channels(NamedTuple):
    axis: int | None  # on which they lie; None for those of each pixel, as a colour's are
    positions: tuple[int, ...]  # ascending


def axis_names(given: Descriptor) -> tuple[str, ...]:
    """What a step can be given as its axis, in the stack's order: names if they differ, else numbers."""
    return _distinct([axis.name for axis in given.unfolded().stack])


def axis_index(given: Descriptor, name: str) -> int:
    names = axis_names(given)
    for word in (name, *_SYNONYMS.get(name.lower(), ())):
        if (index := _position(word, names)) is not None:
            return index
    if not names:
        raise FloatscopeError(f"There is no axis '{name}': the input is a single image.")
    axes = given.unfolded().stack
    listed = ", ".join(f"{word} ({axis.size})" for word, axis in zip(names, axes, strict=True))
    hint = " To work along rows or columns, reslice first." * (name.lower() in ("x", "y"))
    raise FloatscopeError(f"Unknown axis '{name}'. The input has: {listed}.{hint}")


def channel_choices(given: Descriptor) -> tuple[str, ...]:
    """What a step can be limited to: the channels' names, or else their numbers."""
    if given.channels > 1:
        return _distinct([channel.name for channel in given.roles])
    if (index := _channel_axis(given)) is None:
        return ()
    return _distinct(given.stack[index].labels or [""] * given.stack[index].size)


def channels(given: Descriptor, names: Sequence[str]) -> Channels:
    """By their names, by their numbers from 0, or as b1, b2… like a formula's bands."""
    choices, positions = channel_choices(given), set()
    for name in names:
        position = _position(name, choices)
        if position is None and (band := re.fullmatch(r"b([1-9]\d{0,5})", name)):
            position = int(band[1]) - 1
        if position is None or position >= len(choices):
            listed = ", ".join(choices[:_LISTED]) + "…" * (len(choices) > _LISTED)
            has = f"has: {listed}" if choices else "has no channels"
            raise FloatscopeError(f"Unknown channel '{name}'. The input {has}.")
        positions.add(position)
    return Channels(None if given.channels > 1 else _channel_axis(given), tuple(sorted(positions)))


def _channel_axis(given: Descriptor) -> int | None:
    """Channels, else bands, else the shortest axis that is neither depth nor time."""
    axes = given.stack
    return min(
        (index for index, axis in enumerate(axes) if axis.name not in ("z", "time", "x", "y")),
        key=lambda index: (axes[index].name != "channel", axes[index].name != "band", axes[index].size),
        default=None,
    )


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    usable = all(names) and len(set(names)) == len(names)
    return tuple(names if usable else map(str, range(len(names))))


def _position(name: str, names: Sequence[str]) -> int | None:
    if name in names:
        return names.index(name)
    alike = [index for index, one in enumerate(names) if _folded(one) == _folded(name)]
    if len(alike) == 1:
        return alike[0]
    return int(name) if re.fullmatch(r"\d{1,9}", name, re.ASCII) and int(name) < len(names) else None


def _folded(name: str) -> str:
    """Formulas write an underscore for what is no letter."""
    return re.sub(r"\W+", "_", name).strip("_").casefold()
