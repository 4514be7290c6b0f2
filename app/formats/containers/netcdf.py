"""NetCDF 3 and 4."""

import mmap
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Grid

from ...data.notes import noting_warnings
from ..axis_record import restored
from ..contract import ReadRequest, StoredRaster
from ..failures import not_installed
from ..registry import installed
from . import netcdf_classic
from .netcdf_writing import AXES, BOTTOM_UP, LIBRARY, RECIPE, omissions, write
from .variables import Variable, choose_raster, is_raster, variable_source

__all__ = ["omissions", "read", "recipe", "write"]

_ANY_NAME = os.name != "nt"  # there netCDF-C takes a name to be in the system's code page


def read(request: ReadRequest) -> StoredRaster:
    _check(request)
    with noting_warnings(request.notes), LIBRARY:
        file = _open(request)
        request.resources.callback(_close, file)
        file.set_auto_maskandscale(False)
        rasters = {name: each for name, each in _variables(file) if is_raster(each.shape, each.datatype)}
        coordinates = {
            name for each in rasters.values() for name in str(_attributes(each).get("coordinates")).split()
        }
        proper = {name: each.shape for name, each in rasters.items() if name not in coordinates}
        shapes = {name: each.shape for name, each in rasters.items()}
        choice = choose_raster(
            request, shapes, choose_raster(replace(request, select=None), proper or shapes).name
        )
        chosen = rasters[choice.name]

        def lookup(name: str) -> Variable | None:
            group = chosen.group()
            while group is not None and name not in group.variables:
                group = group.parent
            return None if group is None else _variable(group.variables[name])

        source = variable_source(_variable(chosen), lookup, request.notes)
        said = {**_attributes(file), **_attributes(chosen)}
        header = restored(source.header, str(said.pop(AXES, "")), request.notes)
        if BOTTOM_UP in said:  # an export of what lay on no map, though it may have coordinates
            size, unit = header.grid.pixel_size, header.grid.unit
            header = replace(header, grid=Grid(size, unit, str(said.pop(BOTTOM_UP)) == "1"))
        return replace(source, header=header, choice=choice, metadata=said)


def recipe(path: Path) -> str | None:
    request = ReadRequest(path)
    with request.resources, LIBRARY:
        _check(request)
        file = _open(request)
        request.resources.callback(_close, file)
        return str(_attributes(file).get(RECIPE, ""))


def _open(request: ReadRequest) -> Any:
    if _ANY_NAME or str(request.path).isascii():
        return netCDF4.Dataset(request.path)
    # Windows lets no program shorten a mapped file, so the mapping stays valid.
    with request.path.open("rb") as file:
        mapped = request.resources.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return netCDF4.Dataset("mapped", memory=mapped)


def _check(request: ReadRequest) -> None:
    with request.path.open("rb") as file:
        if file.read(3) == b"CDF":
            netcdf_classic.check_whole(file)
            return
    if not installed("h5py"):
        raise not_installed("checking where a NetCDF 4 file's links lead", "h5py")
    from . import hdf5

    hdf5.check_references(request)


def _close(file: Any) -> None:
    with LIBRARY:
        file.close()


def _variables(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    yield from ((prefix + name, variable) for name, variable in group.variables.items())
    for name, child in group.groups.items():
        yield from _variables(child, f"{prefix}{name}/")


def _attributes(owner: Any) -> dict[str, Any]:
    return {name: owner.getncattr(name) for name in owner.ncattrs()}


def _variable(variable: Any) -> Variable:
    attributes, chunks = _attributes(variable), variable.chunking()
    kind = getattr(variable.datatype, "str", "|O")[1:]
    # What was never written holds the type's default. Bytes have too few values to spare one.
    if kind in netCDF4.default_fillvals and kind[1:] != "1":
        attributes.setdefault("_FillValue", netCDF4.default_fillvals[kind])
    if not isinstance(chunks, list):
        chunks = [1] * variable.ndim
    return Variable(_Locked(variable), attributes, variable.dimensions, chunks)


class _Locked:
    def __init__(self, variable: Any) -> None:
        self._variable = variable
        self.shape: tuple[int, ...] = variable.shape
        self.dtype: np.dtype[Any] = np.dtype(variable.dtype)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        with LIBRARY:
            return np.asarray(self._variable[key])
