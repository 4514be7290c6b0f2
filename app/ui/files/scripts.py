"""The command line, or the Python, that exports the picture on screen."""

import os
import shlex
import subprocess
from dataclasses import asdict
from typing import Any

from floatscope.gl import SECOND, Display, FloatscopeError, Frame

from ...data.meshes import MeshContent
from ...formats import RawLayout, TextOptions
from ...formats.options import DELIMITERS
from ...recipe import Recipe, compose, dumps, format_spec
from ..document import subject_of
from .shelf import OpenFile, Shelf

_WORDS = {
    "delimiter": {character: word for word, character in DELIMITERS.items()},
    "decimal": {".": "point", ",": "comma"},
}


def as_command(shelf: Shelf, frame: Frame) -> str:
    """Raises FloatscopeError where no command line can say it."""
    file, second = _files(shelf, frame)
    if not file.dataset.path or (second and (not second.dataset.path or _reading(second, frame))):
        raise FloatscopeError(
            "A command line needs files on disk, and a second one as it opens by itself. Use Copy as Python."
        )
    specs, settings = _processing(frame)
    words = ["floatscope", "render", str(file.dataset.path.absolute()), "-o", _output(file)]
    words += [word for spec in specs for word in ("-s", spec)]
    if second and second.dataset.path:
        settings["second"] = second.dataset.path.absolute()
    for name, value in (_reading(file, frame) | settings).items():
        flag = f"--{name.replace('_', '-')}"
        text = ",".join(map(repr, value)) if isinstance(value, tuple) else str(value)
        words += [flag] if value is True else [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def as_python(shelf: Shelf, frame: Frame) -> str:
    file, second = _files(shelf, frame)
    specs, settings = _processing(frame)
    lines = ["import floatscope", "", _loading("data", file, frame)]
    if not file.dataset.path:
        header = file.dataset.header
        settings |= {"pixel_size": header.grid.typed_size} if header.grid.pixel_size else {}
        settings |= {"colour": True} if header.channels > 1 else {}
    arguments = ["data", repr(_output(file)), *map(repr, specs)]
    arguments += [f"{name}={_literal(value)}" for name, value in settings.items()]
    if second:
        lines.append(_loading("second", second, frame))
        arguments.append("second=second")
    return "\n".join([*lines, "floatscope.export(", *(f"    {one}," for one in arguments), ")", ""])


def _files(shelf: Shelf, frame: Frame) -> tuple[OpenFile, OpenFile | None]:
    assert shelf.current
    taken = any(SECOND in step.links.values() for step in frame.request.steps)
    return shelf.current, shelf.second if taken else None


def _processing(frame: Frame) -> tuple[list[str], dict[str, Any]]:
    """Stages and options where they say all of the recipe, and else the recipe's own text."""
    recipe: Recipe = subject_of(frame).recipe
    specs, display = [format_spec(step) for step in recipe.steps], recipe.display
    names = ("colormap", "stretch", "range")
    settings: dict[str, Any] = {
        name: str(getattr(display, name))
        for name in names
        if getattr(display, name) != getattr(Display, name)
    }
    try:
        said = all(step.stage.group for step in recipe.steps) and dumps(
            compose(None, specs, **settings)
        ) == dumps(recipe)
    except FloatscopeError:
        said = False
    if not said:
        specs, settings = [], {"recipe": dumps(recipe)}
    return specs, settings | ({"layer": frame.layer, "stack_range": True} if frame.extent.layers > 1 else {})


def _reading(file: OpenFile, frame: Frame) -> dict[str, Any]:
    options, view = file.options, subject_of(frame).recipe.mesh
    if (
        isinstance(file.dataset, MeshContent) and view and (view.size or view.pixel_size)
    ):  # the recipe has overruled it
        options.pop("pixel_size", None)
    if "pixel_size" in options:
        size = options["pixel_size"]
        options["pixel_size"] = tuple(map(float, size)) if isinstance(size, list | tuple) else size
    if isinstance(raw := options.get("raw"), RawLayout):
        options["raw"] = f"{'x'.join(map(str, raw.shape))},{raw.dtype},{raw.byte_order},offset={raw.offset}"
    if isinstance(text := options.get("text"), TextOptions):
        given = {name: value for name, value in asdict(text).items() if value is not None}
        options["text"] = ",".join(
            f"{name}={_WORDS.get(name, {}).get(one, one)}" for name, one in given.items()
        )
    return options


def _loading(variable: str, file: OpenFile, frame: Frame) -> str:
    if not file.dataset.path:
        return f"# `{variable}` is the array that the window shows as {file.dataset.name!r}."
    options = (f"{name}={_literal(value)}" for name, value in _reading(file, frame).items())
    return f"{variable} = floatscope.load({', '.join([repr(str(file.dataset.path.absolute())), *options])})"


def _literal(value: Any) -> str:
    if isinstance(value, float) and repr(value).endswith(("nan", "inf")):
        return f"float('{value}')"
    if isinstance(value, str) and value.startswith("version = "):  # a recipe, line by line
        return "\n".join(["(", *(f"        {line!r}" for line in value.splitlines(keepends=True)), "    )"])
    return repr(value)


def _output(file: OpenFile) -> str:
    return f"{file.dataset.path.stem.lstrip('-')}_processed.png" if file.dataset.path else "picture.png"
