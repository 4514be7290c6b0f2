"""Named arrays with attributes, as NetCDF, HDF5 and Zarr hold them, read by the CF conventions."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Descriptor, FloatscopeError, Grid, decode_text

from ...data.dataset import unnamed_axes
from ...data.packing import Packing
from ..access.arrays import Sliceable, unnamed_source
from ..access.limits import check_size
from ..access.reordered import reordered_source
from ..contract import ReadRequest, Selection, StoredRaster
from ..geo import cf
from ..units import METRES, canonical, in_unit
from .dimensions import UNEVEN, Coordinate, image_plane, stack_axis

_ANCILLARY = re.compile(
    r"(.*[/_])?(bo?u?nds|mask|flags?|weights?|(x|nav_)?(lat(itude)?|long?(itude)?)|[xy]{1,2})", re.I
)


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


def plane_of(variable: Variable, lookup: Lookup) -> tuple[int, int]:
    """Which of its axes are rows and columns."""
    return image_plane(*_dimensions(variable, lookup)[2:])


def _dimensions(
    variable: Variable, lookup: Lookup
) -> tuple[list[str], list[Variable | None], list[Axis], list[Coordinate | None]]:
    shape = variable.array.shape
    names = list(variable.dimensions) or [""] * len(shape)
    found = [lookup(name) if name else None for name in names]
    coordinates = [_coordinate(one, size) for one, size in zip(found, shape, strict=True)]
    axes = [Axis(name.rpartition("/")[2], size) for name, size in zip(names, shape, strict=True)]
    return names, found, axes, coordinates


def variable_source(variable: Variable, lookup: Lookup, notes: list[str]) -> StoredRaster:
    shape = variable.array.shape
    check_size(shape)
    names, found, axes, coordinates = _dimensions(variable, lookup)
    rows, columns = plane = image_plane(axes, coordinates)
    stacked = [number for number in range(len(shape)) if number not in plane]
    for number, unnamed in zip(stacked, unnamed_axes([shape[number] for number in stacked]), strict=True):
        axis = Axis(
            axes[number].name or unnamed.name, unnamed.size, labels=_labels(found[number], unnamed.size)
        )
        axes[number] = stack_axis(axis, coordinates[number], notes)
    grid = Grid()
    down, across = coordinates[rows], coordinates[columns]
    if down and across:
        grid = _grid(down, across, (names[rows], names[columns]), notes)
    if any(names):
        source = reordered_source(variable.array, axes, plane, grid, variable.chunks)
    else:
        source = unnamed_source(variable.array, variable.chunks)
    header = _mapped(replace(source.header, unit=variable.text("units")), variable, lookup, notes)
    if down and across and not header.grid.transform:
        header = replace(header, native={**header.native, UNEVEN: (across, down)})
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


def _coordinate(variable: Variable | None, size: int) -> Coordinate | None:
    """One value more than `size` gives the edges of bins, as in NeXus."""
    if not variable or variable.array.shape not in ((size,), (size + 1,)):
        return None
    kind, unit = getattr(variable.array.dtype, "kind", "O"), canonical(variable.text("units"))
    if kind not in "iufM":
        return None
    stored, calendar = np.array(variable.array[:]), variable.text("calendar")
    if kind == "M":
        values = (stored - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        unit, calendar = "seconds since 1970-01-01", "proleptic_gregorian"
    else:
        values = _packing(variable, stored.dtype, []).unpack(stored, np.dtype(np.float64)).astype(np.float64)
    if not np.isfinite(values).all():
        return None
    centres = values if len(values) == size else values[:-1] / 2 + values[1:] / 2
    return Coordinate(centres, unit, variable.text("standard_name"), variable.text("axis"), calendar)


def _labels(variable: Variable | None, size: int) -> tuple[str, ...]:
    """Of a coordinate that holds names: strings, or in NetCDF 3 rows of characters."""
    if not variable or variable.array.shape[:1] != (size,) or variable.array.dtype.kind not in "OSUT":
        return ()
    names = np.asarray(variable.array[:])
    if names.ndim == 2 and names.dtype == "S1":
        return tuple(as_text(b"".join(row)) for row in names)
    return tuple(map(as_text, names)) if names.ndim == 1 else ()


def _mapped(header: Descriptor, variable: Variable, lookup: Lookup, notes: list[str]) -> Descriptor:
    mapping = lookup(variable.text("grid_mapping").partition(":")[0] or "spatial_ref")
    texts = (each.text(name) for each in (mapping, variable) if each for name in ("crs_wkt", "spatial_ref"))
    said = variable.attributes.get("_CRS")  # GDAL's convention for Zarr
    own = str(said.get("wkt", "")) if isinstance(said, Mapping) else ""
    wkt = next((text for text in (*texts, own) if "[" in text), "")
    absent = Variable(np.empty(0), {}) if variable.text("grid_mapping") else None
    return cf.mapped(header, wkt, mapping or absent, notes)


def _grid(down: Coordinate, across: Coordinate, names: Sequence[str], notes: list[str]) -> Grid:
    ways = (down.compass(names[0]), across.compass(names[1]))
    geographic = set(ways) == {"north", "east"}
    upwards = down.step > 0
    if down.unit in METRES and across.unit in METRES:
        down = replace(down, values=down.values * in_unit(1, down.unit, across.unit), unit=across.unit)
    if not geographic and down.unit != across.unit:  # time against depth has no pixel size
        return Grid(bottom_up=upwards and ways[0] == "north")
    if not (down.even and across.even):
        if min(len(down.values), len(across.values)) > 1:
            notes.append("Its coordinates are unevenly spaced, so it has no pixel size and no transform.")
        return Grid(bottom_up=upwards)
    first = (across.step, 0, across.values[0] - across.step / 2)
    second = (0, down.step, down.values[0] - down.step / 2)
    rotated = {down.meaning, across.meaning} == {"grid_latitude", "grid_longitude"}
    crs = "EPSG:4326" if geographic and not rotated else None
    return Grid.from_transform((*first, *second), crs, across.unit, geographic or rotated)
