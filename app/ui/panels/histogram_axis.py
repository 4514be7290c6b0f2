"""The histogram's x axis, on which every bin is equally wide, as it is after the stretch."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...exports.ticks import along, is_linear, roundest
from ..controls import digits


@dataclass(frozen=True, eq=False)
class HistogramAxis:
    """Positions run from 0 at the first edge to 1 at the last, and beyond them at the end bins' rates."""

    edges: NDArray[np.float64]

    def value(self, position: float) -> float:
        bins = len(self.edges) - 1
        index = min(max(math.floor(position * bins), 0), bins - 1)
        return float(self.edges[index]) + (position * bins - index) * self._width(index)

    def position(self, value: float) -> float:
        bins = len(self.edges) - 1
        if self.edges[0] == self.edges[-1]:
            return 0.5
        index = min(max(int(np.searchsorted(self.edges, value)) - 1, 0), bins - 1)
        return (index + (value - float(self.edges[index])) / self._width(index)) / bins

    def round_value(self, position: float, within: float) -> float:
        """The value with the fewest digits that lies within this distance of a position."""
        return roundest(*(self.value(position + side * within) for side in (-1, 0, 1)))

    def ticks(self, count: int) -> list[tuple[float, str]]:
        """Up to `count` positions, with true values for labels."""
        if self.edges[0] == self.edges[-1]:
            return [(0.5, digits.shortest(float(self.edges[0])))]
        values = {self.round_value((index + 0.5) / count, 0.2 / count) for index in range(count)}
        if count > 1 and is_linear(self.edges):
            values = {value for _, value in along(self.edges, count)}
        return [(self.position(value), digits.shortest(value)) for value in sorted(values)]

    def _width(self, index: int) -> float:
        """An empty bin, which equalising can give, borrows the mean width."""
        edges = self.edges
        return float(edges[index + 1] - edges[index]) or float(edges[-1] - edges[0]) / (len(edges) - 1)
