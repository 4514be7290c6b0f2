"""Values along a line, sampled as skimage.measure.profile_line does."""

import math

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Region

from .shapes import Read, Transect

Doubles = NDArray[np.float64]
_STRETCH = 512  # samples a read, so that a diagonal does not fetch the whole image


def stations(line: Transect) -> tuple[Doubles, Doubles]:
    """The columns and rows of the samples, which are at most a pixel apart."""
    count = math.ceil(math.dist(line.start, line.end)) + 1
    return (
        np.linspace(line.start.column, line.end.column, count),
        np.linspace(line.start.row, line.end.row, count),
    )


def profile(read: Read, image: Region, line: Transect) -> Doubles:
    """(sample, channel). Across the line's width it is the mean of what is finite and inside the image."""
    columns, rows = stations(line)
    length = math.dist(line.start, line.end) or 1.0
    across = (np.arange(line.width) - (line.width - 1) / 2) / length
    x = columns[:, None] - across * (line.end.row - line.start.row)
    y = rows[:, None] + across * (line.end.column - line.start.column)
    pieces = [slice(start, start + _STRETCH) for start in range(0, len(x), _STRETCH)]
    samples = np.concatenate([_bilinear(read, image, x[piece], y[piece]) for piece in pieces])
    finite = np.isfinite(samples)
    counts = finite.sum(axis=1)
    means = (np.where(finite, samples, 0) / np.maximum(counts, 1)[:, None]).sum(axis=1)
    return np.where(counts > 0, means, samples[:, line.width // 2])


def _bilinear(read: Read, image: Region, x: Doubles, y: Doubles) -> Doubles:
    """A hole spoils only the samples in which it has some weight."""
    x, y = (np.where(np.abs(at - np.rint(at)) < 1e-9, np.rint(at), at) for at in (x, y))
    outside = (x < 0) | (y < 0) | (x > image.right - 1) | (y > image.bottom - 1)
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
    total[outside] = np.nan
    return total
