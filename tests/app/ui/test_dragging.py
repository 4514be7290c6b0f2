"""A slider under a moving mouse."""

import re
import sys
import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QApplication, QDialog

from floatscope.gl import UsageError
from floatscope.gl.device.slicing import Slicer
from floatscope.ui import stopwatch
from floatscope.ui.controls.basic import Slider


def on_display(user, column, row):
    """What the X server shows. `grabFramebuffer` would paint the canvas again."""
    canvas = user.window.canvas
    point = canvas.mapToGlobal(user.point(column, row))
    return canvas.screen().grabWindow(0, point.x(), point.y(), 1, 1).toImage().pixelColor(0, 0).red()


def test_the_stopwatch_counts_new_pictures_and_takes_its_drag_back(user, ramp):
    user.show(ramp, "scale")
    window, before, seen = user.window, user.recipe, []
    window.canvas.presented.connect(lambda frame: seen.append(frame.request.steps[0].value("factor")))
    window.canvas.presented.connect(lambda _: window.canvas.update())  # redrawing makes no new picture
    drag = stopwatch.dragged(window, 0, "factor", 0.7)
    new = np.count_nonzero(np.diff([1, *seen]))
    assert 0 < drag.pictures_per_second <= new / 0.7
    assert (user.recipe, window.document.can_undo, window.document.dragging) == (before, False, False)
    with pytest.raises(UsageError, match="no slider for 'size'"):
        stopwatch.dragged(window, 0, "size")


def test_the_stopwatch_counts_a_stall_as_a_gap_but_not_a_slider_that_rests(user, ramp):
    user.show(ramp, "scale")
    window = user.window
    assert stopwatch.dragged(window, 0, "factor", 1.5, (0, 0)).longest_gap < 1.4
    slider = window.chain.cards[0].controls["factor"].findChild(Slider)
    slider.sliderPressed.connect(lambda: QTimer.singleShot(100, lambda: time.sleep(0.3)))
    assert stopwatch.dragged(window, 0, "factor", 0.5, (0, 0)).longest_gap >= 0.3


def test_all_that_shows_a_value_follows_a_drag(user, ramp):
    user.show(ramp, "scale", "scale")
    window, presented = user.window, []
    control = window.chain.cards[0].controls["factor"]
    window.canvas.presented.connect(presented.append)

    def follows():
        factor = user.recipe.steps[0].value("factor")
        user.until(lambda: presented and presented[-1].request.steps == user.recipe.steps)
        user.until(lambda: float(control.field.text()) == factor)
        user.until(lambda: abs(on_display(user, 20, 40) - np.clip(40 * factor, 0, 255)) <= 1)

    user.slide(control.slider, 0.1, 0.9, 0.7, between=follows)
    user.slide(control.slider, 0.1, 0.8, 0.6)
    assert float(control.field.text()) == user.recipe.steps[0].value("factor") != 1
    assert window.commands["Undo"].isEnabled()
    assert control.reset_button.isVisible()
    follows()
    window.document.undo()
    window.document.undo()
    assert (control.field.text(), window.commands["Undo"].isEnabled()) == ("1", False)


def test_a_move_does_not_present_the_picture_again(user, ramp):
    user.show(ramp, "scale")
    window, swaps = user.window, []
    window.monitor.chip.hide()
    user.qtbot.wait(50)
    window.canvas.frameSwapped.connect(lambda: swaps.append(1))
    window.chain.cards[0].controls["factor"].slider.repaint()
    assert not swaps or QApplication.platformName() != "xcb"


def test_far_out_the_screen_still_merges_every_pixel(user):
    values = 255 * np.random.default_rng(0).random((512, 512), np.float32) ** 4
    user.show(values)
    canvas = user.window.canvas
    canvas.zoom_by(1 / 16 / canvas.zoom)
    corner = canvas.from_image(QPointF(0, 0)).toPoint()
    seen = user.screen()[corner.y() :, corner.x() :, 0][:32, :32]
    np.testing.assert_allclose(seen, values.reshape(32, 16, 32, 16).mean(axis=(1, 3)), atol=0.6)


@pytest.fixture
def gpu(monkeypatch):
    """Mesa stands in for a GPU, on which the engine waits for the window."""
    monkeypatch.setattr("floatscope.gl.device.context._SOFTWARE", re.compile("no device"))


def test_a_slow_engine_runs_one_frame_ahead_of_the_window_and_no_more(gpu, user, ramp, monkeypatch):
    user.show(ramp, "scale")
    window, made, wait = user.window, [], Slicer.wait
    user.until(lambda: window.renderer._live.taken is window.canvas.frame)
    monkeypatch.setattr("floatscope.gl.live.scheduler._QUICK", 0)
    monkeypatch.setattr("floatscope.gl.live.scheduler.BUDGET", 60)
    monkeypatch.setattr(window.renderer, "on_frame", lambda frame: (made.append(frame), done.release()))
    done, recipe, factors = threading.Semaphore(0), user.recipe, iter(range(2, 1000))

    def move():
        step = recipe.steps[0].with_values({"factor": next(factors)})
        window.renderer.show(window.document.dataset, recipe.with_step(0, step))

    monkeypatch.setattr(Slicer, "wait", lambda slicer: (move(), wait(slicer)))  # while each frame is computed
    move()
    assert done.acquire(timeout=30)
    assert done.acquire(timeout=30)
    assert not done.acquire(timeout=0.3)


@pytest.mark.skipif(sys.platform != "linux", reason="Only X11 leaves it to the window.")
def test_a_dialog_leaves_nothing_behind_on_the_panels(user, ramp, qtbot):
    def is_covered():
        return window.screen().grabWindow(0, spot.x(), spot.y(), 1, 1).toImage().pixelColor(0, 0) == "#ff0000"

    user.show(ramp)
    window, dialog = user.window, QDialog(user.window, styleSheet="background: #ff0000")
    spot = window.chain.mapToGlobal(window.chain.rect().center())
    with qtbot.waitExposed(dialog):
        dialog.show()
    dialog.setGeometry(spot.x() - 40, spot.y() - 40, 80, 80)
    user.until(is_covered)
    dialog.close()
    user.until(lambda: not is_covered())
