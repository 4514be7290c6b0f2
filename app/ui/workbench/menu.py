"""The workbench's commands."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from floatscope import shaders
from floatscope.gl import library

from ..commands import Commands
from . import checks, inside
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
        ("&Find in Stage…", "Ctrl+F", partial(bench.search, replacing=False)),
        ("Rep&lace in Stage…", "Ctrl+H", partial(bench.search, replacing=True)),
    ):
        action = commands.add(menu, text, keys, run, enabled=lambda: bench.sheet is not None)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)  # the editor takes these keys itself
    for text, keys, run in (
        ("Check &Halo", "F7", partial(bench.check, checks.HALO)),
        ("Check &Precision", "Ctrl+F7", partial(bench.check, checks.PRECISION)),
        ("Re&vert Stage", "Shift+F7", bench.revert),
    ):
        commands.add(menu, text, keys, run, enabled=lambda: bench.sheet is not None and bench.isVisible())
    menu.addSeparator()
    _looks(menu, commands, bench, selected)
    menu.addSeparator()
    commands.toggle(menu, "Show E&ditor", "F4", lambda: not bench.isHidden(), bench.set_shown)


def _looks(menu: QMenu, commands: Commands, bench: Workbench, selected: Callable[[], int | None]) -> None:
    bar, document = bench.inside, bench.document

    def step() -> int | None:
        """The one that is looked into, else the one in the editor, else the selected one, else the last."""
        steps = document.recipe.steps
        places = (document.look and document.look.step, bench.step_on_view(), selected(), len(steps) - 1)
        return next((one for one in places if one in range(len(steps)) and not steps[one or 0].bypass), None)

    def options() -> list[tuple[str, str]]:
        return [] if (index := step()) is None else inside.options(document.recipe.steps[index])

    def shown() -> str:
        return "" if (index := step()) is None else bar.shown(index)

    def look(name: str) -> None:
        if (index := step()) is not None:
            bar.look(index, name)

    def marks() -> str:
        return options()[-1][1] if options() else ""

    commands.choice(menu, "Look &Inside", "F5", options, shown, look, lambda: step() is not None)
    commands.toggle(
        menu,
        "&Mark NaN and Infinity",
        "Shift+F5",
        lambda: bool(shown()) and shown() == marks(),
        lambda wanted: look(marks() * wanted),
        enabled=lambda: step() is not None,
    )


def _title(name: str) -> str:
    return name.replace("_", " ").title()
