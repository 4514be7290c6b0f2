"""The axes of a stack."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

_EVEN = 1e-3  # of a step: how far a layer may lie from where even spacing would put it


@dataclass(frozen=True)
class Axis:
    """An axis along which layers are stacked. Each of its tuples is empty, or has one entry a layer."""

    name: str  # "z", "time", "channel", "band", "layer", or the file's own word
    size: int
    step: float | None = None  # None where the layers are unevenly spaced, or the file does not say
    unit: str = ""
    labels: tuple[str, ...] = ()  # the layers' names, or their dates
    coordinates: tuple[float, ...] = ()  # in `unit`; without them, layers lie at 0, step, 2·step...
    colours: tuple[str, ...] = ()  # as #rrggbb: those in which the file shows its channels
    epoch: str = ""  # of an axis of dates: its coordinates count `unit` since this date
    calendar: str = ""  # the CF conventions' name for the calendar of `epoch`
    picked: range | None = None  # which of the file's positions it has; None is all
    picked_from: int = field(default=0, compare=False)  # how many the file has, where some are picked

    def at(self, coordinates: Iterable[float]) -> "Axis":
        """With its layers at these coordinates, and the step between them if that is even."""
        values = np.fromiter(coordinates, np.float64)
        step = float(f"{(values[-1] - values[0]) / max(1, len(values) - 1):.12g}")
        from_zero = step * np.arange(len(values))
        even = np.abs(values - values[0] - from_zero).max() < _EVEN * abs(step)
        implied = even and np.array_equal(values, from_zero)
        return replace(self, step=step if even else None, coordinates=() if implied else (*values.tolist(),))

    def selected(self, positions: range) -> "Axis":
        """Only these of its layers, which keep their coordinates."""
        if positions == range(self.size):
            return self
        cut = slice(positions.start, None if positions.stop < 0 else positions.stop, positions.step)
        picked = (self.picked or range(self.size))[cut]
        axis = replace(
            self,
            size=len(picked),
            labels=self.labels[cut],
            colours=self.colours[cut],
            picked=picked,
            picked_from=self.picked_from or self.size,
        )
        if not self.placed:
            return axis
        axis = axis.at(self.positions[cut])
        return replace(axis, step=self.step * positions.step) if self.step else axis

    @property
    def placed(self) -> bool:
        """Whether its layers have coordinates, and not just numbers."""
        return bool(self.coordinates or self.step)

    @property
    def positions(self) -> NDArray[np.float64]:
        """Each layer's coordinate, or else its number."""
        return np.array(self.coordinates or np.arange(self.size) * (self.step or 1), np.float64) + 0.0

    @property
    def full_unit(self) -> str:
        """As CF writes it, such as "hours since 2000-01-01"."""
        return f"{self.unit} since {self.epoch}" if self.epoch else self.unit

    @functools.cached_property
    def captions(self) -> tuple[str, ...]:
        """Each layer's label, or else its coordinate with the unit. Empty where there is neither."""
        if self.labels or not self.placed:
            return self.labels
        return tuple(f"{value:.10g} {self.full_unit}".strip() for value in self.positions.tolist())
