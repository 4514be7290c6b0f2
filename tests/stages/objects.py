"""The references of the stages that find objects, and masks that are hard for them."""

import numpy as np
from scipy import ndimage
from skimage import color, morphology, segmentation
from stages.references import reference


@reference
def label(a, connectivity=1, min_area=1):
    labels, _ = ndimage.label(a > 0, ndimage.generate_binary_structure(2, connectivity))
    kept = np.bincount(labels.ravel()) >= min_area
    kept[0] = False
    return np.where(np.isnan(a), np.nan, (np.cumsum(kept) * kept)[labels])


@reference
def distance(a, pixel_size=(1, 1)):
    found = ndimage.distance_transform_edt(~(a <= 0), pixel_size[::-1]) if (a <= 0).any() else np.inf
    return np.where(np.isnan(a), np.nan, found)


def hues(labels):
    hue = (labels.astype(np.uint64) * 2654435769 % 2**32 >> 8) / 2**24
    return color.hsv2rgb(np.stack(np.broadcast_arrays(hue, 0.8, 1.0), -1))


@reference
def paint_labels(a, under=None, under_range="0,1", opacity=0.25, **_):
    inside = (np.isfinite(a) & (a > 0))[..., None]
    colours = hues(np.where(inside[..., 0], np.minimum(a, 4e9), 0))
    if under is None:
        return np.where(np.isnan(a)[..., None], np.nan, colours * inside)
    low, high = map(float, under_range.split(","))
    grey = np.clip((under - low) / (high - low), 0, 1)[..., None]
    full = outlines(np.unique(a, return_inverse=True)[1].reshape(a.shape) + 1)[..., None] | np.isnan(grey)
    return np.where(inside, np.where(full, colours, grey + opacity * (colours - grey)), grey)


@reference
def split(a, **_):
    """Of two basins that touch, the later one gives up its border."""
    depth = np.nan_to_num(distance(a))
    peaks = ndimage.label(morphology.h_maxima(depth, 1), np.ones((3, 3)))[0]
    basins = segmentation.watershed(-depth, peaks, mask=a > 0)
    first = ndimage.minimum_filter(np.where(basins > 0, basins, basins.max() + 1), 3)
    return np.where(np.isnan(a), np.nan, (basins > 0) & (first == basins))


def outlines(labels):
    return segmentation.find_boundaries(np.pad(labels, 1), mode="inner")[1:-1, 1:-1]


def spiral(side):
    """One path, a pixel wide."""
    mask, (y, x), (dy, dx) = np.zeros((side, side), np.float32), (0, 0), (0, 1)
    for length in (side - 1, *(n for n in range(side - 1, 0, -2) for _ in range(2))):
        mask[
            min(y, y + dy * length) : max(y, y + dy * length) + 1,
            min(x, x + dx * length) : max(x, x + dx * length) + 1,
        ] = 1
        y, x, dy, dx = y + dy * length, x + dx * length, dx, -dy
    return mask


def noise(shape, share, seed=0):
    return (np.random.default_rng(seed).random(shape) < share).astype(np.float32)


def blobs(shape, sigma=3, seed=0):
    return ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=shape), (0,) * (len(shape) - 2) + (sigma, sigma)
    ).astype(np.float32)


HARD = {
    "a spiral": spiral(131),
    "a checkerboard": (np.indices((67, 97)).sum(0) % 2).astype(np.float32),
    "one object that fills the image": np.ones((67, 131), np.float32),
    "none": np.zeros((5, 37), np.float32),
    "one pixel": np.ones((1, 1), np.float32),
    "a row": noise((1, 257), 0.6),
    "a column": noise((257, 1), 0.6),
    "noise near percolation": noise((131, 257), 0.59),
    "sparse noise": noise((131, 257), 0.41),
    "blobs with holes": np.where(noise((131, 257), 0.05), np.nan, blobs((131, 257))),
    "only holes": np.full((3, 40), np.nan, np.float32),
    "a comb": np.pad(np.indices((40, 130))[1] % 2, ((0, 1), (0, 0)), constant_values=1).astype(np.float32),
    "two far specks of background": 1 - noise((90, 1201), 2e-5),
    "wide": noise((3, 4201), 0.7),
}
