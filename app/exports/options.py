"""What an export is asked to be. Whatever can be refused without the data is refused here."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from floatscope.gl import Region, UsageError, unknown

from .. import formats
from ..data.inputs import Inputs
from ..formats.failures import not_installed
from ..formats.registry import installed
from ..recipe import Recipe, animation, sweeps
from .sizes import OWN_SIZE, OutputSize

# "frames" is an animation as numbered pictures, and "sheet" a sweep's contact sheet.
Kind = Literal["data", "picture", "frames", "movie", "sheet", "figure"]

INSIDE, BELOW = "inside", "below"  # where a scale bar lies
OWN_TYPE, ALL_LAYERS = "float", "layers"
DTYPES = ("uint8", "uint16", "int32", OWN_TYPE)
FIGURE_WIDTH, DPI = 120.0, 300.0
MAX_FIGURE_SIDE = 10_000  # pixels across
MAX_MOVIE_SIDE = 8192
MAX_GIF_RATE = 50  # browsers slow a faster one down
MAX_TITLE = 1000

_PICTURES: tuple[Kind, ...] = ("picture", "frames", "movie", "sheet", "figure")
# The options that a recipe stores, each with the kinds of export that it applies to.
_STORED: dict[str, tuple[Kind, ...]] = {
    "output_size": _PICTURES,
    "stamp": _PICTURES,
    "title": ("figure", "sheet", "movie"),
    "figure": ("figure",),
    "figure_width": ("figure",),
    "dpi": ("figure",),
    "sweep": ("sheet",),
    "dtype": ("data",),
}
_CALLED: dict[Kind, str] = {
    "data": "a file of values",
    "picture": "a plain picture",
    "frames": "numbered pictures",
    "movie": "a movie",
    "sheet": "a contact sheet",
    "figure": "a figure",
}


@dataclass(frozen=True)
class ExportOptions:
    layer: int | None = None  # None is all of them; as pictures, they become a numbered sequence
    region: Region | None = None
    picture: bool = False  # for a format that can hold either
    bits: int = 8
    colour_bar: bool = False
    scale_bar: bool | str = False  # INSIDE the picture; anything else that is true puts it BELOW
    overwrite: bool = True
    stack_range: bool = True  # one layer of a stack gets the range of them all, as in the window
    inputs: Inputs = field(default_factory=dict)
    animated: bool = False  # a picture's name gets the animation's frames, numbered
    along: str = ""  # the axis that a movie plays in place of any animation, or ALL_LAYERS
    opaque: bool = False  # the file has no transparency
    # From here on, None leaves it to the recipe.
    output_size: OutputSize | None = None
    stamp: bool | None = None
    title: str | None = None
    figure: bool | None = None
    figure_width: float | None = None  # in mm
    dpi: float | None = None
    sweep: tuple[str, ...] | None = None
    dtype: str | None = None

    def __post_init__(self) -> None:
        if self.bits not in (8, 16):
            raise UsageError(f"A picture has 8 or 16 bits, not {self.bits}.")
        if isinstance(self.scale_bar, str) and self.scale_bar not in (INSIDE, BELOW):
            raise UsageError(unknown("place for a scale bar", self.scale_bar, (INSIDE, BELOW)))
        if self.dtype is not None and self.dtype not in DTYPES:
            raise UsageError(f"Unknown dtype '{self.dtype}'. Choose from: {', '.join(DTYPES)}.")
        if self.title is not None and not (isinstance(self.title, str) and len(self.title) <= MAX_TITLE):
            raise UsageError(f"A title is text of at most {MAX_TITLE:,} characters.")
        _check_between("A figure's width in mm", self.figure_width, 30, 2000)
        _check_between("A figure's dpi", self.dpi, 30, 2400)

    @classmethod
    def of(cls, **given: Any) -> "ExportOptions":
        """From keywords as the API, the command line and a recipe spell them."""
        if (size := given.get("output_size")) is not None:
            given["output_size"] = OWN_SIZE if size == animation.NONE else OutputSize.parse(size)
        if (sweep := given.get("sweep")) is not None:
            given["sweep"] = tuple(one for one in listed(sweep) if one != animation.NONE)
        if isinstance(dtype := given.get("dtype"), type | np.dtype):
            given["dtype"] = OWN_TYPE if dtype is float else np.dtype(dtype).name
        return cls(**given)

    @property
    def size(self) -> OutputSize:
        return self.output_size or OWN_SIZE

    @property
    def integers(self) -> np.dtype[Any] | None:
        return np.dtype(self.dtype) if self.dtype not in (None, OWN_TYPE) else None

    def stored(self) -> dict[str, Any]:
        """A recipe's table of them: only those that are set."""
        said = {name: getattr(self, name) for name in _STORED if _is_set(self, name)}
        return {name: _PLAIN.get(name, lambda one: one)(value) for name, value in said.items()}


_PLAIN: dict[str, Any] = {"output_size": str, "sweep": list, "figure_width": float, "dpi": float}


def listed(given: str | Sequence[str] | None) -> list[str]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [str(given)]


def split_animation(
    animate: str | Sequence[str] | None, frames: int | None
) -> tuple[list[str], dict[str, Any]]:
    """The tracks among what `animate` names, and the options that it and `frames` imply."""
    texts = listed(animate)
    axes = [text for text in map(str, texts) if text != animation.NONE and not {".", "="} & set(text)]
    tracks = [text for text in texts if text not in axes]
    animated = frames is not None or any(text != animation.NONE for text in tracks)
    if len(axes) + animated > 1:
        raise UsageError("A movie plays parameters over --frames, or else the layers along one axis.")
    return tracks, {"animated": animated, "along": axes[0] if axes else ""}


def settled(path: Path, recipe: Recipe, given: ExportOptions) -> tuple[Kind, ExportOptions]:
    """What is written to `path`, and the options with those of the recipe that apply to it.

    Raises UsageError for a given option that does not apply, and FloatscopeError for a missing library.
    """
    own = ExportOptions.of(**recipe.export)
    asked = {name: value for name in _STORED if (value := getattr(given, name)) is not None}
    kind = _kind(path, given, replace(own, **asked))
    for name, kinds in _STORED.items():
        if kind not in kinds and _is_set(given, name):
            advice = " To resize the values, add a 'resize' stage." * (name == "output_size")
            raise UsageError(f"{_flag(name)} does not apply to {_CALLED[kind]}.{advice}")
    values: dict[str, Any] = {
        name: asked.get(name, getattr(own, name)) if kind in _STORED[name] else None for name in _STORED
    }
    opaque = kind in ("movie", "sheet") or formats.output_format(path, given.picture).key == "jpeg"
    options = replace(replace(given, **values), figure=kind == "figure", opaque=opaque)
    _check(kind, path, recipe, options)
    return kind, options


def _kind(path: Path, given: ExportOptions, merged: ExportOptions) -> Kind:
    """The name says most. For a picture's, what was given comes before what the recipe has."""
    by_name = formats.output_kind(path, given.picture or bool(given.sweep))
    if by_name != "picture":
        return by_name
    if given.sweep:
        return "sheet"
    if given.figure or given.figure_width or given.dpi:
        return "figure"
    if given.animated:
        return "frames"
    if merged.sweep:
        return "sheet"
    implied = merged.figure and path.suffix.lower() == ".png"
    return "figure" if implied or (given.title and given.figure is None) else "picture"


def _check(kind: Kind, path: Path, recipe: Recipe, options: ExportOptions) -> None:
    suffix = path.suffix.lower()
    if options.along and kind != "movie":
        raise UsageError(f"--animate {options.along} needs a movie: an .mp4, a .webm or a .gif.")
    if options.animated and kind not in ("frames", "movie"):
        raise UsageError(f"An animation becomes a movie or numbered pictures, and not {_CALLED[kind]}.")
    if options.animated and not animation.plays(recipe):
        raise UsageError("--frames needs something to play: give --animate STEP.PARAMETER=FROM:TO.")
    if options.bits != 8 and kind in ("movie", "sheet", "figure"):
        raise UsageError(f"--bits 16 does not apply to {_CALLED[kind]}.")
    if options.integers and suffix == ".exr":
        raise UsageError(f"OpenEXR holds floats, and not {options.dtype}. Write a .tif.")
    if kind == "sheet":
        sweeps.parse(recipe, options.sweep or ())
    if kind == "movie":
        check_movie_size(options.size.width or 1, options.size.height or 1)
        if suffix == ".gif" and (recipe.playback.fps or 0) > MAX_GIF_RATE:
            raise UsageError(f"A GIF plays at most {MAX_GIF_RATE} frames a second. Write an .mp4 or a .webm.")
    if kind == "figure":
        if suffix not in (".pdf", ".svg", ".png"):
            raise UsageError(f"Cannot write {path}: a figure's name must end in .pdf, .svg or .png.")
        if not installed("matplotlib"):
            raise not_installed("A figure", "matplotlib")
        across = math.ceil((options.figure_width or FIGURE_WIDTH) / 25.4 * (options.dpi or DPI))
        if across > MAX_FIGURE_SIDE:
            raise UsageError(
                f"That width and dpi make a figure {across:,} pixels wide. The limit is {MAX_FIGURE_SIDE:,}."
            )


def check_movie_size(width: int, height: int) -> None:
    if max(width, height) > MAX_MOVIE_SIDE:
        raise UsageError(
            f"A movie has at most {MAX_MOVIE_SIDE:,} pixels a side, and not {max(width, height):,}. "
            "Give a smaller --output-size, such as x1080."
        )


def _is_set(options: ExportOptions, name: str) -> bool:
    value = getattr(options, name)
    return bool(value) and value != {"output_size": OWN_SIZE, "dtype": OWN_TYPE}.get(name)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_between(what: str, value: object, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
        raise UsageError(f"{what} must be from {low:,} to {high:,}, not {value}.")
