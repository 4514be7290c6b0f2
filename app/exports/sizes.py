"""The size in pixels that a picture is asked to have."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from floatscope.gl import MAX_OUTPUT_SIDE, UsageError

MAX_PIXELS = 2**30


class OutputSize(NamedTuple):
    """A side that is None keeps the picture's proportions."""

    width: int | None = None
    height: int | None = None

    @classmethod
    def parse(cls, given: "str | int | Sequence[int | None]") -> "OutputSize":
        """From WIDTH, WIDTHxHEIGHT or xHEIGHT, a number or a pair. Raises UsageError."""
        parts = given if isinstance(given, tuple | list) else [given]
        text = "x".join("" if side is None else str(side) for side in parts)
        sides = re.fullmatch(r"(\d{0,30})(?:\s*[x×]\s*(\d{0,30}))?", text.strip().lower(), re.ASCII)
        if not (sides and any(sides.groups())):
            raise UsageError(f"An output size is WIDTH, WIDTHxHEIGHT or xHEIGHT in pixels, not '{text}'.")
        size = cls(*(int(side) if side else None for side in sides.groups()))
        check_size(*size)
        return size

    def __str__(self) -> str:
        return f"{self.width or ''}x{self.height or ''}".removesuffix("x")

    def of(self, width: int, height: int) -> tuple[int, int]:
        """For a picture that has this size of its own. Raises UsageError."""
        if self == (None, None):
            return width, height
        across = self.width or max(1, round((self.height or height) * width / height))
        down = self.height or max(1, round(across * height / width))
        check_size(across, down)
        return across, down


OWN_SIZE = OutputSize()


def check_size(width: int | None, height: int | None) -> None:
    sides = [side for side in (width, height) if side is not None]
    if not all(1 <= side <= MAX_OUTPUT_SIDE for side in sides) or (width or 1) * (height or 1) > MAX_PIXELS:
        raise UsageError(
            f"A picture cannot be resized to {' × '.join(f'{side:,}' for side in sides)} pixels: "
            f"a side has from 1 to {MAX_OUTPUT_SIDE:,}, and the whole at most {MAX_PIXELS:,}."
        )
