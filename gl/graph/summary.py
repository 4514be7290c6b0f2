"""The moments and extremes of a set of values, which merge over tiles."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Summary:
    """`minimum`, `maximum`, `mean` and `std` cover the finite values, and are NaN where there are none."""

    count: int = 0  # of finite values
    holes: int = 0
    infinite: int = 0
    minimum: float = math.nan
    maximum: float = math.nan
    mean: float = math.nan
    std: float = math.nan

    def merged(self, other: "Summary") -> "Summary":
        """The summary of both sets of values, by Chan's formula."""
        holes, infinite = self.holes + other.holes, self.infinite + other.infinite
        if not (self.count and other.count):
            return replace(self if self.count else other, holes=holes, infinite=infinite)
        count = self.count + other.count
        share, step = other.count / count, other.mean - self.mean
        variance = (1 - share) * self.std**2 + share * other.std**2 + share * (1 - share) * step**2
        low, high = min(self.minimum, other.minimum), max(self.maximum, other.maximum)
        return Summary(count, holes, infinite, low, high, self.mean + share * step, math.sqrt(variance))

    def mapped(self, scale: float, offset: float) -> "Summary":
        """The summary of scale·value + offset, for a positive scale."""
        low, high, mean = (value * scale + offset for value in (self.minimum, self.maximum, self.mean))
        return replace(self, minimum=low, maximum=high, mean=mean, std=self.std * scale)
