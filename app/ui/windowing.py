"""Finds out whether Qt can open a window. Qt itself aborts the process where it cannot."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PySide6.QtCore import QLibraryInfo

from floatscope.gl import FloatscopeError, system

_HEADLESS = "'floatscope render' works without one."


@contextmanager
def display_checked() -> Iterator[None]:
    """Raises FloatscopeError unless one of the platforms that Qt would try is usable.

    Create the application inside the block: an X server resets when its last client leaves.
    """
    with ExitStack() as connections:
        if sys.platform == "linux":
            problems = [_problem(platform, connections) for platform in _platforms()]
            if all(problems):
                raise FloatscopeError(problems[0])
        yield


def _platforms() -> list[str]:
    if chosen := os.environ.get("QT_QPA_PLATFORM", "").strip(";"):
        return [entry.partition(":")[0].lower() for entry in chosen.split(";") if entry]
    wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return ["wayland", "xcb"] if wayland else ["xcb"]


def _problem(platform: str, connections: ExitStack) -> str:
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        return f"There is no display to open a window on: DISPLAY is not set. {_HEADLESS}"
    family = "wayland" if platform.startswith("wayland") else platform
    folders = (
        Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms"),
        *map(Path, filter(None, [os.environ.get("QT_QPA_PLATFORM_PLUGIN_PATH")])),
    )
    names = (f"libq{family}.so", f"libq{family}-generic.so")
    plugin = next((folder / name for folder in folders for name in names if (folder / name).exists()), None)
    if plugin is None:
        return f"Qt has no platform plugin '{platform}'. Check QT_QPA_PLATFORM."
    try:
        system.load_library(plugin)
        if family == "xcb" and not system.x11_answers(connections):
            return f"The display '{os.environ['DISPLAY']}' does not answer. {_HEADLESS}"
        if family == "wayland" and not system.wayland_answers():
            return f"The Wayland display does not answer. {_HEADLESS}"
    except OSError as error:
        return (
            f"Qt's '{platform}' plugin cannot load: {error}. Install the system package that holds this "
            "library; in a checkout, scripts/run does."
        )
    return ""
