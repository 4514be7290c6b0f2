"""The options of `render` that say what is written, and those of an animation."""

import argparse
from pathlib import Path
from typing import Any

from ..exports.options import BELOW, DPI, DTYPES, FIGURE_WIDTH, INSIDE, ExportOptions, split_animation
from ..recipe import sweeps

_NAMES = (
    *("layer", "picture", "bits", "colour_bar", "scale_bar", "overwrite", "stack_range", "output_size"),
    *("stamp", "title", "figure", "figure_width", "dpi", "sweep", "dtype"),
)
_SCALE_BAR_INSIDE = "--scale-bar-inside"  # what the parser sees of "--scale-bar inside"


def add_exporting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("pictures and values").add_argument
    add("--picture", action="store_true", help="write the picture, not the floats, to a TIFF")
    add("--bits", type=int, choices=(8, 16), default=8, help="of a PNG or TIFF picture")
    add(
        "--output-size",
        metavar="WIDTH[xHEIGHT]",
        help="of a picture, in pixels; xHEIGHT gives only the height",
    )
    add("--colour-bar", action="store_true", help="add a colour bar below a picture")
    add(
        "--scale-bar",
        action="store_true",
        help=f"add a scale bar below a picture; '--scale-bar {INSIDE}' on it",
    )
    add(_SCALE_BAR_INSIDE, action="store_const", const=INSIDE, dest="scale_bar", help=argparse.SUPPRESS)
    add(
        "--stamp",
        action=argparse.BooleanOptionalAction,
        help="write the date, depth or value on each picture",
    )
    add("--dtype", metavar="|".join(DTYPES), help="of the values; what would not fit is refused")
    add("--sweep", action="append", metavar=sweeps.FORM, help="a contact sheet; twice gives a grid")
    add = parser.add_argument_group("figures").add_argument
    add(
        "--figure",
        action=argparse.BooleanOptionalAction,
        help="with axes and bars; a .pdf or an .svg always is",
    )
    add("--title", metavar="TEXT", help="of a figure, a contact sheet or a movie")
    add("--figure-width", type=float, metavar="MM", help=f"{FIGURE_WIDTH:g} unless given")
    add("--dpi", type=float, metavar="N", help=f"{DPI:g} unless given")


def add_animation(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("animation").add_argument
    add(
        "--animate",
        action="append",
        metavar="STEP.PARAMETER=FROM:TO",
        help="repeatable: hillshade.azimuth=0:360, surface.tilt=0:60. An axis's name plays its layers",
    )
    add("--frames", type=int, metavar="N", help="of the animation")
    add("--fps", type=float, metavar="N", help="frames a second")


def with_scale_bar_place(words: list[str]) -> list[str]:
    """Joins --scale-bar and its place. An optional value would swallow a FILE that follows the flag."""
    spelled = {INSIDE: _SCALE_BAR_INSIDE, BELOW: "--scale-bar"}
    joined: list[str] = []
    for word in words:
        if joined[-1:] == ["--scale-bar"] and word in spelled and not Path(word).exists():
            joined[-1] = spelled[word]
        else:
            joined.append(spelled.get(word.removeprefix("--scale-bar="), word) if "=" in word else word)
    return joined


def animation(options: argparse.Namespace) -> dict[str, Any]:
    """As `compose` takes it. Only `render` plays an axis."""
    animate, frames, fps = (getattr(options, name, None) for name in ("animate", "frames", "fps"))
    tracks = split_animation(animate, frames)[0] if "output" in options else animate or ()
    return {"animate": tracks, "frames": frames, "fps": fps}


def export_options(options: argparse.Namespace) -> ExportOptions:
    """Without the inputs."""
    implied = split_animation(options.animate, options.frames)[1]
    return ExportOptions.of(**{name: getattr(options, name) for name in _NAMES}, **implied)
