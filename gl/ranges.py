"""Which values lie at the two ends of a colormap: for the display, and as a stage's parameter."""

import math
import re
from dataclasses import dataclass
from typing import Literal, get_args

from .errors import UsageError

Rule = Literal["minmax", "zscale", "symmetric", "auto"]


@dataclass(frozen=True)
class Range:
    """`symmetric` lies about zero, and reaches as far as the farther of the default percentiles.

    `auto` is 0 to 1 for values that look like shades or colours, and otherwise the default percentiles.
    """

    mode: Literal["percentile", "fixed"] | Rule = "percentile"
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
        """Reads what `str` writes, also in brackets: a rule, P1%,P2% or LO,HI."""
        text = text.strip().lower()
        for rule in get_args(Rule):
            if text == rule:
                return cls(rule)
        ends = re.fullmatch(r"[(\[]?([^,%]+)(%?)\s*,([^,%)\]]+)\2\s*[)\]]?", text)
        try:
            low, high = (float(ends[1]), float(ends[3])) if ends else (float(""), 0)
        except ValueError:
            rules = ", ".join(get_args(Rule))
            raise UsageError(f"The range '{text}' is none of {rules}, P1%,P2% and LO,HI.") from None
        return cls("percentile" if "%" in text else "fixed", low, high)

    def __str__(self) -> str:
        if self.mode not in ("percentile", "fixed"):
            return self.mode
        sign = "%" if self.mode == "percentile" else ""
        return ",".join(repr(float(end)).removesuffix(".0") + sign for end in (self.low, self.high))


BULK, UNIT = Range(), Range("fixed", 0, 1)
