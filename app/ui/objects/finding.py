"""The objects of the layer on view, and which of them lies under a pixel."""

from dataclasses import dataclass

import numpy as np

from floatscope.gl import Part, Region, result_layers

from ...measure import objects
from ...measure.object_columns import Columns
from ...measure.provenance import Provenance
from ...measure.shapes import Pixel
from ..bridge.values import Values


@dataclass(frozen=True, eq=False)
class Found:
    values: Values
    census: objects.Census
    table: Columns
    firsts: dict[int, int]  # for each layer of the labels that is on view, its first entry
    pairs: Provenance | None  # from the picture to the labels

    @classmethod
    def of(cls, values: Values, step: int) -> "Found":
        """Where a later step joins the layers, it has the objects of all."""
        frame = values.frame
        census = objects.Census(frame.plan, step)
        labels = frame.plan.of_tap(step).descriptor
        pairs = Provenance.of(frame.plan.result.descriptor, labels)
        layers = list(range(labels.layers))
        if pairs and (labels.layers == 1 or None not in pairs.partners):
            layers = sorted({pairs.layer(one) for one in result_layers(frame.plan.root(), frame.layer)})
        planes = [one * labels.channels + channel for one in layers for channel in labels.measured_channels]
        tables = census.tables(values.processor, planes, lambda _: values.check())
        firsts = np.cumsum([0, *(len(table["label"]) for table in tables[:-1])]).tolist()
        return cls(values, census, objects.joined(tables), dict(zip(planes, firsts, strict=True)), pairs)

    @property
    def count(self) -> int:
        return len(self.table["label"])

    @property
    def same_for_all(self) -> frozenset[str]:
        """The columns that only say which layer is on view."""
        names = [*self.table]
        leading = names[: names.index("label")]
        same = (name for name in leading if not self.count or self.table[name][0] == self.table[name][-1])
        return frozenset(("layer", *same))

    def entry_at(self, pixel: Pixel) -> int | None:
        """`pixel` is the picture's. It blocks."""
        place = self.pairs and self.pairs.pixel(pixel).bounds
        if not (place and self.census.header.extent.region().contains(place)):
            return None
        for layer, first in self.firsts.items():
            part = Part(range(layer, layer + 1), place)
            if (label := self.values.processor.values(self.census.labels.node, part).item()) > 0:
                return first + int(label) - 1
        return None

    def bounds(self, entry: int) -> Region | None:
        """In the picture's pixels."""
        left, top, width, height = (
            int(self.table[name][entry]) for name in ("column", "row", "width", "height")
        )
        box = Region(left, top, left + width, top + height)
        return self.pairs.to_source.inverse.covering(box) if self.pairs else None
