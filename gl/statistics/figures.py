"""What the statistics give."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.textures import Texture
from ..work import Work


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


@dataclass(frozen=True, eq=False)
class Analysis:
    """A result's figures, in true values."""

    summary: Summary
    limits: tuple[float, float]  # the values at the two ends of the colormap; NaN where nothing is valid
    edges: NDArray[np.float64]  # of the histogram's bins: rising, and equally wide after the stretch
    counts: NDArray[np.int64]
    exact: bool  # False where the figures are those of a preview


# Visits every tile of a result, and can be called again to visit them again.
Scan = Callable[[Callable[[Image], None]], Work[None]]


class Statistics(Protocol):
    """A back end's statistics, in stored values. `channels` are those of each layer that count."""

    def cost(self, values: int) -> float:
        """The likely seconds for the percentiles of this many values."""

    def summary(self, image: Image, channels: range) -> Summary: ...

    def histogram(self, image: Image, channels: range, edges: NDArray[np.float32]) -> NDArray[np.int64]:
        """As numpy.histogram: the last bin includes its upper edge."""

    def percentiles(self, scan: Scan, pixels: int, channels: range, low: float, high: float) -> Work[Texture]:
        """Two exact percentiles, as numpy.percentile, then the minimum and the maximum, in one texel.

        `pixels` are those that `scan` visits, in all its layers. All four are NaN where no value is finite.
        """
