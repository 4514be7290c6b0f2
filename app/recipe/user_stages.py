"""The per-user stage folder, whose stages go by name beside the built-in ones."""

from pathlib import Path
from typing import NamedTuple

import platformdirs

from floatscope.gl import FloatscopeError, Stage, UsageError, library, parser, reserved, unknown


class Listing(NamedTuple):
    stages: list[Stage]  # the built-in ones first
    failures: list[str]  # one message for each file that cannot be used


def folder() -> Path:
    return platformdirs.user_config_path("floatscope", appauthor=False) / "stages"


def group(stage: Stage) -> str:
    return stage.group or "user"


def names() -> list[str]:
    return [*library.names(), *_files()]


def find(name: str) -> Stage:
    """By the path of a .glsl file, or by name: the user's own first, unless the name is reserved."""
    if name.lower().endswith(".glsl"):
        return parser.load(Path(name).expanduser())
    files = {} if name in reserved.STAGES else _files()
    if name in files:
        return parser.load(files[name])
    if name not in library.names():
        raise UsageError(
            f"{unknown('stage', name, [*library.names(), *files])} 'floatscope stages' lists them all."
        )
    return library.built_in(name)


def listed() -> Listing:
    listing = Listing(list(library.built_ins().values()), [])
    for name, path in _files().items():
        try:
            if name in reserved.STAGES:
                raise FloatscopeError(f"{path}: A built-in stage has this name. Rename the file.")
            listing.stages.append(parser.load(path))
        except FloatscopeError as error:
            listing.failures.append(str(error))
    return listing


def _files() -> dict[str, Path]:
    """Includes belong in a subfolder, which is not listed."""
    return {path.stem: path for path in sorted(folder().glob("*.glsl")) if not path.name.startswith(".")}
