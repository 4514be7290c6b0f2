"""The built-in stages."""

import functools
from collections.abc import Collection, Mapping
from pathlib import Path
from string import Template

from floatscope import shaders

from ..errors import UsageError, unknown
from . import parser, text
from .stage import Stage


@functools.cache
def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted((shaders.ROOT / "stages").glob("*/*.glsl"))}


def names() -> Collection[str]:
    return _files().keys()


@functools.cache
def built_in(name: str) -> Stage:
    if name not in _files():
        raise UsageError(f"{unknown('stage', name, _files())} 'floatscope stages' lists them all.")
    return parser.load(_files()[name], group=_files()[name].parent.name)


def built_ins() -> Mapping[str, Stage]:
    """By group, then by name."""
    return {name: built_in(name) for name in _files()}


@functools.lru_cache(maxsize=32)
def inner_stage(name: str, **values: str) -> Stage:
    """One that the engine adds to a chain itself, with these values for its $names."""
    path = shaders.ROOT / "engine" / "stages" / f"{name}.glsl"
    return parser.load(path, group="engine", source=Template(text.read(path)).substitute(values))
