"""NetCDF 3 and 4."""

import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from floatscope.formats.failures import noting_warnings, truncated
from floatscope.formats.source import Request, Source
from floatscope.formats.variables import Variable, choose_raster, is_raster, variable_source

_LIBRARY = threading.RLock()  # netCDF-C is not thread-safe, even across different files


def read(request: Request) -> Source:
    with noting_warnings(request.notes), _LIBRARY:
        file = netCDF4.Dataset(request.path)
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
        if (
            file.data_model.startswith("NETCDF3")
            and (needed := _classic_bytes(file)) > request.path.stat().st_size
        ):
            raise truncated(needed, request.path.stat().st_size)  # the library would read zeros
        chosen = rasters[choice.name]

        def lookup(name: str) -> Variable | None:
            group = chosen.group()
            while group is not None and name not in group.variables:
                group = group.parent
            return None if group is None else _variable(group.variables[name])

        source = variable_source(_variable(chosen), lookup, request.notes)
        return replace(source, choice=choice, metadata={**_attributes(file), **_attributes(chosen)})


def _close(file: Any) -> None:
    with _LIBRARY:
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
        with _LIBRARY:
            return np.asarray(self._variable[key])


def _classic_bytes(file: Any) -> int:
    """The least that a classic file with this header can weigh."""
    count = 8 if file.data_model.endswith("64BIT_DATA") else 4  # bytes that a count takes
    offset = 8 if "64BIT" in file.data_model else 4

    def padded(value: Any) -> int:
        size = len(value) if isinstance(value, str) else np.asarray(value).nbytes
        return count + size + -size % 4

    def attributes(owner: Any) -> int:
        return 4 + count + sum(padded(name) + 4 + padded(value) for name, value in _attributes(owner).items())

    size = 12 + 3 * count + sum(padded(name) + count for name in file.dimensions) + attributes(file)
    for name, variable in file.variables.items():
        size += padded(name) + count * (2 + variable.ndim) + 4 + offset + attributes(variable)
        size += math.prod(variable.shape) * variable.dtype.itemsize
    return int(size)
