"""The field in which a pixel size is shown and typed, with its unit."""

import re

from floatscope.gl import Grid, PixelSize, TypedSize, angle_symbol, length_symbol

from ...data.prefixes import prefixed
from . import digits, plain
from .basic import Field


class PixelSizeField(Field):
    def __init__(self) -> None:
        super().__init__("pixel size", "1, or as in 39 nm")
        self._unit = ""
        self.setToolTip(
            plain.tooltip(
                "One size or two, as in 39 nm, 0.5 × 0.25 µm or 2 arcsec. Empty takes the file's.\n"
                "A plain number is in the file's unit, or in metres for a grid in degrees, and slopes take "
                "it in the unit of the heights."
            )
        )

    def show_grid(self, grid: Grid) -> None:
        self._unit, sizes = grid.unit, grid.pixel_size or ()
        shown = prefixed(min(sizes, default=1), grid.unit, angles=True)
        self.show_value(f"{digits.sizes(map(shown.number, sizes))} {shown.unit}".strip() if sizes else "")

    def size_in(self, text: str) -> PixelSize | None:
        """A comma between digits is a decimal point, as in the other fields. Raises UsageError."""
        if not (length_symbol(self._unit) or angle_symbol(self._unit)):
            text = text.removesuffix(self._unit)  # the file's own word, which converts to no other
        if not (text := re.sub(r"(?<=\d),(?=\d)", ".", text.replace("−", "-")).strip()):
            return None
        x, y, unit = TypedSize.of(text)
        return text if unit else (x, y)
