"""How a float result becomes a picture."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from floatscope.gl.errors import UsageError, unknown

STRETCHES = ("linear", "log", "sqrt", "asinh", "gamma", "equalize")
REDUCTIONS = ("mean", "max", "min")


@dataclass(frozen=True)
class Range:
    """The values at the two ends of the colormap."""

    mode: Literal["percentile", "minmax", "zscale", "fixed"] = "percentile"
    low: float = 0.5  # percent for "percentile", a true value for "fixed", otherwise unused
    high: float = 99.5

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            raise UsageError("The ends of a range must be finite numbers.")
        if self.mode == "percentile" and not 0 <= self.low < self.high <= 100:
            raise UsageError(f"The range {self} is wrong: percentiles must rise, from 0% to 100%.")
        if self.mode == "fixed" and self.low > self.high:
            raise UsageError(f"The range {self} falls. Put the low end first, and reverse the colormap.")

    @classmethod
    def parse(cls, text: str) -> "Range":
        """Reads what `str` writes: minmax, zscale, P1%,P2% or LO,HI."""
        text = text.strip().lower()
        if text in ("minmax", "zscale"):
            return cls("minmax" if text == "minmax" else "zscale")
        ends = re.fullmatch(r"([^,%]+)(%?)\s*,([^,%]+)\2", text)
        try:
            low, high = (float(ends[1]), float(ends[3])) if ends else (float(""), 0)
        except ValueError:
            raise UsageError(f"The range '{text}' is none of minmax, zscale, P1%,P2% and LO,HI.") from None
        return cls("percentile" if "%" in text else "fixed", low, high)

    def __str__(self) -> str:
        if self.mode in ("minmax", "zscale"):
            return self.mode
        sign = "%" if self.mode == "percentile" else ""
        return ",".join(repr(float(end)).removesuffix(".0") + sign for end in (self.low, self.high))


@dataclass(frozen=True)
class Display:
    colormap: str = "viridis"  # a name that the application turns into a table
    reverse: bool = False
    stretch: str = "linear"
    gamma: float = 2.2  # the gamma stretch raises to 1 / gamma
    range: Range = Range()
    per_layer: bool = False  # take a stack's range from each layer, not from all of them
    channel: int | None = None  # of a colour image: show this one alone, through the colormap
    reduction: str = "mean"  # how pixels merge when zoomed out
    nodata: str = "#6e4b32"  # a brown that none of the usual colormaps comes near

    def __post_init__(self) -> None:
        for kind, word, words in (
            ("stretch", self.stretch, STRETCHES),
            ("reduction", self.reduction, REDUCTIONS),
        ):
            if word not in words:
                raise UsageError(unknown(kind, word, words))
        if not 0.05 <= self.gamma <= 20:
            raise UsageError(f"gamma={self.gamma} is out of range: it must be from 0.05 to 20.")
        if self.channel is not None and not 0 <= self.channel <= 3:
            raise UsageError(f"channel={self.channel} is out of range: it must be from 0 to 3.")
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", self.nodata):
            raise UsageError(f"The no-data colour must look like #6e4b32, not '{self.nodata}'.")
