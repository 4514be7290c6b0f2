"""The exact values behind a frame, whether or not the frame itself is a preview."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floatscope.gl import (
    BATCH,
    SECOND,
    SOURCE,
    Floats,
    Frame,
    Node,
    Part,
    Region,
    before,
    result_layers,
    shown_channels,
)

from ...measure.shapes import Read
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


def source_region(frame: Frame) -> Region | None:
    """The part of the source that the result covers. None where it came from another file's other pixels."""
    source = subject_of(frame).raster.header
    region = frame.descriptor.region_in(source)
    return region if source.extent.region().contains(region) else None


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
    def has_source(self) -> bool:
        """False where the result has lost an axis, so that no one layer of the source belongs to it."""
        same_layers = self.frame.plan.result.extent.layers == self.subject.raster.header.layers
        return same_layers and source_region(self.frame) is not None

    def source(self, region: Region, layer: int | None = None) -> Floats:
        """`region` and `layer` are the picture's."""
        return self._read(SOURCE, region, layer)

    def second(self, region: Region) -> Floats:
        return self._read(SECOND, region, None)

    def result(self, region: Region) -> Floats:
        return self.results(region, range(self.frame.layer, self.frame.layer + 1))[0, ...]

    def results(self, region: Region, layers: range) -> Floats:
        """As (layer, row, column, channel)."""
        at_hand = (
            layers == range(self.frame.layer, self.frame.layer + 1) and not self.frame.plan.root().verbatim()
        )
        root = (at_hand and self.frame.held) or self._root
        return self.processor.values(root, Part(layers, region), lambda _: self.check())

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

    def before_second(self) -> "Values":
        """The input of the first step that takes the second file, or else this result."""
        request, wiring = self.frame.request, self.frame.plan.wiring
        index = next((i for i, taps in enumerate(wiring.inputs) if SECOND in list(taps.values())[1:]), None)
        if index is None:
            return self
        request = replace(request, steps=before(request.steps, index))
        return replace(self, frame=replace(self.frame, request=request, plan=request.plan(BATCH), held=None))

    @cached_property
    def _root(self) -> Node:
        return self.frame.request.plan(BATCH).root()

    def _read(self, name: str, region: Region, layer: int | None) -> Floats:
        node, corner = (
            self.frame.request.sources[name].node(0),
            self.frame.descriptor.region_in(self.subject.raster.header),
        )
        layers = result_layers(self.frame.plan.root(), self.frame.layer if layer is None else layer)
        parts = (
            Part(range(one % node.extent.layers, one % node.extent.layers + 1), region.moved(*corner[:2]))
            for one in layers
        )
        return np.concatenate(
            [self.processor.values(node, part, lambda _: self.check())[0] for part in parts], axis=2
        )
