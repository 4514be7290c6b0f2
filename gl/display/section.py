"""Cuts through a stack, for orthogonal views. Values and colours are apart: a new range reads nothing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..device.texels import RGBA8
from ..geometry import Part, Region
from ..graph.cache import Key
from ..graph.descriptor import Descriptor
from ..graph.nodes import Node
from ..graph.source import Upload
from ..runtime.engine import Engine
from ..runtime.readback import Array, read_stored
from ..work import Work
from .palette import Palette, read_picture

_MOST_VALUES = 2**24  # of a section; beyond that it takes every nth layer
_MOST_LAYERS = 4096
_NEAR = 4  # layers this close together are read in one piece, with those between them
_READ_SECONDS = 0.03  # a file's layers are read with no pause, so this sizes a piece


@dataclass(frozen=True)
class Section:
    """One row or one column of each layer along an axis."""

    line: Region
    axis: int
    first: int  # the layer at position 0 of the axis

    @classmethod
    def through(cls, stack: tuple[int, ...], axis: int, layer: int, line: Region) -> "Section":
        stride = math.prod(stack[axis + 1 :])
        return cls(line, axis, layer - layer // stride % stack[axis] * stride)

    def every(self, descriptor: Descriptor) -> int:
        """It has one in this many of the axis's layers."""
        most = min(_MOST_LAYERS, max(1, _MOST_VALUES // (self.line.area * descriptor.channels)))
        return -(-descriptor.stack[self.axis].size // most)

    def read(self, engine: Engine, root: Node, partly: Callable[[Array, int], None]) -> Work[Array]:
        """Stored values, as (layer, pixel, channel). `partly` gets them as they come, with their count."""
        stack = root.extent.stack
        stride = math.prod(stack[self.axis + 1 :])
        layers = range(
            self.first, self.first + stack[self.axis] * stride, stride * self.every(root.descriptor)
        )
        values = np.empty((len(layers), self.line.area, root.extent.channels), np.float32)
        done, count = 0, 1
        while done < len(layers):
            run = layers[done : done + count]
            part = Part(range(run[0], run[-1] + 1), self.line)
            read, seconds = yield from _timed(read_stored(engine, root, part))
            values[done : done + len(run)] = read[:: layers.step].reshape(len(run), *values.shape[1:])
            done += len(run)
            if layers.step <= _NEAR:
                count = count * 2 if seconds < _READ_SECONDS else max(1, count // 2)
            partly(values, done)
            yield
        return values


def coloured(engine: Engine, values: Array, palette: Palette) -> Work[Array]:
    """Stored values of (row, column, channel) as RGBA, just as the screen would show them."""
    height, width, channels = values.shape
    node = Upload(
        key=Key.unique(),
        descriptor=Descriptor(height, width, channels=channels),
        read=lambda _, region: values[region.top : region.bottom, region.left : region.right],
    )
    picture: Array = (yield from read_picture(engine, node, node.whole, palette, RGBA8))[0]
    return picture


def _timed(work: Work[Array]) -> Work[tuple[Array, float]]:
    """With the seconds of its own slices: other work takes turns with it."""
    seconds = 0.0
    while True:
        started = time.perf_counter()
        try:
            next(work)
        except StopIteration as done:
            return done.value, seconds + time.perf_counter() - started
        seconds += time.perf_counter() - started
        yield
