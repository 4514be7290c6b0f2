"""Finds the values at the ends of a Range."""

from typing import TYPE_CHECKING

import numpy as np

from ..device.texels import RGBA32F
from ..device.textures import Texture
from ..geometry import Part
from ..graph.nodes import Node
from ..graph.ranged import stored_ends
from ..ranges import BULK, UNIT, Range
from ..work import Work
from . import zscale
from .percentiles import percentiles, read_texel
from .sampling import sample

if TYPE_CHECKING:
    from .engine import Engine

_DARKEST_SHADES = 0.1  # values that stay below this are a small quantity, such as heights in metres


def find(engine: "Engine", root: Node, part: Part, channels: range, wanted: Range) -> Work[Texture]:
    """One texel of stored values: the two ends, and two that take their place where those meet.

    Percentiles stay on the device, so that a picture does not wait for a read-back.
    """
    match wanted.mode:
        case "fixed":
            low, high = stored_ends(wanted, root.encoding)
        case "minmax":
            return (yield from percentiles(engine, root, part, channels, 0, 100))
        case "zscale":
            low, high = zscale.limits((yield from sample(engine, root, part, channels, zscale.ranks)))
            if not np.float32(low) < np.float32(high):
                return (yield from find(engine, root, part, channels, Range("minmax")))
        case "symmetric":
            bulk = read_texel(engine, (yield from find(engine, root, part, channels, BULK)))
            far = np.abs(root.encoding.restore(np.nan_to_num(bulk)))
            reach = float(far[:2].max() or far[2:].max())
            low, high = stored_ends(Range("fixed", -reach, reach), root.encoding)
        case "auto":
            extremes = read(engine, (yield from find(engine, root, part, channels, Range("minmax"))))
            least, most = root.encoding.restore(np.array(extremes))
            shades = least >= 0 and (most == 0 or _DARKEST_SHADES <= most <= 1)
            return (yield from find(engine, root, part, channels, UNIT if shades else BULK))
        case _:
            return (yield from percentiles(engine, root, part, channels, wanted.low, wanted.high))
    texture = engine.pool.take(1, 1, 1, RGBA32F)
    engine.pool.write(texture, 0, 0, 0, np.array([[[low, high, low, high]]], np.float32))
    return texture


def read(engine: "Engine", texture: Texture) -> tuple[float, float]:
    low, high, minimum, maximum = read_texel(engine, texture)
    return (low, high) if low < high else (minimum, maximum)  # as `ends_of` in engine/colour.glsl
