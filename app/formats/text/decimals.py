"""A fast path for text that holds nothing but plain decimals between white space."""

import numpy as np
from numpy.typing import NDArray

_PIECE_BYTES = 128 << 10  # its intermediate arrays stay in the processor's cache
_MAX_DIGITS = 15  # so that a number's digits are a whole number below 2⁵³
_POWERS = np.array([float(10**n) for n in range(_MAX_DIGITS + 1)])
_ALLOWED = b"0123456789.- \t\r\n"


def plain_decimals(text: bytes) -> NDArray[np.float64] | None:
    """Every number, just as `float` reads it. None if any is long, or is not like -12.5."""
    pieces, start = [np.empty(0)], 0
    while start < len(text):
        stop = text.find(b"\n", start + _PIECE_BYTES) + 1 or len(text)
        if (values := _parse(text[start:stop])) is None:
            return None
        pieces.append(values)
        start = stop
    return np.concatenate(pieces)


def _parse(text: bytes) -> NDArray[np.float64] | None:
    """Reads the digits as a whole number, and divides. Both terms are exact, so it rounds only once."""
    if text.translate(None, _ALLOWED):
        return None
    characters = np.frombuffer(b" %b " % text, np.uint8)
    blank = characters <= ord(" ")
    bounds = np.flatnonzero(blank[:-1] != blank[1:]) + 1
    starts, stops = bounds[0::2], bounds[1::2]
    if not len(starts):
        return np.empty(0)
    points = np.flatnonzero(characters == ord("."))
    negative = characters[starts] == ord("-")
    if np.count_nonzero(negative) != np.count_nonzero(characters == ord("-")):
        return None
    if len(points) == len(starts) and ((starts <= points) & (points < stops)).all():
        owners: slice | NDArray[np.intp] = slice(None)
    else:
        owners = np.searchsorted(stops, points)
        if (owners[1:] == owners[:-1]).any():
            return None
    digits, places = stops - starts - negative, np.zeros(len(starts), np.intp)
    digits[owners] -= 1
    places[owners] = stops[owners] - points - 1
    if digits.min() < 1 or digits.max() > _MAX_DIGITS:
        return None
    whole = np.fromstring(text.translate(None, b".-"), np.int64, len(starts), sep=" ")
    values: NDArray[np.float64] = whole / _POWERS[places]
    np.negative(values, out=values, where=negative)
    return values
