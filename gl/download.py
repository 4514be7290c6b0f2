"""Brings any part of a result back as one array, (layer, row, column, channel)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl.engine import Engine
from floatscope.gl.geometry import Part
from floatscope.gl.image import Image
from floatscope.gl.nodes import Node
from floatscope.gl.picture import Palette, quantise
from floatscope.gl.source import PLAIN
from floatscope.gl.texels import Format
from floatscope.gl.work import Work

Array = NDArray[Any]
Progress = Callable[[float], None]


def _gather(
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


def read_values(
    engine: Engine, root: Node, part: Part, dtype: np.dtype[Any], progress: Progress | None = None
) -> Work[Array]:
    def fill(image: Image, into: Array) -> None:
        image.read(engine.pool, into)
        if root.encoding != PLAIN:
            into[...] = root.encoding.restore(into)

    out = np.empty((len(part.layers), part.region.height, part.region.width, root.extent.channels), dtype)
    return _gather(engine, root, part, out, fill, progress)


def read_picture(engine: Engine, root: Node, part: Part, palette: Palette, format: Format) -> Work[Array]:
    def fill(image: Image, into: Array) -> Work[None]:
        (yield from quantise(engine, image, palette, format)).read(engine.pool, into)

    out = np.empty((len(part.layers), part.region.height, part.region.width, 4), format.dtype)
    return _gather(engine, root, part, out, fill, None)
