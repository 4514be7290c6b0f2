"""The main job, from opening a file to exporting it, and what the window does around the picture."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMenu

from floatscope.gl.display.settings import Range
from floatscope.recipe import load_recipe


def test_open_a_file_drag_a_slider_read_the_chip_and_export(user, tmp_path):
    window = user.window
    y, x = np.mgrid[-48:48, -64:64]
    np.save(tmp_path / "hill.npy", (30 * np.exp(-(x**2 + y**2) / 900)).astype(np.float32))
    user.press("Ctrl+O")
    user.name_file(tmp_path / "hill.npy")
    user.settle()
    assert window.windowTitle().startswith("hill.npy")

    user.choose_preset("relief")
    assert user.gray_at(44, 48) > user.gray_at(84, 48) + 80  # lit from the north-west

    azimuth = window.chain.cards[2].controls["azimuth"]
    eastern_slope = []
    user.slide(
        azimuth.slider, 0.86, 0.6, 0.4, 0.27, between=lambda: eastern_slope.append(user.gray_at(84, 48))
    )
    assert eastern_slope == sorted(set(eastern_slope))  # the picture followed while the button was down
    assert user.recipe.steps[2].value("azimuth") == float(azimuth.field.text()) == pytest.approx(90, abs=6)
    assert user.gray_at(84, 48) > user.gray_at(44, 48) + 80

    user.press("C")
    user.until(lambda: window.monitor.history.frames)
    assert "sky" in window.monitor.history.frames[-1].lines  # which the drag did not rerun
    user.until(lambda: " fps" in window.monitor.chip.caption.figures)
    user.press("C")

    user.press("Ctrl+E")
    user.type(user.dialog().path, tmp_path / "relief.png")
    user.until(lambda: "Exported" in window.status.message.text())
    exported = np.asarray(Image.open(tmp_path / "relief.png").convert("RGB")).astype(int)
    assert exported.shape == (96, 128, 3)
    for column, row in ((44, 48), (84, 48), (64, 30), (3, 90)):
        assert np.abs(exported[row, column] - user.colour_at(column, row)).max() <= 1
    assert load_recipe(tmp_path / "relief.png").steps[2].value("azimuth") == float(azimuth.field.text())

    user.press("Ctrl+Z")
    assert user.recipe == load_recipe("relief")


def test_an_idle_window_draws_nothing_and_runs_no_timer(user, ramp, qtbot):
    class Spy(QObject):
        def eventFilter(self, watched, event):
            if event.type() in (QEvent.Type.Paint, QEvent.Type.UpdateRequest, QEvent.Type.Timer):
                seen.append((type(watched).__name__, event.type()))
            return False

    def at_rest():
        return not any(timer.isActive() for timer in user.window.findChildren(QTimer))

    user.show(ramp, "gaussian")
    seen, spy = [], Spy()
    user.window.renderer.frame_ready.connect(seen.append)
    QApplication.instance().installEventFilter(spy)
    try:
        for _ in range(20):  # a busy machine may still be finishing; a window that never rests fails them all
            user.until(at_rest)
            seen.clear()
            qtbot.wait(700)
            if len(seen) <= 1:  # the timer that ends the wait
                break
    finally:
        QApplication.instance().removeEventFilter(spy)
    assert len(seen) <= 1, seen
    assert user.window.monitor.chip.caption.state == "exact"


def test_the_status_bar_gives_both_values_in_full(user):
    user.show(np.full((8, 8), 1e9) + np.arange(8) / 8, "gaussian:sigma=0", range=Range())
    status = user.window.status
    user.hover(3, 5)
    user.until(lambda: status.result.text() == "result 1000000000.375")
    assert status.source.text() == "source 1000000000.375"
    assert status.position.text().split() == ["column", "3", "row", "5"]


def test_the_readout_follows_the_recipe_under_a_still_pointer(user, ramp):
    user.show(ramp, "scale")
    user.hover(10, 5)
    user.until(lambda: user.window.status.result.text() == "result 20")
    user.type(user.window.chain.cards[0].controls["factor"].field, "1.5")
    user.until(lambda: user.window.status.result.text() == "result 30")
    assert user.window.status.source.text() == "source 20"


def test_constant_empty_and_single_pixel_images_display(user):
    user.show(np.full((5, 7), np.nan), range=Range(), nodata="#102030")
    assert user.colour_at(3, 2) == (16, 32, 48)
    assert user.window.display.figures.values["No data"].text() == "100%"
    for shape in ((5, 7), (1, 1)):
        user.show(np.full(shape, 4.5), range=Range(), nodata="#102030")
        assert 0 < user.gray_at(0, 0) < 255
        assert user.window.display.figures.values["Mean"].text() == "4.5"


def test_every_command_has_a_key_of_its_own(user):
    def commands(owner):
        menus = owner.findChildren(QMenu)
        own = {menu.menuAction() for menu in menus}
        return [one for menu in menus for one in menu.actions() if one not in own and not one.isSeparator()]

    actions, templates = commands(user.window.menuBar()), user.menu("&New Stage")
    keyless = {action.text() for action in actions if not action.shortcuts()}
    assert keyless <= {action.text() for action in (*templates.actions(), *commands(templates))}
    everywhere = [
        action for action in actions if action.shortcutContext() != Qt.ShortcutContext.WidgetShortcut
    ]
    keys = [key.toString() for action in everywhere for key in action.shortcuts()]
    assert len(set(keys)) == len(keys) > 50


def test_a_sample_brings_its_preset_and_a_file_does_not_inherit_it(user, ramp, tmp_path):
    user.press("Ctrl+1")
    user.settle()
    assert user.recipe == load_recipe("relief")
    assert user.screen().std() > 40
    np.save(tmp_path / "ramp.npy", ramp)
    user.drop(user.window.canvas, tmp_path / "ramp.npy")
    user.settle()
    assert user.recipe.steps == ()
    assert user.colour_at(0, 0) == pytest.approx((68, 1, 84), abs=1)  # the ends of viridis
    assert user.colour_at(63, 0) == pytest.approx((253, 231, 37), abs=1)
