"""xarray's DataArray as a dataset. Its attributes are read as a NetCDF variable's are."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import CudaArray, Descriptor, FloatscopeError

from ..data.dataset import Dataset, stand_in
from ..data.packing import Packing, Unpacker, read_only
from ..formats.access.arrays import array_source
from ..formats.containers.variables import Variable, plane_of, variable_source
from ..formats.geo.map_scale import with_scale_error
from ..formats.metadata import as_text, plain
from ..formats.registry import installed
from .gpu_libraries import library_of
from .kinds import NUMPY, Kind
from .relabelling import Labels, relabelled

# xarray does not apply these, and keeps them when it unpacks the values or computes with them.
_STALE = ("valid_range", "valid_min", "valid_max")
_RGBA = ["Red", "Green", "Blue", "Alpha"]


class Labelled(Kind):
    is_calibrated = True

    def __init__(self, array: Any, kind_of: Any) -> None:
        """`kind_of` finds the kind of the array inside."""
        self._array, self._kind_of, self._inner = array, kind_of, NUMPY
        self.is_lazy = array.chunks is not None
        # Asking a file's variable for its `data` would read all of it.
        held = getattr(array.variable, "_in_memory", True) or library_of(array.variable._data) is not None
        self.may_change = held and not self.is_lazy

    def dataset(self, name: str, *, colour: bool, copy: bool) -> Dataset:
        name = name if self._array.name is None else plain(self._array.name, 200)
        notes: list[str] = []
        colour = colour or _is_rgb(self._array)
        array, self._packing, header = _described(self._array, name, colour, notes)
        self._labels = Labels(array, self._array.dims, header)
        if self.may_change:
            self._inner = self._kind_of(array.data)
            dataset = self._inner.dataset(name, colour=colour, copy=copy)
            self.may_change, read = self._inner.may_change, dataset.read
            if self._packing != Packing():
                read = Unpacker.of(
                    lambda *region: read_only(dataset.read(*region)), array.dtype, (self._packing,)
                )
            dtype = read.dtype if isinstance(read, Unpacker) else dataset.header.dtype
        else:
            chunks = [max(sizes) for sizes in array.chunks] if self.is_lazy else None
            fetch = array_source(_Values(array.variable), colour=colour, chunks=chunks).fetch
            read = Unpacker.of(lambda *region: read_only(fetch(*region)), array.dtype, (self._packing,))
            dtype = read.dtype
        return Dataset(
            name,
            replace(header, dtype=dtype),
            read,
            stored_shape=self._array.shape,
            stored_dtype=array.dtype.name,
            nodata=next(map(float, self._packing.missing), None),
            selection="" if self._array.name is None else name,
            metadata=as_text(array.attrs),
            notes=tuple(notes),
        )

    def chunked(self, name: str, *, colour: bool) -> tuple[Dataset, Any]:
        dataset, chunks = self.dataset(name, colour=colour, copy=False), self._labels.array.data
        if self._packing != Packing():
            chunks = chunks.map_blocks(
                _unpacked, self._packing, dataset.header.dtype, dtype=dataset.header.dtype
            )
        return dataset, chunks

    @property
    def gpu(self) -> int | None:
        return self._inner.gpu

    def blank(self, header: Descriptor) -> CudaArray:
        return self._inner.blank(header)

    def from_host(self, values: NDArray[Any]) -> Any:
        return self._inner.from_host(values)

    def dressed(self, values: Any, header: Descriptor, layer: int | None) -> Any:
        return relabelled(self._labels, values, header, layer)


class _Values:
    """Reads only what it is asked for."""

    def __init__(self, variable: Any) -> None:
        self._variable, self.shape, self.dtype = variable, variable.shape, variable.dtype

    def __getitem__(self, key: Any) -> NDArray[Any]:
        return np.asarray(self._variable[key].values)


def _unpacked(block: NDArray[Any], packing: Packing, dtype: np.dtype[Any]) -> NDArray[Any]:
    return packing.unpack(read_only(block), dtype)


def _is_rgb(array: Any) -> bool:
    """Whether its last dimension is labelled as that of a colour result is."""
    labels = array.coords.get(array.dims[-1]) if array.ndim > 2 else None
    names = [] if labels is None or labels.size > len(_RGBA) else labels.values.tolist()
    return names in (_RGBA[:3], _RGBA)


def _described(array: Any, name: str, colour: bool, notes: list[str]) -> tuple[Any, Packing, Descriptor]:
    """With its dimensions in the engine's order: the stack, rows, columns, and any colour."""
    attributes = _attributes(array, notes)
    channels = [dim for dim in array.dims if array.sizes[dim] in (3, 4)] if colour else []
    named = [dim for dim in channels if re.fullmatch("c|channels?|bands?|rgba?|colou?r", str(dim), re.I)]
    last: list[Hashable] = (named or channels)[-1:]
    dims = [dim for dim in array.dims if dim not in last]
    like = stand_in(tuple(array.sizes[dim] for dim in (*dims, *last)), array.dtype, name=name, colour=colour)
    if len(set(map(str, array.dims))) < array.ndim:
        raise FloatscopeError(f"{name} has two dimensions of one name: {array.dims}.")
    coordinates = {str(key): one for key, one in array.coords.items() if one.ndim < 2}

    def lookup(key: str) -> Variable | None:
        found = coordinates.get(key)
        return None if found is None else Variable(np.asarray(found.values), found.attrs)

    def variable(order: list[Hashable]) -> Variable:
        zeros = np.broadcast_to(np.zeros((), array.dtype), [array.sizes[dim] for dim in order])
        return Variable(zeros, attributes, [str(dim) for dim in order])

    plane = [dims[number] for number in plane_of(variable(dims), lookup)]
    dims = [*(dim for dim in dims if dim not in plane), *plane]
    source = variable_source(variable(dims), lookup, notes)
    packing = source.packings[0]
    packing = replace(packing, missing=tuple(value for value in packing.missing if value == value))
    header = replace(source.header, channels=like.header.channels)
    return array.transpose(*dims, *last), packing, with_scale_error(header)


def _attributes(array: Any, notes: list[str]) -> dict[str, Any]:
    """As CF has them. rioxarray, odc-geo and stackstac each keep the CRS and no-data elsewhere."""
    attributes = {key: value for key, value in array.attrs.items() if key not in _STALE}
    if "nodata" in attributes:
        attributes.setdefault("missing_value", attributes["nodata"])
    said = attributes.pop("grid_mapping", None) or array.encoding.get("grid_mapping", "")
    signs = {"crs_wkt", "spatial_ref", "grid_mapping_name"}
    mappings = [str(key) for key, one in array.coords.items() if signs & one.attrs.keys()]
    crs = str(attributes.get("crs", ""))
    if mappings:
        attributes["grid_mapping"] = said if said in mappings else mappings[0]
    elif "[" in crs:
        attributes["crs_wkt"] = crs
    elif code := re.fullmatch(r"(?:\+init=)?(?:epsg:)?(\d{4,6})", crs, re.IGNORECASE):
        attributes["crs_wkt"] = _wkt(f"EPSG:{code[1]}", notes)
    return attributes


def _wkt(code: str, notes: list[str]) -> str:
    if not installed("rasterio"):
        notes.append(f"Its CRS, {code}, is understood only after `pip install rasterio`.")
        return ""
    from ..formats.geo import gdal

    try:
        return gdal.wkt_of(gdal.parse_crs(code))
    except ValueError:  # which CRSError is
        notes.append(f"Its CRS, {code}, is unknown.")
        return ""
