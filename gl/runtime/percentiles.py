"""Exact percentiles of any part of a node."""

from typing import TYPE_CHECKING

import numpy as np

from ..device.textures import Texture
from ..geometry import Part
from ..graph.nodes import Node
from ..statistics.compute import MAX_VALUES
from ..statistics.host import HostStatistics
from ..work import Work

if TYPE_CHECKING:
    from .engine import Engine


def percentiles(
    engine: "Engine", root: Node, part: Part, channels: range, low: float, high: float
) -> Work[Texture]:
    """As Statistics.percentiles: in one texel, on the device."""
    pixels = part.pixels
    too_many = pixels * len(channels) > MAX_VALUES
    statistics = HostStatistics(engine.pool, engine.meter) if too_many else engine.statistics
    return statistics.percentiles(lambda visit: engine.scan(root, part, visit), pixels, channels, low, high)


def read_texel(engine: "Engine", texture: Texture) -> list[float]:
    texel = np.empty((1, 1, 4), np.float32)
    engine.pool.read(texture, 0, 0, 0, texel)
    return [float(value) for value in texel.ravel()]
