"""A step's ranges and levels that come from the data, and the legend of a step that paints."""

from dataclasses import dataclass
from typing import Any

from ..geometry import Part
from ..language.chain import Step
from ..language.parameter import FLOAT32_MAX, Parameter
from ..ranges import UNIT, Range
from ..work import Work
from .cache import Key
from .descriptor import Descriptor
from .encoding import Encoding
from .nodes import Context, Node, Numbers


def stored_ends(fixed: Range, encoding: Encoding) -> tuple[float, float]:
    low, high = (min(FLOAT32_MAX, max(-FLOAT32_MAX, encoding.store(end))) for end in (fixed.low, fixed.high))
    return low, high


def range_of(step: Step, parameter: Parameter, given: Descriptor) -> Range:
    """Colours that have been painted are taken as they are."""
    return UNIT if given.painted else Range.parse(str(step.value(parameter.name)))


def ranged_channels(given: Descriptor) -> range:
    """Red, green and blue share one range. Of channels that are no colour, it is the first one's."""
    return range(3 if given.is_colour else 1)


class Ends(Numbers[tuple[float, float]]):
    """Of a range that comes from the data, in stored values. One range serves all layers."""

    def __init__(self, counted: Node, wanted: Range) -> None:
        self.key = Key.of(("ends", counted.key, wanted), counted.level)
        self._counted, self._wanted = counted, wanted

    def compute(self, context: Context, index: Any) -> Work[tuple[float, float]]:
        if index:
            return context.numbers(self, 0)
        node = self._counted
        return context.ends(node, node.whole, ranged_channels(node.descriptor), self._wanted)

    def true_values(self, context: Context) -> Work[tuple[float, float]]:
        low, high = yield from context.numbers(self, 0)
        return float(self._counted.encoding.restore(low)), float(self._counted.encoding.restore(high))

    def cost(self, context: Context, index: Any) -> float:
        if context.cache.find_numbers(self.key, 0):
            return 0.0
        layers, region = whole = self._counted.whole
        counting = context.meter.cost("reduce", 8 * whole.pixels)
        return counting + len(layers) * context.estimate(self._counted, Part(layers[:1], region))


class Level(Numbers[tuple[float]]):
    """The value at which a method parts each layer in two, as it is stored."""

    def __init__(self, counted: Node, method: str) -> None:
        self.key = Key.of(("level", counted.key, method), counted.level)
        self.counted, self._method = counted, method

    def compute(self, context: Context, index: int) -> Work[tuple[float]]:
        return ((yield from context.level(self.counted, self._part(index), self._method)),)

    def true_value(self, context: Context, layer: int) -> Work[float]:
        (level,) = yield from context.numbers(self, layer)
        return float(self.counted.encoding.restore(level))

    def cost(self, context: Context, index: int) -> float:
        part, walks = self._part(index), 40 if self._method == "li" else 2
        return context.estimate(self.counted, part) + context.meter.cost("reduce", 4 * walks * part.pixels)

    def _part(self, layer: int) -> Part:
        return Part(range(layer, layer + 1), self.counted.whole.region)


@dataclass(frozen=True)
class Paint:
    """What a step that paints makes of its input."""

    title: str  # what the input is called
    step: Step
    given: Node

    @property
    def range(self) -> Range:
        assert self.step.stage.legend
        return range_of(self.step, self.step.stage.legend, self.given.descriptor)

    def true_ends(self, context: Context) -> Work[tuple[float, float]]:
        if (wanted := self.range).mode == "fixed":
            return wanted.low, wanted.high
        return (yield from Ends(self.given, wanted).true_values(context))
