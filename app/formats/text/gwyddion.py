"""The comments with which Gwyddion starts a text matrix: its channel, width, height and value unit."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from floatscope.gl import Grid

from ..contract import StoredRaster
from ..units import METRES, canonical, in_unit

_FIELD = re.compile(r"#\s*([^:：]+?)\s*[:：]\s*(.*?)\s*")
_KEYS = ("channel", "width", "height", "value units")


def calibrated(source: StoredRaster, lines: Sequence[str], notes: list[str]) -> StoredRaster:
    fields = [(found[1].lower(), found[2]) for line in lines if (found := _FIELD.fullmatch(line))]
    said = dict(fields)
    if "width" not in said and len(said) == len(_KEYS):  # it translates the keys, but keeps their order
        said = dict(zip(_KEYS, said.values(), strict=True))
    width, height = _length(said.get("width", "")), _length(said.get("height", ""))
    if not (width and height):
        return source
    if sum(text == fields[0][0] for text, _ in fields) > 1:
        notes.append("It holds several images, which are read as one, with no pixel size.")
        return source
    header, unit = source.header, width[1]
    size = (width[0] / header.width, in_unit(*height, unit) / header.height)
    return source.described(grid=Grid(size, unit), unit=said.get("value units", ""))


def _length(text: str) -> tuple[float, str] | None:
    number, _, unit = text.partition(" ")
    with suppress(ValueError):
        if 0 < (value := float(number.replace(",", "."))) < math.inf and canonical(unit) in METRES:
            return value, canonical(unit)
    return None
