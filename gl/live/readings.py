"""What steps have found in the layer on view, for their cards: levels, and counts of objects."""

from collections.abc import Mapping
from typing import NamedTuple

from ..display.composite import result_layers
from ..graph.nodes import Node
from ..graph.plan import Plan
from ..runtime.engine import Engine
from ..runtime.object_sums import Counts
from ..work import Work


class Readings(NamedTuple):
    """By the step's position. There is a number for each channel on view."""

    levels: Mapping[tuple[int, str], tuple[float, ...]] = {}  # also by the parameter's name
    counts: Mapping[int, tuple[int, ...]] = {}
    exact: bool = True  # False where they are a preview's


def read(engine: Engine, plan: Plan, layer: int, level: int) -> Work[Readings]:
    """Once the plan's root has been computed at that level, this takes next to no work."""
    if not any(step.stage.finds for step in plan.steps):
        return Readings()
    shown, stack = result_layers(plan.root(), layer), plan.result.extent.stack

    def on_view(node: Node) -> range:
        """No one layer is on view where a later step joins them."""
        return shown if node.extent.stack == stack else range(node.extent.layers == 1)

    levels: dict[tuple[int, str], tuple[float, ...]] = {}
    counts: dict[int, tuple[int, ...]] = {}
    for place, numbers in plan.levels(level).items():
        for one in on_view(numbers.counted):
            levels[place] = *levels.get(place, ()), (yield from numbers.true_value(engine, one))
    for index, node in plan.labels(level).items():
        for one in on_view(node):
            counts[index] = *counts.get(index, ()), *(yield from engine.numbers(Counts(engine, node), one))
    return Readings(levels, counts, exact=level == 0)
