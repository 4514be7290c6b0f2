"""The unit in which a number reads best: 39 nm for 3.9e-8 m. For people only: files and JSON get none."""

import functools
import math
from decimal import Decimal
from typing import NamedTuple

from floatscope.gl import ANGLES, angle_symbol, length_symbol

_PREFIXES = {"f": -15, "p": -12, "n": -9, "µ": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9}
# The units that take a prefix, each with the largest in use. C and F are left out: files also mean degrees.
_LARGEST = {
    **dict.fromkeys(("s", "K", "T", "S"), 0),
    **dict.fromkeys(("m", "A", "N"), 3),
    **dict.fromkeys(("V", "W", "J", "Hz", "Pa", "eV", "Jy", "Ω", "Ohm"), 9),
}
_ODD = {"cm": ("m", -2), "dm": ("m", -1), "Å": ("m", -10), "hPa": ("Pa", 2)}  # kept, but never chosen
_READABLE = (0.1, 1e4)


class Prefixed(NamedTuple):
    unit: str
    size: Decimal = Decimal(1)  # of one `unit`, in the unit that the numbers had

    def number(self, value: float | str) -> float:
        """Only the decimal point moves, so the text of a value keeps its digits and gains none."""
        return float(Decimal(str(value)) / self.size)


def prefixed(size: float, unit: str, *, angles: bool = False, eager: bool = False) -> Prefixed:
    """For numbers as large as `size`. The unit stays if it takes no prefix, or if they read well in it.

    With `angles`, degrees can become arcmin, arcsec and mas. `eager` also turns 2000 m into 2 km.
    """
    size, ladder = abs(float(size)), _ladder(unit, angles)
    if not (ladder and 0 < size < math.inf) or (_READABLE[0] <= size < _READABLE[1] and not eager):
        return Prefixed(unit)
    size = float(f"{size:.6g}")  # float32's 1e-9 lies just below a nano
    best = next((one for one in ladder if float(one.size) <= size * (1 + 1e-5)), ladder[-1])
    return best if eager or 1e-3 <= size / float(best.size) < 1e6 else Prefixed(unit)


@functools.lru_cache(maxsize=64)
def _ladder(unit: str, angles: bool) -> tuple[Prefixed, ...]:
    """The forms of a unit, from the largest down. In a quotient such as Jy/beam the first unit changes."""
    if angles and (own := angle_symbol(unit)):
        return tuple(Prefixed(name, Decimal(size) / ANGLES[own]) for name, size in ANGLES.items())
    first, slash, rest = unit.strip().partition("/")
    first = length_symbol(first) or first.replace("μ", "µ")
    if not (found := _parsed(first)):
        return ()
    base, exponent = found
    forms = {prefix + base: power for prefix, power in _PREFIXES.items() if power <= _LARGEST[base]}
    forms |= {first: exponent} if exponent not in forms.values() else {}
    ladder = (
        Prefixed(name + slash + rest, Decimal(10) ** (power - exponent)) for name, power in forms.items()
    )
    return tuple(sorted(ladder, key=lambda one: -one.size))


def _parsed(symbol: str) -> tuple[str, int] | None:
    """Its unit without a prefix, and the prefix's power of ten."""
    if symbol in _LARGEST:
        return symbol, 0
    base, power = symbol[1:], _PREFIXES.get(symbol[:1].replace("u", "µ"))
    if base in _LARGEST and power is not None and power <= _LARGEST[base]:
        return base, power
    return _ODD.get(symbol)
