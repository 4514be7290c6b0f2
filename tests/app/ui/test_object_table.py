"""Counting objects in the window."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from scipy import ndimage
from skimage import filters
from stages.objects import blobs

from floatscope.data.dataset import from_array

IMAGE = blobs((96, 128), 2.5) * 100
LABELS, COUNT = ndimage.label(IMAGE > 5)
LEFT = Qt.MouseButton.LeftButton


def count_of(image, level):
    return ndimage.label(image > level)[1]


def column(user, name, rows):
    model = user.window.objects.model
    return [model.index(row, model.names.index(name)).data() for row in rows]


@pytest.fixture
def table(user):
    user.show(IMAGE, "threshold:level=5", "label")
    assert not user.window.objects.isVisible()
    user.click(user.window.chain.cards[1].count)
    user.settle()
    return user.window.objects


def sort_by(table, name):
    header = table.view.horizontalHeader()
    x = header.sectionViewportPosition(table.model.names.index(name)) + 20
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(x, header.height() // 2))


def test_the_slider_shows_the_level_that_is_found_and_takes_over_from_it(user):
    user.show(IMAGE, "threshold:method=otsu", "label")
    threshold, label = user.window.chain.cards
    level, found = threshold.controls["level"], filters.threshold_otsu(IMAGE)
    assert float(level.field.text()) == pytest.approx(found, abs=0.01)
    assert label.count.text().startswith(f"{count_of(IMAGE, found)} objects")

    def check():
        user.settle()
        assert label.count.text().startswith(
            f"{count_of(IMAGE, user.recipe.steps[0].value('level'))} objects"
        )

    user.slide(level.slider, 0.5, 0.7, 0.8, between=check)
    assert threshold.controls["method"].choice.currentText() == "level"
    user.choose(threshold.controls["method"].choice, "triangle")
    user.settle()
    user.choose(threshold.controls["method"].choice, "level")
    assert user.recipe.steps[0].values == {
        "method": "level",
        "level": pytest.approx(filters.threshold_triangle(IMAGE)),
    }


def test_the_table_sorts_and_follows_the_threshold(user, table):
    assert (table.count.text(), table.model.rowCount()) == (f"{COUNT} OBJECTS", COUNT)
    sort_by(table, "area")
    sort_by(table, "area")
    for level in (5, 12):
        user.type(user.window.chain.cards[0].controls["level"].field, level)
        user.settle()
        areas = np.bincount(ndimage.label(level < IMAGE)[0].ravel())[1:]
        assert column(user, "area", range(table.model.rowCount())) == [*map(str, sorted(areas, reverse=True))]
    user.window.chain.cards[1].remove()
    user.settle()
    assert not table.isVisible()


def test_a_click_on_an_object_or_a_row_finds_the_other(user, table):
    sort_by(table, "mean")
    row, place = np.argwhere(
        ndimage.binary_erosion(np.argmax(np.bincount(LABELS.ravel())[1:]) + 1 == LABELS)
    )[0]
    plain = user.screen()
    QTest.mouseClick(user.window.canvas, LEFT, pos=user.point(place, row))
    user.settle()
    (chosen,) = table.view.selectionModel().selectedRows()
    assert column(user, "label", [chosen.row()]) == [str(LABELS[row, place])]
    assert table.view.viewport().rect().contains(table.view.visualRect(chosen).center())
    assert (user.screen() != plain).any()

    row, place = np.argwhere(ndimage.binary_erosion(LABELS == 0))[0]
    QTest.mouseClick(user.window.canvas, LEFT, pos=user.point(place, row))
    user.settle()
    assert not table.view.selectionModel().selectedRows()

    user.window.canvas.zoom_by(40)
    table.view.scrollToTop()
    QTest.mouseClick(table.view.viewport(), LEFT, pos=table.view.visualRect(table.model.index(1, 1)).center())
    rows, columns = ndimage.find_objects(LABELS)[int(column(user, "label", [1])[0]) - 1]
    view = user.window.canvas.visible_region()
    assert view.left <= (columns.start + columns.stop) / 2 <= view.right
    assert view.top <= (rows.start + rows.stop) / 2 <= view.bottom


def test_a_hundred_thousand_rows(user, table):
    user.show(np.indices((400, 500)).sum(0) % 2 * np.arange(2e5, dtype=np.float32).reshape(400, 500), "label")
    sort_by(table, "max")
    sort_by(table, "max")
    assert table.count.text() == "100,000 OBJECTS"
    assert column(user, "max", [0, 99_999]) == ["199998", "1"]


def test_it_shows_one_layer_and_exports_all(user, table, tmp_path):
    user.window.opening.show(from_array(np.stack([IMAGE, -IMAGE])), user.recipe)
    user.settle()
    user.press("Right")
    user.settle()
    assert table.model.rowCount() == count_of(-IMAGE, 5) != COUNT
    user.press("Ctrl+Shift+J")
    user.name_file(tmp_path / "objects.csv")
    user.until((tmp_path / "objects.csv").exists)
    layers = [row["layer"] for row in csv.DictReader((tmp_path / "objects.csv").read_text().splitlines())]
    assert layers == ["0"] * COUNT + ["1"] * count_of(-IMAGE, 5)


def test_the_preset_and_the_table_leave_the_picture_half_the_window(user):
    user.window.resize(1280, 720)
    user.show(IMAGE)
    user.choose_preset("count_objects")
    user.press("Ctrl+T")
    user.settle()
    user.until(lambda: user.window.objects.isVisible() and user.window.canvas.height() >= 360)
    assert user.window.objects.model.rowCount() > 5
    assert user.legend_ends() == tuple(np.percentile(IMAGE, [0.5, 99.5]).round())
