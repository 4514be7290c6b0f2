"""The exact values behind a frame, whether or not the frame itself is a preview."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from floatscope.gl import SECOND, SOURCE, Floats, Frame, Node, Part, Plan, Region, members, shown_channels

from ...data import sources
from ...data.dataset import Dataset, Header
from ...exports import pictures
from ...measure.shapes import Read
from ...run.processor import Processor
from ..document import Subject
from .inquiry import Check


def shown_header(frame: Frame) -> Header:
    """Of the picture: without the axes that the chain reduced, or that a composite took."""
    header = sources.result_header(frame.request.token.raster.header, frame.plan.stacked)
    stack = tuple(axis for index, axis in enumerate(header.stack) if index != frame.plan.axis)
    unit = header.unit if pictures.keeps_unit(frame.plan) else ""
    return replace(header, stack=stack, channels=frame.extent.channels, unit=unit)


def shares_scale(frame: Frame) -> bool:
    """Whether source and result are the same quantity, so that one range or one axis serves both."""
    same_channels = frame.plan.stacked.channels == frame.request.sources[SOURCE].extent.channels
    return same_channels and all(step.bypass or step.stage.offset == "keeps" for step in frame.plan.runnable)


@dataclass(frozen=True)
class Values:
    """Its reads block, and give (row, column, channel)."""

    frame: Frame
    processor: Processor
    check: Check

    @property
    def subject(self) -> Subject:
        subject: Subject = self.frame.request.token
        return subject

    @property
    def has_source(self) -> bool:
        """False where the result has lost an axis, so that no one layer of the source belongs to it."""
        return self.frame.plan.stacked.layers == self.subject.raster.header.layers

    def source(self, region: Region, layer: int | None = None) -> Floats:
        return self._read(SOURCE, self.subject.raster, region, layer)

    def second(self, region: Region) -> Floats:
        assert self.subject.second
        return self._read(SECOND, self.subject.second, region, None)

    def result(self, region: Region) -> Floats:
        return self.results(region, range(self.frame.layer, self.frame.layer + 1))[0, ...]

    def results(self, region: Region, layers: range) -> Floats:
        """As (layer, row, column, channel)."""
        tap, dataset = self.frame.plan.wiring.result, self.subject.raster
        if tap == SOURCE:  # float64 then need not pass through float32
            return np.stack([self.source(region, layer) for layer in layers])
        held = self.frame.held if layers == range(self.frame.layer, self.frame.layer + 1) else None
        return self.processor.values(
            held or self._root, Part(layers, region), dataset.header.dtype, lambda _: self.check()
        )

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
        request, plan = self.frame.request, self.frame.plan
        index = next((i for i, tap in enumerate(plan.wiring.others) if tap == SECOND), None)
        if index is None:
            return self
        request = replace(request, steps=(*request.steps[:index], replace(request.steps[index], bypass=True)))
        return replace(self, frame=replace(self.frame, request=request, plan=request.plan(), held=None))

    @cached_property
    def _root(self) -> Node:
        return self.frame.request.plan().root()

    def _read(self, name: str, dataset: Dataset, region: Region, layer: int | None) -> Floats:
        self.check()
        if dataset.shot:  # a mesh is drawn, and this engine has it already
            root = Plan({SOURCE: self.frame.request.sources[name]}, ()).root()
            drawn: Floats = self.processor.values(root, Part(range(1), region), dataset.header.dtype)[0]
            return drawn
        plan, layer = self.frame.plan, self.frame.layer if layer is None else layer
        layers = [layer] if plan.axis is None else members(plan.stacked.stack, plan.axis, layer)
        window = (slice(region.top, region.bottom, 1), slice(region.left, region.right, 1))
        planes = [dataset.read(one % dataset.header.layers, *window) for one in layers]
        return planes[0] if len(planes) == 1 else np.concatenate(planes, axis=2)
