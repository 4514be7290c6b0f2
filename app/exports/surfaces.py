"""Pictures of a result that is draped over heights."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from floatscope.gl import (
    BATCH,
    SAMPLES,
    Array,
    Descriptor,
    Engine,
    Node,
    Palette,
    Part,
    Plan,
    Progress,
    TexelFormat,
    Work,
    drape,
    heights_layer,
    heights_plan,
    shown,
)

from ..recipe import Recipe
from ..run.processor import Processor
from .sizes import OutputSize

DEFAULT_SIZE = (1920, 1280)
_BAND_PIXELS = 2**21
_NO_SCALE = "A surface has no one scale, so it gets no scale bar."


class SurfacePictures:
    """Of any layers. The first sets whatever the settings leave to the data, so that all are framed alike."""

    def __init__(
        self, plan: Plan, recipe: Recipe, size: OutputSize, *, opaque: bool, scale_bar: bool
    ) -> None:
        """Unless they are `opaque`, the background is transparent."""
        assert recipe.surface
        self.notes: set[str] = {_NO_SCALE} if scale_bar else set()  # of those drawn so far
        self._opaque = opaque
        self._surface, self._reduction = recipe.surface, recipe.display.reduction
        self._heights = heights_plan(plan, recipe.surface.heights, BATCH).root()
        self._shown, self._size = shown(plan.result, recipe.display), size.of(*DEFAULT_SIZE)

    def draw(
        self,
        processor: Processor,
        node: Node,
        layer: int,
        palette: Palette,
        format: TexelFormat,
        progress: Progress,
    ) -> tuple[Descriptor, Iterator[Array]]:
        """`node` has the values of what is shown. The header lies on no map."""
        nodes, layers = (self._heights, node), (heights_layer(self._heights, self._shown, layer), layer)
        draped = processor.run(
            lambda engine, _: drape(
                engine, self._surface, self._size, nodes, layers, palette, self._reduction
            ),
            progress,
        )
        self._surface = draped.camera.settled
        if not draped.has_all_detail:
            self.notes.add("The finest detail of the surface is left out: the device has no room for it.")

        def band(engine: Engine, part: Part) -> Work[Array]:
            tiles = list(part.region.tiles(engine.info.max_size, engine.info.max_size))
            pixels = np.empty((1, part.region.height, part.region.width, 4), format.dtype)
            for tile in tiles:
                left, top, right, bottom = tile.moved(0, -part.region.top)
                image = yield from draped.draw(engine, SAMPLES, tile, format, opaque=self._opaque)
                image.read(engine.pool, pixels[:, top:bottom, left:right])
            return pixels

        width, height = self._size
        regions = draped.region(SAMPLES).tiles(width, max(1, _BAND_PIXELS // width))
        header = Descriptor(height, width, channels=4, dtype=format.dtype, unit=node.descriptor.unit)
        bands = processor.bands(band, [Part(range(1), region) for region in regions], progress)
        return replace(header, same_quantity=False), bands
