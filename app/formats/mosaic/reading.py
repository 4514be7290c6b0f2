"""Opens files as a mosaic. Each is looked at once to place it, and none is kept open."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import numpy as np

from floatscope.gl import Affine, Descriptor, FloatscopeError, Region

from ...data.coordinates import DATA_WINDOW, ZERO, in_display_window, zero_pixel
from ...data.dataset import Content, Dataset
from ..access.limits import check_size
from ..access.pasting import Place
from ..contract import ReadRequest
from ..failures import explaining
from ..folder import members
from ..options import TextOptions
from ..reading import load
from ..registry import recognise
from .fitting import fitted, misfit, same_unit
from .raster import Mosaic, Tile, TileReader

_MOST_NOTES = 8


def read(folder: Path, given: Sequence[Path], request: ReadRequest) -> Mosaic:
    """`given` are files, and folders of them. `folder` names the mosaic."""
    paths = list(dict.fromkeys(_tile_paths(given, request)))
    opener = partial(load, select=request.select, raw=request.raw, text=request.text)
    first = _raster(opener, paths[0])
    dtype, with_unit = first.header.dtype, (first.header.unit, paths[0])
    tiles, files, scalings = list[Tile](), list[Path](), set[object]()
    noted: dict[str, list[str]] = {}
    for path in paths:
        own, found = opener, _raster(opener, path) if tiles else first
        if found.selection != first.selection and first.selection in found.choices:
            found = _raster(own := partial(opener, select=first.selection), path)
        header, to_lattice = found.header, fitted(first, found)
        if header.unit and with_unit[0] and not same_unit(header.unit, with_unit[0]):
            raise misfit(
                path, f"Its values are in {header.unit}, and those of {with_unit[1]} in {with_unit[0]}."
            )
        with_unit = with_unit if with_unit[0] else (header.unit, path)
        place = Place(to_lattice.covering(header.extent.region()), to_lattice.e < 0, to_lattice.a < 0)
        tiles.append(Tile(path, place, partial(_raster, own, path.absolute()), found.version))
        dtype = np.promote_types(dtype, header.dtype)
        files += found.files
        scalings.add((packing := found.unvouched_packing) and (packing.scale, packing.offset))
        for note in found.notes:
            noted.setdefault(note, []).append(path.name)
    header, tiles = _laid_out(replace(first.header, dtype=dtype, unit=with_unit[0]), tiles)
    with explaining("make a mosaic in", folder):
        check_size(header.shape, header.layers)
    return Mosaic(
        f"{folder.resolve().name} mosaic".strip(),
        header,
        TileReader(header, tiles),
        stored_shape=header.shape,
        stored_dtype=first.stored_dtype,
        nodata=first.nodata,
        path=folder,
        selection=first.selection,
        choices=first.choices,
        metadata={"Tiles": str(len(tiles)), **first.metadata},
        notes=(*request.notes, *_hidden(tiles), *_of_tiles(noted)),
        files=tuple(dict.fromkeys([*(path.absolute() for path in given), *files])),
        version=tuple(tile.version for tile in tiles),
        tiles=tuple(tiles),
        packing=first.unvouched_packing if len(scalings) == 1 else None,
    )


def count_tiles(given: Sequence[Path], select: str | None, text: TextOptions | None) -> int:
    """How many files a mosaic of these would have. 0 unless the first two fit, and lie mostly apart."""
    with suppress(FloatscopeError):
        paths = list(_tile_paths(given, ReadRequest(given[0])))
        opened = (_raster(partial(load, select=select, text=text), path) for path in paths)
        first = next(opened)
        # An OpenEXR sequence's data windows move from frame to frame.
        placed = first.header.grid.pixel_size and DATA_WINDOW not in first.header.native
        if placed and (second := next(opened, None)):
            own, other = (
                first.header.extent.region(),
                fitted(first, second).covering(second.header.extent.region()),
            )
            return len(paths) if 2 * own.within(other).area < min(own.area, other.area) else 0
    return 0


def _tile_paths(given: Sequence[Path], request: ReadRequest) -> Iterator[Path]:
    for path in given:
        with explaining("read", path):
            listed = path.is_dir() and recognise(path).key == "folder"
            paths = members(replace(request, path=path)) if listed else [path]
        yield from paths


def _raster(opener: Callable[[Path], Content], path: Path) -> Dataset:
    if not isinstance(found := opener(path), Dataset):
        raise misfit(path, "It is a mesh.")
    return found


def _laid_out(first: Descriptor, tiles: list[Tile]) -> tuple[Descriptor, list[Tile]]:
    """The mosaic's header, and the tiles in its pixels. Where they differ, rows run from the north."""
    places = _across_the_date_line(first, [tile.place for tile in tiles])
    whole = reduce(Region.joined, (place.region for place in places))
    flips = first.grid.transform and first.grid.bottom_up and any(place.rows_reversed for place in places)
    to_first = Affine(1, 0, whole.left, 0, -1, whole.bottom) if flips else Affine.shift(whole.left, whole.top)
    places = [
        Place(to_first.inverse.covering(region), rows_reversed != bool(flips), columns_reversed)
        for region, rows_reversed, columns_reversed in places
    ]
    header = _as_base(first.regridded(whole.width, whole.height, to_first))
    return header, [tile._replace(place=place) for tile, place in zip(tiles, places, strict=True)]


def _as_base(header: Descriptor) -> Descriptor:
    """A mosaic is a raster in its own right, so `native` must describe its pixels, not its first tile's."""
    native = {name: value for name, value in header.native.items() if name not in ("rpcs", "control points")}
    if ZERO in native or (header.flavour == "imagej" and any(zero_pixel(header))):
        native[ZERO] = zero_pixel(header)
    if DATA_WINDOW in native:
        native[DATA_WINDOW] = in_display_window(header).covering(header.extent.region())
    if "fits" in native:
        from ..fits_cards import cards_of

        native["fits"] = cards_of(header).tostring()
    return replace(header, native=native, to_base=Affine(), base=None)


def _across_the_date_line(first: Descriptor, places: list[Place]) -> list[Place]:
    """With tiles moved by a whole turn of longitude, if that leaves out more than half of the globe."""
    grid = first.grid
    if not (grid.geographic and grid.transform and grid.transform[0]) or grid.transform[3]:
        return places
    turn = round(columns := 360 / abs(grid.transform[0]))
    if not turn or not math.isclose(turn, columns, rel_tol=0, abs_tol=0.01):
        return places
    moved = [
        one._replace(region=one.region.moved(-turn * round(one.region.left / turn), 0)) for one in places
    ]
    return moved if reduce(Region.joined, (place.region for place in moved)).width < turn / 2 else places


def _hidden(tiles: Sequence[Tile]) -> list[str]:
    """Overlaps are usual, but files in one and the same place were probably meant as layers."""
    seen: dict[Region, Tile] = {}
    for tile in tiles:
        if (earlier := seen.setdefault(tile.place.region, tile)) is not tile:
            return [
                f"{tile.path.name} lies exactly on {earlier.path.name}, and hides it wherever it has data."
            ]
    return []


def _of_tiles(noted: dict[str, list[str]]) -> list[str]:
    notes = [
        f"{names[0]}{f' and {len(names) - 1} more' * (len(names) > 1)}: {note}"
        for note, names in noted.items()
    ]
    left_out = len(notes) - _MOST_NOTES
    return notes[:_MOST_NOTES] + [f"Its tiles have {left_out} more notes."] * (left_out > 0)
