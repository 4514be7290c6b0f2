"""A window honours what a window of release af00510 left. Parts are found as a user does, by their text."""

import json
import shutil
import tomllib

import pytest
import released
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QDockWidget, QMenu, QPlainTextEdit, QTabBar
from released import FOLDER, assert_whole, stored

import floatscope

STATE = "home/state/floatscope"


def named(things, text, read=lambda one: one.text()):
    (found,) = [one for one in things if read(one).replace("&", "").removesuffix("…") == text]
    return found


def entries(user, title):
    menu = named(user.window.findChildren(QMenu), title, QMenu.title)
    menu.aboutToShow.emit()
    return menu.actions()


def saved_recipe(user, path):
    user.settle()
    user.press("Ctrl+S")
    user.name_file(path)
    user.until(path.exists)
    return path.read_text(encoding="utf-8")


@pytest.fixture
def start(user, qtbot, ramp, tmp_path):
    """Opens a window as a script does, and gives its user and its handle."""
    user.window.close()  # it would claim the drafts
    released.install_home(tmp_path)
    opened = []

    def start():
        before = QApplication.topLevelWidgets()
        handle = floatscope.view(ramp, block=False)
        (window,) = [
            one
            for one in QApplication.topLevelWidgets()
            if type(one) is type(user.window) and one not in before
        ]
        opened.append((type(user)(window, qtbot), handle))
        opened[-1][0].settle()
        return opened[-1]

    yield start
    for later, handle in opened:
        named(entries(later, "Theme"), "System").trigger()
        handle.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_the_layout_and_the_handle(start):
    user, handle = start()
    window, layout = user.window, stored(f"{STATE}/layout.json")
    assert window.size().toTuple() == (1210, 650)
    assert named(entries(user, "Theme"), "Light").isChecked()
    for switch in ("Performance", "Colour Bar and Scale Bar", "Pixel Values", "Side Panels"):
        assert named(window.findChildren(QAction), switch).isChecked() is layout[switch], switch
    user.press("F9")
    user.settle()
    for title, side, width in (("Stages", "Right", 350), ("Display", "Left", 310)):
        dock = named(window.findChildren(QDockWidget), title, QDockWidget.windowTitle)
        assert dock.isVisible()
        assert (window.dockWidgetArea(dock), dock.width()) == (
            Qt.DockWidgetArea[f"{side}DockWidgetArea"],
            width,
        )

    assert handle.is_open is True
    for name, then in stored("interface.json")["handle"].items():
        released.assert_takes_the_same_calls(getattr(handle, name), then)


def test_drafts_recent_files_the_last_recipe_and_a_preset(start, tmp_path):
    user, _ = start()
    drafts = [json.loads(path.read_bytes())["text"] for path in (FOLDER / STATE).glob("drafts/*.json")]
    assert len(drafts) == 2
    assert set(drafts) <= {editor.toPlainText() for editor in user.window.findChildren(QPlainTextEdit)}
    tips = [bar.tabToolTip(tab) for bar in user.window.findChildren(QTabBar) for tab in range(bar.count())]
    assert str(tmp_path / "config/floatscope/stages/lift.glsl") in "".join(tips)

    recent = entries(user, "Open Recent")[:2]
    assert [one.text() for one in recent] == [str(tmp_path / name) for name in ("dem.tif", "stack.tif")]
    recent[0].trigger()
    user.until(lambda: "dem.tif" in user.window.windowTitle())

    user.press("Ctrl+Shift+R")
    last = tomllib.loads(stored(f"{STATE}/recipe.json")["recipe"])
    assert_whole(saved_recipe(user, tmp_path / "last.toml"), last)

    named(entries(user, "Presets"), "My look").trigger()
    preset = stored("home/config/floatscope/presets/My look.toml")
    assert_whole(saved_recipe(user, tmp_path / "preset.toml"), preset)


def test_the_recipe_that_a_crash_left_is_offered(start, tmp_path):
    shutil.copy(FOLDER / "recipe_after_crash.json", tmp_path / "state/floatscope/recipe.json")
    user, _ = start()
    user.click(named(user.window.findChildren(QAbstractButton), "Restore it"))
    left = tomllib.loads(stored("recipe_after_crash.json")["recipe"])
    assert_whole(saved_recipe(user, tmp_path / "left.toml"), left)
