"""A mesh as the source of a chain: the engine draws it, where it would upload a raster."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ..device.image import Image
from ..geometry import Part
from ..graph.cache import Key
from ..graph.descriptor import Descriptor
from ..graph.encoding import Encoding
from ..graph.grid import Grid
from ..graph.nodes import Context, Node
from ..graph.source import Source
from ..work import Work
from . import compute, hardware
from .shot import Shot
from .store import Store

_TAPS = 16  # for each value, in the unit in which the time of a whole drawing is averaged


def describe(shot: Shot) -> Descriptor:
    camera = shot.camera
    grid = Grid(camera.pixel_size)
    if shot.view.top_down:
        (x, y), (left, top, _) = camera.pixel_size, camera.pivot
        grid = Grid.from_transform((x, 0, left, 0, -y, top))
    dtype = np.dtype(np.float64 if shot.offset else np.float32)
    return Descriptor(camera.height, camera.width, (), shot.channels, dtype, grid)


@dataclass(frozen=True, eq=False)
class MeshSource(Source):
    shot: Shot

    def node(self, level: int, *, keep: bool = False) -> Node:
        encoding = Encoding(self.shot.offset, spread=self.shot.span[1] - self.shot.span[0])
        descriptor = replace(self.header, encoding=encoding)
        return Drawing(key=Key(self.digest, level), descriptor=descriptor, keep=keep, shot=self.shot)


@dataclass(eq=False, kw_only=True)
class Drawing(Node):
    shot: Shot

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        draw, store = compute.draw if _by_compute(context) else hardware.draw, context.state(Store)
        before = store.uploads, context.slicer.first_runs
        seconds, since = 0.0, time.perf_counter()
        for _ in draw(context, self.shot, target, self.level):
            seconds += time.perf_counter() - since
            yield
            since = time.perf_counter()
        if before == (store.uploads, context.slicer.first_runs):  # an upload or a compilation will not recur
            taps = _TAPS * target.part.pixels * target.channels
            context.meter.learn("drawing", taps, seconds + time.perf_counter() - since)

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("drawing", _TAPS * part.pixels * self.extent.channels)

    def scratch(self, context: Context, part: Part) -> int:
        working = compute.scratch if _by_compute(context) else hardware.scratch
        return context.state(Store).batch_bytes(self.shot.mesh) + working(
            context, self.shot, part, self.level
        )


def _by_compute(context: Context) -> bool:
    """Compute shaders are more exact, so they draw even where stages run as fragment passes for speed."""
    return context.info.compute and context.settings.backend != "fragment"
