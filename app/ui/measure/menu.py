"""The commands for measuring and for comparing."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from floatscope.gl import OTHER, SECOND

from ...recipe import parse_spec
from ..canvas.compare import PEEK_KEY
from ..commands import Commands
from .marks import Tool

if TYPE_CHECKING:
    from ..window import MainWindow


def fill_measure(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    dock, add = window.measure, partial(commands.add, menu, enabled=window.has_picture)
    marks, found = dock.marks, dock.measurements

    def tool(text: str, key: str, name: Tool, enabled: Callable[[], bool] = window.has_picture) -> None:
        def take_up(taken: bool) -> None:
            marks.take_up(name if taken else None)
            window.canvas.setFocus()

        commands.toggle(menu, text, key, lambda: marks.tool == name, take_up, icon=name, enabled=enabled)

    tool("&Profile", "T", "line")
    tool("Through the &Layers", "Y", "point", lambda: bool(window.layers.rows))
    tool("&Rectangle", "Q", "rectangle")
    tool("&Ellipse", "Shift+Q", "ellipse")
    add("Re&move Marks", "X", marks.clear, enabled=lambda: bool(marks))
    menu.addSeparator()
    add("Export Plot as &CSV…", "Shift+T", dock.ask_csv, enabled=dock.has_curves)
    add("Range &from Region", "Shift+R", dock.use_range, enabled=dock.has_figures)
    add("Copy Region's F&igures", "Shift+C", dock.region.copy, enabled=dock.has_figures)
    add("E&xport Region…", "Ctrl+Shift+E", dock.export_region, enabled=lambda: marks.area is not None)
    menu.addSeparator()
    add("&Go to…", "G", dock.going.ask)
    add("Go to M&aximum", "J", partial(dock.going.to_extreme, True))
    add("Go to Mi&nimum", "Shift+J", partial(dock.going.to_extreme, False))
    menu.addSeparator()
    commands.toggle(menu, "Pixel &Values", "N", lambda: found.shows_pixel_values, found.show_pixel_values)


def fill_compare(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    comparison, shelf, document = window.comparison, window.opening.shelf, window.document
    toggle = partial(commands.toggle, menu, enabled=window.has_picture)

    def nudge(text: str, key: str, by: float) -> None:
        commands.add(
            menu, text, key, lambda: comparison.move_split((comparison.split or 0) + by), enabled=is_split
        )

    def is_split() -> bool:
        return comparison.split is not None

    def is_second() -> bool:
        return shelf.second is not None and shelf.second is shelf.current

    def is_difference() -> bool:
        return any(
            (step.stage.name, step.label(OTHER)) == ("difference", SECOND)
            for step in document.recipe.steps[-1:]
        )

    def set_difference(on: bool) -> None:
        if on and shelf.second in (None, shelf.current):
            shelf.set_second(shelf.neighbour(-1))
        steps = document.recipe.steps
        document.edit_steps((*steps, parse_spec(f"difference:other={SECOND}")) if on else steps[:-1])

    key = QKeySequence(PEEK_KEY).toString()
    toggle("&Source, While Held", key, lambda: comparison.peeking, comparison.peek).setAutoRepeat(False)
    toggle("S&plit", "V", is_split, comparison.set_split, icon="split")
    nudge("Move Split &Left", "Shift+Left", -0.05)
    nudge("Move Split &Right", "Shift+Right", 0.05)
    menu.addSeparator()
    toggle(
        "&Use as Second File",
        "Shift+D",
        is_second,
        lambda on: shelf.set_second(shelf.current if on else None),
    )
    toggle(
        "&Difference from Second File",
        "D",
        is_difference,
        set_difference,
        enabled=lambda: len(shelf.files) > 1 or is_difference(),
    )
