"""The commands' arguments, and the values that several commands make of them."""

import argparse
import functools
import glob
import re
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import NoReturn

from floatscope.gl import (
    BACKENDS,
    SECOND,
    STRETCHES,
    PixelSize,
    Settings,
    TypedSize,
    UsageError,
    parse_size,
    unknown,
)

from .. import formats
from ..data.alignment import ALIGNMENTS
from ..data.dataset import Dataset
from ..data.meshes import MeshContent
from ..recipe import Recipe, compose
from ..run import inputs as given
from . import export_flags

COMMANDS = {
    "render": "process files with no window, and write pictures, figures, movies or values",
    "info": "print a file's shape, values and georeferencing",
    "stages": "list the stages, search them, or describe one",
    "bench": "time this device, or your own chain on your own data",
    "doctor": "check OpenGL and the formats, and say what to install",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if stray := re.match(r"unrecognized arguments: (--[\w-]+)", message):
            raise UsageError(unknown("option", stray[1], self._option_string_actions))
        raise UsageError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def parse(argv: Sequence[str]) -> tuple[str, argparse.Namespace]:
    """The name of the module that runs the command, and its options."""
    command = argv[0] if argv and argv[0] in COMMANDS else "window"
    words = export_flags.with_scale_bar_place(list(argv if command == "window" else argv[1:]))
    # argparse takes "-1,1" and "-3.4e38" for options.
    for index in reversed(range(1, len(words))):
        if words[index - 1] in ("--range", "--nodata") and re.match(r"-[\d.i]", words[index]):
            words[index - 1 : index + 1] = [f"{words[index - 1]}={words[index]}"]
    options = _parser(command).parse_intermixed_args(words)
    if "files" in options:
        _list_files(options)
    return command, options


def _list_files(options: argparse.Namespace) -> None:
    """A mosaic is one file, which goes by the name of its tiles' folder."""
    options.files = list(dict.fromkeys(path for file in options.files for path in _matches(file)))
    if options.mosaic and not options.files:
        raise UsageError("--mosaic needs the tiles, or their folder.")
    options.mosaic = tuple(path.absolute() for path in options.files) if options.mosaic else ()
    if options.mosaic:
        options.files = [formats.common_folder(options.mosaic)]


def _matches(file: Path) -> list[Path]:
    """Windows' shells leave patterns to the program."""
    found = [] if file.exists() else sorted(glob.glob(str(file)))  # noqa: PTH207
    return [Path(name) for name in found] or [file]


def _parser(command: str) -> _Parser:
    if command == "window":
        listing = "\n".join(f"  {name:8}{text}" for name, text in COMMANDS.items())
        parser = _Parser(
            "floatscope",
            description="Opens a float raster in a window, and runs GLSL stages over it.",
            epilog=f"other commands, each with its own --help:\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
    else:
        parser = _Parser(f"floatscope {command}", description=COMMANDS[command], allow_abbrev=False)
    add = parser.add_argument
    match command:
        case "window":
            add(
                "files",
                nargs="*",
                type=Path,
                metavar="FILE",
                help="a tab each; none opens a generated terrain",
            )
            add(
                "--screenshot",
                type=Path,
                metavar="PNG",
                help="save the window once the picture is exact, and exit",
            )
            add("--version", action="version", version=f"%(prog)s {version()}")
        case "render":
            add("files", nargs="+", type=Path, metavar="FILE")
            add(
                "-o",
                "--output",
                metavar="OUT",
                help="its extension picks the format; {stem} is the input's name",
            )
            add(
                "--table",
                metavar="FILE.csv",
                help="the objects that a label stage finds; -o may then be left out",
            )
            add("--overwrite", action="store_true", help="replace an output that exists")
            add("--stack-range", action="store_true", help="with --layer, take the range from all layers")
            add(
                "--scheduler",
                metavar="ADDRESS",
                help="spread the files, or one file's tiles, over a Dask cluster",
            )
            export_flags.add_exporting(parser)
        case "info":
            add("files", nargs="+", type=Path, metavar="FILE")
        case "stages":
            add("name", nargs="*", metavar="NAME", help="a stage, a .glsl file, or words such as denoise")
            add(
                "--check-halo",
                action="store_true",
                help="run NAME, a SPEC, on a sample; fail if it reads beyond its halo",
            )
            add(
                "--check-precision",
                nargs="?",
                const="",
                metavar="FILE",
                help="run NAME, a SPEC, on FILE or a sample; fail if it loses digits in float32",
            )
        case "doctor":
            add(
                "--self-test",
                action="store_true",
                help="check every stage on this device against known values, within a minute",
            )
        case "bench":
            add("files", nargs="*", type=Path, metavar="FILE", help="time the chain of -r and -s on this")
            add("-s", action="append", dest="specs", metavar="SPEC", help="a step to time; repeatable")
            add("--window", action="store_true", help="also time a real window")
            add("--size", type=int, action="append", metavar="PIXELS", help="the image's side; repeatable")
            add(
                "--stage", action="append", metavar="NAME", help="only sweep this stage's sliders; repeatable"
            )
            add("--no-sweep", action="store_true", help="only time the fixed cases")
    if command in ("info", "stages", "bench"):
        add("--json", action="store_true", help="print JSON")
    if command in ("window", "render", "info", "bench"):
        _add_reading(parser)
    if command in ("window", "render"):
        export_flags.add_animation(parser)
    if command in ("window", "render", "bench"):
        _add_processing(parser, timed=command == "bench")
        _add_device(parser)
    return parser


def _add_reading(parser: _Parser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--select", metavar="NAME", help="a variable, HDU, part or series; 'floatscope info' lists them")
    add("--mosaic", action="store_true", help="the FILEs, or a folder's, are the tiles of one raster")
    add("--nodata", type=float, metavar="VALUE", help="the stored value that marks no data")
    add(
        "--pixel-size",
        type=_pixel_size,
        metavar="X[,Y][UNIT]",
        help="as in 39nm; a plain number is in the values' unit, for slopes",
    )
    add(
        "--raw",
        type=formats.RawLayout.parse,
        metavar="LAYOUT",
        help="shape, dtype, byte order and offset of a headerless file",
    )
    add(
        "--text",
        type=formats.TextOptions.parse,
        metavar="OPTIONS",
        help="how to read a text matrix that is ambiguous",
    )


def _add_processing(parser: _Parser, *, timed: bool) -> None:
    """`bench` has a --stage and a --size of its own, and makes no picture."""
    add = parser.add_argument_group("processing").add_argument
    add("-r", "--recipe", metavar="NAME|FILE", help="a preset, a .toml recipe, or an export that carries one")
    if not timed:
        add(
            "-s",
            "--stage",
            action="append",
            default=[],
            metavar="SPEC",
            help="repeatable: gaussian:sigma=4, my.glsl:gain=3, or a preset",
        )
    add(
        "-i",
        "--input",
        action="append",
        default=[],
        dest="inputs",
        type=_input,
        metavar="NAME=FILE[#SELECT]",
        help="repeatable: a further file or variable, which stages and formulas take by that name",
    )
    add(
        "--second",
        type=lambda text: (SECOND, text),
        metavar="FILE",
        help="the same as -i second=FILE",
    )
    add(
        "--align",
        metavar="|".join(ALIGNMENTS),
        help="how inputs are paired; by coordinates where both have them",
    )
    add("--layer", type=int, metavar="N", help="one layer of a stack, counted from 0")
    if not timed:
        add("--frame", type=int, metavar="N", help="of the stages that run in time, counted from 0")
        add("--colormap", metavar="NAME", help="such as viridis, gray or magma_r")
        add("--stretch", metavar="|".join(STRETCHES))
        add("--range", metavar="RANGE", help="minmax, zscale, symmetric, auto, P1%%,P2%% or LO,HI")
        add(
            "--surface",
            metavar="SETTINGS",
            help="show the picture in 3-D: on, off, or such as tilt=55,azimuth=30,exaggeration=2",
        )
    add = parser.add_argument_group("meshes").add_argument
    if not timed:
        add(
            "--size",
            type=int,
            metavar="PIXELS",
            help="the longer side of a mesh's raster; or give --pixel-size",
        )
    add("--mesh", metavar="SETTINGS", help="the view, such as tilt=60,perspective=40,output=normals")


def _add_device(parser: _Parser) -> None:
    add = parser.add_argument_group("device").add_argument
    add("--backend", default="auto", metavar="|".join(BACKENDS))
    add("--tile", type=int, metavar="PIXELS", help="the longest side of a tile")
    add(
        "--gpu-memory",
        type=parse_size,
        metavar="SIZE",
        help="the budget for textures and buffers, such as 256M",
    )
    add(
        "--log-frames",
        type=Path,
        metavar="FILE.csv",
        help="record each computed frame's times; FILE.json is a trace for Perfetto",
    )


def _pixel_size(text: str) -> PixelSize:
    try:
        x, y, unit = TypedSize.of(text)
    except UsageError as error:
        raise UsageError(f"--pixel-size: {error}") from None
    return text if unit else (x, y)


def _input(text: str) -> tuple[str, str]:
    name, _, file = text.partition("=")
    if not (name and file):
        raise UsageError(f"-i takes NAME=FILE, as in -i dark=dark.fits, not '{text}'.")
    return name, file


def version() -> str:
    try:
        return metadata.version("floatscope")
    except metadata.PackageNotFoundError:
        return "unknown"


def opener(path: Path, options: argparse.Namespace) -> Callable[[], Dataset | MeshContent]:
    names = ("select", "nodata", "pixel_size", "raw", "text", "mosaic")
    return functools.partial(formats.load, path, **{name: getattr(options, name) for name in names})


def inputs(options: argparse.Namespace) -> dict[str, given.Opener]:
    """What opens each further input, by its name."""
    openers = {}
    for name, text in (*options.inputs, *filter(None, [options.second])):
        if name in openers:
            raise UsageError(f"The input '{name}' is given twice.")
        openers[name] = given.opener(text, bool(options.mosaic))
    return openers


def recipe(options: argparse.Namespace, default: str | None = None) -> Recipe:
    base = options.recipe or (None if options.stage else default)
    size = "" if options.size is None else f"size={options.size}"
    return compose(
        base,
        options.stage,
        colormap=options.colormap,
        stretch=options.stretch,
        range=options.range,
        mesh=",".join(filter(None, (options.mesh, size))),
        surface=getattr(options, "surface", None),
        frame=getattr(options, "frame", None),
        resized=options.pixel_size is not None,
        inputs=inputs(options),
        align=options.align,
        **export_flags.animation(options),
    )


def settings(options: argparse.Namespace) -> Settings:
    return Settings(options.backend, options.tile, options.gpu_memory)
