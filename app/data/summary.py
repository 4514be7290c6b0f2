"""What `floatscope info` says about a raster."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from floatscope.gl import Axis, Floats

from .dataset import Content, Dataset
from .fill import fill_hint

_BLOCK_VALUES = 1 << 22
_BLOCK_ROWS = 256  # a common tile height, so that blocks seldom split a tile
_SHRINK = 2.0**-64  # exact, and leaves room to add up any number of the largest float64


def summarise(dataset: Dataset) -> dict[str, Any]:
    """Figures over all layers and channels, read a block at a time. Valid as JSON: it holds no NaN."""
    header, grid, nodata = dataset.header, dataset.header.grid, dataset.nodata
    figures, exact = _statistics(dataset), dataset.in_float64()
    hint = fill_hint(
        lambda: _blocks(exact), dataset.unvouched_packing, (figures["min"] or 0, figures["max"] or 0)
    )
    return {
        "name": dataset.name,
        "shape": list(dataset.stored_shape or header.shape),
        "dtype": dataset.stored_dtype or header.dtype.name,
        **figures,
        "unit": header.unit or None,
        "nodata": nodata if nodata is None or math.isfinite(nodata) else str(nodata),
        "layers": header.layers,
        "axes": [_axis(axis) for axis in header.stack],
        "channels": header.channels,
        "pixel_size": list(grid.pixel_size) if grid.pixel_size else None,
        "pixel_unit": grid.unit or None,
        "bottom_up": grid.bottom_up,
        "transform": list(grid.transform) if grid.transform else None,
        "crs": grid.crs,
        "select": dataset.selection or None,
        "choices": list(dataset.choices),
        "notes": [*dataset.notes, *hint],
    }


def facts(dataset: Content) -> list[tuple[str, str]]:
    """Those that need no value read, each with its caption."""
    header, name = dataset.header, ("File" if dataset.path else "Name", dataset.name)
    if not isinstance(dataset, Dataset):
        return [name]
    known = [
        name,
        ("Size", f"{header.width} × {header.height}"),
        ("Layers", " × ".join(f"{axis.size} {axis.name}" for axis in header.stack)),
        ("Channels", {3: "RGB", 4: "RGBA"}.get(header.channels, "")),
        ("Type", dataset.stored_dtype or header.dtype.name),
        ("Unit", header.unit),
        ("CRS", header.grid.crs or ""),
        ("First row", "at the bottom" if header.grid.bottom_up else ""),
    ]
    return [(key, value) for key, value in known if value]


def _axis(axis: Axis) -> dict[str, Any]:
    return {
        "name": axis.name,
        "size": axis.size,
        "step": axis.step,
        "unit": axis.full_unit or None,
        "calendar": axis.calendar or None,
        "coordinates": axis.positions.tolist() if axis.placed else None,
        "labels": list(axis.labels) or None,
        "colours": list(axis.colours) or None,
    }


def _statistics(dataset: Dataset) -> dict[str, Any]:
    invalid = infinite = count = 0
    low, high = math.inf, -math.inf
    sums: list[float] = []
    shrunk_sums: list[float] = []  # of the blocks whose plain sum could overflow
    for block in _blocks(dataset.in_float64()):
        finite = np.isfinite(block)
        if not finite.all():
            holes = int(np.count_nonzero(np.isnan(block)))
            invalid += holes
            infinite += block.size - int(np.count_nonzero(finite)) - holes
            block = block[finite]
        if block.size:
            count += block.size
            low, high = min(low, float(block.min())), max(high, float(block.max()))
            if max(-low, high) < 1e280:
                sums.append(float(block.sum()))
            else:
                shrunk_sums.append(float((block * _SHRINK).sum()))
    figures: dict[str, Any] = {"invalid": invalid, "inf": infinite, "min": None, "max": None, "mean": None}
    if count:
        mean = math.fsum(sums) / count + math.fsum(shrunk_sums) / count / _SHRINK
        figures |= {"min": low, "max": high, "mean": min(max(mean, low), high)}
    return figures


def _blocks(dataset: Dataset) -> Iterator[Floats]:
    """Every value once. A region's layers come together, as files often store them, unless each is a file."""
    header = dataset.header
    width = min(header.width, _BLOCK_VALUES // _BLOCK_ROWS)
    height = _BLOCK_ROWS * max(1, _BLOCK_VALUES // (_BLOCK_ROWS * width * header.channels))
    regions = [
        (slice(top, min(top + height, header.height), 1), slice(left, min(left + width, header.width), 1))
        for top in range(0, header.height, height)
        for left in range(0, header.width, width)
    ]
    layers = range(header.layers)
    if len(dataset.files) >= header.layers:
        return (dataset.read(layer, *region) for layer in layers for region in regions)
    return (dataset.read(layer, *region) for region in regions for layer in layers)
