"""The display transform: the one place where floats become colours."""

from dataclasses import dataclass
from typing import Any

from floatscope.gl.backend import engine_shader
from floatscope.gl.display import STRETCHES, Display
from floatscope.gl.engine import Engine
from floatscope.gl.image import Image
from floatscope.gl.statistics.limits import Limits, shown_channels
from floatscope.gl.tables import Table
from floatscope.gl.textures import Format
from floatscope.gl.work import Work


@dataclass(frozen=True, eq=False)
class Palette:
    """What engine/colour.glsl needs."""

    channels: range
    macros: dict[str, int]
    uniforms: dict[str, Any]

    @classmethod
    def of(cls, engine: Engine, display: Display, colours: Table, limits: Limits, channels: int) -> "Palette":
        shown = shown_channels(display, channels)
        uniforms = {
            "limits": limits.texture,
            "colormap": engine.tables.texture(colours),
            "knots": limits.knots and engine.tables.texture(limits.knots),
            "gamma": display.gamma,
            "nodata": tuple(byte / 255 for byte in bytes.fromhex(display.nodata[1:])),
        }
        return cls(shown, {"STRETCH": STRETCHES.index(display.stretch), "COLOUR": len(shown) == 3}, uniforms)


def quantise(engine: Engine, image: Image, palette: Palette, format: Format) -> Work[Image]:
    """An RGBA image with one plane for each layer."""
    target = Image.blank(engine.pool, image.part, 1, format)
    shown = {"image": image.texture, "place": image.place, "shown": (palette.channels.start, image.channels)}
    shader = engine_shader("quantise", **palette.macros)
    yield from engine.backend.run(
        shader, palette.uniforms | shown, target, "quantise", shader.key, 8, image.fold
    )
    return target
