"""Affine maps of the plane. Those between rasters go by pixels' corners: the first pixel spans 0 to 1."""

import math
from typing import Any, NamedTuple

from .geometry import Region

_WHOLE = 1e-6  # of a pixel: how far from a lattice rounding may leave a point that lies on it


class Affine(NamedTuple):
    """(x, y) goes to (a·x + b·y + c, d·x + e·y + f)."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0
    e: float = 1.0
    f: float = 0.0

    @classmethod
    def shift(cls, x: float, y: float) -> "Affine":
        return cls(c=x, f=y)

    def __call__(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Of numbers, or of arrays."""
        return self.a * x + self.b * y + self.c, self.d * x + self.e * y + self.f

    def after(self, first: "Affine") -> "Affine":
        a, b, _, d, e, _ = self
        c, f = self(first.c, first.f)
        upper = a * first.a + b * first.d, a * first.b + b * first.e, c
        lower = d * first.a + e * first.d, d * first.b + e * first.e, f
        return Affine(*(part + 0.0 for part in (*upper, *lower)))  # no negative zeros

    @property
    def determinant(self) -> float:
        return self.a * self.e - self.b * self.d

    @property
    def inverse(self) -> "Affine":
        area = self.determinant
        linear = Affine(self.e / area, -self.b / area, 0, -self.d / area, self.a / area, 0)
        return linear.after(Affine.shift(-self.c, -self.f))

    @property
    def is_shift(self) -> bool:
        return (self.a, self.b, self.d, self.e) == (1, 0, 0, 1)

    def at_level(self, level: int) -> "Affine":
        """The same map between the previews of two rasters."""
        return self._replace(c=self.c / 2**level, f=self.f / 2**level)

    def on_lattice(self, size: int, tolerance: float = _WHOLE) -> "Affine | None":
        """In whole numbers, if it takes the pixels of a raster of this side onto pixels: by shifts, mirrors
        and quarter turns."""
        whole = Affine(*(float(round(part)) for part in self))
        a, b, c, d, e, f = (abs(own - near) for own, near in zip(self, whole, strict=True))
        keeps_size = abs(whole.determinant) == 1 and sum(map(abs, (*whole[:2], *whole[3:5]))) == 2
        return whole if keeps_size and max((a + b) * size + c, (d + e) * size + f) <= tolerance else None

    def covering(self, region: Region) -> Region:
        """The pixels that the image of a region touches."""
        xs, ys = zip(*(self(x, y) for x in region[::2] for y in region[1::2]), strict=True)
        left, top = (math.floor(min(edges) + _WHOLE) for edges in (xs, ys))
        right, bottom = (math.ceil(max(edges) - _WHOLE) for edges in (xs, ys))
        return Region(left, top, max(right, left + 1), max(bottom, top + 1))


IDENTITY = Affine()
