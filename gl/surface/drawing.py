"""Casts rays at a surface, and gives their hits the picture's colours."""

import math
from dataclasses import dataclass, replace

from ..device.image import Image
from ..device.passes import Shader
from ..device.texels import RG32F, RGBA8, TexelFormat
from ..device.work_groups import Block
from ..display.palette import Palette
from ..geometry import Part, Region
from ..runtime.engine import Engine
from ..work import Work
from .atlas import Atlas, contains, surface_shader, top_level
from .camera import SurfaceCamera, Vector

SAMPLES = 3  # rays across a pixel, in the final picture
_DETAIL = 2  # texels across a pixel, at most: more would cost memory and show no further detail
# Rays in one piece, on software GL and on a GPU. Those at the sky say nothing of what the next will cost.
_MOST_RAYS = {True: 2**16, False: 2**22}
_CAST_TAPS, _SHADE_TAPS = 200, 30
_CAST_KEY, _SHADE_KEY = "surface rays", "surface colours"
_MISS = 1e37  # depths beyond it; as in surface/ray.glsl


@dataclass(frozen=True, eq=False)
class Draped:
    """All that a picture of a surface is made from. `samples` are the rays across a screen pixel, a whole
    number or, for a preview, a fraction: the picture then has that share of the screen's columns and rows."""

    camera: SurfaceCamera
    heights: Atlas
    colours: Atlas
    palette: Palette

    def region(self, samples: float) -> Region:
        return Region(0, 0, *(math.ceil(side * min(samples, 1)) for side in self.camera.size))

    @property
    def has_all_detail(self) -> bool:
        needed = needed_windows(self.camera)
        return contains(self.heights.windows, needed) and contains(self.colours.windows, needed)

    def draw(
        self,
        engine: Engine,
        samples: float,
        region: Region | None = None,
        format: TexelFormat = RGBA8,
        *,
        opaque: bool = False,
    ) -> Work[Image]:
        """RGBA, not premultiplied, and white where it is transparent."""
        region, side = region or self.region(samples), math.ceil(samples)
        target = Image.blank(engine.pool, Part(range(1), region), 1, format)
        rays, macros = self.camera.uniforms(samples, min(samples, _DETAIL)), self.palette.macros
        shader = _single(surface_shader("shade", DEEP=format != RGBA8, GRAY=False, **macros))
        longest = engine.info.max_size // side
        width = min(region.width, longest)
        height = min(max(1, _MOST_RAYS[engine.info.software] // (width * side**2)), longest)
        for tile in region.tiles(width, -(-region.height // -(-region.height // height))):
            hits = yield from self._cast(engine, rays, Region(*(edge * side for edge in tile)))
            uniforms = self.palette.uniforms | self.colours.uniforms(engine) | rays
            uniforms |= {"hits": hits.texture, "hits_place": hits.place, "side": side, "opaque": opaque}
            taps = _SHADE_TAPS * len(self.palette.channels) * side**2
            into = target.view(Part(range(1), tile))
            yield from engine.passes.run(shader, uniforms, into, "surface", _SHADE_KEY, taps)
        return target

    def pick(self, engine: Engine, x: int, y: int) -> Work[Vector | None]:
        """The point of the world that the centre of a screen pixel shows."""
        hits = yield from self._cast(engine, self.camera.uniforms(1, _DETAIL), Region(x, y, x + 1, y + 1))
        depth = float(hits.read(engine.pool).item())
        return (
            self.camera.point(x + 0.5, y + 0.5, depth * self.camera.terrain.radius) if depth < _MISS else None
        )

    def _cast(self, engine: Engine, rays: dict[str, object], region: Region) -> Work[Image]:
        hits = Image.blank(engine.pool, Part(range(1), region), 1, RG32F)
        uniforms, shader = self.heights.uniforms(engine) | rays, _single(surface_shader("cast"))
        yield from engine.passes.run(shader, uniforms, hits, "surface", _CAST_KEY, _CAST_TAPS)
        return hits


def needed_windows(camera: SurfaceCamera, samples: int = SAMPLES) -> dict[int, Region]:
    """From the finest level that a picture needs. The top comes whole."""
    extent = camera.terrain.raster.extent
    top = top_level(extent)
    return {**camera.windows(min(samples, _DETAIL), top), top: extent.region()}


def _single(shader: Shader) -> Shader:
    """One pixel for each invocation: the code is too long to be unrolled over several."""
    return replace(shader, layout=Block(height=4, run=1, depth=4))
