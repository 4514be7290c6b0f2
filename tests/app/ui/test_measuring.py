"""Reading numbers off the picture, with the mouse and the keys."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import Axis, Grid
from floatscope.gl.display.settings import Range
from floatscope.gl.geometry import Region
from floatscope.gl.settings import Settings
from floatscope.measure.shapes import Area, Transect


@pytest.fixture
def noise():
    return np.random.default_rng(0).uniform(0, 255, (48, 64)).astype(np.float32)


def with_header(values, **changes):
    dataset = from_array(values)
    return replace(dataset, header=replace(dataset.header, **changes))


def exported_table(user, path):
    user.press("Shift+T")
    user.name_file(path)
    user.until(lambda: path.name in user.window.status.message.text())
    with path.open(encoding="utf-8", newline="") as file:
        return {title: cells for title, *cells in zip(*csv.reader(file), strict=True)}


def test_a_profile_is_drawn_dragged_widened_and_exported(user, noise, tmp_path):
    user.show(from_array(noise, pixel_size=0.5), "scale:factor=2")
    dock = user.window.measure
    user.draw("T", (5, 10), (20, 20), (40, 10))
    plotted = {name: lines[0].getData() for name, lines in dock.plot.plot.lines.items()}
    np.testing.assert_array_equal(plotted["source"], [np.arange(36) / 2, noise[10, 5:41]])
    np.testing.assert_array_equal(plotted["result"][1], 2 * noise[10, 5:41])
    assert user.colour_at(20, 10)[2] < 150 < user.colour_at(20, 10)[0]  # the line is on the picture

    user.draw("", (40, 10), (50, 10))
    user.draw("", (25, 10), (25, 30))
    user.type(dock.plot.line_width, 3)
    user.settle()
    assert dock.marks.plotted == Transect((5, 30), (50, 30), 3)
    table = exported_table(user, tmp_path / "profile.csv")
    assert list(table) == ["distance (units)", "column", "row", "source", "result"]
    np.testing.assert_allclose(
        np.array(table["source"], float), noise[29:32, 5:51].mean(0, float), rtol=1e-14
    )
    user.press("X")
    assert not dock.isVisible()


def test_a_point_gives_the_values_through_the_layers_and_labels_stay_text(user, tmp_path):
    values = np.random.default_rng(0).random((3, 2, 12, 16), np.float32)
    stack = (Axis("z", 3, 0.5, "µm", ("=1+1", "b", "@c")), Axis("time", 2))
    user.show(with_header(values, stack=stack), "scale:factor=2")
    user.window.document.set_layer(3)
    user.settle()
    user.draw("Y", (7, 4))
    table = exported_table(user, tmp_path / "z.csv")
    assert (table["z (µm)"], table["label"]) == (["0.0", "0.5", "1.0"], ["'=1+1", "b", "'@c"])
    np.testing.assert_array_equal(np.array(table["result"], np.float32), 2 * values[:, 1, 4, 7])
    user.press("Down")
    user.settle()
    np.testing.assert_array_equal(user.window.measure.plot.plot.lines["source"][0].yData, values[1, :, 4, 7])


@pytest.mark.parametrize("user", [Settings(), Settings("compute", 24)], indirect=True, ids=["whole", "tiled"])
def test_a_regions_figures_are_exact_and_follow_the_recipe(user, noise):
    noise[20:22, 30] = np.nan
    user.show(noise, "gaussian:sigma=1")
    user.draw("Shift+Q", (10, 8), (50, 38))
    user.type(user.window.chain.cards[0].controls["sigma"].field, 2)
    user.settle()
    user.press("Shift+C")
    rows = [line.split("\t") for line in QGuiApplication.clipboard().text().splitlines()[1:10]]
    y, x = np.mgrid[:48, :64]
    inside = ((x - 30) / 20.5) ** 2 + ((y - 23) / 15.5) ** 2 <= 1
    for side, values, tolerance in (
        (1, noise, 1e-13),
        (2, floatscope.process(noise, "gaussian:sigma=2"), 1e-5),
    ):
        finite = values[inside & np.isfinite(values)].astype(float)
        expected = [
            finite.size,
            2,
            0,
            *(f(finite) for f in (np.min, np.max, np.mean, np.std, np.median, np.sum)),
        ]
        assert [float(row[side]) for row in rows] == pytest.approx(expected, rel=tolerance)
    assert float(user.window.measure.region.table.cells["Result", "Mean"].text()) == pytest.approx(
        finite.mean()
    )


@pytest.mark.parametrize("user", [Settings(memory=2**21)], indirect=True)
def test_a_raster_beyond_the_gpu_memory_is_measured_and_compared_exactly(user):
    values = np.random.default_rng(0).integers(0, 2**16, (700, 1200)).astype(np.float32)
    user.show(values, "scale:factor=2")
    for key in ("V", "Q", "Return", "T", "Return"):
        user.press(key)
    dock = user.window.measure
    user.type(dock.region.place, "1150 x 690 at 50, 10")
    user.type(dock.plot.place, "0, 5 to 1199, 5")
    user.settle()
    inside = 2 * values[10:, 50:].astype(np.int64)
    assert dock.region.table.cells["Result", "Sum"].text() == str(inside.sum())
    assert float(dock.region.table.cells["Result", "Median"].text()) == np.median(inside)
    np.testing.assert_array_equal(dock.plot.plot.lines["result"][0].yData, 2 * values[5])


def test_a_region_is_resized_sets_the_range_and_is_exported(user, ramp, tmp_path):
    user.show(ramp)
    marks, canvas = user.window.measure.marks, user.window.canvas
    user.draw("Q", (10, 8), (20, 18))
    corner = (user.point(20, 18) + user.point(21, 19)) / 2
    user.drag(canvas, corner, corner + user.point(30, 18) - user.point(20, 18))
    user.draw("", (15, 12), (17, 12))
    assert marks.area == Area(Region(12, 8, 33, 19))
    user.press("Shift+R")
    assert user.recipe.display.range == Range("fixed", 24, 64)
    user.press("Ctrl+Shift+E")
    user.type(user.dialog().path, tmp_path / "part.npy")
    user.until(lambda: "Exported" in user.window.status.message.text())
    np.testing.assert_array_equal(np.load(tmp_path / "part.npy"), ramp[8:19, 12:33])


def test_marks_are_placed_by_keys_alone_and_a_bad_place_is_refused(user):
    user.show(1e9 + np.arange(48 * 64).reshape(48, 64) / 1024)
    panel = user.window.measure.region
    user.press("Q")
    user.press("Return")
    user.type(panel.place, "3 x 1 at 4, 0")
    user.settle()
    assert panel.table.cells["Source", "Max"].text() == repr(1e9 + 6 / 1024)
    user.type(panel.place, "300 x 1 at 4, 0")
    assert "inside the image" in panel.error.text()
    assert user.window.measure.marks.area.bounds == (4, 0, 7, 1)
    user.show(np.ones((3, 3)), "scale")
    assert user.window.measure.marks.area is None


def test_map_coordinates_are_read_out_and_gone_to(user, noise):
    grid = Grid.from_transform((2, 0, 5000, 0, -2, 9000), "EPSG:32633", "m")
    user.show(with_header(noise, grid=grid, unit="K"))
    window = user.window
    user.hover(10, 20)
    user.until(lambda: window.status.place.text().split() == ["x", "5021.0", "m", "y", "8959.0", "m"])
    length, label = window.legend.scale()
    assert (label, length) == ("20 m", pytest.approx(10 * window.canvas.zoom))
    assert user.legend_ends() == (0, 255)
    user.press("G")
    dialog = user.dialog()
    user.type(dialog.fields[0], 4000)
    assert "outside" in dialog.error.text()
    user.type(dialog.fields[0], 5101, enter=False)
    user.type(dialog.fields[1], 8991)
    assert window.canvas.pixel_at(window.canvas.rect().center().toPointF()) == (50, 4)
    for key, find in (("J", np.argmax), ("Shift+J", np.argmin)):
        user.press(key)
        user.settle()
        assert window.measure.marks.found[::-1] == np.unravel_index(find(noise), noise.shape)


def test_zoomed_far_in_each_pixel_shows_its_value(user):
    user.show(np.zeros((4, 5), np.float32), "scale:offset=1.25")
    user.press("N")
    user.settle()
    assert user.window.measure.measurements.in_view.answer.result[2, 3, 0] == 1.25
    x, y = user.point(3, 2).toTuple()
    assert user.screen()[y - 8 : y + 8, x - 20 : x + 20].max() > 200
    user.press("N")
    assert user.screen()[y - 8 : y + 8, x - 20 : x + 20].max() == 1


def test_holes_infinities_and_clipped_values_are_marked(user, ramp):
    ramp[24, 40:44] = np.nan, np.inf, -np.inf, 999
    user.show(ramp)
    assert user.gray_at(43, 24) == 255
    user.press("U")
    seen = ["#{:02x}{:02x}{:02x}".format(*user.colour_at(column, 24)) for column in range(40, 44)]
    assert seen == [dict(user.window.legend.marks())[name] for name in ("no data", "+inf", "−inf", "above")]


def test_a_right_drag_sets_the_contrast_in_one_step(user, ramp):
    user.show(ramp, range=Range("fixed", 0, 100))
    points = (QPoint(300, 400), QPoint(320, 350), QPoint(340, 280))
    user.drag(user.window.canvas, *points, button=Qt.MouseButton.RightButton)
    assert user.recipe.display.range == Range("fixed", 35, 85)
    user.press("Ctrl+Z")
    assert user.recipe.display.range == Range("fixed", 0, 100)


def test_a_composite_has_a_range_for_each_channel_on_screen_and_when_copied(user, ramp):
    values = np.stack([[ramp, 1000 - ramp], [ramp / 2, 1000 - ramp]])
    user.show(with_header(values, stack=(Axis("z", 2), Axis("channel", 2))), "scale")
    window = user.window
    user.click(window.display.composite)
    user.settle()
    assert [row.axis.name for row in window.layers.rows] == ["z"]
    for channel, (low, high) in enumerate(((0, 255), (745, 1000))):
        user.click(window.display.tints.rows[channel].name)
        user.settle()
        user.choose(window.display.range_mode, "Numbers")
        user.type(window.display.high, high)
        user.type(window.display.low, low)
    assert user.colour_at(40, 30) == (80, 175, 80)
    user.press("Right")
    assert user.colour_at(40, 30) == (40, 175, 40)
    user.hover(40, 30)
    user.until(lambda: window.status.result.text() == "result 40, 920")
    user.press("Ctrl+C")
    user.until(lambda: "Copied" in window.status.message.text())
    assert user.array(QGuiApplication.clipboard().image())[30, 40].tolist() == [40, 175, 40, 255]
    QTest.mouseClick(window.display.tints.rows[0].switch, Qt.MouseButton.LeftButton, pos=QPoint(9, 11))
    assert user.colour_at(40, 30) == (0, 175, 0)
