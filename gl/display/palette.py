"""The display transform: the one place where floats become colours."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.passes import engine_shader
from ..device.tables import WIDTH, Table
from ..device.texels import RGBA8, TexelFormat
from ..device.textures import Texture
from ..geometry import Part
from ..graph.nodes import Context, Node, State
from ..runtime.engine import Engine
from ..runtime.readback import Array, gather
from ..work import Work
from .limits import Limits, shown_channels
from .settings import MARKS, STRETCHES, Display, rgb

_MARKS = dict(
    zip(("plus_infinity", "minus_infinity", "above", "below"), map(rgb, MARKS.values()), strict=True)
)


@dataclass(frozen=True, eq=False)
class Palette:
    """What engine/colour.glsl needs."""

    channels: range
    macros: dict[str, int]
    uniforms: dict[str, Any]
    gray: bool = False  # the ramp rises evenly from black to white

    @classmethod
    def of(cls, engine: Engine, display: Display, colours: Table, limits: Limits, channels: int) -> "Palette":
        if limits.as_painted:
            display = replace(display, stretch="linear", mark_clipped=False)
        shown, tints = shown_channels(display, channels), display.tints(channels)
        if tints:
            colours = Table.of([(*rgb(tint.colour), tint.shown) for tint in tints])
        uniforms = {
            "ramp": engine.state(_Ramps).texture(colours),
            "limits": limits.texture,
            "colormap": engine.tables.texture(colours),
            "knots": limits.knots and engine.tables.texture(limits.knots),
            "gamma": display.gamma,
            "nodata": rgb(display.nodata),
            **_MARKS,
        }
        macros = {
            "STRETCH": STRETCHES.index(display.stretch),
            "CHANNELS": len(shown),
            "COMPOSITE": bool(tints),
            "STEPS": display.is_palette,
            # 2 is premultiplied.
            "ALPHA": (display.alpha and limits.has_alpha and len(shown) == 3)
            * (1 + (display.stretch == "srgb")),
            "MARK_INFINITE": display.mark_infinite,
            "MARK_CLIPPED": display.mark_clipped,
        }
        return cls(shown, macros, uniforms, _is_gray(colours))


def quantise(engine: Engine, image: Image, palette: Palette, format: TexelFormat) -> Work[Image]:
    """An RGBA image with one plane for each layer."""
    target = Image.blank(engine.pool, image.part, 1, format)
    shown = {"image": image.texture, "place": image.place, "shown": (palette.channels.start, image.channels)}
    shader = engine_shader("quantise", DEEP=format != RGBA8, GRAY=palette.gray, **palette.macros)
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


class _Ramps(State):
    """Keeps the last colormap's texture, which every frame of a drag asks for."""

    def __init__(self, context: Context) -> None:
        self._pool = context.pool
        self._last: tuple[Table, Texture] | None = None

    def texture(self, colours: Table) -> Texture:
        if self._last is None or self._last[0] != colours:
            texture = self._pool.take(WIDTH, 4, 1, RGBA8)
            self._pool.write(texture, 0, 0, 0, _ramp(colours))
            self._last = colours, texture
        return self._last[1]

    def trim(self) -> None:
        self._last = None


@functools.lru_cache(maxsize=8)
def _is_gray(colours: Table) -> bool:
    """Whether engine/colour.glsl can compute the ramp's entries: on a GPU that beats fetching them."""
    computed = np.minimum((np.arange(4 * WIDTH) + 8) >> 4, 255)
    return bool((_ramp(colours).reshape(-1, 4)[:, :3] == computed[:, None]).all())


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
