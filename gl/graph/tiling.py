"""What a part needs of each node, and how large a tile can therefore be."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..device.context import DeviceInfo
from ..device.texels import FLOATS, TexelFormat
from ..errors import FloatscopeError, StepError
from ..geometry import Part, Region
from .nodes import Dispatch, Drawing, Held, Node, Upload

SMALLEST = 16  # the side below which a tile is not split for memory's sake
_SOFTWARE_PIXELS = 2**20  # with more, clearing a texture or counting its values holds up a window


class TileSize(NamedTuple):
    width: int
    height: int
    layers: int

    def cut(self, part: Part) -> list[Part]:
        layers, region = part
        if self == (region.width, region.height, len(layers)):
            return [part]
        return [
            Part(range(start, min(start + self.layers, layers.stop)), tile)
            for start in range(layers.start, layers.stop, self.layers)
            for tile in region.tiles(self.width, self.height)
        ]

    def smaller(self, grain: int = 1, *, layers_first: bool = True) -> "TileSize | None":
        """About half of this, with sides that are multiples of `grain`."""
        side = max(self.width, self.height)
        splits = side > max(SMALLEST, grain)
        if self.layers > 1 and (layers_first or not splits):
            return self._replace(layers=-(-self.layers // 2))
        if not splits:
            return None
        half = 1 << ((side - 1).bit_length() - 1)
        return self._replace(height=half) if self.height >= self.width else self._replace(width=half)


def format_of(node: Node) -> TexelFormat:
    return FLOATS[node.kernel.components if isinstance(node, Dispatch) else 1]


def needs(root: Node, part: Part, have: Callable[[Node, Part], bool]) -> dict[Node, Part]:
    """The parts that must be computed, inputs first. What `have` accepts is not, nor what only that needs."""
    wanted, missing = {root: part}, {}
    for node in reversed(root.order()):
        if node not in wanted:
            continue
        own = wanted[node]
        if have(node, own):
            continue
        if isinstance(node, Upload) and node.keep:
            # With a margin, the upload still serves after a radius has grown a little.
            own = Part(own.layers, own.region.aligned(6).within(node.whole.region))
        missing[node] = own
        for one in node.inputs:
            needed = one.needed(own)
            wanted[one.node] = wanted[one.node].joined(needed) if one.node in wanted else needed
    return dict(reversed(missing.items()))


def count_readers(nodes: Iterable[Node]) -> dict[Node, int]:
    """How often these nodes read each of their inputs."""
    counts: dict[Node, int] = {}
    for node in nodes:
        for one in node.inputs:
            counts[one.node] = counts.get(one.node, 0) + 1
    return counts


def tile_size(
    root: Node, part: Part, info: DeviceInfo, room: int, longest: int | None, grain: int = 1
) -> TileSize:
    """The largest tile whose textures fit the device's limits and `room` bytes. `grain` is a power of two."""
    side = -(-longest // grain) * grain if longest else max(part.region.width, part.region.height)
    layers = min(len(part.layers), max(1, info.max_layers // root.extent.channels))
    size = TileSize(min(side, part.region.width), min(side, part.region.height), layers)
    across = any(one.along for node in root.order() for one in node.inputs)
    while info.software and size.width * size.height * size.layers > _SOFTWARE_PIXELS:
        size = size.smaller(grain, layers_first=not across or size.width * size.height <= 2**16) or size
        if size.layers == 1 and max(size[:2]) <= grain:
            break
    while True:
        problem = _problem(root, _central(root, part, size), info, room)
        smaller = size.smaller(grain, layers_first=not across or size.width * size.height <= 2**16)
        if problem is None:
            return size
        if smaller is None:
            raise problem
        size = smaller


def _central(root: Node, part: Part, size: TileSize) -> Part:
    """A tile whose halo the image's edges cut the least."""
    if size == (part.region.width, part.region.height, len(part.layers)):
        return part
    whole = root.whole
    left, top = (whole.region.width - size.width) // 2, (whole.region.height - size.height) // 2
    first = (len(whole.layers) - size.layers) // 2
    return Part(range(first, first + size.layers), Region(left, top, left + size.width, top + size.height))


def _problem(root: Node, tile: Part, info: DeviceInfo, room: int) -> FloatscopeError | None:
    parts = needs(root, tile, lambda node, _: isinstance(node, Held))
    readers = count_readers(parts)
    sizes: dict[Node, int] = {}
    for node, (layers, region) in parts.items():
        planes = len(layers) * node.extent.channels
        sizes[node] = region.area * planes * format_of(node).bytes
        if max(region.width, region.height * -(-planes // info.max_layers)) > info.max_size:
            return _blame(parts, f"more than the {info.max_size:,} pixels a side that {info.name} can hold")
        if sum(sizes.values()) > room:
            return _blame(
                parts, "more GPU memory than there is. Raise --gpu-memory, or make its reach smaller"
            )
        for one in node.inputs:
            readers[one.node] -= 1
            if not readers[one.node]:
                sizes.pop(one.node, None)
    return None


def _blame(parts: dict[Node, Part], what: str) -> FloatscopeError:
    for node in parts:
        if isinstance(node, Drawing) and node.blame:
            step, name = node.blame
            return StepError(
                f"{name}: A shader with its own main() takes the whole image at once, which needs {what}.",
                step,
            )
    dispatches = [node for node in parts if isinstance(node, Dispatch)]
    if not dispatches:
        return FloatscopeError(f"Even one small tile needs {what}.")
    pixel = Part(range(1), Region(0, 0, 1, 1))

    def reach(node: Dispatch) -> int:
        return max(
            (len(need.layers) * need.region.area for need in (one.needed(pixel) for one in node.inputs)),
            default=0,
        )

    worst = max(dispatches, key=reach)
    return StepError(
        f"{worst.kernel.members[0].stage.name}: Even for one small tile it needs {what}.", worst.steps[0]
    )
