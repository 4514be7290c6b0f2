"""A part of a raster, held in an array texture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import Part
from .pool import Pool
from .texels import TexelFormat
from .textures import Texture


@dataclass(eq=False, slots=True)
class Image:
    """Each channel of each layer is a plane: one layer of the texture.

    Planes beyond the device's layer limit fold over: they start again at layer 0, below the rows in use.
    """

    texture: Texture
    stored: Part  # what the texture holds
    part: Part  # what this image shows of it
    channels: int

    @classmethod
    def blank(cls, pool: Pool, part: Part, channels: int, format: TexelFormat) -> "Image":
        layers, (left, top, right, bottom) = part
        planes = len(layers) * channels
        folds = -(-planes // pool.max_layers)
        texture = pool.take(right - left, (bottom - top) * folds, min(planes, pool.max_layers), format)
        return cls(texture, part, part, channels)

    def view(self, part: Part) -> "Image":
        if part == self.part:
            return self
        assert self.stored.contains(part)
        return Image(self.texture, self.stored, part, self.channels)

    @property
    def fold(self) -> int:
        """The plane count at which it folds over, or 0 where it does not."""
        layers = self.texture.shape.layers
        return layers if len(self.stored.layers) * self.channels > layers else 0

    @property
    def place(self) -> tuple[int, int, int, int]:
        """The first column, row and plane that are stored, and the rows in one fold, for `fs_texel`."""
        layers, (left, top, _, bottom) = self.stored
        return left, top, layers.start * self.channels, bottom - top

    @property
    def planes(self) -> range:
        """Numbered through the whole raster."""
        return range(self.part.layers.start * self.channels, self.part.layers.stop * self.channels)

    def texel(self, plane: int) -> tuple[int, int, int]:
        """Where in the texture the first pixel of `part` lies."""
        left, top, first, rows = self.place
        fold, layer = divmod(plane - first, self.texture.shape.layers)
        return self.part.region.left - left, self.part.region.top - top + fold * rows, layer

    def plane(self, index: int) -> "Image":
        """One of `planes`, as an image whose layers are this one's planes."""
        return self.flat(range(index, index + 1))

    def flat(self, planes: range) -> "Image":
        """The same for a run of them."""
        layers, region = self.stored
        stored = Part(range(layers.start * self.channels, layers.stop * self.channels), region)
        return Image(self.texture, stored, Part(planes, self.part.region), 1)

    def runs(self) -> list[range]:
        """The planes, in runs that lie in one fold."""
        planes, first, fold = self.planes, self.stored.layers.start * self.channels, self.texture.shape.layers
        if planes.stop - first <= fold:
            return [planes]
        starts = range(planes.start - (planes.start - first) % fold, planes.stop, fold)
        return [range(max(start, planes.start), min(start + fold, planes.stop)) for start in starts]

    def write(self, pool: Pool, layer: int, values: NDArray[Any]) -> None:
        """`values` is (row, column, channel)."""
        for channel in range(self.channels):
            pool.write(self.texture, *self.texel(layer * self.channels + channel), values[:, :, channel])

    def read(self, pool: Pool, into: NDArray[Any] | None = None) -> NDArray[Any]:
        """The values as (layer, row, column, channel). A picture's four components are its channels."""
        region, format = self.part.region, self.texture.shape.format
        picture = format.dtype.kind == "u"
        if into is None:
            shape = (len(self.part.layers), region.height, region.width, 4 if picture else self.channels)
            into = np.empty(shape, format.dtype)
        for index, plane in enumerate(self.planes):
            layer, channel = divmod(index, self.channels)
            pool.read(
                self.texture, *self.texel(plane), into[layer] if picture else into[layer, :, :, channel]
            )
        return into
