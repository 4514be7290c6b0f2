"""The workbench's commands."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from floatscope import shaders
from floatscope.gl import library

from ..commands import Commands
from .dock import Workbench

TEMPLATES = ("per_pixel", "neighbourhood", "colour", "iteration", "fragment_shader", "compute_shader")


def fill(menu: QMenu, commands: Commands, bench: Workbench, selected: Callable[[], int | None]) -> None:
    """`selected` gives the index of the step on which commands act."""

    def list_built_ins() -> None:
        groups: dict[str, QMenu] = {}
        for stage in () if copies.actions() else library.built_ins().values():
            if stage.group not in groups:
                groups[stage.group] = copies.addMenu(stage.group.capitalize())
            groups[stage.group].addAction(stage.name, partial(bench.add_copy, stage))

    def edit() -> None:
        if (index := selected()) is not None:
            bench.edit_step(index)

    new = menu.addMenu("&New Stage")
    for name in TEMPLATES:
        start = partial(bench.new_stage, shaders.ROOT / "templates" / f"{name}.glsl")
        commands.add(new, _title(name), "Ctrl+N" if name == TEMPLATES[0] else (), start)
    new.addSeparator()
    examples = new.addMenu("&Examples")
    for path in sorted((shaders.ROOT / "examples").glob("*.glsl")):
        commands.add(examples, _title(path.stem), (), partial(bench.new_stage, path))
    copies = menu.addMenu("Edit a &Copy")
    copies.aboutToShow.connect(list_built_ins)
    commands.add(menu, "&Edit Selected Stage", "F2", edit, enabled=lambda: selected() is not None)
    menu.addSeparator()
    for text, keys, run in (
        ("&Run Stage", "Ctrl+Return", bench.run),
        ("&Save Stage", "Ctrl+S", bench.save),
        ("Save Stage &As…", "Ctrl+Shift+S", bench.save_as),
    ):
        action = commands.add(menu, text, keys, run, enabled=lambda: bench.sheet is not None)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)  # the editor takes these keys itself
    for text, keys, run in (
        ("Check &Halo", "F7", bench.check_halo),
        ("Re&vert Stage", "Shift+F7", bench.revert),
    ):
        commands.add(menu, text, keys, run, enabled=lambda: bench.sheet is not None and bench.isVisible())
    menu.addSeparator()
    commands.toggle(menu, "Show E&ditor", "F4", lambda: not bench.isHidden(), bench.set_shown)


def _title(name: str) -> str:
    return name.replace("_", " ").title()
