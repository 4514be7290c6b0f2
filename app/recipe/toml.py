"""The stored form of a recipe. Every later release must read what this one writes."""

import tomllib
from dataclasses import fields
from typing import Any

import tomli_w

from floatscope.gl import (
    INPUT,
    OTHER,
    Display,
    FloatscopeError,
    MeshView,
    Range,
    Step,
    Surface,
    Tint,
    library,
    parser,
    unknown,
    with_debug,
)

from . import animation, colormaps, tracks
from .model import Playback, Recipe

VERSION = 1

_Types = dict[str, type | tuple[type, ...]]
_TOP: _Types = {
    "version": int,
    "inputs": list,
    "align": str,
    "stage": list,
    "display": dict,
    "mesh": dict,
    "surface": dict,
    "frame": int,
    "animation": dict,
    "export": dict,
}
_ANIMATION: _Types = {"animate": list, "frames": int, "fps": (int, float)}
_EXPORT: _Types = {
    **dict.fromkeys(("output_size", "title", "dtype"), str),
    **dict.fromkeys(("figure_width", "dpi"), (int, float)),
    **{"stamp": bool, "figure": bool, "sweep": list},
}
_STEP: _Types = {
    "use": str,
    "name": str,
    "input": str,
    "other": str,
    "inputs": dict,  # the ports that the stage declares
    "bypass": bool,
    "axis": str,
    "channels": list,
    "debug": str,
    "parameters": dict,
    "glsl": str,
}
_DISPLAY: _Types = {
    **dict.fromkeys(("colormap", "stretch", "range", "reduction", "nodata"), str),
    **{"reverse": bool, "per_layer": bool, "gamma": (int, float), "channel": int},
    **{"mark_infinite": bool, "mark_clipped": bool, "alpha": bool, "composite": list},
}
_TINT: _Types = {"colour": str, "range": str, "shown": bool}
_WHEN_SET = ("mark_infinite", "mark_clipped", "alpha", "composite")  # earlier releases do not know these
_TYPE_NAMES = {str: "text in quotes", bool: "true or false", dict: "a table", list: "a list"}


def dumps(recipe: Recipe) -> str:
    """Writes every value, defaults too, so that a later change of a default cannot change the result."""
    settings = {one.name: getattr(recipe.display, one.name) for one in fields(Display)}
    settings["range"] = str(recipe.display.range)
    settings["composite"] = [
        {"colour": tint.colour, "range": str(tint.range), "shown": tint.shown}
        for tint in recipe.display.composite
    ]
    for key in _WHEN_SET:
        if getattr(recipe.display, key) == getattr(Display, key):
            del settings[key]
    chunks = [f"version = {VERSION}\n"]
    pairing = {"inputs": recipe.inputs, "align": recipe.align, "frame": recipe.frame}
    chunks[0] += tomli_w.dumps({key: value for key, value in pairing.items() if value})
    if recipe.mesh:
        chunks.append(tomli_w.dumps({"mesh": recipe.mesh.settings()}))
    if recipe.surface:
        chunks.append(tomli_w.dumps({"surface": recipe.surface.settings()}))
    for step in recipe.steps:
        entry: dict[str, Any] = {"use": step.stage.name}
        further = dict(step.links)
        words = {"name": step.name, INPUT: further.pop(INPUT, ""), OTHER: further.pop(OTHER, "")}
        limits = {"bypass": step.bypass, "axis": step.axis, "channels": step.channels, "debug": step.debug}
        entry |= {word: value for word, value in {**words, **limits}.items() if value}
        if not step.stage.group:
            entry["glsl"] = step.stage.text
        given = (one.name for one in step.stage.parameters.values() if not step.method(one))
        values = {name: step.value(name) for name in given if name not in step.unsettled}
        chunks.append("[[stage]]\n" + tomli_w.dumps(entry, multiline_strings=True))
        chunks[-1] += f"[stage.inputs]\n{tomli_w.dumps(further)}" if further else ""
        chunks[-1] += f"[stage.parameters]\n{tomli_w.dumps(values)}" if values else ""
    chunks.append(
        tomli_w.dumps({"display": {key: value for key, value in settings.items() if value is not None}})
    )
    tables = {"animation": _animation(recipe), "export": dict(recipe.export)}
    return "\n".join([*chunks, *(tomli_w.dumps({name: table}) for name, table in tables.items() if table)])


def _animation(recipe: Recipe) -> dict[str, Any]:
    if not animation.plays(recipe):
        return {"fps": recipe.playback.fps} if recipe.playback.fps else {}  # which a stack's layers go by
    played = [tracks.spelled(recipe, track) for track in animation.played(recipe)]
    return ({"animate": played} if played else {}) | {
        "frames": animation.frame_count(recipe),
        "fps": animation.frame_rate(recipe),
    }


def loads(text: str) -> Recipe:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise FloatscopeError(f"This is not a TOML recipe: {error}.") from None
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise FloatscopeError(f"This is not a recipe: it lacks the line 'version = {VERSION}'.")
    if version > VERSION:
        raise FloatscopeError(
            f"This recipe has version {version}, and this Floatscope reads up to {VERSION}. "
            "Update Floatscope."
        )
    _check(document, _TOP)
    settings = dict(_check(document.get("display", {}), _DISPLAY))
    if "range" in settings:
        settings["range"] = Range.parse(settings["range"])
    settings["composite"] = tuple(map(_tint, settings.get("composite", ())))
    display = Display(**settings)
    colormaps.table(display.colormap)
    mesh = MeshView().changed(document["mesh"]) if "mesh" in document else None
    steps = tuple(_step(_check(entry, _STEP)) for entry in document.get("stage", []))
    surface = Surface().changed(document["surface"]) if "surface" in document else None
    playing = _check(document.get("animation", {}), _ANIMATION)
    recipe = Recipe(
        steps,
        display,
        mesh,
        document.get("align", ""),
        _names(document, "inputs"),
        surface,
        frame=document.get("frame", 0),
        playback=Playback(playing.get("frames"), playing.get("fps")),
        export=_check(document.get("export", {}), _EXPORT),
    )
    return animation.animated(recipe, _names(playing, "animate"))


def _names(table: dict[str, Any], key: str) -> tuple[str, ...]:
    names = tuple(table.get(key, ()))
    if not all(isinstance(name, str) for name in names):
        raise FloatscopeError(f"'{key}' is a list of names in quotes.")
    return names


def _check(table: Any, types: _Types) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise FloatscopeError("Each stage is a table that begins with [[stage]].")
    for key, value in table.items():
        if key not in types:
            raise FloatscopeError(unknown("key", key, types))
        wanted = types[key]
        if type(value) not in (wanted if isinstance(wanted, tuple) else (wanted,)):
            name = next((name for kind, name in _TYPE_NAMES.items() if kind is wanted), "a number")
            raise FloatscopeError(f"'{key}' must be {name}, not {value!r}.")
    return table


def _tint(entry: Any) -> Tint:
    if not isinstance(entry, dict) or "colour" not in _check(entry, _TINT):
        raise FloatscopeError('Each channel of a composite is a table such as { colour = "#00ff00" }.')
    return Tint(entry["colour"], Range.parse(entry.get("range", str(Range()))), entry.get("shown", True))


def _step(entry: dict[str, Any]) -> Step:
    if "use" not in entry:
        raise FloatscopeError("Each [[stage]] needs a line such as 'use = \"gaussian\"'.")
    # A recipe names no files: it carries a user's stage as text.
    stage = parser.parse(entry["glsl"], entry["use"]) if "glsl" in entry else library.built_in(entry["use"])
    further = _check(entry.get("inputs", {}), dict.fromkeys(stage.further_ports, str))
    words = {word: entry[word] for word in ("name", "bypass", "axis") if word in entry}
    step = Step(stage, channels=_names(entry, "channels"), **words)
    step = step.with_links({INPUT: entry.get(INPUT, ""), OTHER: entry.get(OTHER, ""), **further})
    return with_debug(step.with_values(entry.get("parameters", {})), entry.get("debug", ""))
