"""Writes NetCDF 4 by the CF conventions: one variable, with a coordinate for each of its dimensions."""

import re
import threading
from collections.abc import Container
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from floatscope.gl import Axis, Descriptor

from ...data import coordinates
from ..access.bands import Bands, as_planes
from ..axis_record import record
from ..captions import VARIABLE, image_name, printable
from ..geo.crs import is_rotated_pole
from ..integers import INTEGERS, Integers
from ..registry import installed
from .dimensions import UNEVEN, Coordinate

LIBRARY = threading.RLock()  # netCDF-C is not thread-safe, even across different files
RECIPE, AXES, BOTTOM_UP = "floatscope_recipe", "floatscope_axes", "floatscope_bottom_up"

_MAPPING = "spatial_ref"
_Said = dict[str, Any]


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """The library is free between bands, since making one may read another NetCDF file."""
    samples, planes = header.channels, as_planes(header.unfolded() if not header.channel_names else header)
    system = coordinates.world(header)
    with LIBRARY:
        file = netCDF4.Dataset(path, "w", format="NETCDF4")
    try:
        with LIBRARY:
            variable, spread = _laid_out(file, planes, system, recipe)
        done = 0
        for band in bands:
            (layer, top), done = divmod(done, header.height), done + len(band)
            rows = slice(top, top + len(band))
            with LIBRARY:
                for channel in range(samples):
                    place = np.unravel_index(layer * samples + channel, planes.shape[:-2] or (1,))
                    variable[*place[: len(planes.stack)], rows] = band[..., channel]
                if system and spread and not layer:
                    pixels = np.meshgrid(np.arange(header.width), np.arange(rows.start, rows.stop))
                    spread[0][rows], spread[1][rows] = system.places(*pixels)
    finally:
        with LIBRARY:
            file.close()


def omissions(header: Descriptor) -> list[str]:
    notes = []
    if header.grid.transform and header.grid.crs and not _wkt(header) and header.grid.crs != "EPSG:4326":
        notes.append("It has only the name of its CRS. For the definition, run `pip install rasterio`.")
    if header.dtype == np.uint16 and header.native.get(INTEGERS, Integers(0, False)).spare is None:
        notes.append("It has every value of uint16, and NetCDF's readers take 65535 for no data.")
    return notes


def _laid_out(
    file: Any, header: Descriptor, system: coordinates.System | None, recipe: str
) -> tuple[Any, list[Any]]:
    """The variable, and the coordinates that vary over both rows and columns, still to be filled."""
    file.setncatts(_given({"Conventions": "CF-1.8", "source": "Floatscope", RECIPE: recipe}))
    said: _Said = {"units": header.unit, "long_name": image_name(header), AXES: record(header)}
    plane, spread = _plane(file, header, system)
    said["coordinates"] = " ".join(one.name for one in spread)
    if header.grid.transform and header.grid.crs:
        _mapping(file, header)
        said["grid_mapping"] = _MAPPING
    if not header.grid.transform:
        said[BOTTOM_UP] = np.int8(header.grid.bottom_up)
    stack = [_stack_dimension(file, axis) for axis in header.stack]
    wanted = image_name(header) or header.native.get(VARIABLE) or "data"
    name = _free(wanted, {*file.variables, *file.dimensions})
    variable = file.createVariable(name, header.dtype, (*stack, *plane), fill_value=_fill(header))
    variable.set_auto_maskandscale(False)
    variable.setncatts(_given(said))
    return variable, spread


def _fill(header: Descriptor) -> Any:
    """Without one, readers take a default for no data, except in bytes."""
    if not (integers := header.native.get(INTEGERS)):
        return np.nan
    # A declared one makes xarray read floats, so it is left out where the default does no harm.
    harmless = header.dtype.itemsize == 1 or integers.spare == netCDF4.default_fillvals[header.dtype.str[1:]]
    return False if integers.spare is None or (harmless and not integers.holes) else integers.spare


def _plane(
    file: Any, header: Descriptor, system: coordinates.System | None
) -> tuple[tuple[str, str], list[Any]]:
    """The dimensions of rows and columns, and the variables for coordinates that vary along both."""
    columns, rows = np.arange(header.width), np.arange(header.height)
    upright = isinstance(system, coordinates.Plane) and not (system.affine.b or system.affine.d)
    described = _described(header, system)
    along: list[Any] = [None, None]
    if system and upright:
        along = [system.places(columns, 0 * columns)[0], system.places(0 * rows, rows)[1]]
    elif not system and UNEVEN in header.native and not (header.to_base.b or header.to_base.d):
        centres = header.to_base(columns + 0.5, 0.0)[0], header.to_base(0.0, rows + 0.5)[1]
        own: tuple[Coordinate, Coordinate] = header.native[UNEVEN]
        along = [one.at(places - 0.5) for one, places in zip(own, centres, strict=True)]
        described = [(name, one.attributes) for name, one in zip("xy", own, strict=True)]
    names = [name for name, _ in described] if along[0] is not None else ["x", "y"]
    for name, size, values, (_, said) in zip(names, (len(columns), len(rows)), along, described, strict=True):
        file.createDimension(name, size)
        if values is not None:
            _coordinate(file, name, (name,), said)[:] = values
    if not system or upright:
        return (names[1], names[0]), []
    own_names = {"x": "xc", "y": "yc"}  # the dimensions have the plain ones
    return ("y", "x"), [
        _coordinate(file, own_names.get(name, name), ("y", "x"), {**said, "axis": ""})
        for name, said in described
    ]


def _described(header: Descriptor, system: coordinates.System | None) -> list[tuple[str, _Said]]:
    """The name and the attributes of x, and of y."""
    grid = header.grid
    if isinstance(system, coordinates.Sky):
        return [(name.lower(), {"units": "degrees", "long_name": name}) for name in system.names]
    if isinstance(system, coordinates.Globe) and grid.crs and not is_rotated_pole(header):
        return [
            ("lon", {"units": "degrees_east", "standard_name": "longitude", "axis": "X"}),
            ("lat", {"units": "degrees_north", "standard_name": "latitude", "axis": "Y"}),
        ]
    meanings = [f"projection_{name}_coordinate" if grid.crs else "" for name in "xy"]
    unit = system.unit if system else ""
    if grid.geographic:
        meanings, unit = ["grid_longitude", "grid_latitude"], "degrees"
    return [
        (name, {"units": unit, "standard_name": meaning, "axis": name.upper()})
        for name, meaning in zip("xy", meanings, strict=True)
    ]


def _mapping(file: Any, header: Descriptor) -> None:
    """As GDAL and rioxarray write it."""
    a, b, c, d, e, f = header.grid.transform or ()
    text = _wkt(header)
    said = {"crs_wkt": text, "spatial_ref": text, "GeoTransform": " ".join(map(repr, (c, a, b, f, d, e)))}
    if header.grid.crs == "EPSG:4326":
        said["grid_mapping_name"] = "latitude_longitude"
    said["long_name"] = header.grid.crs or ""
    file.createVariable(_MAPPING, "i4").setncatts(_given(said))


def _wkt(header: Descriptor) -> str:
    text: str = header.native.get("wkt") or header.grid.crs or ""
    if "[" in text:
        return text
    if not (installed("rasterio") and re.fullmatch(r"EPSG:\d+|\+.*", text)):
        return ""
    from ..geo import gdal

    return gdal.wkt_of(gdal.parse_crs(text))


def _stack_dimension(file: Any, axis: Axis) -> str:
    name = _free(axis.name, {*file.dimensions, *file.variables})
    file.createDimension(name, axis.size)
    if axis.placed:
        said = {"units": axis.full_unit, "calendar": axis.calendar}
        _coordinate(file, name, (name,), said)[:] = axis.positions
    if axis.labels and not axis.epoch:
        own = _free(f"{name}_name", file.variables) if axis.placed else name
        file.createVariable(own, str, (name,))[:] = np.array(list(map(printable, axis.labels)), object)
    return name


def _coordinate(file: Any, name: str, dimensions: tuple[str, ...], said: _Said) -> Any:
    variable = file.createVariable(name, "f8", dimensions, fill_value=False)
    variable.setncatts(_given(said))
    return variable


def _free(name: str, taken: Container[str]) -> str:
    """One that NetCDF allows."""
    name = re.sub(r"\W", "_", name)[:60]
    while not name or name in taken:
        name += "_"
    return name


def _given(said: _Said) -> _Said:
    return {name: value for name, value in said.items() if not isinstance(value, str) or value}
