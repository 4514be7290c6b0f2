from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from floatscope.data.dataset import from_array
from floatscope.gl.display.settings import Range
from floatscope.recipe import colormaps


def test_colormap_reverse_and_stretch(user, ramp):
    user.show(ramp, range=Range("minmax"))
    panel = user.window.display
    user.choose(panel.stretch, "Sqrt")
    assert user.gray_at(16, 0) == pytest.approx(255 * (32 / 126) ** 0.5, abs=1)
    user.choose(panel.stretch, "Gamma")
    user.type(panel.gamma.field, "4")
    assert user.gray_at(16, 0) == pytest.approx(255 * (32 / 126) ** 0.25, abs=1)
    user.choose(panel.colormap, "magma")
    user.click(panel.reverse)
    assert user.colour_at(0, 0) == pytest.approx(255 * colormaps.table("magma")[-1], abs=1)
    assert not any(panel.colormap.itemIcon(index).isNull() for index in range(panel.colormap.count()))
    user.press("S")
    assert panel.stretch.currentText() == "Equalize"


def test_dragging_a_limit_of_the_histogram_sets_the_range_in_one_step(user, ramp, qtbot):
    user.show(ramp, range=Range("minmax"))
    histogram = user.window.display.histogram
    qtbot.wait(50)

    def point(value):
        in_view = QPointF(histogram.axis.position(value), 0.5)
        return histogram.plot.mapFromScene(histogram.plot.getViewBox().mapViewToScene(in_view))

    user.drag(histogram.plot.viewport(), point(126), point(110), point(90), point(64))
    ends = user.recipe.display.range
    assert (ends.mode, ends.low, ends.high) == ("fixed", 0, pytest.approx(64, abs=1.5))
    assert user.gray_at(16, 0) == pytest.approx(255 * 32 / ends.high, abs=1)
    user.press("Ctrl+Z")
    assert user.recipe.display.range == Range("minmax")


def test_the_range_is_typed_and_locked_for_the_next_file(user, ramp):
    user.show(ramp, range=Range())
    panel = user.window.display
    user.type(panel.high, "50")
    assert user.recipe.display.range == Range("percentile", 0.5, 50)
    user.type(panel.low, "70")
    assert "must rise" in panel.error.text()
    assert panel.low.text() == "0.5%"

    user.choose(panel.range_mode, "Min to max")
    user.settle()
    user.click(panel.lock)
    assert (panel.low.text(), panel.high.text()) == ("0", "126")
    user.window.opening.show(from_array(ramp / 2))
    assert user.gray_at(63, 0) == pytest.approx(127.5, abs=1)


def test_figures_and_ticks_keep_the_digits_that_ride_on_an_offset(user, ramp):
    user.show(1e9 + ramp.astype(np.float64) / 1000, range=Range("minmax"))
    panel = user.window.display
    assert panel.figures.values["Mean"].text() == "1000000000.063"
    assert panel.histogram.ticks
    assert all(1e9 < float(text) < 1e9 + 0.126 for _, text in panel.histogram.ticks)


def test_figures_from_a_preview_are_marked(user, ramp):
    user.show(ramp)
    panel = user.window.display
    assert not panel.preview_mark.isVisible()
    user.window.renderer.analysed.emit(replace(panel.analysis, exact=False))
    user.until(panel.preview_mark.isVisible)
    assert panel.figures.values["Mean"].text() == "≈ 63"


def test_max_reduction_keeps_a_thin_line_when_zoomed_out(user):
    image = np.zeros((400, 4000), np.float32)
    image[:, 2001] = 255
    user.show(image)
    middle = user.screen().shape[0] // 2  # a light theme is bright around the picture
    assert user.screen()[middle, 5:-5].max() < 128
    user.choose(user.window.display.reduction, "Max")
    user.settle()
    assert user.screen()[middle, 5:-5].max() == 255


def test_one_channel_of_a_colour_image_is_shown_alone(user):
    user.show(from_array(np.full((4, 4, 3), (200, 100, 50), np.float32), colour=True))
    assert user.colour_at(1, 1) == (200, 100, 50)
    assert not user.window.display.colormap.isEnabled()
    user.choose(user.window.display.channel, "Green")
    assert user.gray_at(1, 1) == 100
