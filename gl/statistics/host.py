"""Statistics for the fragment back end, which has no atomics: tiles are read back and counted here."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.ledger import COMPUTE
from ..device.pool import Pool
from ..device.texels import RGBA32F
from ..device.textures import Texture
from ..device.timing import Meter
from ..graph.summary import Summary
from ..work import Work
from .figures import Scan

# The high halves of all finite float32 values, in rising order of value.
_RISING = np.concatenate([np.arange(0xFF7F, 0x7FFF, -1), np.arange(0, 0x7F80)])


class HostStatistics:
    def __init__(self, pool: Pool, meter: Meter) -> None:
        self._pool, self._timed = pool, partial(meter.spending, COMPUTE, "statistics")

    def cost(self, values: int) -> float:
        return 1.6e-8 * values

    def _values(self, image: Image, channels: range) -> NDArray[np.float32]:
        return image.read(self._pool)[..., channels.start : channels.stop].ravel()

    def summary(self, image: Image, channels: range) -> Summary:
        with self._timed():
            values = self._values(image, channels)
            finite = values[np.isfinite(values)].astype(np.float64)
            holes = int(np.isnan(values).sum()) if finite.size < values.size else 0
            figures = (finite.min(), finite.max(), finite.mean(), finite.std()) if finite.size else ()
        return Summary(finite.size, holes, values.size - finite.size - holes, *map(float, figures))

    def histogram(self, image: Image, channels: range, edges: NDArray[np.float32]) -> NDArray[np.int64]:
        with self._timed():
            return np.histogram(self._values(image, channels), edges)[0]

    def percentiles(self, scan: Scan, pixels: int, channels: range, low: float, high: float) -> Work[Texture]:
        """Selects by the high half of each value's bits and then by the low half, so it holds no tile."""
        coarse = np.zeros(65536, np.int64)

        @self._timed()
        def count_high(image: Image) -> None:
            coarse[:] += np.bincount(self._values(image, channels).view(np.uint32) >> 16, minlength=65536)

        yield from scan(count_high)
        below = np.cumsum(coarse[_RISING])
        figures = [math.nan] * 4
        if count := int(below[-1]):
            positions = [percent / 100 * (count - 1) for percent in (low, high, 0, 100)]
            ranks = {rank for position in positions for rank in (math.floor(position), math.ceil(position))}
            places = {rank: int(np.searchsorted(below, rank, side="right")) for rank in ranks}
            fine = {int(_RISING[place]): np.zeros(65536, np.int64) for place in places.values()}

            @self._timed()
            def count_low(image: Image) -> None:
                bits = self._values(image, channels).view(np.uint32)
                halves = (bits >> 16).astype(np.uint16)
                for half, counts in fine.items():
                    counts += np.bincount(bits[halves == half] & 0xFFFF, minlength=65536)

            def value(rank: int) -> float:
                half = int(_RISING[places[rank]])
                within = rank - int(below[places[rank]] - coarse[half])
                if half >= 0x8000:  # a negative value falls as its bits rise
                    within = int(coarse[half]) - 1 - within
                rest = int(np.searchsorted(np.cumsum(fine[half]), within, side="right"))
                return float(np.uint32(half << 16 | rest).view(np.float32))

            yield from scan(count_low)
            found = {rank: value(rank) for rank in ranks}
            figures = [
                found[math.floor(at)] * (1 - at % 1) + found[math.ceil(at)] * (at % 1) for at in positions
            ]
        texture = self._pool.take(1, 1, 1, RGBA32F)
        self._pool.write(texture, 0, 0, 0, np.array([[figures]], np.float32))
        return texture
