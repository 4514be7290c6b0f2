"""What the statistics give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.textures import Texture
from ..graph.summary import Summary
from ..work import Work


@dataclass(frozen=True, eq=False)
class ColourBar:
    title: str  # of the painted step or the channel; empty for the result itself, or the source
    unit: str
    colours: NDArray[np.float32]  # RGB from 0 to 1, from low to high
    values: NDArray[np.float64]  # the true ones at evenly spaced places along it


@dataclass(frozen=True, eq=False)
class Analysis:
    """A result's figures, in true values."""

    summary: Summary
    limits: tuple[float, float]  # the values at the two ends of the colormap; NaN where nothing is valid
    edges: NDArray[np.float64]  # of the histogram's bins: rising, and equally wide after the stretch
    counts: NDArray[np.int64]
    exact: bool  # False where the figures are those of a preview
    bars: tuple[ColourBar, ...] = ()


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
