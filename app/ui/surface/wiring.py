"""What the rest of the window has to do with the 3-D view."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from ..commands import Commands

if TYPE_CHECKING:
    from ..window import MainWindow

HINT = "Drag to orbit, Shift-drag to pan, scroll to zoom"
_STEP = 15  # degrees


def fill(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    view = window.surface
    commands.toggle(
        menu, "&3-D Surface", "3", lambda: view.active, view.set_active, enabled=window.has_picture
    )
    orbit = menu.addMenu("O&rbit")
    for text, key, azimuth, tilt in (
        ("Orbit &Left", "Left", _STEP, 0),
        ("Orbit &Right", "Right", -_STEP, 0),
        ("Orbit &Up", "Up", 0, -_STEP / 3),
        ("Orbit &Down", "Down", 0, _STEP / 3),
    ):
        commands.add(
            orbit, text, f"Alt+{key}", partial(view.turn, azimuth, tilt), enabled=lambda: view.active
        )


def connect(window: "MainWindow") -> None:
    """Marks and comparisons lie on the flat picture, so taking one up leads back to it."""
    view, marks, comparison = window.surface, window.measure.marks, window.comparison

    def flatten() -> None:
        if marks.tool or comparison.active:
            view.set_active(False)

    def make_way(active: bool) -> None:
        if active:
            marks.take_up(None)
            comparison.set_split(False)
        window.status.show_hint(HINT * active)

    marks.changed.connect(flatten)
    comparison.changed.connect(flatten)
    view.switched.connect(make_way)
    window.canvas.magnified.connect(lambda: window.status.show_zoom(window.canvas.magnification))
    view.height_found.connect(window.status.show_height)
    window.renderer.frame_ready.connect(window.surface_card.show_frame)
