"""The window shows a map the right way round."""

import numpy as np
import pytest
from maps import COLUMN, ROW, save_map, turned
from PySide6.QtCore import QPointF

from floatscope.formats import load


@pytest.mark.parametrize(("angle", "mirrored"), [(104, False), (180, False), (180, True), (30, True)])
def test_a_turned_grid_is_not_mirrored(user, tmp_path, angle, mirrored):
    transform = turned(angle, mirrored=mirrored)
    user.show(load(save_map(tmp_path / "a.tif", 5 * ROW + 4 * COLUMN, transform)))
    canvas = user.window.canvas
    for column, row in ((0, 0), (29, 0), (3, 19)):
        assert user.gray_at(column, row) == 5 * row + 4 * column
        assert canvas.pixel_at(QPointF(user.point(column, row))) == (column, row)
    origin, right, up = (canvas.to_image(QPointF(*point)) for point in ((50, 50), (60, 50), (50, 40)))
    steps = np.reshape(transform, (2, 3))[:, :2] @ np.transpose(
        [(one - origin).toTuple() for one in (right, up)]
    )
    assert np.linalg.det(steps) > 0
    assert steps[1, 1] > 0  # going up leads north


def test_a_large_one_shows_the_right_pixels_zoomed_out_and_in(user, tmp_path):
    values = np.zeros((1500, 2500))
    values[:400, :700], values[100, 200] = 200, 90
    user.show(load(save_map(tmp_path / "a.tif", values, turned(180))))
    assert (user.gray_at(600, 300), user.gray_at(1900, 300), user.gray_at(600, 1200)) == (200, 0, 0)
    user.window.canvas.centre_on(200, 100)
    assert (user.gray_at(200, 100), user.gray_at(201, 100), user.gray_at(199, 100)) == (90, 200, 200)
