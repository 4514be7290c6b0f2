"""The choices that change how a result is computed, but never the result."""

import numbers
import re
from dataclasses import dataclass

from .errors import UsageError, unknown

BACKENDS = ("auto", "compute", "fragment")


@dataclass(frozen=True)
class Settings:
    backend: str = "auto"
    tile: int | None = None  # the longest side of a tile, in pixels
    memory: int | None = None  # bytes of texture; None takes it from the device
    specialised: bool = False  # any raster gets the kernels that only large ones repay, to test those

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise UsageError(unknown("back end", str(self.backend), BACKENDS))
        if self.tile is not None and not (isinstance(self.tile, numbers.Integral) and self.tile >= 1):
            raise UsageError(f"The tile size must be a whole number of pixels, not {self.tile}.")
        if self.memory is not None and self.memory < 2**20:
            raise UsageError("The GPU memory must be at least 1M. Give a size such as 256M or 4G.")


def parse_size(text: str) -> int:
    """Bytes, from text such as 256M, 1.5G or 2GiB."""
    size = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", text.strip().lower())
    if not size:
        raise UsageError(f"'{text}' is not a size such as 256M or 4G.")
    return int(float(size[1]) * 1024 ** " kmgt".index(size[2] or " "))
