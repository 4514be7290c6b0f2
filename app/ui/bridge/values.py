"""The exact values behind a frame, whether or not the frame itself is a preview."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from floatscope.gl import (
    BATCH,
    SOURCE,
    Floats,
    Frame,
    Node,
    Part,
    Region,
    result_layers,
    shown_channels,
)

from ...measure.provenance import Provenance
from ...measure.shapes import Pixel, Read
from ...recipe.rewiring import Steps
from ...run.processor import Processor
from ..document import Subject, subject_of
from .inquiry import Check


def shares_scale(frame: Frame) -> bool:
    """Whether source and result are the same quantity, so that one range or one axis serves both."""
    result = frame.plan.result.descriptor
    return result.same_quantity and result.channels == subject_of(frame).raster.header.channels


def units_of(frame: Frame) -> tuple[str, str]:
    """Of the source's values, and of the result's."""
    return subject_of(frame).raster.header.unit, frame.descriptor.unit


@dataclass(frozen=True)
class Values:
    """Its reads block, and give (row, column, channel)."""

    frame: Frame
    processor: Processor
    check: Check

    @property
    def subject(self) -> Subject:
        return subject_of(self.frame)

    @property
    def is_processed(self) -> bool:
        return self.frame.plan.wiring.result != SOURCE

    @property
    def names(self) -> tuple[str, ...]:
        """Of the result's channels, where they are separate measurements and not a colour."""
        result = self.frame.plan.result.descriptor
        return result.channel_names if result.channels > 1 else ()

    @cached_property
    def pairs(self) -> Provenance | None:
        return Provenance.of(self.frame.plan.result.descriptor, self.subject.raster.header)

    @property
    def has_source(self) -> bool:
        """False after a reslice, and where the result has lost an axis, so that no one layer is its own."""
        return self.pairs is not None and None not in self.pairs.partners

    def source(self, region: Region, layer: int | None = None) -> Floats:
        """`region` and `layer` are the picture's."""
        return self.at_centres(SOURCE, region, layer)

    def at_centres(self, name: str, region: Region, layer: int | None = None) -> Floats:
        assert self.pairs
        return self.pairs.at_centres(partial(self.file, name, layer=layer), region)

    def file(self, name: str, region: Region, layer: int | None = None) -> Floats:
        """Of the source, or an input on its grid. `region` is the source's, and `layer` the picture's."""
        assert self.pairs
        node = self.frame.request.sources[name].node(0)
        shown = result_layers(self.frame.plan.root(), self.frame.layer if layer is None else layer)
        layers = (self.pairs.layer(one) % node.extent.layers for one in shown)
        parts = (Part(range(one, one + 1), region) for one in layers)
        return np.concatenate(
            [self.processor.values(node, part, lambda _: self.check())[0] for part in parts], axis=2
        )

    def result(self, region: Region) -> Floats:
        return self.results(region, range(self.frame.layer, self.frame.layer + 1))[0, ...]

    def results(self, region: Region, layers: range) -> Floats:
        """As (layer, row, column, channel)."""
        at_hand = (
            layers == range(self.frame.layer, self.frame.layer + 1) and not self.frame.plan.root().verbatim()
        )
        root = (at_hand and not self.frame.lost and self.frame.held) or self._root
        return self.processor.values(root, Part(layers, region), lambda _: self.check())

    def under_paint(self, pixel: Pixel) -> Iterator[tuple[str, tuple[Any, ...], str]]:
        """The title, the values and the unit of all that is painted in the picture, but for the source."""
        plan = self.frame.plan
        layer = result_layers(plan.root(), self.frame.layer)[0]
        for paint in plan.paints():
            given, pairs = paint.given, Provenance.of(plan.result.descriptor, paint.given.descriptor)
            if paint.title and pairs and given.extent.region().contains(region := pairs.pixel(pixel).bounds):
                own = pairs.layer(layer)
                found = self.processor.values(
                    given, Part(range(own, own + 1), region), lambda _: self.check()
                )
                yield paint.title, tuple(found.ravel()), given.descriptor.unit

    def counted(self, channels: int) -> range:
        """The channels whose figures the display gives."""
        return shown_channels(self.frame.request.display.alone(channels), channels)

    def shown(self, read: Read) -> Read:
        """Only the channels that count."""

        def picked(region: Region) -> Floats:
            values = read(region)
            channels = self.counted(values.shape[2])
            return values[..., channels.start : channels.stop]

        return picked

    def through(self, steps: Steps) -> "Values":
        """Of other steps on the same files."""
        if steps == self.frame.request.steps:
            return self
        request = replace(self.frame.request, steps=steps)
        plan = request.plan(BATCH)
        layer = min(self.frame.layer, plan.root().extent.layers - 1)
        return replace(self, frame=replace(self.frame, request=request, plan=plan, layer=layer, held=None))

    @cached_property
    def _root(self) -> Node:
        return self.frame.request.plan(BATCH).root()
