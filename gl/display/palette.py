"""The display transform: the one place where floats become colours."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.passes import engine_shader
from ..device.tables import WIDTH, Table
from ..device.texels import RGBA8, TexelFormat
from ..geometry import Part
from ..graph.nodes import Node
from ..runtime.engine import Engine
from ..runtime.readback import Array, gather
from ..work import Work
from .limits import Limits, shown_channels
from .settings import MARKS, STRETCHES, Display, rgb


@dataclass(frozen=True, eq=False)
class Palette:
    """What engine/colour.glsl needs."""

    channels: range
    macros: dict[str, int]
    uniforms: dict[str, Any]

    @classmethod
    def of(cls, engine: Engine, display: Display, colours: Table, limits: Limits, channels: int) -> "Palette":
        shown, tints = shown_channels(display, channels), display.tints(channels)
        if tints:
            colours = Table.of([(*rgb(tint.colour), tint.shown) for tint in tints])
        ramp = engine.pool.take(WIDTH, 4, 1, RGBA8)
        engine.pool.write(ramp, 0, 0, 0, _ramp(colours))
        uniforms = {
            "ramp": ramp,
            "limits": limits.texture,
            "colormap": engine.tables.texture(colours),
            "knots": limits.knots and engine.tables.texture(limits.knots),
            "gamma": display.gamma,
            "nodata": rgb(display.nodata),
            **dict(
                zip(
                    ("plus_infinity", "minus_infinity", "above", "below"),
                    map(rgb, MARKS.values()),
                    strict=True,
                )
            ),
        }
        macros = {
            "STRETCH": STRETCHES.index(display.stretch),
            "CHANNELS": len(shown),
            "COMPOSITE": bool(tints),
            "MARK_INFINITE": display.mark_infinite,
            "MARK_CLIPPED": display.mark_clipped,
        }
        return cls(shown, macros, uniforms)


def quantise(engine: Engine, image: Image, palette: Palette, format: TexelFormat) -> Work[Image]:
    """An RGBA image with one plane for each layer."""
    target = Image.blank(engine.pool, image.part, 1, format)
    shown = {"image": image.texture, "place": image.place, "shown": (palette.channels.start, image.channels)}
    shader = engine_shader("quantise", DEEP=format != RGBA8, **palette.macros)
    yield from engine.passes.run(
        shader, palette.uniforms | shown, target, "quantise", shader.key, 8, image.fold
    )
    return target


def read_picture(
    engine: Engine, root: Node, part: Part, palette: Palette, format: TexelFormat
) -> Work[Array]:
    def fill(image: Image, into: Array) -> Work[None]:
        (yield from quantise(engine, image, palette, format)).read(engine.pool, into)

    out = np.empty((len(part.layers), part.region.height, part.region.width, 4), format.dtype)
    return gather(engine, root, part, out, fill, None)


@functools.lru_cache(maxsize=8)
def _ramp(colours: Table) -> NDArray[np.uint8]:
    """The colours at the middles of 4080 equal steps, and then at the top: an 8-bit pixel needs one fetch."""
    places = np.r_[0, (np.arange(1, 4 * WIDTH) + 0.5) / 4080] * (len(colours) - 1)
    ramp = np.full((4 * WIDTH, 4), 255, np.uint8)
    for component in range(3):
        ramp[:, component] = np.rint(
            255 * np.interp(places, range(len(colours)), colours.values[:, component])
        )
    return ramp.reshape(4, WIDTH, 4)
