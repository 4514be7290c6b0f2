"""Zarr 2 and 3 in a local folder, with xarray's and OME's conventions."""

import base64
import struct
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import zarr
from zarr.storage import LocalStore

from ...data.notes import noting_warnings
from ..access.versions import Versions, check_untouched, outlast
from ..contract import ReadRequest, StoredRaster
from ..failures import pickled
from . import ome_zarr
from .variables import Variable, choose_raster, is_raster, variable_source


class _Store(LocalStore):
    """Refuses a chunk that was written or removed after the store was opened. Zarr would fill in for it."""

    def __init__(self, root: Path, *, read_only: bool) -> None:
        super().__init__(root, read_only=read_only)
        self._opened, self._folder = time.time_ns(), Versions([root])
        outlast(self._opened)

    async def get(self, key: str, *arguments: Any, **options: Any) -> Any:
        found = await super().get(key, *arguments, **options)
        self._folder.check(self.root)
        check_untouched(self.root / key, self.root, self._opened)
        return found


def read(request: ReadRequest) -> StoredRaster:
    folder = request.path if request.path.is_dir() else request.path.parent
    request.files.append(folder)
    with noting_warnings():  # about stray files, and codecs outside the specification
        store = _Store(folder, read_only=True)
        root: Any = zarr.open(store, mode="r")
        if isinstance(root, zarr.Array):
            beside = folder.with_name(".zattrs")
            level = beside.is_file() and b'"multiscales"' in beside.read_bytes()
            return variable_source(_variable(root, level=level), lambda _: None, request.notes)
        root = zarr.open_group(store, mode="r", use_consolidated=False)
        nodes: dict[str, Any] = {
            "": root,
            **dict(sorted(root.members(max_depth=None), key=lambda item: item[0])),
        }
    arrays = {name: node for name, node in nodes.items() if isinstance(node, zarr.Array)}

    # The levels of a pyramid are one image, which goes by the name of the largest.
    pyramids: dict[str, tuple[list[str], Mapping[str, Any], Mapping[str, Any]]] = {}
    for name, node in nodes.items():
        said: Mapping[str, Any] = node.attrs.get("ome", node.attrs)
        for pyramid in said.get("multiscales", ()):
            levels = [f"{name}/{level['path']}".lstrip("/") for level in pyramid.get("datasets", ())]
            if levels and levels[0] in arrays:
                pyramids[levels[0]] = [level for level in levels[1:] if level in arrays], pyramid, said
    reduced = {level for levels, _, _ in pyramids.values() for level in levels}
    shapes = {
        name: each.shape
        for name, each in arrays.items()
        if is_raster(each.shape, each.dtype) and name not in reduced
    }
    choice = choose_raster(request, shapes, next(iter(pyramids), None))

    def lookup(name: str) -> Variable | None:
        found = arrays.get(f"{choice.name.rpartition('/')[0]}/{name}", arrays.get(name))
        return None if found is None else _variable(found)

    if choice.name in pyramids:
        levels, pyramid, said = pyramids[choice.name]
        source = ome_zarr.pyramid_source(
            [_variable(arrays[name], level=True) for name in (choice.name, *levels)],
            pyramid,
            said,
            request.notes,
        )
    else:
        source = variable_source(_variable(arrays[choice.name]), lookup, request.notes)
    return replace(source, choice=choice, metadata={**root.attrs, **source.metadata})


def _variable(array: Any, *, level: bool = False) -> Variable:
    """A `level` of an OME pyramid may name its axes as xarray does, but its fill value of 0 is no hole."""
    layout = array.metadata.to_dict()
    if "pickle" in repr([layout.get(key) for key in ("filters", "compressor", "codecs")]).lower():
        raise pickled()
    attributes = dict(array.attrs)
    unwritten = array.metadata.fill_value
    if "_ARRAY_DIMENSIONS" in attributes and unwritten is not None and (unwritten != 0 or not level):
        attributes.setdefault("_FillValue", unwritten)  # xarray, in Zarr 2
    if isinstance(fill := attributes.get("_FillValue"), str) and len(fill) == 12 and fill.endswith("="):
        attributes["_FillValue"] = struct.unpack("<d", base64.b64decode(fill))[0]  # xarray, in Zarr 3
    names = attributes.pop("_ARRAY_DIMENSIONS", None) or layout.get("dimension_names") or ()
    # Each read has a high fixed cost, so small chunks are read many rows at a time.
    chunks = [*array.chunks[:-2], *(max(size, 64) // size * size for size in array.chunks[-2:])]
    return Variable(array, attributes, [name or "" for name in names], chunks)
