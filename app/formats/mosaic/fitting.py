"""Where a tile lies among the pixels of the first one, and whether it holds the same kind of values."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from floatscope.gl import Affine, Axis, Descriptor, FloatscopeError, metres_in

from ...data.coordinates import ZERO
from ...data.correspondence import correspondence
from ...data.dataset import Dataset
from ...data.same_crs import crs_title
from ..units import canonical

_TOLERANCE = 0.05  # of a pixel: text and float32 round a pixel's size, and that adds up over many tiles
_WARP = "Resample it onto the same grid first, as gdalwarp or reproject does."


def fitted(first: Dataset, tile: Dataset) -> Affine:
    """From the tile's pixels to the first's, in whole numbers: a shift, and perhaps mirrors.

    Raises FloatscopeError, which names the tile.
    """
    if tile is first:
        return Affine()
    try:
        if found := to_first(first.header, tile.header):
            _check_layers(first.header, tile.header)
            return _on_lattice(found, tile.header)
    except FloatscopeError as error:
        raise misfit(tile.path, f"{error} The first tile is {first.path}.") from None
    for one in (first, tile):
        if not correspondence(one.header, one.header):
            raise misfit(one.path, "It does not say where it lies: it has no transform, coordinates or WCS.")
    raise misfit(tile.path, f"Its coordinates are of another kind than those of {first.path}.")


def to_first(first: Descriptor, tile: Descriptor) -> Affine | None:
    """None where either has no place."""
    if ZERO in first.native or ZERO in tile.native:  # ImageJ leaves out an origin of 0
        first, tile = (replace(one, native={ZERO: (0.0, 0.0), **one.native}) for one in (first, tile))
    if not (found := correspondence(first, tile)):
        return None
    if bool(first.grid.crs) != bool(tile.grid.crs):
        own, other = (crs_title(one) or "not given" for one in (tile, first))
        raise FloatscopeError(f"Its CRS is {own}, and the first's is {other}.")
    if first.grid.geographic and first.grid.transform and tile.grid.transform:  # at its own longitude
        return Affine(*first.grid.transform).inverse.after(Affine(*tile.grid.transform))
    if not isinstance(found.locate, Affine):
        raise FloatscopeError(f"Its WCS has another projection than the first's. {_WARP}")
    return found.locate.inverse


def misfit(path: Path | None, reason: str) -> FloatscopeError:
    return FloatscopeError(f"{path} cannot be a tile of the mosaic. {reason}")


def same_unit(one: str, other: str) -> bool:
    return (metres_in(one) or canonical(one)) == (metres_in(other) or canonical(other))


def _on_lattice(found: Affine, tile: Descriptor) -> Affine:
    a, b, c, d, e, f = found
    if max(abs(b) * tile.height, abs(d) * tile.width) > _TOLERANCE:
        raise FloatscopeError(f"Its grid is turned against the first's. {_WARP}")
    if max(abs(abs(a) - 1) * tile.width, abs(abs(e) - 1) * tile.height) > _TOLERANCE:
        sizes = f"{abs(a):.7g} times as wide, and {abs(e):.7g} times as high,"
        raise FloatscopeError(f"It has another resolution: its pixels are {sizes} as the first's. {_WARP}")
    across, down = abs(c - round(c)), abs(f - round(f))
    if max(across, down) > _TOLERANCE:
        offsets = f"{across:.2f} of a column and {down:.2f} of a row"
        raise FloatscopeError(f"Its pixels lie {offsets} off the first's grid. {_WARP}")
    return Affine(math.copysign(1, a), 0, round(c), 0, math.copysign(1, e), round(f))


def _check_layers(first: Descriptor, tile: Descriptor) -> None:
    if _bands(tile) != _bands(first):
        raise FloatscopeError(f"It has {_bands(tile)}, and the first has {_bands(first)}.")
    for own, other in zip(tile.stack, first.stack, strict=True):
        if own.placed and other.placed and not _same_positions(own, other):
            spans = [f"from {axis.captions[0]} to {axis.captions[-1]}" for axis in (own, other)]
            raise FloatscopeError(f"Its {own.name} runs {spans[0]}, and the first's {spans[1]}.")
        if own.labels != other.labels and sorted(own.labels) == sorted(other.labels):
            raise FloatscopeError("Its bands are in another order than the first's.")


def _bands(header: Descriptor) -> str:
    layers = " × ".join(str(axis.size) for axis in header.stack) or "1"
    return f"{layers} band{'s' * (header.layers > 1)}" + f" of {header.channels} colours" * (
        header.channels > 1
    )


def _same_positions(one: Axis, other: Axis) -> bool:
    if one.epoch and one.labels and other.labels:  # dates, which each file may count in its own way
        return one.labels == other.labels
    gap = np.abs(np.diff(other.positions)).min()
    return bool(np.abs(one.positions - other.positions).max() <= _TOLERANCE * gap)
