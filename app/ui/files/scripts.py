"""The command line, or the Python, that exports the picture on screen."""

import hashlib
import keyword
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from floatscope.gl import Display, FloatscopeError, Frame

from ...data.meshes import MeshContent
from ...formats.access.atomic import replacing
from ...formats.failures import explaining
from ...recipe import Recipe, compose, dumps, format_spec
from ...recipe.comparing import free_name
from ..document import subject_of
from . import shells, state
from .reading_options import written
from .shelf import OpenFile, Shelf


def as_command(shelf: Shelf, frame: Frame) -> str:
    """Raises FloatscopeError where no command line can say it."""
    file, inputs = _files(shelf, frame)
    if not file.dataset.path:
        raise FloatscopeError("A command line needs a file on disk. Use Copy as Python.")
    specs, settings = _processing(frame, shells.is_portable)
    if not shells.is_portable(recipe := settings.get("recipe", "")):
        settings["recipe"] = _kept(recipe)
    reading = _reading(file, frame)
    words = ["floatscope", "render", *reading.get("mosaic", [str(file.dataset.path.absolute())])]
    words += [*["--mosaic"] * bool(reading.pop("mosaic", ())), "-o", _output(file)]
    words += [word for spec in specs for word in ("-s", spec)]
    for name, one in inputs.items():
        options = written(one.options)
        if not one.dataset.path or options.keys() - {"select"}:
            raise FloatscopeError(
                f"A command line needs the input '{name}' on disk, as it opens by itself. Use Copy as Python."
            )
        place = "#".join((str(one.dataset.path.absolute()), *options.values()))
        words += [f"--input={name}={place}"] if name.startswith("-") else ["-i", f"{name}={place}"]
    for name, value in (reading | settings).items():
        flag = f"--{name.replace('_', '-')}"
        text = ",".join(map(repr, value)) if isinstance(value, tuple) else str(value)
        words += [flag] if value is True else [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shells.join(words)


def as_python(shelf: Shelf, frame: Frame) -> str:
    file, inputs = _files(shelf, frame)
    specs, settings = _processing(frame)
    lines = ["import floatscope", "", _loading("data", file, _reading(file, frame))]
    if not file.dataset.path:
        header = file.dataset.header
        settings |= {"pixel_size": header.grid.typed_size} if header.grid.pixel_size else {}
        settings |= {"colour": True} if header.channels > 1 else {}
    arguments = ["data", repr(_output(file)), *map(repr, specs)]
    arguments += [f"{name}={_literal(value)}" for name, value in settings.items()]
    variables: dict[str, str] = {}
    for name, one in inputs.items():
        taken = {"data", "floatscope", "float", *keyword.kwlist, *variables.values()}
        variables[name] = free_name(name if name.isidentifier() else "further", taken)
        lines.append(_loading(variables[name], one, written(one.options)))
    if variables:
        arguments.append(f"inputs={{{', '.join(f'{name!r}: {one}' for name, one in variables.items())}}}")
    return "\n".join([*lines, "floatscope.export(", *(f"    {one}," for one in arguments), ")", ""])


def _files(shelf: Shelf, frame: Frame) -> tuple[OpenFile, dict[str, OpenFile]]:
    """With the inputs that the recipe names, also in a step that is switched off."""
    assert shelf.current
    linked = {label for step in frame.request.steps for label in step.links.values()}
    read = {tap for taps in frame.plan.wiring.inputs for tap in taps.values()}
    return shelf.current, {name: one for name, one in shelf.inputs.items() if name in (*linked, *read)}


def _processing(
    frame: Frame, sayable: Callable[[str], bool] = lambda _: True
) -> tuple[list[str], dict[str, Any]]:
    """Stages and options where they say all of the recipe, and else the recipe's own text."""
    subject = subject_of(frame)
    recipe: Recipe = replace(subject.recipe.taking(subject.inputs), export={})
    specs, display = [format_spec(step) for step in recipe.steps], recipe.display
    names = ("colormap", "stretch", "range")
    settings: dict[str, Any] = {
        name: str(getattr(display, name))
        for name in names
        if getattr(display, name) != getattr(Display, name)
    }
    settings |= {"align": recipe.align} if recipe.align else {}
    settings |= {"frame": recipe.frame} if recipe.frame else {}
    try:
        again = compose(None, specs, inputs=subject.inputs, **settings).taking(subject.inputs)
        said = all(step.stage.group for step in recipe.steps) and dumps(again) == dumps(recipe)
    except FloatscopeError:
        said = False
    if not (said and all(map(sayable, specs))):
        specs, settings = [], {"recipe": dumps(recipe)}
    return specs, settings | ({"layer": frame.layer, "stack_range": True} if frame.extent.layers > 1 else {})


def _kept(recipe: str) -> Path:
    """A file with this text. It is named by its content, so no later copy changes an earlier command."""
    content = recipe.encode()
    path = state.folder() / "copied" / f"{hashlib.sha256(content).hexdigest()[:12]}.toml"
    with explaining("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    return path


def _reading(file: OpenFile, frame: Frame) -> dict[str, Any]:
    options, view = file.options, subject_of(frame).recipe.mesh
    if (
        isinstance(file.dataset, MeshContent) and view and (view.size or view.pixel_size)
    ):  # the recipe has overruled it
        options.pop("pixel_size", None)
    return written(options)


def _loading(variable: str, file: OpenFile, reading: dict[str, Any]) -> str:
    if not file.dataset.path:
        return f"# `{variable}` is the array that the window shows as {file.dataset.name!r}."
    place = reading.get("mosaic", str(file.dataset.path.absolute()))
    options = (f"{name}={_literal(name == 'mosaic' or value)}" for name, value in reading.items())
    return f"{variable} = floatscope.load({', '.join([repr(place), *options])})"


def _literal(value: Any) -> str:
    if isinstance(value, float) and repr(value).endswith(("nan", "inf")):
        return f"float('{value}')"
    if isinstance(value, str) and value.startswith("version = "):  # a recipe, line by line
        return "\n".join(["(", *(f"        {line!r}" for line in value.splitlines(keepends=True)), "    )"])
    return repr(value)


def _output(file: OpenFile) -> str:
    return f"{file.dataset.path.stem.lstrip('-')}_processed.png" if file.dataset.path else "picture.png"
