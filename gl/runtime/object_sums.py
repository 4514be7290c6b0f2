"""What an object table is made from: a step's labels, the values under them, and their sums."""

from collections.abc import Iterable
from typing import NamedTuple

from ..affine import IDENTITY
from ..geometry import Part
from ..graph.cache import Key
from ..graph.nodes import Blame, Context, Node, Numbers
from ..graph.pairing import onto_grid
from ..graph.plan import Plan
from ..graph.steps import StepNodes
from ..graph.unfolding import Unfolded
from ..language.stage import INPUT, INTENSITIES
from ..objects.sums import Intensities, Shapes
from ..work import Work
from .engine import Engine
from .percentiles import percentiles, read_texel
from .pyramid import assemble


class Labels(NamedTuple):
    """Channels are an axis of both nodes."""

    node: Node
    values: Node | None  # on the labels' grid; None where they lie elsewhere
    interpolated: bool  # to get there

    @classmethod
    def of(cls, plan: Plan, index: int) -> "Labels":
        """Of that step, whether or not the plan's result needs it."""
        step, labels = plan.steps[index], plan.of_tap(index)
        values = plan.of_tap(plan.wiring.labels[step.label(INTENSITIES)])
        labels, values = (Unfolded.of(one) if one.extent.channels > 1 else one for one in (labels, values))
        own, other = labels.descriptor, values.descriptor
        to_values = own.pixels_in(other)
        if (own.width, own.height) == (other.width, other.height) and (
            own.by_pixel or to_values in (None, IDENTITY)
        ):
            return cls(labels, values, False)
        if to_values is None:
            return cls(labels, None, False)
        exact = to_values.on_lattice(max(own.width, own.height))
        moving = onto_grid(own, exact or to_values)
        moved = StepNodes(Blame(index, step.stage.name), moving, {INPUT: values}, plan.use).result
        return cls(labels, moved, exact is None)

    def sums(
        self, engine: Engine, layer: int, measured: Iterable[int]
    ) -> Work[tuple[Shapes, list[Intensities]]]:
        """For one layer of labels, and these layers of the values."""
        image = yield from assemble(engine, self.node, _whole(self.node, layer))
        (count,) = yield from engine.numbers(Counts(engine, self.node), layer)
        shapes, found = (yield from engine.objects.shapes(image, count)), []
        for one in measured:
            assert self.values
            values = yield from assemble(engine, self.values, _whole(self.values, one))
            found.append((yield from engine.objects.intensities(image, values, count)))
        return shapes, found


class Counts(Numbers[tuple[int, ...]]):
    """The highest label in each channel of a layer."""

    def __init__(self, engine: Engine, labels: Node) -> None:
        self.key, self._engine, self._labels = Key.of(("counts", labels.key), labels.level), engine, labels

    def compute(self, context: Context, index: int) -> Work[tuple[int, ...]]:
        engine, labels, counts = self._engine, self._labels, []
        for c in labels.descriptor.measured_channels:
            ends = yield from percentiles(engine, labels, _whole(labels, index), range(c, c + 1), 0, 100)
            highest = read_texel(engine, ends)[1]
            counts.append(int(highest) if highest > 0 else 0)
        return tuple(counts)


def _whole(node: Node, layer: int) -> Part:
    return Part(range(layer, layer + 1), node.whole.region)
