"""Named arrays with attributes, as NetCDF, HDF5 and Zarr hold them, read by the CF conventions."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, FloatscopeError, Grid, decode_text

from ...data.dataset import unnamed_axes
from ...data.packing import Packing
from ..access.arrays import Sliceable, array_source, unnamed_source
from ..access.limits import check_size
from ..contract import ReadRequest, Selection, StoredRaster
from ..geo.wkt import crs_name, in_metres, is_geographic
from ..units import canonical

_ANCILLARY = re.compile(
    r"(.*[/_])?(bo?u?nds|mask|flags?|weights?|(x|nav_)?(lat(itude)?|long?(itude)?)|[xy]{1,2})", re.I
)
_MAX_LABELS = 10_000


@dataclass(frozen=True)
class Variable:
    array: Sliceable
    attributes: Mapping[str, Any]
    dimensions: Sequence[str] = ()  # one name an axis, or none
    chunks: Sequence[int] | None = None

    def text(self, attribute: str) -> str:
        return as_text(self.attributes.get(attribute, ""))

    def numbers(self, attribute: str) -> NDArray[Any]:
        """An attribute that may be a number, a list of them, or one written out as text."""
        values = np.ravel(self.attributes.get(attribute, ()))
        if values.dtype.kind in "iuf":
            return values
        try:
            return values.astype(float)
        except (TypeError, ValueError):
            return np.empty(0)


# Finds a coordinate or a grid mapping by name.
Lookup = Callable[[str], Variable | None]


def as_text(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    return (decode_text(value) if isinstance(value, bytes) else str(value)).strip()


def is_raster(shape: Sequence[int] | None, dtype: Any) -> bool:
    return bool(shape and len(shape) > 1 and min(shape) > 0 and getattr(dtype, "kind", "O") in "biufc")


def choose_raster(
    request: ReadRequest, shapes: Mapping[str, Sequence[int]], default: str | None = None
) -> Selection:
    """Unless the file or the user names one, the first of the largest that is not a coordinate or a mask."""
    if not shapes:
        raise FloatscopeError("it holds no array of numbers with two or more axes")

    def plausibility(name: str) -> tuple[bool, bool, int]:
        image_like = sorted(shapes[name])[-2] > 4
        return not _ANCILLARY.fullmatch(name), image_like, math.prod(shapes[name])

    aliases = {name: (name.lstrip("/"), f"/{name}", name.rpartition("/")[2]) for name in shapes}
    return request.choose(aliases, default if default in shapes else max(shapes, key=plausibility))


def variable_source(variable: Variable, lookup: Lookup, notes: list[str]) -> StoredRaster:
    shape = variable.array.shape
    check_size(shape)
    names = list(variable.dimensions) or [""] * len(shape)
    coordinates = [
        _coordinate(lookup(name) if name else None, size) for name, size in zip(names, shape, strict=True)
    ]
    stack = [
        _axis(replace(axis, name=name or axis.name), coordinate)
        for axis, name, coordinate in zip(unnamed_axes(shape[:-2]), names, coordinates, strict=False)
    ]
    grid, wkt = Grid(), _wkt(variable, lookup)
    down, across = coordinates[-2:]
    if down and across:
        grid = _grid(down, across, names[-2:], wkt, notes)
    if grid.transform and not wkt and variable.text("grid_mapping") and not grid.geographic:
        notes.append("Its grid mapping has no WKT, so exports carry no CRS.")
    if any(names):
        source = array_source(variable.array, stack=stack, grid=grid, chunks=variable.chunks)
    else:
        source = unnamed_source(variable.array, variable.chunks)
    header = replace(
        source.header, unit=variable.text("units"), native={"wkt": wkt} if wkt and grid.crs else {}
    )
    source = replace(source, header=header, metadata=variable.attributes)
    if source.dtype.kind == "i" and variable.text("_Unsigned").lower() == "true":
        signed, unsigned = source.fetch, np.dtype(f"u{source.dtype.itemsize}")
        source = replace(source, fetch=lambda *region: signed(*region).astype(unsigned), dtype=unsigned)
    packings = (_packing(variable, source.dtype, notes),)
    return replace(
        source, packings=packings, colour=source.colour and replace(source.colour, packings=packings)
    )


def _packing(variable: Variable, dtype: np.dtype[Any], notes: list[str]) -> Packing:
    def stored(*attributes: str) -> list[float]:
        values = [value for name in attributes for value in variable.numbers(name).tolist()]
        wraps = dtype.kind == "u" and variable.array.dtype.kind == "i"
        return [value % 2 ** (8 * dtype.itemsize) if wraps else value for value in values]

    scale = float(next(iter(variable.numbers("scale_factor")), 1))
    offset = float(next(iter(variable.numbers("add_offset")), 0))
    limits = stored("valid_range")
    if len(limits) != 2:
        limits = [*(stored("valid_min") or [-math.inf])[:1], *(stored("valid_max") or [math.inf])[:1]]
    valid = (limits[0], limits[1]) if limits[0] < limits[1] and np.isfinite(limits).any() else None
    in_floats = any(
        variable.numbers(name).dtype.kind == "f"
        for name in ("valid_range", "valid_min", "valid_max")
        if name in variable.attributes
    )
    if valid and in_floats and dtype.kind != "f" and (scale, offset) != (1, 0):
        notes.append("Its valid range is not applied: it does not say whether it is packed.")
        valid = None
    return Packing(tuple(dict.fromkeys(stored("_FillValue", "missing_value"))), scale, offset, valid)


@dataclass(frozen=True)
class _Coordinate:
    values: NDArray[np.float64]
    unit: str
    meaning: str  # its standard name

    @property
    def step(self) -> float:
        return float(self.values[-1] - self.values[0]) / max(1, len(self.values) - 1)

    @property
    def even(self) -> bool:
        """Whether one step puts every value within a quarter of a pixel of where it belongs."""
        straight = np.linspace(self.values[0], self.values[-1], len(self.values))
        return bool(np.abs(self.values - straight).max() < abs(self.step) / 4)

    def compass(self, dimension: str) -> str:
        """Whether it runs "east" or "north" in degrees; nothing if neither."""
        for way, word in (("east", "lon(g|gitude)?"), ("north", "lat(itude)?")):
            named = any(
                re.fullmatch(word, name, re.I) for name in (dimension.rpartition("/")[2], self.meaning)
            )
            if re.fullmatch(rf"deg(rees?)?[_ ]?({way}|{way[0]})", self.unit, re.I) or (
                named and self.unit in ("", "deg")
            ):
                return way
        return ""


def _coordinate(variable: Variable | None, size: int) -> _Coordinate | None:
    if (
        not variable
        or variable.array.shape != (size,)
        or getattr(variable.array.dtype, "kind", "O") not in "iuf"
    ):
        return None
    stored = np.array(variable.array[:])
    values = _packing(variable, stored.dtype, []).unpack(stored, np.dtype(np.float64)).astype(np.float64)
    if not np.isfinite(values).all():
        return None
    return _Coordinate(values, canonical(variable.text("units")), variable.text("standard_name"))


def _axis(axis: Axis, coordinate: _Coordinate | None) -> Axis:
    axis = replace(axis, name=axis.name.rpartition("/")[2])
    if not coordinate:
        return axis
    listed = coordinate.values if axis.size <= _MAX_LABELS else ()
    labels = tuple(f"{value:.10g} {coordinate.unit}".strip() for value in listed)
    step = coordinate.step if coordinate.even else None
    return replace(axis, step=step, unit=coordinate.unit.partition(" since ")[0], labels=labels)


def _wkt(variable: Variable, lookup: Lookup) -> str:
    mapping = lookup(variable.text("grid_mapping").partition(":")[0] or "spatial_ref")
    texts = (each.text(name) for each in (mapping, variable) if each for name in ("crs_wkt", "spatial_ref"))
    said = variable.attributes.get("_CRS")  # GDAL's convention for Zarr
    own = str(said.get("wkt", "")) if isinstance(said, Mapping) else ""
    return next((text for text in (*texts, own) if "[" in text), "")


def _grid(down: _Coordinate, across: _Coordinate, names: Sequence[str], wkt: str, notes: list[str]) -> Grid:
    ways = (down.compass(names[0]), across.compass(names[1]))
    geographic = set(ways) == {"north", "east"} or (bool(wkt) and is_geographic(wkt))
    transposed = ways == ("east", "north") or [name.lower() for name in names] == ["x", "y"]
    if transposed:
        notes.append(f"Its rows run along {names[0]} and its columns along {names[1]}, and are shown so.")
    upwards = down.step > 0 and not transposed
    if not geographic and down.unit != across.unit:  # time against depth has no pixel size
        return Grid(bottom_up=upwards and ways[0] == "north")
    if not (down.even and across.even):
        if min(len(down.values), len(across.values)) > 1:
            notes.append("Its coordinates are unevenly spaced, so it has no pixel size and no transform.")
        return Grid(bottom_up=upwards)
    unit, factor = (
        ("m", 1000) if wkt and across.unit == "km" and "kilomet" not in wkt.lower() else (across.unit, 1)
    )
    if not unit and in_metres(wkt):
        unit = "m"
    first = (factor * across.step, 0, factor * (across.values[0] - across.step / 2))
    second = (0, factor * down.step, factor * (down.values[0] - down.step / 2))
    crs = crs_name(wkt) if wkt else "EPSG:4326" if geographic else None
    return Grid.from_transform((*second, *first) if transposed else (*first, *second), crs, unit, geographic)
