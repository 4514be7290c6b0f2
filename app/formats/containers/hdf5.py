"""HDF5 and NeXus. Links and virtual datasets may lead to other files, if those are local."""

import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from floatscope.gl import Axis, Descriptor, FloatscopeError, Grid

from ..access.arrays import array_source
from ..access.bands import Bands, as_planes, write_flat, write_planes
from ..access.limits import local_file
from ..access.resources import Resources
from ..axis_record import record, restored
from ..captions import image_name, printable
from ..contract import ReadRequest, StoredRaster
from ..failures import not_installed
from ..geo import epsg
from ..geo.crs import from_wkt
from ..integers import nodata_of
from ..registry import installed
from .variables import Variable, as_text, choose_raster, is_raster, variable_source

_RECIPE, _AXES = "floatscope_recipe", "floatscope_axes"
_BOOKKEEPING = {
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "DIMENSION_LABELS",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
}
_MAX_LINKS = 16


def read(request: ReadRequest) -> StoredRaster:
    file = request.resources.enter_context(h5py.File(request.path, "r", locking=False))
    datasets = dict(_datasets(file, "", set(), request))
    shapes = {name: each.shape for name, each in datasets.items() if is_raster(each.shape, each.dtype)}
    if not shapes and request.notes:
        raise FloatscopeError(request.notes[0])
    signals = [name for name in shapes if _is_signal(file, name, datasets[name])]
    preferred = _default_group(file)
    choice = choose_raster(
        request, shapes, min(signals, key=lambda name: not name.startswith(preferred), default=None)
    )
    dataset, group = datasets[choice.name], choice.name.rpartition("/")[0]
    _check_storage(dataset, request, _MAX_LINKS)

    def lookup(name: str) -> Variable | None:
        found = datasets.get(f"{group}/{name}", datasets.get(name, datasets.get(f"/{name}")))
        if found is None:
            return None
        _check_storage(found, request, _MAX_LINKS)
        return Variable(found, _attributes(found))

    if dataset.chunks:
        _check_filters(dataset)
    nexus = _nexus_axes(file[group or "/"], dataset)
    scales = [axis[0].name if len(axis) else axis.label for axis in dataset.dims]
    variable = Variable(dataset, _attributes(dataset), nexus or scales, dataset.chunks or (1,) * dataset.ndim)
    source = variable_source(variable, lookup, request.notes)
    if not source.header.grid.crs:  # an instrument's axes give a pixel size, but no place and no way up
        grid = Grid(source.header.grid.pixel_size, source.header.grid.unit)
        source = replace(source, header=replace(source.header, grid=grid))
    if variable.text("INTERLACE_MODE") == "INTERLACE_PIXEL" and dataset.shape[-1] in (3, 4):
        colour = array_source(dataset, colour=True, chunks=variable.chunks)
        stack = tuple(
            replace(axis, name=name or axis.name)
            for axis, name in zip(colour.header.stack, scales, strict=False)
        )
        source = replace(colour, header=replace(colour.header, stack=stack), packings=source.packings)
    if not source.packings[0].missing:
        _note_fill_value(dataset, request.notes)
    header = restored(_calibrated(source.header, variable), variable.text(_AXES), request.notes)
    return replace(
        source, header=header, choice=choice, metadata={**_attributes(file), **variable.attributes}
    )


def check_references(request: ReadRequest) -> None:
    """Refuses a file that leads to a missing or remote one, for a library that would follow every link."""
    with Resources() as opened:
        own = replace(request, resources=opened)
        file = opened.enter_context(h5py.File(request.path, "r", locking=False))
        for _, dataset in _datasets(file, "", set(), own, strict=True):
            _check_storage(dataset, own, _MAX_LINKS)


def _datasets(
    group: Any, prefix: str, ancestors: set[Any], request: ReadRequest, *, strict: bool = False
) -> Iterator[tuple[str, Any]]:
    """Every dataset under `group`, by each of its paths. Unless `strict`, a bad link is only noted."""
    ancestors = ancestors | {group.id}
    for name in group:
        try:
            member = _follow(group, name, request, _MAX_LINKS)
        except FloatscopeError as error:
            if strict or (as_text(group.attrs.get("signal")) == name and not request.select):
                raise  # rather than open some other dataset in its place
            request.notes.append(f"{prefix}/{name} is left out: {error}.")
            continue
        if isinstance(member, h5py.Dataset):
            yield f"{prefix}/{name}", member
        elif isinstance(member, h5py.Group) and member.id not in ancestors:
            yield from _datasets(member, f"{prefix}/{name}", ancestors, request, strict=strict)


def _follow(group: Any, path: str, request: ReadRequest, links_left: int) -> Any:
    """Resolves `path` a link at a time, so that HDF5 itself never opens a file that has not been checked."""
    member = group.file["/"] if path.startswith("/") else group
    for name in (name for name in path.split("/") if name not in ("", ".")):
        link = member.get(name, getlink=True) if isinstance(member, h5py.Group) and links_left else None
        if isinstance(link, h5py.ExternalLink):
            member = _follow(_open_other(member, link.filename, request), link.path, request, links_left - 1)
        elif isinstance(link, h5py.SoftLink):
            member = _follow(member, link.path, request, links_left - 1)
        elif link is None:
            raise FloatscopeError(f"it links to '{path}', which is missing")
        else:
            member = member[name]
    return member


def _open_other(member: Any, name: str, request: ReadRequest) -> Any:
    if name == ".":
        return member.file
    path = local_file(name, Path(member.file.filename).parent)
    request.files.append(path)
    return request.resources.enter_context(h5py.File(path, "r", locking=False))


def _check_storage(dataset: Any, request: ReadRequest, links_left: int) -> None:
    """Checks the other files that hold a dataset's values. HDF5 would quietly fill in for a missing one."""
    for name, _, _ in dataset.external or ():
        request.files.append(local_file(name, Path.cwd()))  # where HDF5 looks for raw storage
    sources = (
        {(each.file_name, each.dset_name) for each in dataset.virtual_sources()} if dataset.is_virtual else ()
    )
    for file_name, name in sorted(sources):
        source = _follow(_open_other(dataset, file_name, request), name, request, links_left)
        _check_storage(source, request, links_left - 1)


def _check_filters(dataset: Any) -> None:
    """Loads the compression plug-ins that detectors use, if the dataset needs one."""
    settings = dataset.id.get_create_plist()
    filters = [settings.get_filter(i)[0] for i in range(settings.get_nfilters())]
    if not all(map(h5py.h5z.filter_avail, filters)):
        if not installed("hdf5plugin"):
            raise not_installed("its compression", "hdf5plugin")
        importlib.import_module("hdf5plugin")


def _note_fill_value(dataset: Any, notes: list[str]) -> None:
    """HDF5 defines it only as what unwritten elements hold. It may be real, as a gain of 1 is."""
    fill = dataset.fillvalue
    if dataset.dtype.kind in "iuf" and fill != 0 and np.isfinite(fill):
        notes.append(f"Unwritten pixels hold its fill value, which is no data only with --nodata {fill}.")


def _attributes(owner: Any) -> dict[str, Any]:
    found = {}
    for name in owner.attrs:
        with suppress(OSError, TypeError):  # a type that NumPy lacks
            if name not in _BOOKKEEPING and not isinstance(value := owner.attrs[name], h5py.Empty):
                found[name] = value
    return found


def _is_signal(file: Any, name: str, dataset: Any) -> bool:
    """Whether NeXus, in its present or its older convention, marks the dataset as the one to plot."""
    group, _, last = name.rpartition("/")
    return (
        as_text(file[group or "/"].attrs.get("signal")) == last or as_text(dataset.attrs.get("signal")) == "1"
    )


def _default_group(file: Any) -> str:
    path, group = "/", file
    for _ in range(_MAX_LINKS):
        name = as_text(group.attrs.get("default", ""))
        if not name or "/" in name or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            break
        path, group = f"{path}{name}/", group[name]
    return path


def _nexus_axes(group: Any, dataset: Any) -> list[str]:
    listed = np.ravel(group.attrs.get("axes", dataset.attrs.get("axes", ())))
    names = [name.strip(". ") for entry in listed for name in re.split("[:,]", as_text(entry))]
    if len(names) == dataset.ndim:
        return names
    places = {name: np.ravel(group.attrs.get(f"{name}_indices", ())).tolist() for name in names}
    by_place = {place[0]: name for name, place in places.items() if len(place) == 1}
    return [by_place.get(number, "") for number in range(dataset.ndim)] if by_place else []


def _calibrated(header: Descriptor, variable: Variable) -> Descriptor:
    """With the attributes that an export writes, or Fiji's `element_size_um`."""
    grid, stack = header.grid, header.stack
    size, transform, steps = (
        variable.numbers(name).tolist() for name in ("pixel_size", "transform", "element_size_um")
    )
    crs = variable.text("crs") or None
    if len(transform) == 6 and "pixel_unit" in variable.attributes:
        grid = Grid.from_transform(
            transform, crs, variable.text("pixel_unit"), variable.text("pixel_unit") == "deg"
        )
        if crs:
            grid = _on_the_map(grid, variable.text("crs_wkt") or crs, size)
    if len(size) == 2 and all(0 < side < np.inf for side in size):
        grid = replace(grid, pixel_size=(size[0], size[1]), unit=variable.text("pixel_unit"))
    elif len(steps) in (2, 3) and all(0 < step < np.inf for step in steps):
        grid = Grid((steps[-1], steps[-2]), "µm")
        stack = (Axis("z", stack[0].size, steps[0], "µm"),) if len(steps) == 3 and len(stack) == 1 else stack
    if len(strides := variable.numbers("axis_steps").tolist()) == len(stack) > 0:
        units = map(as_text, np.ravel(variable.attributes.get("axis_units", [""] * len(stack))))
        stack = tuple(
            replace(axis, step=step or None, unit=unit)
            for axis, step, unit in zip(stack, strides, units, strict=True)
        )
    grid = replace(grid, bottom_up=grid.bottom_up or bool(variable.numbers("bottom_up").any()))
    wkt = {"wkt": variable.text("crs_wkt")} if variable.text("crs_wkt") else header.native
    return replace(header, grid=grid, stack=stack, native=wkt, unit=variable.text("units"))


def _on_the_map(grid: Grid, text: str, size: list[float]) -> Grid:
    """With what its CRS, given as WKT or by name, says about lengths."""
    code = re.fullmatch(r"EPSG:(\d{1,6})", text)
    crs = from_wkt(text) if "[" in text else epsg.projected(int(code[1])) if code else None
    if crs and crs.unit and grid.transform and not (code and grid.geographic):
        grid = crs._replace(name=grid.crs).grid(grid.transform)
    given = len(size) == 2 and all(0 < side < np.inf for side in size) and tuple(size) != grid.pixel_size
    return grid.resized(size) if given else grid


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    """One contiguous dataset, /data, which NeXus viewers plot by default."""
    header, grid = as_planes(header), header.grid
    said = {
        "units": header.unit,
        "long_name": image_name(header),
        "pixel_size": grid.pixel_size,
        "transform": grid.transform,
        "crs": grid.crs,
        "crs_wkt": header.native.get("wkt"),
        "bottom_up": int(grid.bottom_up),
    }
    said = {name: value for name, value in said.items() if value}
    if (nodata := nodata_of(header)) is not None:
        said["_FillValue"] = header.dtype.type(nodata)
    if grid.pixel_size:
        said["pixel_unit"] = grid.unit
    if any(axis.step for axis in header.stack):
        said |= {
            "axis_steps": [axis.step or 0.0 for axis in header.stack],
            "axis_units": [axis.unit for axis in header.stack],
        }
    if axes := record(header):
        said[_AXES] = axes
    if header.channels > 1:
        said["INTERLACE_MODE"] = np.bytes_("INTERLACE_PIXEL")
    # HDF5 recovers badly from a full disk, so it only lays the file out, and the values are filled in after.
    with path.open("rb+") as stream:
        with h5py.File(stream, "w") as file:
            settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            settings.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            settings.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
            dataset = file.create_dataset("data", header.shape, header.dtype, dcpl=settings)
            dataset.attrs.update(said)
            for dimension, axis in zip(dataset.dims, header.stack, strict=False):
                dimension.label = axis.name
                _attach_scales(file, dimension, axis)
            file.attrs.update({"NX_class": "NXdata", "signal": "data", _RECIPE: recipe})
            offset = dataset.id.get_offset()
        stream.seek(offset)
        if header.channels > 1:
            write_flat(stream, bands, header.dtype)
        else:
            write_planes(stream, bands, header.height, header.dtype)


def _attach_scales(file: Any, dimension: Any, axis: Axis) -> None:
    """An axis's coordinates and its names, as dimension scales beside /data."""

    def attach(name: str, values: Any) -> Any:
        name = re.sub(r"[/.\0]", "_", name)
        while name in file:
            name += "_"
        scale = file.create_dataset(name, data=values)
        scale.make_scale(axis.name)
        dimension.attach_scale(scale)
        return scale

    if axis.placed:
        said = {"units": axis.full_unit, "calendar": axis.calendar}
        attach(axis.name, axis.positions).attrs.update({key: text for key, text in said.items() if text})
    if axis.labels and not axis.epoch:
        names = list(map(printable, axis.labels))
        attach(f"{axis.name}_names" if axis.placed else axis.name, np.array(names, h5py.string_dtype()))


def recipe(path: Path) -> str | None:
    with h5py.File(path, "r", locking=False) as file:
        return str(file.attrs.get(_RECIPE, ""))
