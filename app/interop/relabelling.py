"""A result as a DataArray, with the coordinates that its pixels and layers have in the one it came from."""

import sys
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import RESLICED, Affine, Axis, Descriptor

# Attributes about how the values were stored, about their kind, and about where the pixels lay.
_OF_STORAGE = {
    *("_FillValue", "missing_value", "nodata", "nodatavals", "scale_factor", "add_offset", "_Unsigned"),
    *("valid_range", "valid_min", "valid_max", "actual_range", "units"),
}
_OF_QUANTITY = {"standard_name", "long_name", "scales", "offsets"}
_OF_GRID = {"transform", "res", "resolution"}


class Labels(NamedTuple):
    array: Any  # with its dimensions in the engine's order
    order: tuple[Hashable, ...]  # in which the user has them
    header: Descriptor


class _Run(NamedTuple):
    """An axis of the result, as places along one of the array's dimensions. Its elements lie at 0, 1, ..."""

    dim: Hashable
    places: NDArray[np.float64] | None  # None where it has none there

    def at(self, places: Any) -> "_Run":
        return self._replace(places=None if self.places is None else _between(self.places, places))


def relabelled(labels: Labels, values: Any, header: Descriptor, layer: int | None) -> Any:
    """`header` is of all layers, and `values` of that one, unless it is None."""
    xarray, given = sys.modules["xarray"], labels.array
    runs = _runs(labels, header)
    made: dict[Hashable, Any] = {}
    if header.channels > 1:
        same = labels.header.channels == header.channels and not header.channel_names
        dim = given.dims[-1] if same else "component" if "channel" in dict(runs) else "channel"
        runs.append(_Run(dim, np.arange(header.channels, dtype=float) if same else None))
        made |= {} if same else {dim: [channel.name for channel in header.roles]}
    whole = {
        dim: places.astype(int)
        for dim, places in runs
        if _are_elements(places, given.sizes.get(dim, 0)) and places is not None
    }
    kept = {name: one.variable for name, one in given.coords.items() if set(one.dims) <= whole.keys()}
    coords = xarray.Dataset(coords=kept).isel(whole, missing_dims="ignore").coords
    for dim, places in runs:
        if dim not in whole and places is not None and _has_numbers(given, dim):
            made[dim] = (dim, _between(given[dim].values, places), given[dim].attrs)
    for axis, (dim, places) in zip(header.stack, runs, strict=False):
        if places is None and (axis.labels or axis.placed):
            made[dim] = (
                dim,
                list(axis.labels or axis.positions),
                {"units": axis.full_unit} if axis.unit else {},
            )
    dims = [run.dim for run in runs]
    placed = _frequencies(header, dims) if header.is_spectrum else _aslant(labels, header, dims)
    frame = xarray.Dataset(coords=coords).assign_coords(made | placed)
    if layer is not None:
        stack, dims = dims[: len(header.stack)], dims[len(header.stack) :]
        index = np.unravel_index(layer, header.extent.stack)
        frame = frame.isel(dict(zip(stack, index, strict=True)), missing_dims="ignore")
    result = xarray.DataArray(values, frame.coords, dims, given.name, _attributes(labels, header))
    result.encoding = {key: value for key, value in given.encoding.items() if key == "grid_mapping"}
    return _in_users_order(_with_transform(result, labels, header), labels)


def _runs(labels: Labels, header: Descriptor) -> list[_Run]:
    """For the stack's axes, the rows and the columns."""
    given, own = labels.array, labels.header
    every = [_Run(dim, np.arange(given.sizes[dim], dtype=float)) for dim in given.dims]
    known = {axis.name: run for axis, run in zip(own.stack, every, strict=False)}
    rows, columns = every[len(own.stack) : len(own.stack) + 2]
    if RESLICED in header.native:
        before, by_columns = header.native[RESLICED]
        *stack, down, across = _runs(labels, before)
        along = before.extent.axis
        name = before.resliced(columns=by_columns).stack[along].name
        known[name], columns = (across, down) if by_columns else (down, across)
        rows = stack[along]
    stack = [_of_axis(axis, known.get(axis.name)) for axis in header.stack]
    if header.is_spectrum:
        return [*stack, _Run(f"freq_{rows.dim}", None), _Run(f"freq_{columns.dim}", None)]
    a, b, c, d, e, f = header.to_base
    ys, xs = np.arange(header.height) + 0.5, np.arange(header.width) + 0.5
    if _is_aslant(header.to_base):
        return [*stack, _Run("row", None), _Run("column", None)]
    if abs(a) < abs(b):  # a quarter turn
        return [*stack, columns.at(b * ys + c - 0.5), rows.at(d * xs + f - 0.5)]
    return [*stack, rows.at(e * ys + f - 0.5), columns.at(a * xs + c - 0.5)]


def _of_axis(axis: Axis, run: _Run | None) -> _Run:
    if run is None or run.places is None:
        return _Run(run.dim if run else axis.name, None)
    if axis.picked:
        return run.at(np.array(axis.picked, float))
    return run if len(run.places) == axis.size else _Run(run.dim, None)


def _is_aslant(to_base: Affine) -> bool:
    a, b, _, d, e, _ = map(abs, to_base)
    return min(a + e, b + d) > 1e-9


def _aslant(labels: Labels, header: Descriptor, dims: list[Hashable]) -> dict[Hashable, Any]:
    """The coordinates of a turned grid have two dimensions."""
    if not _is_aslant(header.to_base) or RESLICED in header.native:
        return {}
    given, first = labels.array, len(labels.header.stack)
    numbers = sys.modules["dask.array"] if given.chunks else np
    x, y = header.to_base(numbers.arange(header.width) + 0.5, numbers.arange(header.height)[:, None] + 0.5)
    plane, made = dims[len(header.stack) :][:2], {}
    for dim, places in zip(given.dims[first : first + 2], (y - 0.5, x - 0.5), strict=True):
        if _has_numbers(given, dim) and given[dim].dtype.kind != "M":
            known = given[dim].values
            found = (
                places.map_blocks(lambda block, known=known: _between(known, block), dtype=float)
                if given.chunks
                else _between(known, places)
            )
            made[dim] = (plane, found, given[dim].attrs)
    return made


def _frequencies(header: Descriptor, dims: list[Hashable]) -> dict[Hashable, Any]:
    """A spectrum that has been turned has none."""
    assert header.grid.transform
    a, b, c, d, e, f = header.grid.transform
    rows, columns = dims[len(header.stack) :][:2]
    found = {rows: e * (np.arange(header.height) + 0.5) + f, columns: a * (np.arange(header.width) + 0.5) + c}
    unit = {"units": header.grid.unit} if header.grid.unit else {}
    return {} if b or d else {dim: (dim, values, unit) for dim, values in found.items()}


def _has_numbers(array: Any, dim: Hashable) -> bool:
    return dim in array.coords and array[dim].dtype.kind in "iufM" and array.sizes[dim] > 1


def _are_elements(places: NDArray[np.float64] | None, size: int) -> bool:
    return places is not None and bool(((places == np.rint(places)) & (places >= 0) & (places < size)).all())


def _between(values: NDArray[Any], places: NDArray[np.float64]) -> NDArray[Any]:
    """Linearly, also beyond the ends."""
    if values.dtype.kind == "M":
        values = values.astype(np.result_type(values, "M8[us]"))
    else:
        values = values.astype(np.float64)
    whole = np.rint(places)
    places = np.where(np.abs(places - whole) < 1e-6, whole, places)
    before = np.floor(places).astype(int).clip(0, max(0, len(values) - 2))
    step = values[(before + 1) % len(values)] - values[before] if len(values) > 1 else 1
    found: NDArray[Any] = values[before] + step * (places - before)
    return found


def _attributes(labels: Labels, header: Descriptor) -> dict[str, Any]:
    moved = header.lattice != labels.header.lattice
    stale = _OF_STORAGE | (set() if header.same_quantity else _OF_QUANTITY) | (_OF_GRID if moved else set())
    kept = {key: value for key, value in labels.array.attrs.items() if key not in stale}
    return kept | ({"units": header.unit} if header.unit else {})


def _with_transform(result: Any, labels: Labels, header: Descriptor) -> Any:
    """GDAL's record of the grid, which rioxarray prefers to the coordinates."""
    if header.lattice == labels.header.lattice:
        return result
    for name, one in list(result.coords.items()):
        if "GeoTransform" in one.attrs:
            attributes = {key: value for key, value in one.attrs.items() if key != "GeoTransform"}
            if header.grid.transform and not header.is_spectrum:
                a, b, c, d, e, f = header.grid.transform
                attributes["GeoTransform"] = " ".join(map(repr, map(float, (c, a, b, f, d, e))))
            result = result.assign_coords({name: (one.dims, one.values, attributes)})
    return result


def _in_users_order(result: Any, labels: Labels) -> Any:
    """Unless a stage has exchanged axes on purpose, which that would undo."""
    if [dim for dim in labels.array.dims if dim in result.dims] != [
        dim for dim in result.dims if dim in labels.order
    ]:
        return result
    users = iter(dim for dim in labels.order if dim in result.dims)
    return result.transpose(*(next(users) if dim in labels.order else dim for dim in result.dims))
