"""The window across a reset of the GPU."""

import numpy as np
import pytest
import resets
from PySide6.QtGui import QOpenGLContext, QSurfaceFormat
from PySide6.QtWidgets import QTabBar

from floatscope.recipe import parse_spec
from floatscope.ui.bridge import resets as recovery

driver = resets.driver


def set_stage(user, spec):
    document = user.window.document
    document.edit(document.recipe.with_step(0, parse_spec(spec)))


@pytest.mark.parametrize("notice", ["status", "error", "none"])
def test_it_draws_again_and_keeps_its_tabs_recipe_and_undo(driver, user, ramp, tmp_path, notice):
    window = user.window
    user.open(tmp_path / "first.npy", ramp)
    user.show(ramp, "scale")
    tabs, size, before = window.tabs.findChild(QTabBar).count(), window.size(), window.canvas.frame
    driver.reset(notice)
    set_stage(user, "scale:factor=2")
    user.until(lambda: before.lost and not window.canvas.frame.lost)
    assert user.gray_at(10, 5) == 40
    assert (window.tabs.findChild(QTabBar).count(), window.size(), window.isVisible()) == (tabs, size, True)
    user.press("Ctrl+Z")
    assert user.gray_at(10, 5) == 20
    assert not window.banner.isVisible()


def test_the_canvas_notices_a_reset_while_the_engine_is_idle(driver, user, ramp):
    user.show(ramp, "scale")
    user.window.comparison.set_split(True)
    user.settle()
    before, picture = user.window.canvas.frame, user.screen()
    driver.reset("status")
    user.window.canvas.redraw()
    user.until(
        lambda: before.lost and not (user.window.canvas.frame.lost or user.window.comparison.source.lost)
    )
    user.until(lambda: np.array_equal(user.screen(), picture))


def test_a_stage_that_always_resets_is_given_up_until_it_is_changed(driver, user, ramp):
    user.show(ramp, "scale")
    driver.guilty = "0.04045"
    set_stage(user, "srgb")
    user.until(user.window.banner.isVisible)
    assert "reset the GPU 3 times" in user.window.banner.message.text()
    user.window.canvas.zoom_by(2)
    assert user.window.renderer.processor.thread.call(lambda engine: engine.device.lost) is False
    assert driver.resets == 3
    user.press("Ctrl+Z")
    user.until(lambda: not user.window.canvas.frame.lost)
    assert user.gray_at(32, 24) == 64
    assert not user.window.banner.isVisible()


def test_every_window_comes_back(driver, user, ramp, qtbot):
    second = type(user)(type(user.window)(), qtbot)
    second.window.measure.measurements.show_pixel_values(False)
    second.window.show()
    try:
        for one in (user, second):
            one.show(ramp, "scale")
        before = second.window.canvas.frame
        driver.reset("status")
        set_stage(user, "scale:factor=2")
        user.until(lambda: before.lost and not second.window.canvas.frame.lost)
        assert (user.gray_at(10, 5), second.gray_at(10, 5)) == (40, 20)
    finally:
        second.window.close()
        second.window.deleteLater()


def test_notice_is_asked_for_only_where_all_contexts_get_it(user):
    contexts = QOpenGLContext.globalShareContext(), user.window.canvas.context()
    formats = QSurfaceFormat.defaultFormat(), *(one.format() for one in contexts)
    assert {one.testOption(recovery.NOTICE) for one in formats} == {formats[0].testOption(recovery.NOTICE)}
    assert QOpenGLContext.areSharing(*contexts)
