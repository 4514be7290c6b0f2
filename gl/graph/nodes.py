"""The graph that the engine evaluates. A node stands for a whole raster at one level."""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..codegen.kernel import Kernel
from ..device.image import Image
from ..device.tables import Table
from ..geometry import PIXELS, Cells, Extent, Part, Region
from ..work import Work
from .source import Encoding, Floats

Along = int | Literal["all", "reduce"]  # the halo along the stack; "reduce" also drops that axis

_SERIALS = itertools.count()


def unique_key() -> bytes:
    """For values that nothing else can name."""
    return b"unique %d" % next(_SERIALS)


@dataclass(eq=False, kw_only=True)
class Node:
    key: bytes  # the same for the same values; where it is cached, its last byte is the level
    extent: Extent  # at level 0
    level: int
    encoding: Encoding
    cells: Cells = PIXELS
    keep: bool = False  # its results go into the cache
    inputs: tuple["Input", ...] = ()

    @functools.cached_property
    def whole(self) -> Part:
        return Part(range(self.extent.layers), self.cells.covering(self.extent.region(self.level)))

    def order(self) -> list["Node"]:
        """This node and all that it needs, each after its inputs."""
        return [*self._upstream, self]

    @functools.cached_property
    def _upstream(self) -> list["Node"]:
        """Without the node itself: a cycle of references would keep its textures from the pool."""
        done: dict[Node, None] = {}
        path = [self]
        while path:
            waiting = next((one.node for one in path[-1].inputs if one.node not in done), None)
            if waiting:
                path.append(waiting)
            else:
                done[path.pop()] = None
        return list(done)[:-1]


@dataclass(frozen=True)
class Input:
    node: Node
    halo: tuple[int, int] | None = (0, 0)  # None is the whole image
    along: Along = 0
    mapping: tuple[float, float] = (1.0, 0.0)  # the factor and the term that its values are read with
    reader: Cells = PIXELS  # the grid of the node that reads it; the halo is in pixels all the same

    def needed(self, part: Part) -> Part:
        """What computing `part` reads of this input."""
        whole, extent = self.node.whole, self.node.extent
        region = whole.region
        if self.halo is not None and self.reader == self.node.cells == PIXELS:
            region = region.within(part.region.grown(*self.halo)) if any(self.halo) else part.region
        elif self.halo is not None:
            region = self.node.cells.covering(self.reader.pixels(part.region).grown(*self.halo)).within(
                region
            )
        if extent.layers == 1:
            return Part(whole.layers, region)
        if self.along == 0:
            return Part(part.layers, region)
        first, last, stride = part.layers[0], part.layers[-1], extent.stride
        block = stride * extent.depth  # the layers that differ only along the axis and those after it
        size = stride if self.along == "reduce" else block
        start, stop = first // size * block, (last // size + 1) * block
        if isinstance(self.along, int):
            start, stop = max(start, first - self.along * stride), min(stop, last + 1 + self.along * stride)
        return Part(range(start, stop), region)


@dataclass(eq=False, kw_only=True)
class Upload(Node):
    """Values from outside the device."""

    read: Callable[
        [int, Region], Floats
    ]  # stored values, as (row, column, channel); callable from any thread

    def layers(self, part: Part) -> Iterator[Floats]:
        return (self.read(layer, part.region) for layer in part.layers)


@dataclass(eq=False, kw_only=True)
class Drawing(Node):
    """Values that a routine makes on the device by its own means: a mesh, or a shader with its own `main`."""

    draw: Callable[[Any, Image, list[Image]], Work[None]]  # (engine, target, the images of the inputs)
    pace: Hashable = "drawing"  # under which it times 16 taps for each value
    blame: tuple[int, str] | None = None  # the step and its stage's name, where it needs its whole input


@dataclass(eq=False, kw_only=True)
class Held(Node):
    """Values that are on the device already."""

    image: Image

    @classmethod
    def of(cls, node: Node, image: Image, halvings: int = 0) -> "Held":
        """`image` holds values of `node`, reduced by 2**halvings."""
        level = node.level + halvings
        return cls(key=unique_key(), extent=node.extent, level=level, encoding=node.encoding, image=image)


@dataclass(eq=False, kw_only=True)
class Dispatch(Node):
    """One pass of a stage, or a run of per-pixel stages."""

    label: str
    steps: tuple[int, ...]  # the position in the chain of each of the kernel's members
    kernel: Kernel  # serves any values of the parameters
    special: Kernel | None  # has these values compiled in
    hurry: bool  # use `kernel` rather than wait for `special` to compile
    uniforms: Mapping[str, Any]
    tables: Mapping[str, Table]
    statistics: Input | None  # the raster whose figures the stage reads
    pace: Hashable  # dispatches with the same key cost the same for each tap
    taps: int
