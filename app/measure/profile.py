"""Values along a line, sampled as skimage.measure.profile_line does."""

import math

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import IDENTITY, Affine, Region

from .shapes import Read, Transect

Doubles = NDArray[np.float64]
_STRETCH = 512  # samples a read, so that a diagonal does not fetch the whole image
_WHOLE = 1e-9  # of a pixel: how far from a centre rounding may leave a sample


def stations(line: Transect) -> tuple[Doubles, Doubles]:
    """The columns and rows of the samples, which are at most a pixel apart."""
    count = math.ceil(math.dist(line.start, line.end)) + 1
    return (
        np.linspace(line.start.column, line.end.column, count),
        np.linspace(line.start.row, line.end.row, count),
    )


def profile(
    read: Read, image: Region, line: Transect, to_read: Affine = IDENTITY, held: Region | None = None
) -> Doubles:
    """(sample, channel). Across the line's width it is the mean of what is finite and inside the image.

    For a raster on another grid, `to_read` takes the image's pixels to those that it has `held`.
    """
    columns, rows = stations(line)
    length = math.dist(line.start, line.end) or 1.0
    across = (np.arange(line.width) - (line.width - 1) / 2) / length
    x = columns[:, None] - across * (line.end.row - line.start.row)
    y = rows[:, None] + across * (line.end.column - line.start.column)
    outside = (np.minimum(x, y) < -_WHOLE) | (np.maximum(x - image.right, y - image.bottom) > _WHOLE - 1)
    held, (x, y) = held or image, to_read(x + 0.5, y + 0.5)
    outside |= (np.minimum(x, y) < 0) | (x > held.right) | (y > held.bottom)
    stretch = max(1, int(_STRETCH / max(1, *map(abs, (*to_read[:2], *to_read[3:5])))))
    pieces = [slice(start, start + stretch) for start in range(0, len(x), stretch)]
    samples = np.concatenate([_bilinear(read, held, x[piece] - 0.5, y[piece] - 0.5) for piece in pieces])
    samples[outside] = np.nan
    finite = np.isfinite(samples)
    counts = finite.sum(axis=1)
    means = (np.where(finite, samples, 0) / np.maximum(counts, 1)[:, None]).sum(axis=1)
    return np.where(counts > 0, means, samples[:, line.width // 2])


def _bilinear(read: Read, image: Region, x: Doubles, y: Doubles) -> Doubles:
    """A hole spoils only the samples in which it has some weight."""
    x, y = (np.where(np.abs(at - np.rint(at)) < _WHOLE, np.rint(at), at) for at in (x, y))
    x, y = x.clip(0, image.right - 1), y.clip(0, image.bottom - 1)
    region = Region(int(x.min()), int(y.min()), math.ceil(x.max()) + 1, math.ceil(y.max()) + 1)
    values = read(region)
    total = np.zeros((*x.shape, values.shape[2]))
    with np.errstate(invalid="ignore"):
        for rows, down in ((np.floor(y), 1 - y % 1), (np.ceil(y), y % 1)):
            for columns, along in ((np.floor(x), 1 - x % 1), (np.ceil(x), x % 1)):
                weight = (down * along)[..., None]
                corner = values[rows.astype(int) - region.top, columns.astype(int) - region.left]
                total += np.where(weight > 0, weight * corner, 0)
    return total
