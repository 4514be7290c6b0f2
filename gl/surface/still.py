"""A surface from exact values, as an export has it."""

from collections.abc import Callable, Sequence

from ..display.palette import Palette
from ..geometry import Part, Region
from ..graph.descriptor import Descriptor
from ..graph.nodes import Node
from ..runtime.engine import Engine
from ..runtime.materialise import hold
from ..work import Work
from . import atlas
from .atlas import Atlas, Windows
from .camera import SurfaceCamera, Terrain
from .drawing import Draped, needed_windows
from .settings import Surface

Ends = tuple[float, float]


def measure(engine: Engine, heights: Node, part: Part) -> Work[Ends]:
    """The lowest and the highest of the stored values."""
    summary = yield from engine.summary(heights, part, heights.descriptor.measured_channels)
    return (summary.minimum, summary.maximum) if summary.count else (0.0, 0.0)


def terrain(heights: Descriptor, ends: Ends) -> Terrain:
    scale, offset = heights.encoding.scale, heights.encoding.offset
    return Terrain(heights, ends[0] * scale + offset, ends[1] * scale + offset)


def affordable(needed: Windows, suits: Callable[[Windows], bool]) -> dict[int, Region]:
    """Without as many of the finest levels as it takes. The top always stays."""
    windows = dict(needed)
    while len(windows) > 1 and not suits(windows):
        del windows[min(windows)]
    return windows


def drape(
    engine: Engine,
    surface: Surface,
    size: tuple[int, int],
    nodes: Sequence[Node],
    layers: Sequence[int],
    palette: Palette,
    reduction: str,
) -> Work[Draped]:
    """`nodes` and `layers` are those of the heights, and then of the picture."""
    part = Part(range(layers[0], layers[0] + 1), nodes[0].whole.region)
    heights = yield from hold(engine, nodes[0], part)
    ends = yield from measure(engine, heights, part)
    camera = SurfaceCamera(surface, terrain(heights.descriptor, ends), size)
    needed = needed_windows(camera)

    windows = affordable(needed, lambda some: atlas.fits(engine, some, 1))
    patches = yield from atlas.gathered(engine, heights, layers[0], windows, "mean", ())
    relief = yield from Atlas.of_heights(engine, patches, windows, heights.descriptor.measured_channels, ends)
    del heights, patches

    windows = affordable(needed, lambda some: atlas.fits(engine, some, len(palette.channels)))
    patches = yield from atlas.gathered(engine, nodes[1], layers[1], windows, reduction, ())
    colours = yield from Atlas.of_colours(engine, patches, windows, reduction, palette.channels)
    return Draped(camera, relief, colours, palette)
