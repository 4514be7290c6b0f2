"""A pixel size as the user gives it: numbers, or text such as "39 nm" or "0.5 x 0.25 um"."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import UsageError
from .lengths import SYMBOLS, angle_symbol, converted, length_symbol

PixelSize = float | Sequence[float] | str  # one size, or (x, y); only text can have a unit

_NUMBER, _UNIT = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", r"\s*([^\d\s,;.+-]\D*?)??"
_SIZES = re.compile(rf"{_NUMBER}{_UNIT}(?:\s*[,;x×\s]\s*{_NUMBER}{_UNIT})?", re.IGNORECASE)
_PER_PIXEL = re.compile(r"(/| per ) ?(px|pix|pixel)$", re.IGNORECASE)
_LONGEST = 200  # characters


class TypedSize(NamedTuple):
    x: float
    y: float
    unit: str = ""  # the symbol of a length or an angle; empty for plain numbers

    @classmethod
    def of(cls, given: PixelSize) -> "TypedSize":
        """Raises UsageError."""
        try:
            size = _parsed(given) if isinstance(given, str) else _numbers(given)
        except (TypeError, ValueError):
            size = cls(math.nan, math.nan)
        if not (0 < size.x < math.inf and 0 < size.y < math.inf):
            raise UsageError(
                "A pixel size is one positive number, or two (x, y), perhaps with a unit as in '39 nm', "
                f"not {given!r}."
            )
        return size


def _numbers(given: float | Sequence[float]) -> TypedSize:
    return TypedSize(*np.broadcast_to(np.asarray(given, float), 2).tolist())


def _parsed(text: str) -> TypedSize:
    found = len(text) <= _LONGEST and _SIZES.fullmatch(_PER_PIXEL.sub("", text.strip()).strip())
    if not found:
        raise ValueError(text)
    x, y = float(found[1]), float(found[3] or found[1])
    across, down = _symbol(found[2] or found[4]), _symbol(found[4] or found[2])
    if across != down and (y := converted(y, down, across)) == 0:
        raise UsageError(f"A pixel size cannot be in {across} one way and in {down} the other.")
    return TypedSize(x, y, across)


def _symbol(unit: str | None) -> str:
    if not unit:
        return ""
    if symbol := length_symbol(unit) or angle_symbol(unit):
        return symbol
    raise UsageError(f"Unknown unit '{unit}' of a pixel size. Choose from: {', '.join(SYMBOLS)}.")
