"""Pictures of a result that is draped over heights."""

from dataclasses import replace
from functools import partial

import numpy as np

from floatscope.gl import (
    SAMPLES,
    Array,
    Descriptor,
    Draped,
    Engine,
    Node,
    Region,
    Surface,
    TexelFormat,
    Work,
    drape,
)

from .pictures import Drawing, Grade

DEFAULT_SIZE = (1920, 1280)
_BAND_PIXELS = 2**21
_COARSE = "The finest detail of the surface is left out: the device has no room for it."


class SurfacePictures:
    """The first that is drawn sets whatever the settings leave to the data, so that all are framed alike."""

    def __init__(self, format: TexelFormat, notes: dict[str, None], *, opaque: bool) -> None:
        """Unless they are `opaque`, the background is transparent. It adds to `notes` as it draws."""
        self._format, self._notes, self._opaque = format, notes, opaque
        self._first: Surface | None = None

    def drawing(
        self,
        surface: Surface,
        nodes: tuple[Node, Node],
        layers: tuple[int, int],
        grade: Grade,
        size: tuple[int, int],
        reduction: str,
    ) -> Drawing:
        """`nodes` and `layers` are those of the heights, and of what is shown. The header lies on no map."""
        whole, format, held = Region(0, 0, *size), self._format, list[Draped]()

        def band(region: Region, engine: Engine) -> Work[Array]:
            if not region.top:
                framed = self._framed(surface)
                held[:] = [(yield from drape(engine, framed, size, nodes, layers, grade.palette, reduction))]
                self._first = self._first or held[0].camera.settled
                if not held[0].has_all_detail:
                    self._notes[_COARSE] = None
            pixels = np.empty((region.height, region.width, 4), format.dtype)
            for tile in region.tiles(engine.info.max_size, engine.info.max_size):
                left, top, right, bottom = tile.moved(0, -region.top)
                image = yield from held[0].draw(engine, SAMPLES, tile, format, opaque=self._opaque)
                image.read(engine.pool, pixels[np.newaxis, top:bottom, left:right])
            if region.bottom == whole.bottom:
                held.clear()
            return pixels

        regions = whole.tiles(whole.width, max(1, _BAND_PIXELS // whole.width))
        header = Descriptor(whole.height, whole.width, channels=4, dtype=format.dtype, same_quantity=False)
        return Drawing(header, [partial(band, region) for region in regions], grade.bars, None)

    def _framed(self, surface: Surface) -> Surface:
        if self._first is None:
            return surface
        factor = self._first.exaggeration if surface.exaggeration is None else surface.exaggeration
        return replace(surface, exaggeration=factor, z=self._first.z if surface.z is None else surface.z)
