"""Draws frames in a window's own context, which shares its textures with the engine's."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..device import framebuffers
from ..device.context import Device
from ..device.fences import Fence
from ..device.pool import Pool
from ..device.programs import Programs, engine_code, generated
from ..device.texels import RG32F, RGBA8
from ..device.textures import Texture
from ..geometry import Region
from ..runtime.pyramid import REDUCTIONS, Patch
from .frame import Frame


@dataclass(frozen=True)
class Placement:
    """Puts the image's point (column, row) at the framebuffer's top left corner."""

    width: int  # of the framebuffer
    height: int
    column: float
    row: float
    zoom: float  # framebuffer pixels for each of the image's
    bottom_up: bool
    right_to_left: bool = False

    @property
    def level(self) -> int:
        return max(0, math.floor(1e-9 - math.log2(self.zoom)))


class Screen:
    def __init__(self, device: Device) -> None:
        self._device, self._programs = device, Programs(device)
        self._pool = Pool(device, 0, lambda: False)
        self._drawn: tuple[object, Fence] | None = None
        self._sheet: tuple[Texture, Region] | None = None

    def lay_over(self, pixels: NDArray[np.uint8] | None, region: Region, place: Placement) -> None:
        """Premultiplied RGBA for a region of the framebuffer, which covers every frame from now on."""
        self._sheet = None
        if pixels is not None:
            self._sheet = (self._pool.take(place.width, place.height, 1, RGBA8), region)
            self._pool.write(self._sheet[0], region.left, region.top, 0, pixels)

    def draw(
        self,
        framebuffer: int,
        frame: Frame | None,
        place: Placement,
        background: tuple[float, ...],
        before: Frame | None = None,
        split: int = 0,
    ) -> None:
        """`before` takes the place of `frame` in the framebuffer's first `split` columns."""
        framebuffers.begin(self._device, framebuffer, background)
        self._retire()
        if frame:
            if before:
                self._frame(before, place, range(split))
            self._frame(frame, place, range(split if before else 0, place.width))
            self._cover(place)
            self._drawn = ((frame, before), Fence(self._device))
        framebuffers.end(self._device)
        self._device.flush()  # another context composes it

    def close(self) -> None:
        self._retire()
        self._programs.close()
        self._pool.close()
        self._device.close()

    def _frame(self, frame: Frame, place: Placement, columns: range) -> None:
        detail = frame.detail if frame.detail and place.level < frame.overview.level else None
        if not (detail and self._bounds(frame, detail, place) == self._bounds(frame, frame.overview, place)):
            self._patch(frame, frame.overview, place, columns)
        if detail:
            self._patch(frame, detail, place, columns)

    def _cover(self, place: Placement) -> None:
        if self._sheet:
            texture, region = self._sheet
            program = self._programs.get("sheet", lambda: engine_code("../measure/sheet"), compute=False)
            program.use({"sheet": texture, "height": place.height})
            with framebuffers.blending(self._device):
                self._device.fill(region.left, place.height - region.bottom, region.width, region.height)

    def _retire(self) -> None:
        """Lets go of the last frame only once it is drawn, since the engine then reuses its textures."""
        if self._drawn:
            self._drawn[1].reached(10**9)
            self._drawn[1].release()
            self._drawn = None

    def _bounds(self, frame: Frame, patch: Patch, place: Placement) -> tuple[int, int, int, int]:
        """The framebuffer's pixels that show the patch, from the top left."""
        region = patch.region.within(frame.extent.region())
        # Zoomed out, a pixel that the image only touches counts too, or its outermost lines could go missing.
        slack = 0.5 if place.zoom >= 1 or patch is frame.detail else 0.002
        spans = []
        for ends, origin, sign, size in (
            ((region.left, region.right), place.column, -1 if place.right_to_left else 1, place.width),
            ((region.top, region.bottom), place.row, -1 if place.bottom_up else 1, place.height),
        ):
            low, high = sorted((end - origin) * sign * place.zoom for end in ends)
            spans.append((max(0, math.floor(low + slack)), min(size, math.ceil(high - slack))))
        return spans[0][0], spans[1][0], spans[0][1], spans[1][1]

    def _patch(self, frame: Frame, patch: Patch, place: Placement, columns: range) -> None:
        left, top, right, bottom = self._bounds(frame, patch, place)
        left, right = max(left, columns.start), min(right, columns.stop)
        if left >= right or top >= bottom:
            return
        index = min(max(place.level - patch.level, 0), len(patch.images) - 1)
        image, texel = patch.images[index], 2 ** (patch.level + index)
        stride = 1 / (place.zoom * texel)
        across, down = (-stride if back else stride for back in (place.right_to_left, place.bottom_up))
        corner = (place.column / texel, place.row / texel + down * place.height)  # OpenGL's is the bottom one
        macros = frame.palette.macros | {
            "DEEP": False,
            "GRAY": False,  # or a change of colormap would wait for the compiler
            "FS_SAMPLES": self._device.info.software,
            "REDUCTION": REDUCTIONS.index(frame.request.display.reduction),
            "MERGES": stride > 1 + 1e-6 or (place.zoom < 1 and patch.exact),
            "FAR": stride > 2 + 1e-6 and patch is frame.overview,  # beyond its last image
        }
        program = self._programs.get(
            tuple(macros.items()), lambda: [*generated(**macros), *engine_code("screen")], compute=False
        )
        uniforms = {
            "image": image.texture,
            "place": image.place,
            "region": tuple(image.part.region),
            "first_plane": image.planes.start + frame.palette.channels.start,
            "weighted": image.texture.shape.format == RG32F,
            "anchor": tuple(map(math.floor, corner)),
            "start": tuple(part % 1 for part in corner),
            "stride": (across, -down),
        }
        program.use(frame.palette.uniforms | uniforms)
        self._device.fill(left, place.height - bottom, right - left, bottom - top)
