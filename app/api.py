"""The Python interface. docs/python.md describes it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, DTypeLike, NDArray

from floatscope.gl import PixelSize, UsageError

from . import formats
from .data import file_locks
from .data.dataset import Dataset
from .data.meshes import from_above
from .exports import files, object_tables
from .exports.options import ExportOptions, listed, settled, split_animation
from .exports.targets import files_of
from .formats import RawLayout, TextOptions
from .interop import kind_of
from .recipe import compose, listing, user_stages
from .recipe.first_picture import suited
from .run import arguments, arrays, drawn, frame_log, headless, notes
from .ui.viewer import Viewer, open_viewer

PathLike = str | os.PathLike[str]
Tiles = Iterable[PathLike]
Data = Any  # a Dataset, a path, or an array of any kind that interop/ knows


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
    """Opens a file or a folder as a Dataset, whose values are read when they are asked for.

    select      which of the file's datasets or views, such as "SCI" or "temperature"
    nodata      the stored value that means no data, in place of the file's
    pixel_size  a number, (x, y), or text with a unit such as "39 nm", in place of the file's
    raw, text   the layout of a headerless binary or of a text file, as --raw and --text take it
    mosaic      `path` is a list of files, or their folder, which are the tiles of one raster

    >>> dem = floatscope.load("dem.tif")
    >>> dem.shape
    (80, 90)
    >>> heights = np.asarray(dem[:10])  # only these rows are read
    """
    place, tiles = arguments.place_of(path, mosaic)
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
    fps: float | None = None,
    mesh: str | None = None,
    pixel_size: PixelSize | None = None,
    colour: bool = False,
    layer: int | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> Any:
    """Runs a recipe and then `stages` on the data, and returns the float result, with NaN for no data.

    A CuPy, PyTorch or JAX array comes back as one, on its device. A DataArray or a FITS HDU comes back as
    one, with its coordinates. What Dask holds stays lazy. Anything else gives a NumPy array.

    data        a Dataset, a path or an array. A 3-D array is a stack (layer, row, column)
    stages      each a SPEC such as "gaussian:sigma=2", a .glsl file, or a stage's text; see `stages()`
    recipe      a preset such as "relief", a .toml file, an export, or the text of a view's `recipe`
    inputs      further data by name, for stages that read several. `second=x` is `inputs={"second": x}`
    align       how inputs are paired: by "coordinates" or by "pixels"
    colormap    for a stage that calls colormap(t)
    mosaic      `data` is a list of files, or their folder, which are the tiles of one raster
    mesh        how a mesh becomes a raster, as --mesh takes it
    pixel_size  a number, (x, y), or text such as "30 m". A bare array has none, and slopes need it
    colour      the array's last axis is RGB or RGBA
    layer       only this layer of the result
    frame, fps  for stages that run in time: the frame to compute, and the frames in a second
    backend, tile, gpu_memory
                "compute" or "fragment"; the longest side of a tile; a budget such as "2G"

    >>> ramp = np.tile(np.arange(8.0), (8, 1))
    >>> round(float(floatscope.process(ramp, "slope", pixel_size=1)[4, 4]))
    45
    """
    given = arguments.named(inputs, second)
    composed = compose(
        recipe,
        stages,
        colormap=colormap,
        frame=frame,
        fps=fps,
        mesh=mesh,
        resized=pixel_size is not None,
        inputs=given,
        align=align,
    )
    settings, kind = arguments.settings_of(backend, tile, gpu_memory), kind_of(data)
    further = arguments.opened(given, composed, colour, mosaic, lazy=kind.is_lazy)
    if kind.is_lazy:
        from .run.cluster.arrays import process_lazily

        first = arguments.chunked(kind, "array", colour).override(pixel_size=pixel_size)
        arguments.warn_of_inputs(first, further, composed)
        lazy = process_lazily(first, further, composed, settings, layer, any_stage=kind.is_calibrated)
        return kind.dressed(*lazy, layer)
    dataset = arguments.content_of(data, pixel_size, colour, mosaic, kind).viewed(composed.mesh)
    arguments.warn_of_inputs(dataset, further, composed)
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
    fps: float | None = None,
    mesh: str | None = None,
    pixel_size: PixelSize | None = None,
    colour: bool = False,
    layer: int | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> Future[arrays.Result]:
    """Starts what `process` does, and returns a Future at once. Arrays are copied, and so free to change.

    The future's result has `values`, and in `buffers` what shaders left in their storage buffers. The
    argument `buffers` fills those beforehand, by name. The other arguments are those of `process`.

    >>> pending = floatscope.submit(np.ones((4, 4)), "scale:factor=2")
    >>> float(pending.result().values.sum())
    32.0
    """
    given = arguments.named(inputs, second)
    composed = compose(
        recipe,
        stages,
        colormap=colormap,
        frame=frame,
        fps=fps,
        mesh=mesh,
        resized=pixel_size is not None,
        inputs=given,
        align=align,
    )
    kind = kind_of(data)
    dataset = arguments.content_of(data, pixel_size, colour, mosaic, kind, copy=True).viewed(composed.mesh)
    further, settings = (
        arguments.opened(given, composed, colour, mosaic, copy=True),
        arguments.settings_of(backend, tile, gpu_memory),
    )
    arguments.warn_of_inputs(dataset, further, composed)
    return arrays.submit(dataset, composed, buffers or {}, settings, layer, further, kind)


def export(
    data: Data | Tiles,
    path: PathLike | None,
    *stages: PathLike,
    recipe: PathLike | None = None,
    colormap: str | None = None,
    stretch: str | None = None,
    range: str | Sequence[float] | None = None,
    picture: bool = False,
    bits: int = 8,
    colour_bar: bool = False,
    scale_bar: bool | str = False,
    output_size: str | int | Sequence[int | None] | None = None,
    stamp: bool | None = None,
    title: str | None = None,
    figure: bool | None = None,
    figure_width: float | None = None,
    dpi: float | None = None,
    dtype: DTypeLike | None = None,
    animate: str | Sequence[str] | None = None,
    frames: int | None = None,
    fps: float | None = None,
    sweep: str | Sequence[str] | None = None,
    table: PathLike | None = None,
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
    """Writes a picture, a figure, a movie or the values, as the name `path` says, but never over an input.

    colormap, stretch, range
                 the display, such as "magma", "log", and "2%,98%" or (0, 100)
    picture      the picture, in a format such as TIFF that could also hold the values
    bits         8 or 16, for each channel of a picture
    colour_bar, scale_bar
                 add these below a picture; scale_bar="inside" puts that one on it
    output_size  a picture's width, (width, height), or "x1080" for its height
    stamp        write the date, depth or animated value on each picture
    figure, title, figure_width, dpi
                 a figure with axes and bars, as a .pdf or an .svg always is; its width is in mm
    dtype        "uint8", "uint16" or "int32", for the values; what would not fit is refused
    animate, frames, fps
                 what a movie plays: one or more such as "hillshade.azimuth=0:360", or an axis's name
    sweep        a contact sheet over one or two such as "gaussian.sigma=1:4:4"
    surface      the picture is the 3-D view: True, or settings such as "tilt=55,exaggeration=2"
    table        a .csv file for the objects that a `label` step finds; `path` may then be None
    overwrite    False refuses to replace a file
    stack_range  one `layer` gets the range of the whole stack
    log_frames   a .csv or .json file for the time that it took

    The other arguments are those of `process`.

    >>> floatscope.export("dem.tif", "relief.png", recipe="relief", scale_bar=True)
    >>> floatscope.export("dem.tif", "slope.tif", "slope")
    >>> floatscope.load("slope.tif").shape
    (80, 90)
    """
    given, (tracks, playing) = arguments.named(inputs, second), split_animation(animate, frames)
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
        animate=tracks,
        frames=frames,
        fps=fps,
    )
    options = ExportOptions.of(
        layer=layer,
        picture=picture,
        bits=bits,
        colour_bar=colour_bar,
        scale_bar=scale_bar,
        output_size=output_size,
        stamp=stamp,
        title=title,
        figure=figure,
        figure_width=figure_width,
        dpi=dpi,
        dtype=dtype,
        sweep=sweep,
        overwrite=overwrite,
        stack_range=stack_range,
        inputs=arguments.opened(given, composed, colour, mosaic),
        **playing,
    )
    outputs = [Path(one) for one in (path, table) if one is not None]
    if not outputs or (len(outputs) > 1 and outputs[0].resolve() == outputs[1].resolve()):
        raise UsageError("Give a path, a table, or both with different names.")
    if path is not None:
        settled(Path(path), composed, options)
    dataset, notices = arguments.content_of(data, pixel_size, colour, mosaic), list[str]()
    if table is not None:
        object_tables.check(
            [Path(table)], composed, files_of(dataset, *options.inputs.values()), overwrite=overwrite
        )
    arguments.warn_of_inputs(dataset, options.inputs, composed)
    with (
        frame_log.beside(log_frames, outputs) as log,
        headless.processor(arguments.settings_of(backend, tile, gpu_memory)) as processor,
        frame_log.as_one_frame(log, processor, composed.steps),
    ):
        if path is not None:
            notices += files.export(processor, dataset, composed, Path(path), options)
        if table is not None:
            found = object_tables.measure(processor, dataset, composed, options.inputs, layer)
            object_tables.write(found.layers, Path(table))
            notices += found.notes
    file_locks.let_go()
    arrays.warn(dict.fromkeys(notices), stacklevel=2)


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
    animate: str | Sequence[str] | None = None,
    frames: int | None = None,
    fps: float | None = None,
    block: bool | None = None,
    log_frames: PathLike | None = None,
    backend: str = "auto",
    tile: int | None = None,
    gpu_memory: int | str | None = None,
) -> Viewer:
    """Opens the window, and returns a handle with `update`, `set`, `result`, `recipe` and `regions`.

    block  whether it returns only once the window is closed. By default it does in a script, and does not in
           IPython or Jupyter. A window that does not block stays responsive while the caller computes

    The other arguments are those of `process` and `export`.

    >>> viewer = floatscope.view("dem.tif", "hillshade", colormap="gray", block=False)
    >>> viewer.set("hillshade", azimuth=45)  # or move its slider
    >>> viewer.close()
    >>> floatscope.export("tiles/a.tif", "a.png", recipe=viewer.recipe)
    """
    given = arguments.named(inputs, second)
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
        animate=listed(animate),
        frames=frames,
        fps=fps,
    )
    kind = kind_of(data)
    dataset = arguments.content_of(data, pixel_size, colour, mosaic, kind)
    settings = arguments.settings_of(backend, tile, gpu_memory)
    # The window asks for any that the recipe needs besides.
    further = {name: arguments.input_of(name, one, colour, mosaic) for name, one in given.items()}
    log = None if log_frames is None else frame_log.FrameLog(log_frames)
    return open_viewer(
        (dataset, kind),
        suited(composed, dataset.header),
        settings,
        further,
        block=block,
        pixel_size=pixel_size,
        log=log,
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
    `vertices` are rows of (x, y, z), and `faces` rows of three indices into them.

    >>> floatscope.rasterize([[0, 0, 5], [4, 0, 5], [0, 4, 5]], [[0, 1, 2]], (2, 2), (0, 0, 2, 2))[1].tolist()
    [5.0, 5.0]
    """
    dataset = drawn.as_dataset(from_above(vertices, faces, shape, bounds))
    heights: NDArray[Any] = process(dataset, backend=backend, tile=tile, gpu_memory=gpu_memory)
    return heights


def stages() -> dict[str, dict[str, Any]]:
    """The built-in stages and the user's own, by name. It prints as a table of their parameters.

    Each is a dict with its `name`, `group`, `kind`, `description`, `second_input` and `parameters`. Each of
    those has a `name`, `type`, `default`, `min`, `max`, `unit`, `choices` and `description`. A default of
    None comes from the data.

    >>> [(one["name"], one["type"]) for one in floatscope.stages()["median"]["parameters"]][0]
    ('size', 'int')
    """
    found, failures = user_stages.listed()
    arrays.warn(failures, stacklevel=2)
    return listing.Records({stage.name: listing.record(stage) for stage in found})
