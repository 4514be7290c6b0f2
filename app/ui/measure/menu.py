"""The commands for measuring and for comparing."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from floatscope.gl import OTHER, FloatscopeError

from ..canvas.compare import PEEK_KEY
from ..commands import Commands
from ..panels.inputs import in_window_terms
from .marks import RegionPlot, Tool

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

    def plot(text: str, key: str, against: RegionPlot, possible: Callable[[], bool]) -> None:
        commands.toggle(
            menu,
            text,
            key,
            lambda: marks.region_plot == against,
            lambda on: marks.plot_regions(against if on else None),
            enabled=lambda: bool(marks.regions) and possible(),
        )

    tool("&Profile", "T", "line")
    tool("Through the &Layers", "Y", "point", lambda: bool(window.layers.rows))
    tool("&Rectangle", "Q", "rectangle")
    tool("&Ellipse", "Shift+Q", "ellipse")
    tool("Pol&ygon", "Shift+G", "polygon")
    tool("Apert&ure", "Shift+S", "aperture")
    add("Remove C&hosen Region", "Shift+X", marks.remove_area, enabled=lambda: bool(marks.regions))
    add("Re&move Marks", "X", marks.clear, enabled=lambda: bool(marks))
    menu.addSeparator()
    plot("Regions' Means &through the Layers", "Shift+Z", "layers", lambda: bool(window.layers.rows))
    plot("Regions' Ra&dial Profiles", "Shift+I", "radius", lambda: True)
    menu.addSeparator()
    add("Export Plot as &CSV…", "Shift+T", dock.ask_csv, enabled=dock.has_curves)
    add("Export Region&s as CSV…", "Ctrl+Shift+G", dock.ask_regions_csv, enabled=dock.has_figures)
    add("Range &from Region", "Shift+R", dock.use_range, enabled=dock.has_figures)
    add("Copy Region's F&igures", "Shift+C", dock.region.copy, enabled=dock.has_figures)
    add("Crop t&o Region", "K", dock.crop, enabled=lambda: marks.area is not None)
    add("E&xport Region…", "Ctrl+Shift+E", dock.export_region, enabled=lambda: marks.area is not None)
    menu.addSeparator()
    objects = window.objects

    def has_objects() -> bool:
        return objects.step() is not None

    commands.toggle(
        menu, "O&bject Table", "Ctrl+T", lambda: objects.wanted, objects.set_wanted, enabled=has_objects
    )
    add("Export Ob&jects as CSV…", "Ctrl+Shift+J", objects.ask_csv, enabled=has_objects)
    menu.addSeparator()
    add("&Go to…", "G", dock.going.ask)
    add("Go to M&aximum", "J", partial(dock.going.to_extreme, True))
    add("Go to Mi&nimum", "Shift+J", partial(dock.going.to_extreme, False))
    menu.addSeparator()
    commands.toggle(menu, "Pixel &Values", "N", lambda: found.shows_pixel_values, found.show_pixel_values)


def fill_compare(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    comparison, shelf, document = window.comparison, window.opening.shelf, window.document
    inputs = window.opening.inputs
    toggle = partial(commands.toggle, menu, enabled=window.has_picture)

    def nudge(text: str, key: str, by: float) -> None:
        commands.add(
            menu, text, key, lambda: comparison.move_split((comparison.split or 0) + by), enabled=is_split
        )

    def is_split() -> bool:
        return comparison.split is not None

    def ends_in_difference() -> bool:
        last = [(step.stage.name, step.label(OTHER)) for step in document.recipe.steps[-1:]]
        return last == [("difference", document.reference)]

    def is_difference() -> bool:
        return document.subtracting or ends_in_difference()

    def spare_inputs() -> list[str]:
        return [name for name in document.inputs if name not in document.needed_inputs]

    def set_difference(on: bool) -> None:
        """Without a reference it takes an input that no stage takes, or else the file before."""
        if not on and not document.subtracting:
            document.edit_steps(document.recipe.steps[:-1])
            return
        if on and not document.reference and spare_inputs():
            document.compare_with(spare_inputs()[-1])
        elif on and len(shelf.files) > 1 and (not document.reference or inputs.is_reference(shelf.current)):
            inputs.set_reference(shelf.neighbour(-1))
        try:
            document.subtract(on)
        except FloatscopeError as error:
            window.banner.tell(in_window_terms(str(error)))

    key = QKeySequence(PEEK_KEY).toString()
    toggle("&Source, While Held", key, lambda: comparison.peeking, comparison.peek).setAutoRepeat(False)
    toggle("S&plit", "V", is_split, comparison.set_split, icon="split")
    nudge("Move Split &Left", "Shift+Left", -0.05)
    nudge("Move Split &Right", "Shift+Right", 0.05)
    menu.addSeparator()
    toggle(
        "&Use as Reference",
        "Shift+D",
        lambda: inputs.is_reference(shelf.current),
        lambda on: inputs.set_reference(shelf.current if on else None),
    )
    toggle(
        "&Difference from Reference",
        "D",
        is_difference,
        set_difference,
        enabled=lambda: len(shelf.files) > 1 or bool(document.reference or spare_inputs()),
    )
    toggle(
        "Split Shows the Re&ference",
        "Ctrl+Shift+V",
        lambda: comparison.shows_reference,
        comparison.show_reference,
        enabled=lambda: document.can_compare,
    )
