"""Nothing is lost: the layout, the recipe, and the window itself. And the handle that scripts hold."""

import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

import floatscope
from floatscope.recipe import compose, dumps
from floatscope.ui.controls import plain, theme
from floatscope.ui.files import state
from floatscope.ui.panels.key_sheet import KeySheet
from floatscope.ui.window import MainWindow


@pytest.fixture
def next_run(user, qtbot, ramp):
    windows = []

    def start():
        windows.append(window := MainWindow())
        window.session.resume()
        with qtbot.waitExposed(window):
            window.show()
        later = type(user)(window, qtbot)
        later.show(ramp)
        return later

    yield start
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    user.window.set_theme("system")


def test_the_layout_and_the_recipe_come_back_after_quitting(user, next_run, ramp):
    user.window.session.resume()
    user.show(ramp, "gaussian:sigma=3")
    for key in ("S", "P"):
        user.press(key)
    user.window.resize(1200, 640)
    user.window.resizeDocks([user.window.chain.parent()], [340], Qt.Orientation.Horizontal)
    user.until(lambda: user.window.chain.width() == 340)
    recipe = user.recipe
    user.press("Ctrl+Q")
    next_run().press("Ctrl+Q")  # a run in which nothing was edited does not replace it
    later = next_run()
    assert (later.window.size().toTuple(), later.window.chain.width()) == ((1200, 640), 340)
    assert later.window.monitor.chip.isHidden()
    assert not later.window.banner.isVisible()
    later.press("Ctrl+Shift+R")
    assert later.recipe.steps[0].value("sigma") == 3
    assert later.recipe.display == recipe.display


def test_the_offer_outlasts_opening_a_file_but_not_an_edit(next_run, ramp, tmp_path):
    state.write(state.location("recipe"), {"recipe": dumps(compose("relief", ())), "open": True})
    later = next_run()
    later.open(tmp_path / "ramp.npy", ramp)
    assert later.window.banner.remedy_button.isVisible()
    later.press("I")
    assert not later.window.banner.isVisible()
    later.press("Ctrl+Shift+R")
    assert later.recipe.has_stages_of(compose("relief", ()))


def test_a_question_whose_window_goes_is_answered_with_no(qapp):
    window = QWidget()
    QTimer.singleShot(0, window.deleteLater)
    assert plain.confirm(window, "Replace it?", "Replace") is False


@pytest.mark.parametrize(
    "damage", [b"\xff{", b'{"geometry": 5, "docks": "AAAA", "theme": [], "recipe": 1}', None]
)
def test_damaged_or_unwritable_settings_stop_nothing(next_run, damage):
    for path in map(state.location, ("layout", "recipe")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(damage) if damage else path.mkdir()
    later = next_run()
    later.press("Ctrl+Shift+R")
    later.press("I")
    assert later.gray_at(40, 40) == 175
    later.press("Ctrl+Q")
    assert later.window.is_closed


def test_an_unexpected_exception_gives_details_to_copy_and_the_window_lives_on(user, ramp, monkeypatch):
    printed = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: printed.append(kind))
    user.window.faults.watch()
    user.show(ramp)
    monkeypatch.setattr(user.window.document, "edit_display", lambda **_: 1 / 0)
    loop = QEventLoop()
    QTimer.singleShot(0, lambda: (user.press("I"), loop.quit()))
    loop.exec()
    dialog = user.dialog()
    user.click(dialog.copy_button)
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    assert printed == [ZeroDivisionError]
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    user.show(ramp + 1)
    assert user.gray_at(40, 40) == 81
    user.window.faults.stop()


def test_the_help_sheet_lists_the_keys_and_the_panel_works_by_them(user, ramp):
    user.show(ramp, "scale")
    user.press("F1")
    sheet = user.dialog(KeySheet)
    assert ("Profile", "T") in sheet.sections["Measure"]
    assert sheet.width() <= 1280
    assert sheet.height() <= 720
    QTest.keyClick(sheet, Qt.Key.Key_Escape)
    user.press("F6")
    field = user.window.chain.cards[0].controls["factor"].field
    for _ in range(20):
        if not field.hasFocus():
            QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
    QTest.keyClicks(user.window.focusWidget(), "2")
    QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_Return)
    assert user.gray_at(40, 40) == 160
    assert user.window.canvas.hasFocus()
    for part in (user.window.chain.parent(), user.window.display.parent(), user.window.canvas):
        QTest.keyClick(user.window.focusWidget(), Qt.Key.Key_F6)
        assert part.isAncestorOf(user.window.focusWidget())


def test_the_light_theme_reaches_every_part_and_all_fits_a_small_screen(user, ramp):
    user.show(np.stack([ramp] * 3), "gaussian")
    user.window.resize(1280, 660)
    user.draw("T", (5, 30), (50, 40))
    user.draw("Q", (30, 5), (50, 20))
    try:
        while theme.chosen() != "light":
            user.press("F8")
        user.settle()
        assert user.window.size().toTuple() == (1280, 660)
        for part in (user.window.display.histogram, user.window.measure.plot.plot, user.window.chain):
            assert np.median(user.array(part.grab().toImage())[..., :3]) > 200
        assert user.screen()[-1, -1].min() > 200
    finally:
        user.window.set_theme("system")


def test_the_handle_takes_arrays_and_values_from_a_script_and_from_a_thread(user, qtbot, ramp):
    viewer = floatscope.view(
        ramp, "scale:name=gain", colormap="gray", range=(0, 255), pixel_size=2, block=False
    )
    try:
        watcher = type(user)(viewer._link.window, qtbot)
        values = ramp + 5
        viewer.update(values)
        values[:] = 0
        viewer.set("gain", factor=2)
        assert watcher.gray_at(40, 40) == 170
        assert watcher.window.document.dataset.header.grid.pixel_size == (2, 2)
        worker = threading.Thread(target=lambda: (viewer.update(ramp[:45]), viewer.set(0, factor=3)))
        worker.start()
        worker.join()
        watcher.until(lambda: watcher.gray_at(40, 40) == 240)
        for stage, values in (("gian", {}), ("scale", {"factr": 1}), (4, {})):
            with pytest.raises(floatscope.FloatscopeError):
                viewer.set(stage, **values)
        QTimer.singleShot(0, viewer.close)
        viewer.wait()
    finally:
        viewer.close()
    viewer.update(ramp)
    assert not viewer.is_open
