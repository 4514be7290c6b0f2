"""Every command of the window, with its key, and the tool bar that repeats the commonest."""

from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QSizePolicy, QWidget

from floatscope.gl import REDUCTIONS, FloatscopeError, Frame

from ..data import samples
from ..recipe import colormaps
from .commands import Commands
from .controls import docks, keyboard, plain, theme
from .files import recent, scripts
from .files.shelf import Shelf
from .measure.menu import fill_compare, fill_measure
from .monitor import menu as monitor_menu
from .panels.display import STRETCH_NAMES
from .panels.key_sheet import KeySheet
from .panels.manual import Manual
from .panels.palette import Palette
from .panels.ranges import RANGE_MODES
from .panels.recipe_menu import fill_recipe
from .panels.self_test import open_self_test
from .surface import wiring as surface_menu
from .workbench import menu as workbench_menu

if TYPE_CHECKING:
    from .animation.bar import AnimationBar
    from .panels.layers import LayersBar
    from .window import MainWindow

_Key = QKeySequence.StandardKey
_ZOOM_STEP = 2**0.5


def build(window: "MainWindow") -> Commands:
    commands = Commands()
    for title, fill in (
        ("&File", _file),
        ("&Edit", _edit),
        ("&Recipe", fill_recipe),
        ("&Shader", _shader),
        ("&Display", _display),
        ("&Layers", _layers),
        ("&Measure", fill_measure),
        ("&Compare", fill_compare),
        ("&View", _view),
        ("&Help", _help),
    ):
        menu = window.menuBar().addMenu(title)
        fill(menu, commands, window)
        menu.aboutToShow.connect(commands.refresh)
    _tool_bar(commands, window)
    commands.refresh()
    return commands


def _file(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    opening, add = window.opening, partial(commands.add, menu)

    def list_recent() -> None:
        files.clear()
        for path in recent.recent_files():
            files.addAction(plain.menu_text(str(path)), partial(opening.open_paths, [path]))
        files.addSeparator()
        files.addAction("Clear", recent.forget_all).setEnabled(bool(recent.recent_files()))

    add("&Open…", "Ctrl+O", opening.choose_file, icon="open")
    add("Open &Folder as Stack…", "Ctrl+Shift+O", opening.choose_folder)
    add("Open Raw &Binary…", "Ctrl+Shift+B", opening.choose_raw)
    add("Open &Text Matrix…", "Ctrl+Shift+T", opening.choose_text)
    add("Add &Inputs…", "Ctrl+I", opening.inputs.choose)
    files = menu.addMenu("Open &Recent")
    files.aboutToShow.connect(list_recent)
    generated = menu.addMenu("&Samples")
    for number, name in enumerate(samples.SAMPLES, 1):
        commands.add(generated, name, f"Ctrl+{number}", partial(opening.open_sample, name))
    menu.addSeparator()
    shelf, following = opening.shelf, window.following

    def several() -> bool:
        return len(shelf.files) > 1

    add("&Next File", "PgDown", partial(shelf.flip, 1), enabled=several)
    add("&Previous File", "PgUp", partial(shelf.flip, -1), enabled=several)
    add("&Close File", "Ctrl+W", opening.close, enabled=opening.can_close)
    commands.toggle(
        menu,
        "Follo&w Changes",
        "W",
        lambda: following.active,
        following.set_active,
        enabled=following.possible,
    )
    menu.addSeparator()
    add("&Export…", "Ctrl+E", window.exports.ask, icon="export", enabled=window.has_picture)
    add("Export &Again", "F12", window.exports.repeat, enabled=window.has_picture)
    menu.addSeparator()
    add("&Quit", "Ctrl+Q", window.quit)


def _edit(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    document, add = window.document, partial(commands.add, menu)
    add("&Undo", _Key.Undo, document.undo, icon="undo", enabled=lambda: document.can_undo)
    add("&Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), document.redo, icon="redo", enabled=lambda: document.can_redo)
    menu.addSeparator()
    add("&Copy Picture", "Ctrl+C", window.exports.copy, enabled=window.has_picture)
    add("Copy &Visible Part", "Ctrl+Shift+C", partial(window.exports.copy, True), enabled=window.has_picture)

    def copy_as(write: Callable[[Shelf, Frame], str]) -> None:
        try:
            if not (window.canvas.frame and window.presenter.shows_recipe()):
                raise FloatscopeError("The picture is not yet that of the recipe, so nothing was copied.")
            QGuiApplication.clipboard().setText(write(window.opening.shelf, window.canvas.frame))
            window.status.tell("Copied. It exports this picture.")
        except FloatscopeError as error:
            window.banner.tell(error)

    add(
        "Copy as Command &Line",
        "Ctrl+Shift+L",
        partial(copy_as, scripts.as_command),
        enabled=window.has_picture,
    )
    add("Copy as &Python", "Ctrl+Shift+P", partial(copy_as, scripts.as_python), enabled=window.has_picture)


def _shader(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    chain = window.chain
    workbench_menu.fill(
        menu, commands, window.workbench, lambda: chain.current.index if chain.current else None
    )


def _display(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    document, panel = window.document, window.display

    def setting(name: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        return lambda: getattr(document.recipe.display, name), lambda to: document.edit_display(**{name: to})

    def words(options: tuple[str, ...]) -> Callable[[], list[tuple[str, str]]]:
        return lambda: [(word.capitalize(), word) for word in options]

    choice, toggle = partial(commands.choice, menu), partial(commands.toggle, menu)
    choice("Color&map", "M", lambda: ((name, name) for name in colormaps.FEATURED), *setting("colormap"))
    toggle("Re&verse Colormap", "I", *setting("reverse"))
    commands.add(menu, "&No-data Colour…", "Shift+N", panel.nodata.choose)
    toggle("Mark &Infinities", "Shift+U", *setting("mark_infinite"))
    toggle("Mark Cli&pped Values", "U", *setting("mark_clipped"))
    menu.addSeparator()
    toggle(
        "C&omposite",
        "Shift+H",
        lambda: document.is_composite,
        document.edit_composite,
        enabled=lambda: bool(document.channel_names),
    )
    choice(
        "&Channel",
        "H",
        document.channel_choices,
        *setting("channel"),
        enabled=lambda: document.pictured.channels > 1,
    )
    menu.addSeparator()
    choice("&Stretch", "S", lambda: STRETCH_NAMES, *setting("stretch"))
    modes = [(text, mode) for mode, text in RANGE_MODES.items()]
    choice("&Range", "R", lambda: modes, lambda: document.range.mode, panel.set_range_mode)
    toggle(
        "&Lock Range",
        "L",
        lambda: document.range_locked,
        panel.lock_range,
        enabled=lambda: not document.is_composite,
    )
    toggle(
        "Range from &Each Layer",
        "Shift+L",
        *setting("per_layer"),
        enabled=lambda: document.pictured.layers > 1,
    )
    menu.addSeparator()
    choice("&Zoom-out Reduction", "Z", words(REDUCTIONS), *setting("reduction"))


def _layers(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    bar = window.layers
    add = partial(commands.add, menu, enabled=lambda: bool(bar.rows))
    add("&Next Layer", "Right", partial(bar.step, 1))
    add("Pre&vious Layer", "Left", partial(bar.step, -1))
    add("&First Layer", "Home", partial(bar.step, -(2**31)))
    add("&Last Layer", "End", partial(bar.step, 2**31))
    menu.addSeparator()
    add("Axis &Below", "Down", partial(bar.switch_axis, 1), enabled=lambda: len(bar.rows) > 1)
    add("Axis &Above", "Up", partial(bar.switch_axis, -1), enabled=lambda: len(bar.rows) > 1)
    menu.addSeparator()

    def player() -> "LayersBar | AnimationBar":
        """The layers, unless there are none or the animation is what is running."""
        return bar if bar.rows and not window.animation.playing else window.animation

    commands.toggle(
        menu,
        "&Play",
        "Space",
        lambda: player().playing,
        lambda on: player().play(on),
        enabled=lambda: bool(player().rows),
    )
    window.animation_menus.fill(menu, commands)
    menu.addSeparator()
    views = window.orthogonal
    commands.toggle(
        menu,
        "&Orthogonal Views",
        "Shift+O",
        lambda: views.wanted,
        views.set_wanted,
        enabled=lambda: views.wanted or bool(views.axes()),
    )
    commands.choice(
        menu,
        "Orthogonal A&xis",
        "Shift+Y",
        views.axes,
        lambda: views.axis,
        views.set_axis,
        lambda: len(views.axes()) > 1,
    )
    window.time.fill(menu, commands)


def _view(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    canvas, document = window.canvas, window.document
    add, toggle = partial(commands.add, menu), partial(commands.toggle, menu)
    add("&Fit", ("F", "Ctrl+0"), canvas.fit, icon="fit")
    add("&Actual Size", "1", canvas.actual_size, icon="actual")
    add("Zoom &In", ("+", "=", "Ctrl++", "Ctrl+="), partial(canvas.zoom_by, _ZOOM_STEP))
    add("Zoom &Out", ("-", "Ctrl+-"), partial(canvas.zoom_by, 1 / _ZOOM_STEP))
    menu.addSeparator()
    surface_menu.fill(menu, commands, window)
    menu.addSeparator()
    monitor_menu.fill(menu, commands, window.monitor)
    toggle("&Continuous", "C", lambda: document.continuous, document.set_continuous, icon="continuous")
    commands["Continuous"].setToolTip("Recompute the whole chain on every frame, to measure it  C")
    menu.addSeparator()
    toggle(
        "Colour &Bar and Scale Bar", "Shift+B", lambda: not window.legend.isHidden(), window.legend.setVisible
    )
    schemes = [(scheme.capitalize(), scheme) for scheme in theme.SCHEMES]
    commands.choice(menu, "&Theme", "F8", lambda: schemes, theme.chosen, window.set_theme)
    add("Focus Next Pane&l", "F6", partial(keyboard.focus_next_panel, window, canvas))
    toggle("Side Pa&nels", "F9", window.panels_shown, window.show_panels)
    add("Doc&k All Panels", "Shift+F9", partial(docks.dock_all, window))
    toggle("Full &Screen", "F11", window.isFullScreen, window.set_full_screen)
    add("&Dismiss Message", "Ctrl+D", window.banner.dismiss)


def _help(menu: QMenu, commands: Commands, window: "MainWindow") -> None:
    def about() -> None:
        device = window.renderer.device
        text = (
            f"Floatscope {metadata.version('floatscope')}\n\nGLSL shaders on float rasters, in real time.\n\n"
            f"{device.name}\nBack end: {device.backend}"
        )
        box = QMessageBox(QMessageBox.Icon.NoIcon, "About Floatscope", text, parent=window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setIconPixmap(theme.logo().pixmap(64))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    commands.add(menu, "&Find a Command…", "Ctrl+K", Palette(window).open)
    commands.add(menu, "&Manual", "Ctrl+F1", lambda: Manual(window).show())
    commands.add(menu, "&Keys", "F1", lambda: KeySheet(window).show())
    commands.add(menu, "&Self-Test…", "Ctrl+Shift+F1", lambda: open_self_test(window))
    commands.add(menu, "&About Floatscope", "Shift+F1", about)


def _tool_bar(commands: Commands, window: "MainWindow") -> None:
    bar = window.addToolBar("Tools")
    bar.setObjectName("Tools")
    bar.setMovable(False)
    bar.setIconSize(QSize(16, 16))
    bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    for group in (
        ("Open", "Export"),
        ("Undo", "Redo"),
        ("Fit", "Actual Size"),
        ("Profile", "Rectangle", "Ellipse", "Split"),
    ):
        if bar.actions():
            bar.addSeparator()
        bar.addActions([commands[name] for name in group])
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    bar.addActions([commands["Performance"], commands["Continuous"]])
