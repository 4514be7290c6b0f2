"""Further inputs as users give them, on the command line and in Python."""

import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from floatscope.gl import UsageError

from .. import formats
from ..data.dataset import Dataset
from ..data.meshes import MeshContent
from ..recipe import Recipe

Opener = functools.partial[Dataset | MeshContent]  # its first argument is the path


def opener(text: str | os.PathLike[str], mosaic: bool = False) -> Opener:
    """For FILE or FILE#SELECT. Beside a `mosaic`, a folder holds tiles too."""
    path, selection = _split(text)
    options: dict[str, Any] = {"select": selection} if selection else {}
    options |= {"mosaic": (path,)} if mosaic and path.is_dir() else {}
    return functools.partial(formats.load, path, **options)


def _split(text: str | os.PathLike[str]) -> tuple[Path, str]:
    """A '#' that is part of an existing file's name selects nothing."""
    whole = os.path.expanduser(text)  # noqa: PTH111 (a shell leaves the ~ in NAME=~/FILE)
    cuts = [index for index, letter in enumerate(whole) if letter == "#" and index]
    if not cuts or os.path.lexists(whole):
        return Path(whole), ""
    cut = next((index for index in reversed(cuts) if os.path.lexists(whole[:index])), cuts[-1])
    return Path(whole[:cut]), whole[cut + 1 :]


def require(
    recipe: Recipe, given: Collection[str], spelling: Callable[[list[str]], str] | None = None
) -> None:
    """Refuses a recipe that lacks inputs. `spelling` says how they would be passed."""
    if missing := [name for name in recipe.needed_inputs(given) if name not in given]:
        names = " and ".join(filter(None, (", ".join(missing[:-1]), missing[-1])))
        message = f"The recipe needs the input{'s' * (len(missing) > 1)} {names}."
        message += f" Pass {spelling(missing)}." if spelling else ""
        raise UsageError(message + (f" The inputs given are: {', '.join(given)}." if given else ""))


def as_flags(names: list[str]) -> str:
    return " ".join(f"-i {name}=FILE" for name in names)


def as_keyword(names: list[str]) -> str:
    return "inputs={" + ", ".join(f"{name!r}: ..." for name in names) + "}"
