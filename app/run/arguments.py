"""The arguments of the Python interface, as the engine's callers take them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from floatscope.gl import SECOND, PixelSize, Settings, UsageError, parse_size

from .. import formats
from ..data.dataset import Content, Dataset
from ..data.inputs import Inputs
from ..interop import Kind, kind_of
from ..recipe import Recipe
from . import arrays, drawn, notes
from .inputs import as_keyword, opener, require


def place_of(given: Any, mosaic: bool) -> tuple[Path, tuple[Path, ...]]:
    """The `path` and the `mosaic` that `formats.load` takes."""
    one = isinstance(given, str | os.PathLike)
    names = [given] if one or not isinstance(given, Iterable) else list(given)
    if not (names and all(isinstance(name, str | os.PathLike) for name in names)):
        raise UsageError(
            "A mosaic takes a list of files, or their folder." if mosaic else "Give a file's path."
        )
    if not (one or mosaic):
        raise UsageError("Several files open only as the tiles of one raster: pass mosaic=True.")
    paths = tuple(map(Path, names))
    return (formats.common_folder(paths), paths) if mosaic else (paths[0], ())


def content_of(
    data: Any,
    pixel_size: PixelSize | None,
    colour: bool,
    mosaic: bool,
    kind: Kind | None = None,
    copy: bool = False,
) -> Content:
    """`kind` is the data's, for a caller that wants a result of it. `copy` is as for Kind.dataset."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    if isinstance(first, str | os.PathLike) or (mosaic and not isinstance(data, Dataset)):
        place, tiles = place_of(data, mosaic)
        data = drawn.as_dataset(formats.load(place, mosaic=tiles))
    if not isinstance(data, Dataset):
        return (
            (kind or kind_of(data)).dataset("array", colour=colour, copy=copy).override(pixel_size=pixel_size)
        )
    if colour and data.header.channels == 1:
        raise UsageError(f"colour=True is for arrays. {data.name} says itself that it is not colour.")
    return drawn.as_content(data).override(pixel_size=pixel_size)


def named(inputs: Mapping[str, Any] | None, second: Any) -> dict[str, Any]:
    if inputs is not None and not isinstance(inputs, Mapping):
        raise UsageError("inputs is a mapping of names to data, such as {'dark': dark}.")
    if second is not None and SECOND in (inputs or {}):
        raise UsageError(f"The input '{SECOND}' is given twice.")
    return {**(inputs or {}), **({} if second is None else {SECOND: second})}


def opened(
    given: Mapping[str, Any],
    recipe: Recipe,
    colour: bool,
    mosaic: bool,
    *,
    lazy: bool = False,
    copy: bool = False,
) -> Inputs:
    require(recipe, given, as_keyword)
    return {name: input_of(name, data, colour, mosaic, lazy, copy) for name, data in given.items()}


def input_of(
    name: str, data: Any, colour: bool, mosaic: bool, lazy: bool = False, copy: bool = False
) -> Content:
    """Beside a colour image, an array with a third axis is one too."""
    if isinstance(data, str | os.PathLike):
        return opener(data, mosaic)()
    if isinstance(data, Dataset):
        return drawn.as_content(data)
    kind, shape = kind_of(data), getattr(data, "shape", ())
    colour = colour and len(shape) > 2
    return (
        chunked(kind, name, colour) if lazy and kind.is_lazy else kind.dataset(name, colour=colour, copy=copy)
    )


def chunked(kind: Kind, name: str, colour: bool) -> Any:
    from .cluster.arrays import Chunked

    return Chunked.of(*kind.chunked(name, colour=colour))


def warn_of_inputs(dataset: Content, inputs: Inputs, recipe: Recipe) -> None:
    arrays.warn((*notes.of_reading(dataset), *notes.of_inputs(inputs, recipe)), stacklevel=3)


def settings_of(backend: str, tile: int | None, memory: int | str | None) -> Settings:
    return Settings(backend, tile, parse_size(memory) if isinstance(memory, str) else memory)
