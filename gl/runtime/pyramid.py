"""Joins tiles into one image, and halves images for zooming out without skipping a pixel."""

from __future__ import annotations  # or each frame would build the type of `visit`

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..device.image import Image
from ..device.passes import engine_shader
from ..device.texels import R32F, RG32F
from ..geometry import Part, Region
from ..graph.nodes import Node
from ..work import Work

if TYPE_CHECKING:
    from .engine import Engine

REDUCTIONS = ("mean", "max", "min")
SMALLEST = 16  # the longer side below which an image is never halved
# That at which an overview's pyramid ends. The screen merges this few pixels in less time than further
# dispatches would take, and provisional figures are taken from them.
_LAST = 512


@dataclass(frozen=True, eq=False)
class Patch:
    """A region of one layer, ready to draw. A reduced image has a second component: the valid share."""

    level: int  # of images[0]; each further image is half the one before
    images: tuple[Image, ...]
    exact: bool  # it was computed at level 0

    @property
    def region(self) -> Region:
        """In the pixels of level 0."""
        return self.images[0].part.region.enlarged(self.level)


def assemble(
    engine: Engine,
    root: Node,
    part: Part,
    halvings: int = 0,
    reduction: str = "mean",
    progress: Callable[[float], None] | None = None,
) -> Work[Image]:
    """`part` in one texture, reduced by 2**halvings. It must begin at a multiple of that."""
    reduced = Part(part.layers, part.region.reduced(halvings))
    joined: Image | None = None

    def visit(tile: Image) -> Work[None]:
        nonlocal joined
        if tile.part == part and not halvings:
            joined = tile
            return
        joined = joined or Image.blank(engine.pool, reduced, tile.channels, RG32F if halvings else R32F)
        left = halvings
        while left > 2:  # in steps, so that no pixel has a long loop
            tile, left = (yield from halved(engine, tile, 2, reduction)), left - 2
        yield from _reduce(
            engine, tile, joined.view(Part(tile.part.layers, tile.part.region.reduced(left))), left, reduction
        )

    yield from engine.scan(root, part, visit, grain=2**halvings, progress=progress)
    assert joined
    return joined


def patch(
    engine: Engine, image: Image, level: int, reduction: str, *, exact: bool, top: int | None = None
) -> Work[Patch]:
    """`image`, which is at `level`, with its reductions up to level `top`, or else until one is small."""
    images, last = [image], _LAST if top is None else SMALLEST
    while max(images[-1].part.region.width, images[-1].part.region.height) > last and (
        top is None or level + len(images) <= top
    ):
        images.append((yield from halved(engine, images[-1], 1, reduction)))
    return Patch(level, tuple(images), exact)


def halved(engine: Engine, image: Image, halvings: int, reduction: str) -> Work[Image]:
    part = Part(image.part.layers, image.part.region.reduced(halvings))
    target = Image.blank(engine.pool, part, image.channels, RG32F)
    yield from _reduce(engine, image, target, halvings, reduction)
    return target


def _reduce(engine: Engine, image: Image, target: Image, halvings: int, reduction: str) -> Work[None]:
    if not halvings:
        return engine.passes.copy(image, target, "join tiles")
    shader = engine_shader(
        "reduce",
        SIDE=2**halvings,
        REDUCTION=REDUCTIONS.index(reduction),
        WEIGHTED=image.texture.shape.format == RG32F,
    )
    uniforms = {"image": image.texture, "place": image.place, "region": tuple(image.part.region)}
    return engine.passes.run(shader, uniforms, target, "zoom levels", "reduce", 4 + 4**halvings, image.fold)
