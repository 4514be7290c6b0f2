"""Numbers as text, with as many digits as they deserve."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from floatscope.gl import UsageError

from ...data.prefixes import Prefixed, prefixed


def snapped(value: float, resolution: float) -> float:
    """`value` with only the decimal digits that tell apart numbers `resolution` apart."""
    if not (math.isfinite(value) and 0 < resolution < math.inf):
        return value
    return round(float(value), -math.floor(math.log10(resolution))) + 0.0  # the sum turns −0 into 0


def shortest(value: float | np.floating[Any]) -> str:
    """The shortest text that reads back as the same number of the same type."""
    plain = np.format_float_positional(value, trim="-")
    if len(plain) <= 7:
        return plain
    scientific = np.format_float_scientific(value, trim="-", exp_digits=1).replace("e+", "e")
    return scientific if len(scientific) + 2 < len(plain) else plain


def rounded(value: float, resolution: float) -> str:
    return "–" if math.isnan(value) else shortest(snapped(value, resolution))


def significant(value: float, digits: int = 3) -> str:
    return rounded(value, abs(value) / 10 ** (digits - 1))


def pixel_value(value: np.number[Any]) -> str:
    """Every digit that the pixel has."""
    if isinstance(value, np.floating):
        return "no data" if np.isnan(value) else shortest(value)
    return str(value)


def in_unit(text: str, shown: Prefixed) -> str:
    """A number's text with its decimal point moved. Words, such as "no data", stay."""
    return shortest(shown.number(text)) if shown.size != 1 and text[-1:].isdigit() else text


def named(texts: Iterable[str], names: Sequence[str]) -> str:
    """A list of a pixel's channels, each after its name if they have any."""
    return ", ".join(map(" ".join, zip(names, texts, strict=True)) if names else texts)


def quantities(texts: Sequence[str], unit: str, names: Sequence[str] = ()) -> str:
    """Numbers of one unit, such as a pixel's channels, followed by the form of it that suits them."""
    sizes = [abs(float(text)) for text in texts if text[-1:].isdigit()]
    shown = prefixed(max(sizes, default=0), unit)
    return f"{named((in_unit(text, shown) for text in texts), names)} {shown.unit if sizes else ''}".rstrip()


def sizes(values: Iterable[float]) -> str:
    """A pixel's size: one number where it is square."""
    return " × ".join(dict.fromkeys(significant(value, 7) for value in values))


def typed_sizes(text: str) -> list[str]:
    """The numbers in what `sizes` writes, or in a list."""
    return [typed(part) for part in re.split(r",\s+|[x×;\s]+", text) if part.strip(",")]


def typed(text: str) -> str:
    """What someone typed as a number, in the form that `float` reads."""
    return text.strip().replace("−", "-").replace(",", ".")


def number(text: str, what: str) -> float:
    """Raises UsageError, which names `what`."""
    try:
        return float(typed(text))
    except ValueError:
        raise UsageError(f"{what} must be a number, not '{text}'.") from None
