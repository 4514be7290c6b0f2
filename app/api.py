"""The Python interface. docs/python.md describes it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from floatscope.gl import SECOND, PixelSize, Settings, UsageError, parse_size

from . import formats
from .data import file_locks
from .data.dataset import Content, Dataset
from .data.inputs import Inputs
from .data.meshes import from_above
from .exports import files
from .exports.sizes import OWN_SIZE, OutputSize
from .formats import RawLayout, TextOptions
from .interop import Kind, kind_of
from .recipe import Recipe, compose
from .run import arrays, drawn, frame_log, headless, notes
from .run.inputs import as_keyword, opener, require
from .ui.viewer import Viewer, open_viewer

PathLike = str | os.PathLike[str]
Tiles = Iterable[PathLike]
Data = Dataset | ArrayLike | PathLike


def load(
    path: PathLike | Tiles,
    *,
    select: str | None = None,
    nodata: float | None = None,
    pixel_size: PixelSize | None = None,
    raw: str | None = None,
    text: str | None = None,
    mosaic: bool = False,
) -> Dataset:
    """Opens a file or a folder, lazily. The options are those of the command line."""
    place, tiles = _place(path, mosaic)
    content = formats.load(
        place,
        mosaic=tiles,
        select=select,
        nodata=nodata,
        pixel_size=pixel_size,
        raw=None if raw is None else RawLayout.parse(raw),
        text=None if text is None else TextOptions.parse(text),
    )
    file_locks.let_go()
    arrays.warn(notes.of_reading(content), stacklevel=2)
    return drawn.as_dataset(content)


def process(
    data: Data | Tiles,
    *stages: PathLike,
    recipe: PathLike | None = None,
    inputs: Mapping[str, Data] | None = None,
    second: Data | None = None,
    align: str | None = None,
    colormap: str | None = None,
    mosaic: bool = False,
    frame: int | None = None,
    mesh: str | None = None,
    pixel_size: PixelSize | None = None,
    colour: bool = False,
    layer: int | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> NDArray[Any]:
    """The float result of a recipe and then of `stages`, each a SPEC such as "gaussian:sigma=2"."""
    given = _named(inputs, second)
    composed = compose(
        recipe,
        stages,
        colormap=colormap,
        frame=frame,
        mesh=mesh,
        resized=pixel_size is not None,
        inputs=given,
        align=align,
    )
    settings, lazy = _settings(backend, tile, gpu_memory), _is_dask(data)
    further = _opened(given, composed, colour, mosaic, lazy=lazy)
    if lazy:
        from .run.cluster.arrays import Chunked, process_lazily

        first = Chunked.of(data, "array", pixel_size, colour)
        _warn_of_inputs(first, further, composed)
        result: NDArray[Any] = process_lazily(first, further, composed, settings, layer)
        return result
    kind = kind_of(data)
    dataset = _content(data, pixel_size, colour, mosaic, kind).viewed(composed.mesh)
    _warn_of_inputs(dataset, further, composed)
    return arrays.compute(dataset, composed, settings, layer, further, kind).values


def submit(
    data: Data | Tiles,
    *stages: PathLike,
    buffers: Mapping[str, ArrayLike] | None = None,
    recipe: PathLike | None = None,
    inputs: Mapping[str, Data] | None = None,
    second: Data | None = None,
    align: str | None = None,
    colormap: str | None = None,
    mosaic: bool = False,
    frame: int | None = None,
    mesh: str | None = None,
    pixel_size: PixelSize | None = None,
    colour: bool = False,
    layer: int | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> Future[arrays.Result]:
    """Starts what `process` does, and returns at once. `buffers` fills shaders' storage buffers, by name."""
    given = _named(inputs, second)
    composed = compose(
        recipe,
        stages,
        colormap=colormap,
        frame=frame,
        mesh=mesh,
        resized=pixel_size is not None,
        inputs=given,
        align=align,
    )
    kind = kind_of(data)
    dataset = _content(data, pixel_size, colour, mosaic, kind, True).viewed(composed.mesh)
    further, settings = (
        _opened(given, composed, colour, mosaic, copy=True),
        _settings(backend, tile, gpu_memory),
    )
    _warn_of_inputs(dataset, further, composed)
    return arrays.submit(dataset, composed, buffers or {}, settings, layer, further, kind)


def export(
    data: Data | Tiles,
    path: PathLike,
    *stages: PathLike,
    recipe: PathLike | None = None,
    colormap: str | None = None,
    stretch: str | None = None,
    range: str | Sequence[float] | None = None,
    picture: bool = False,
    bits: int = 8,
    colour_bar: bool = False,
    scale_bar: bool = False,
    output_size: str | int | Sequence[int | None] | None = None,
    overwrite: bool = True,
    stack_range: bool = False,
    log_frames: PathLike | None = None,
    inputs: Mapping[str, Data] | None = None,
    second: Data | None = None,
    align: str | None = None,
    mosaic: bool = False,
    frame: int | None = None,
    mesh: str | None = None,
    surface: str | bool | None = None,
    pixel_size: PixelSize | None = None,
    colour: bool = False,
    layer: int | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> None:
    """Writes the picture or the float result, as the extension of `path` says, but never over an input."""
    given = _named(inputs, second)
    composed = compose(
        recipe,
        stages,
        colormap=colormap,
        stretch=stretch,
        range=range,
        frame=frame,
        mesh=mesh,
        surface=surface,
        resized=pixel_size is not None,
        inputs=given,
        align=align,
    )
    options = files.ExportOptions(
        layer=layer,
        picture=picture,
        bits=bits,
        colour_bar=colour_bar,
        scale_bar=scale_bar,
        size=OWN_SIZE if output_size is None else OutputSize.parse(output_size),
        overwrite=overwrite,
        stack_range=stack_range,
        inputs=_opened(given, composed, colour, mosaic),
    )
    dataset = _content(data, pixel_size, colour, mosaic)
    _warn_of_inputs(dataset, options.inputs, composed)
    with (
        frame_log.beside(log_frames, [Path(path)]) as log,
        headless.processor(_settings(backend, tile, gpu_memory)) as processor,
        frame_log.as_one_frame(log, processor, composed.steps),
    ):
        notices = files.export(processor, dataset, composed, Path(path), options)
    file_locks.let_go()
    arrays.warn(notices, stacklevel=2)


def view(
    data: Data | Tiles,
    *stages: PathLike,
    recipe: PathLike | None = None,
    inputs: Mapping[str, Data] | None = None,
    second: Data | None = None,
    align: str | None = None,
    colormap: str | None = None,
    stretch: str | None = None,
    range: str | Sequence[float] | None = None,
    mosaic: bool = False,
    frame: int | None = None,
    mesh: str | None = None,
    surface: str | bool | None = None,
    pixel_size: PixelSize | None = None,
    colour: bool = False,
    block: bool | None = None,
    log_frames: PathLike | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> Viewer:
    """Opens the window. In a script it returns when that is closed; in IPython or Jupyter, at once."""
    given = _named(inputs, second)
    composed = compose(
        recipe,
        stages,
        colormap=colormap,
        stretch=stretch,
        range=range,
        frame=frame,
        mesh=mesh,
        surface=surface,
        resized=pixel_size is not None,
        inputs=given,
        align=align,
    )
    kind = kind_of(data)
    dataset, settings = _content(data, pixel_size, colour, mosaic, kind), _settings(backend, tile, gpu_memory)
    further = {
        name: _input(name, one, colour, mosaic) for name, one in given.items()
    }  # it asks for any others
    log = None if log_frames is None else frame_log.FrameLog(log_frames)
    return open_viewer(
        (dataset, kind), composed, settings, further, block=block, pixel_size=pixel_size, log=log
    )


def rasterize(
    vertices: ArrayLike,
    faces: ArrayLike,
    shape: tuple[int, int],
    bounds: Sequence[float] | None = None,
    *,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> NDArray[Any]:
    """The highest z at each pixel centre, with row 0 at ymax, and NaN where no triangle covers it.

    `shape` is (rows, columns). `bounds` are the outer edges (xmin, ymin, xmax, ymax), by default the mesh's.
    """
    dataset = drawn.as_dataset(from_above(vertices, faces, shape, bounds))
    return process(dataset, backend=backend, tile=tile, gpu_memory=gpu_memory)


def _place(given: Any, mosaic: bool) -> tuple[Path, tuple[Path, ...]]:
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


def _content(
    data: Any,
    pixel_size: PixelSize | None,
    colour: bool,
    mosaic: bool,
    kind: Kind | None = None,
    copy: bool = False,
) -> Content:
    first = data[0] if isinstance(data, list | tuple) and data else data
    if isinstance(first, str | os.PathLike) or (mosaic and not isinstance(data, Dataset)):
        place, tiles = _place(data, mosaic)
        data = drawn.as_dataset(formats.load(place, mosaic=tiles))
    if not isinstance(data, Dataset):
        return (
            (kind or kind_of(data)).dataset("array", colour=colour, copy=copy).override(pixel_size=pixel_size)
        )
    if colour and data.header.channels == 1:
        raise UsageError(f"colour=True is for arrays. {data.name} says itself that it is not colour.")
    return drawn.as_content(data).override(pixel_size=pixel_size)


def _named(inputs: Mapping[str, Data] | None, second: Data | None) -> dict[str, Data]:
    if inputs is not None and not isinstance(inputs, Mapping):
        raise UsageError("inputs is a mapping of names to data, such as {'dark': dark}.")
    if second is not None and SECOND in (inputs or {}):
        raise UsageError(f"The input '{SECOND}' is given twice.")
    return {**(inputs or {}), **({} if second is None else {SECOND: second})}


def _opened(
    given: Mapping[str, Data],
    recipe: Recipe,
    colour: bool,
    mosaic: bool,
    *,
    lazy: bool = False,
    copy: bool = False,
) -> Inputs:
    require(recipe, given, as_keyword)
    return {name: _input(name, data, colour, mosaic, lazy, copy) for name, data in given.items()}


def _input(
    name: str, data: Any, colour: bool, mosaic: bool, lazy: bool = False, copy: bool = False
) -> Content:
    """Beside a colour image, an array with a third axis is one too."""
    if isinstance(data, str | os.PathLike):
        return opener(data, mosaic)()
    if isinstance(data, Dataset):
        return drawn.as_content(data)
    colour = colour and getattr(data, "ndim", 0) > 2
    if lazy and _is_dask(data):
        from .run.cluster.arrays import Chunked

        return Chunked.of(data, name, None, colour)
    return kind_of(data).dataset(name, colour=colour, copy=copy)


def _is_dask(data: object) -> bool:
    return type(data).__module__.partition(".")[0] == "dask"


def _warn_of_inputs(dataset: Content, inputs: Inputs, recipe: Recipe) -> None:
    arrays.warn((*notes.of_reading(dataset), *notes.of_inputs(inputs, recipe)), stacklevel=3)


def _settings(backend: str, tile: int | None, memory: int | str | None) -> Settings:
    return Settings(backend, tile, parse_size(memory) if isinstance(memory, str) else memory)
