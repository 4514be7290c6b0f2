"""Draws frames in a window's own context, which shares its textures with the engine's."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..affine import Affine
from ..device import framebuffers
from ..device.context import Device
from ..device.fences import Fence
from ..device.pool import Pool
from ..device.programs import Programs, engine_code, generated
from ..device.texels import RG32F, RGBA8
from ..device.textures import Texture
from ..geometry import Region
from ..runtime.pyramid import REDUCTIONS, Patch
from .frame import Frame, SurfacePicture, level_at


@dataclass(frozen=True)
class Placement:
    """Where an image lies in a framebuffer, whose pixels count from the top left."""

    width: int  # of the framebuffer
    height: int
    to_screen: Affine  # from the image's pixels

    @property
    def zooms(self) -> tuple[float, float]:
        """Framebuffer pixels for each of the image's columns, and for each of its rows."""
        a, b, _, d, e, _ = self.to_screen
        return math.hypot(a, d), math.hypot(b, e)

    @property
    def level(self) -> int:
        return level_at(max(self.zooms))

    @property
    def is_turned(self) -> bool:
        return bool(self.to_screen.b or self.to_screen.d)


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
        """`before` takes the place of `frame` in the framebuffer's first `split` columns. It may have any
        other grid of the same base, and is drawn with its own pixels."""
        frame, before = (None if one is None or one.lost else one for one in (frame, before))
        framebuffers.begin(self._device, framebuffer, background)
        self._retire()
        if frame and frame.surface:
            self._surface(frame.surface, place)
            self._drawn = (frame, Fence(self._device))
        elif frame:
            to_frame = before and before.pixels_in(frame)
            if before and to_frame:
                room = self._bounds(frame, frame.overview, place).within(Region(0, 0, split, place.height))
                self._frame(before, replace(place, to_screen=place.to_screen.after(to_frame)), room)
            self._frame(frame, place, Region(split if to_frame else 0, 0, place.width, place.height))
            self._cover(place)
            self._drawn = ((frame, before), Fence(self._device))
        framebuffers.end(self._device)
        self._device.flush()  # another context composes it

    def close(self) -> None:
        self._retire()
        self._programs.close()
        self._pool.close()
        self._device.close()

    def _frame(self, frame: Frame, place: Placement, room: Region) -> None:
        detail = frame.detail if frame.detail and place.level < frame.overview.level else None
        covers = detail and self._bounds(frame, detail, place) == self._bounds(frame, frame.overview, place)
        if not covers or place.is_turned:
            self._patch(frame, frame.overview, place, room)
        if detail:
            self._patch(frame, detail, place, room)

    def _surface(self, picture: SurfacePicture, place: Placement) -> None:
        """One that was made for another size of window is stretched until the next arrives."""
        (width, height), region = picture.camera.size, picture.image.part.region
        program = self._programs.get("surface", lambda: engine_code("../surface/screen"), compute=False)
        scale = picture.scale * width / place.width, picture.scale * height / place.height
        last = region.width - 1, region.height - 1
        program.use({"picture": picture.image.texture, "last": last, "scale": scale, "height": place.height})
        with framebuffers.blending(self._device):
            self._device.fill(0, 0, place.width, place.height)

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

    def _bounds(self, frame: Frame, patch: Patch, place: Placement) -> Region:
        """The framebuffer's pixels that show the patch."""
        region = patch.region.within(frame.extent.region())
        # Zoomed out, a pixel that the image only touches counts too, or its outermost lines could go missing.
        slack = 0.5 if min(place.zooms) >= 1 or patch is frame.detail else 0.002
        xs, ys = zip(*(place.to_screen(x, y) for x in region[::2] for y in region[1::2]), strict=True)
        left, top = (math.floor(min(edges) + slack) for edges in (xs, ys))
        right, bottom = (math.ceil(max(edges) - slack) for edges in (xs, ys))
        return Region(left, top, right, bottom).within(Region(0, 0, place.width, place.height))

    def _patch(self, frame: Frame, patch: Patch, place: Placement, room: Region) -> None:
        box = self._bounds(frame, patch, place).within(room)
        if not box.area:
            return
        index = min(max(place.level - patch.level, 0), len(patch.images) - 1)
        image, texel = patch.images[index], 2 ** (patch.level + index)
        upwards = Affine(e=-1, f=place.height)  # OpenGL counts from the bottom
        a, b, c, d, e, f = (part / texel for part in place.to_screen.inverse.after(upwards))
        reach = math.hypot(a, b), math.hypot(d, e)
        macros = frame.palette.macros | {
            "DEEP": False,
            "GRAY": False,  # or a change of colormap would wait for the compiler
            "FS_SAMPLES": self._device.info.software,
            "REDUCTION": REDUCTIONS.index(frame.request.display.reduction),
            "MERGES": max(reach) > 1 + 1e-6 or (min(place.zooms) < 1 and patch.exact),
            # Beyond the overview's last image, or across the short side of oblong pixels.
            "FAR": max(reach) > 2 + 1e-6 and (patch is frame.overview or min(reach) <= 2),
            "TURNED": place.is_turned,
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
            "anchor": (math.floor(c), math.floor(f)),
            "start": (c % 1, f % 1),
            "stride": (a, e),
            "skew": (b, d),
            "reach": reach,
        }
        program.use(frame.palette.uniforms | uniforms)
        self._device.fill(box.left, place.height - box.bottom, box.width, box.height)
