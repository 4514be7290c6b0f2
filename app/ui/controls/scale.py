"""Which number each position of a slider stands for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from floatscope.gl import Parameter

from .digits import snapped

Figures = Mapping[str, float]  # of a step's input: width, height, low, high, mean, std, p2, p50, p98

_POSITIONS = 1000
_SIDES = {"columns": "width", "rows": "height"}


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False
    stride: int = 0  # 1 for whole numbers, 2 for odd ones

    @property
    def last(self) -> int:
        """The highest position."""
        if self.stride and not self.log:
            return max(1, min(_POSITIONS, round((self.high - self.low) / self.stride)))
        return _POSITIONS

    def position(self, value: float) -> int:
        if value <= self.low or value >= self.high:
            return 0 if value <= self.low else self.last
        if self.log:
            return round(self.last * math.log(value / self.low) / math.log(self.high / self.low))
        return round(self.last * (value / 2 - self.low / 2) / (self.high / 2 - self.low / 2))

    def value(self, position: int) -> float:
        """A round number: it has no more digits than one position is worth."""
        share = position / self.last
        if self.log:
            value = self.low * math.pow(self.high / self.low, share)
            resolution = value * min(0.01, math.log(self.high / self.low) / self.last)
        else:
            value = self.low * (1 - share) + self.high * share
            resolution = self.high / self.last - self.low / self.last
        if self.stride:
            return 2 * round((value - 1) / 2) + 1 if self.stride == 2 else round(value)
        if position in (0, self.last):
            return self.high if position else self.low
        return min(max(snapped(value, resolution), self.low), self.high)

    def including(self, value: float) -> "Scale":
        if self.log and value <= 0:
            return self
        return replace(self, low=min(self.low, value), high=max(self.high, value))


def follows_input(parameter: Parameter) -> bool:
    """Whether the span depends on the figures of the step's input."""
    return parameter.unit in ("data", "delta", *_SIDES)


def scale_for(parameter: Parameter, figures: Figures | None = None) -> Scale:
    """The declared span; or else one that suits the data, the limits or the default."""
    floor = -math.inf if parameter.minimum is None else parameter.minimum
    ceiling = math.inf if parameter.maximum is None else parameter.maximum
    low, high = parameter.slider or _span_of_data(parameter, figures) or _span_of_limits(parameter)
    low, high = (min(max(end, floor), ceiling) for end in (low, high))
    if parameter.log and low <= 0 < high:
        low = high / 1000
    if parameter.kind != "int":
        return Scale(low, high, parameter.log and low > 0)
    low, high = math.ceil(low), math.floor(high)
    if parameter.odd:
        low, high = low | 1, (high - 1) | 1
    return Scale(low, high, parameter.log and low > 0, 2 if parameter.odd else 1)


def _span_of_data(parameter: Parameter, figures: Figures | None) -> tuple[float, float] | None:
    if figures and parameter.unit in _SIDES:
        return 0, figures[_SIDES[parameter.unit]]
    if parameter.unit not in ("data", "delta") or not figures or not math.isfinite(figures["low"]):
        return None
    low, high = figures["low"], figures["high"]
    if bulk := figures["p98"] - figures["p2"]:  # one hot pixel must not take up the whole slider
        low, high = max(low, figures["p2"] - 3 * bulk), min(high, figures["p98"] + 3 * bulk)
    spread = high - low or abs(high) or 1.0
    if parameter.unit == "data":
        low, high = (low, high) if low < high else (low - spread, high + spread)
    else:
        low, high = -spread, spread
    return snapped(low, spread / _POSITIONS), snapped(high, spread / _POSITIONS)


def _span_of_limits(parameter: Parameter) -> tuple[float, float]:
    defaults = parameter.default if isinstance(parameter.default, tuple) else (float(parameter.default),)
    reach = 4 * max(map(abs, defaults)) or (10 if parameter.kind == "int" else 1)
    low, high = parameter.minimum, parameter.maximum
    if low is None:
        low = 0 if min(defaults) > 0 else min(defaults) - reach
    return low, max(defaults) + reach if high is None else high
