"""Where recipes are kept: presets, .toml files, and exports that carry one."""

import os
from pathlib import Path

import platformdirs

from floatscope import resources
from floatscope.gl import FloatscopeError, UsageError, reserved, text, unknown

from .. import formats
from ..formats.access.atomic import replacing
from . import toml
from .model import Recipe


def user_presets_folder() -> Path:
    return platformdirs.user_config_path("floatscope", appauthor=False) / "presets"


def presets() -> dict[str, Path]:
    """The built-in presets, then the user's own, which take the place of any whose name is not reserved."""
    built_in, own = (
        {path.stem: path for path in sorted(folder.glob("*.toml"))}
        for folder in (resources.ROOT / "presets", user_presets_folder())
    )
    return built_in | {name: path for name, path in own.items() if name not in reserved.PRESETS}


def _file(source: str | os.PathLike[str]) -> Path:
    path = Path(source)
    if isinstance(source, str) and (preset := presets().get(source)):
        yields = preset.is_relative_to(resources.ROOT) and source not in reserved.PRESETS and path.is_file()
        return path if yields else preset
    return path


def load_recipe(source: str | os.PathLike[str]) -> Recipe:
    """A preset by name, a .toml file, the recipe inside an export, or a recipe's own text."""
    if isinstance(source, str) and "\n" in source:
        return toml.loads(source)
    path = _file(source)
    if not path.exists():
        if path.suffix or len(path.parts) > 1:
            raise FloatscopeError(f"{path}: No such file.")
        raise UsageError(unknown("preset", str(source), presets()))
    stored = (
        text.read(path) if path.suffix.lower() in (".toml", ".txt", "") else formats.embedded_recipe(path)
    )
    if stored is None:
        raise FloatscopeError(f"{path}: This file carries no recipe.")
    try:
        return toml.loads(stored)
    except FloatscopeError as error:
        raise FloatscopeError(f"{path}: {error}") from None


def save_recipe(recipe: Recipe, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(toml.dumps(recipe), encoding="utf-8")
