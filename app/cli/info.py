"""`floatscope info`"""

import argparse
from typing import Any

from floatscope.gl import UsageError

from ..data.meshes import MeshContent, summarise_mesh
from ..data.summary import summarise
from . import arguments
from .terminal import complain, say_json, say_table


def run(options: argparse.Namespace) -> int:
    path, *more = options.files
    if more:
        raise UsageError("info takes one FILE, or the tiles of a --mosaic.")
    dataset = arguments.opener(path, options)()
    summary = summarise_mesh(dataset) if isinstance(dataset, MeshContent) else summarise(dataset)
    if options.json:
        say_json(summary)
        for note in summary["notes"]:
            complain(f"{path}: {note}")
        return 0
    said = {name: value for name, value in summary.items() if value not in (None, [], "")}
    say_table((name.replace("_", " "), _plain(name, value)) for name, value in said.items())
    return 0


def _plain(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        if name == "axes":
            return "; ".join(map(_axis, value))
        if isinstance(value[0], list):
            return " to ".join(str(tuple(corner)) for corner in value)
        return {"shape": " × ", "pixel_size": " × ", "notes": " "}.get(name, ", ").join(map(str, value))
    return str(value)


def _axis(axis: dict[str, Any]) -> str:
    text, labels, places = f"{axis['name']} ({axis['size']})", axis["labels"], axis["coordinates"]
    if labels:
        return f"{text}: " + (", ".join(labels) if len(labels) <= 8 else f"{labels[0]} to {labels[-1]}")
    if places:
        spacing = f"in steps of {axis['step']:.7g}" if axis["step"] else "unevenly spaced"
        return f"{text}: {places[0]:.10g} to {places[-1]:.10g} {axis['unit'] or ''}".rstrip() + f", {spacing}"
    return text
