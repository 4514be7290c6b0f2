"""Several regions, polygons, apertures and their plots, worked with the mouse and the keys."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from scipy import ndimage
from skimage import draw, measure

from floatscope.data.dataset import from_array
from floatscope.gl import Axis, Grid, Region
from floatscope.measure.shapes import Aperture, Area, Polygon
from floatscope.recipe import parse_spec

LEFT = Qt.MouseButton.LeftButton
NOISE = np.random.default_rng(0).integers(0, 255, (48, 64)).astype(np.float32)
STACK = np.random.default_rng(1).integers(0, 255, (5, 2, 24, 32)).astype(np.float32)
NAMES = ("<b>DAPI</b>", "=GFP")
CORNERS = ((30, 5), (58, 8), (45, 20), (55, 40), (32, 36))


def with_header(values, **changes):
    dataset = from_array(values)
    return replace(dataset, header=replace(dataset.header, **changes))


def microscopy():
    return with_header(STACK, stack=(Axis("z", 5, 0.5, "µm"), Axis("channel", 2, labels=NAMES)))


def click(user, *pixels):
    for pixel in pixels:
        QTest.mouseClick(user.window.canvas, LEFT, pos=user.point(*pixel))
    user.settle()


def press(user, *keys):
    for key in keys:
        user.press(key)
        user.settle()


def exported(user, key, path):
    user.press(key)
    user.name_file(path)
    user.until(lambda: path.name in user.window.status.message.text())
    with path.open(encoding="utf-8", newline="") as file:
        return {title: cells for title, *cells in zip(*csv.reader(file), strict=True)}


def numbers(cells):
    return np.array([cell or "nan" for cell in cells], float)


def disc(centre, radius, shape=NOISE.shape):
    mask = np.zeros(shape, bool)
    mask[draw.disk(centre[::-1], radius, shape=shape)] = True
    return mask


def test_several_regions_are_tabled_exported_chosen_and_removed(user, tmp_path):
    grid = Grid.from_transform((2, 0, 5000, 0, -2, 9000), "EPSG:32633", "m")
    user.show(with_header(NOISE, grid=grid, unit="=K"), "scale:factor=2")
    marks, panel = user.window.measure.marks, user.window.measure.region
    user.draw("Q", (4, 6), (19, 15))
    user.press("Shift+G")
    click(user, *CORNERS)
    QTest.mouseDClick(user.window.canvas, LEFT, pos=user.point(*CORNERS[-1]))
    user.settle()
    assert (marks.regions, marks.tool) == ((Area(Region(4, 6, 20, 16)), Polygon(CORNERS)), None)

    labels = 2 * measure.grid_points_in_poly(NOISE.shape, np.flip(CORNERS, 1))
    labels[6:16, 4:20] = 1
    outside = measure.regionprops(labels, NOISE.astype(float), spacing=2)
    table = exported(user, "Ctrl+Shift+G", tmp_path / "regions.csv")
    assert (table["region"], table["values"]) == (["1", "1", "2", "2"], ["source", "result"] * 2)
    assert (table["shape"][::2], table["unit"][0]) == (["rectangle", "polygon"], "'=K")
    for title, expected in (
        ("area (m²)", [one.area for one in outside]),
        ("centroid x (m)", [5001 + one.centroid[1] for one in outside]),
        ("centroid y (m)", [8999 - one.centroid[0] for one in outside]),
        ("mean", [2 * one.intensity_mean for one in outside]),
    ):
        np.testing.assert_allclose(numbers(table[title][1::2]), expected, rtol=1e-13)
    press(user, "Shift+C")
    copied = {
        name: cells
        for name, *cells in (one.split("\t") for one in QGuiApplication.clipboard().text().splitlines())
    }
    assert (copied[""][2:], copied["Mean"]) == (["Source 2", "Result 2"], table["mean"])
    assert panel.table.cells["Result", "Area"].text() == str(int(outside[1].area))

    QTest.mouseClick(
        panel.table.viewport(), LEFT, pos=panel.table.visualItemRect(panel.table.item(0, 0)).center()
    )
    user.settle()
    assert panel.whereabouts.text() == "Centroid x 5024.0 m   y 8978.0 m"
    user.draw("", (40, 12), (42, 14))  # takes hold of the polygon
    user.draw("", (47, 22), (50, 24))
    assert marks.area == Polygon(((32, 7), (60, 10), (50, 24), (57, 42), (34, 38)))
    user.type(panel.place, "1, 1; 9, 1")
    assert "three corners" in panel.error.text()
    press(user, "Shift+X")
    assert marks.regions == (Area(Region(4, 6, 20, 16)),)
    assert panel.table.cells["Source", "Sum"].text() == str(int(NOISE[6:16, 4:20].sum()))


def test_an_aperture_gives_a_stars_flux_and_its_radial_profile(user, tmp_path):
    sky = NOISE.copy()
    sky[20, 24] += 5000
    user.show(from_array(sky, pixel_size="0.5 um"), "scale:factor=2,offset=7")
    marks, panel = user.window.measure.marks, user.window.measure.region
    user.draw("Shift+S", (24, 20), (28, 20))
    user.draw("", (14, 20), (12, 20))
    assert marks.area == Aperture((24, 20), 4, 6, 12)
    user.type(panel.place, "6 in 4 to 12 at 24, 20")
    assert "radii that rise" in panel.error.text()
    user.type(panel.place, "4.5 in 6 to 12 at 24.25, 20")
    user.settle()
    inside, level = disc((24.25, 20), 4.5), np.median(sky[disc((24.25, 20), 12) & ~disc((24.25, 20), 6)])
    net = (sky[inside] - level).sum()
    shown = [
        float(panel.table.cells[side, name].text())
        for name in ("Background", "Net sum")
        for side in ("Source", "Result")
    ]
    assert shown == [level, 2 * level + 7, net, 2 * net]

    user.press("Shift+S")
    click(user, (55, 38))
    assert marks.area == Aperture((55, 38), 4.5, 6, 12)  # its annulus runs off the image
    press(user, "Shift+I")
    assert user.window.measure.plot.legend.names == ["region 1", "region 2", "source"]
    table = exported(user, "Shift+T", tmp_path / "radial.csv")
    np.testing.assert_array_equal(numbers(table["radius (µm)"]), np.arange(13) / 2)
    rows, columns = np.indices(sky.shape)
    for number, (x, y) in enumerate(((24.25, 20), (55, 38)), 1):
        rings = np.where(disc((x, y), 12), np.rint(np.hypot(columns - x, rows - y)), -1)
        expected = ndimage.mean(sky, rings, range(13))
        np.testing.assert_allclose(numbers(table[f"source region {number}"]), expected, rtol=1e-13)
        np.testing.assert_allclose(numbers(table[f"result region {number}"]), 2 * expected + 7, rtol=1e-13)


def test_means_through_the_layers_have_a_cursor_and_the_channels_own_names(user, tmp_path):
    user.show(microscopy(), "scale:factor=2")
    window, panel = user.window, user.window.measure.plot
    user.click(window.display.composite)
    user.settle()
    user.draw("Q", (2, 3), (11, 9))
    press(user, "Shift+Z")
    assert panel.legend.names == [*NAMES, "source"]
    assert window.measure.region.channels.text() == NAMES[0]
    curves = window.measure.measurements.curves.answer
    press(user, "Right")
    assert (panel.plot.layer_line.isVisible(), panel.plot.layer_line.value()) == (True, 0.5)
    assert window.measure.measurements.curves.answer is curves  # a step measures no layer again
    plot = panel.plot.widget
    QTest.mouseClick(
        plot.viewport(), LEFT, pos=plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(1.5, 200)))
    )
    user.settle()
    assert (window.document.layer, panel.plot.layer_line.value()) == (3, 1.5)

    user.draw("Q", (20, 12), (29, 20))
    assert panel.legend.names == ["region 1", "region 2", *NAMES, "source"]
    table = exported(user, "Shift+T", tmp_path / "z.csv")
    for number, box in ((1, np.s_[3:10, 2:12]), (2, np.s_[12:21, 20:30])):
        for channel, name in enumerate(NAMES):
            means = STACK[:, channel, *box].mean((1, 2), float)
            np.testing.assert_allclose(numbers(table[f"source region {number} {name}"]), means, rtol=1e-14)
            np.testing.assert_allclose(
                numbers(table[f"result region {number} {name}"]), 2 * means, rtol=1e-14
            )
    user.draw("T", (1, 22), (30, 22))
    assert (panel.legend.names, panel.plot.layer_line.isVisible()) == ([*NAMES, "source"], False)


def test_regions_keep_their_ground_and_the_source_keeps_its_pixels(user):
    user.show(np.stack([NOISE, NOISE[::-1]]))
    marks, found = user.window.measure.marks, user.window.measure.measurements
    user.press("Shift+G")
    click(user, *CORNERS, CORNERS[0])
    user.draw("Shift+S", (14, 24), (19, 24))
    drawn = marks.regions
    for key in ("Shift+I", "Shift+Z"):
        press(user, key)
        before, curves = found.figures, found.curves.answer
        user.window.document.edit_steps((parse_spec("rotate:angle=90"),))
        user.settle()
        for one, turned in zip(before, found.figures, strict=True):
            assert turned.numbers("Source") == pytest.approx(one.numbers("Result"))
            assert turned.numbers("Result") == pytest.approx(one.numbers("Result"))
        np.testing.assert_allclose(found.curves.answer.source, curves.result)
        np.testing.assert_allclose(found.curves.answer.result, curves.result)
        press(user, "Ctrl+Z")
        assert marks.regions == drawn
    user.window.document.edit_steps((parse_spec("project"),))
    user.settle()
    assert "only one layer" in user.window.measure.plot.error.text()
    user.show(NOISE[:8, :8])
    press(user, "Q", "Return")
    assert (len(marks.regions), user.window.measure.plot.isVisible()) == (1, False)


def test_with_a_measurement_open_the_picture_keeps_half_of_a_small_window(user, tmp_path):
    window = user.window
    window.resize(1280, 720)
    user.open(tmp_path / "other.npy", NOISE)
    user.show(microscopy(), "scale")
    for keys in (("Q", "Return"), ("Shift+S", "Return", "Shift+Z"), ("T", "Return")):
        press(user, *keys)
        user.until(lambda: window.canvas.height() >= 360)
        assert window.size().toTuple() == (1280, 720)
    assert window.measure.plot.plot.height() >= 60
