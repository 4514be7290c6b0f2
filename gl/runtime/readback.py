"""Brings any part of a result back as one array, (layer, row, column, channel)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.cuda import CudaArray
from ..device.image import Image
from ..geometry import Part
from ..graph.encoding import PLAIN
from ..graph.nodes import Node
from ..work import Work
from .engine import Engine

Array = NDArray[Any]
Progress = Callable[[float], None]


def gather(
    engine: Engine,
    root: Node,
    part: Part,
    out: Array,
    fill: Callable[[Image, Array], Work[None] | None],
    progress: Progress | None,
) -> Work[Array]:
    def visit(image: Image) -> Work[None] | None:
        (layers, region), (left, top) = image.part, part.region[:2]
        first = layers.start - part.layers.start
        rows, columns = (
            slice(region.top - top, region.bottom - top),
            slice(region.left - left, region.right - left),
        )
        return fill(image, out[first : first + len(layers), rows, columns])

    yield from engine.scan(root, part, visit, repeatable=True, progress=progress)
    return out


def read_values(engine: Engine, root: Node, part: Part, progress: Progress | None = None) -> Work[Array]:
    """True values, of the descriptor's type."""

    def fill(image: Image, into: Array) -> None:
        image.read(engine.pool, into)
        if root.encoding != PLAIN:
            into[...] = root.encoding.restore(into)

    out = _blank(root, part, root.descriptor.dtype)
    return gather(engine, root, part, out, fill, progress)


def read_into(engine: Engine, root: Node, part: Part, into: CudaArray) -> Work[None]:
    """True values, into an array on the engine's own GPU. float32 must have the plain encoding."""
    mapping = root.encoding.offset, root.encoding.scale
    return engine.scan(
        root, part, lambda image: engine.exchange.read(image, into, part, mapping), repeatable=True
    )


def read_stored(engine: Engine, root: Node, part: Part) -> Work[Array]:
    """The float32 values as the device has them."""

    def fill(image: Image, into: Array) -> None:
        image.read(engine.pool, into)

    return gather(engine, root, part, _blank(root, part, np.dtype(np.float32)), fill, None)


def _blank(root: Node, part: Part, dtype: np.dtype[Any]) -> Array:
    return np.empty((len(part.layers), part.region.height, part.region.width, root.extent.channels), dtype)
