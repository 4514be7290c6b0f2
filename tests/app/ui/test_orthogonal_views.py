from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from scipy import ndimage

from floatscope.data.dataset import from_array
from floatscope.gl import Axis, Grid, Range
from floatscope.gl.display import section

VALUES = np.random.default_rng(0).integers(0, 120, (3, 9, 2, 20, 24)).astype(np.float32)
AXES = (Axis("time", 3, 2, "s"), Axis("z", 9, 600, "nm"), Axis("channel", 2))
GRID = Grid((0.2, 0.3), "µm")


def stack(values=VALUES, axes=AXES, grid=GRID):
    dataset = from_array(values)
    return replace(dataset, header=replace(dataset.header, stack=axes, grid=grid))


def opened(user):
    user.press("Shift+O")
    user.settle()
    return user.window.orthogonal


def pictured(user, view):
    user.settle()
    return user.array(view.cut.picture.image)[..., :3].astype(int)


def point(view, pixel, position):
    return view.placement().map(QPointF(pixel + 0.5, position + 0.5)).toPoint()


def test_they_cut_the_result_of_a_hyperstack_at_the_crosshair(user):
    user.show(stack(), "gaussian:sigma=1", "scale:factor=2")
    window, views = user.window, user.window.orthogonal
    assert not views.xz.isVisible()
    window.document.set_layer(int(np.ravel_multi_index((2, 4, 1), (3, 9, 2))))
    opened(user)
    result = 2 * ndimage.gaussian_filter(VALUES, 1, axes=(3, 4))

    user.drag(window.canvas, user.point(5, 14))
    assert views.crosshair.pixel == (5, 14)
    assert pictured(user, views.xz)[..., 0] == pytest.approx(result[2, :, 1, 14, :], abs=0.6)
    assert pictured(user, views.yz)[..., 0] == pytest.approx(result[2, :, 1, :, 5], abs=0.6)
    user.drag(window.canvas, user.point(5, 14), user.point(9, 9), user.point(17, 3))
    assert views.crosshair.pixel == (17, 3)

    user.drag(views.xz, point(views.xz, 2, 1), point(views.xz, 8, 7))
    user.drag(views.yz, point(views.yz, 11, 6))
    assert (views.crosshair.pixel, [row.slider.value() for row in window.layers.rows]) == ((8, 11), [2, 6, 1])
    window.layers.rows[0].slider.setValue(0)
    user.settle()
    for view, pixel, expected in (
        (views.xz, 20, result[0, 2, 1, 11, 20]),
        (views.yz, 3, result[0, 2, 1, 3, 8]),
    ):
        at = point(view, pixel, 2)
        assert user.array(view.grab().toImage())[at.y(), at.x(), 0] == pytest.approx(expected, abs=0.6)

    user.press("Shift+Y")  # from z to the channels
    user.press("Shift+Y")
    assert pictured(user, views.xz)[..., 0] == pytest.approx(result[:, 6, 1, 11, :], abs=0.6)
    assert views.xz.caption == "X–time · not to scale"


def test_proportions_are_true_and_they_line_up_with_a_south_up_picture(user):
    user.show(stack(grid=replace(GRID, bottom_up=True)))
    views, canvas = opened(user), user.window.canvas
    for zoom in (1, 1.7):
        canvas.zoom_by(zoom)
        here = user.point(7, 4)
        assert (point(views.xz, 7, 0).x(), point(views.yz, 4, 0).y()) == (here.x(), here.y())
        assert views.xz.placement().m22() == pytest.approx(3 * canvas.zoom)
        assert views.yz.placement().m21() == pytest.approx(2 * canvas.zoom)


@pytest.mark.parametrize("composite", [False, True])
def test_they_have_the_pictures_own_colours(user, composite):
    values = 1e9 + VALUES[0].astype(np.float64)
    values[4, :, 10, 3] = np.nan
    user.show(stack(values, AXES[1:]), colormap="viridis", stretch="sqrt", range=Range())
    user.window.document.edit_composite(composite)
    user.settle()
    user.window.document.set_layer(4 if composite else 8)
    user.settle()
    expected = [user.colour_at(column, 10) for column in range(24)]
    views = opened(user)
    assert views.crosshair.pixel.row == 10
    assert pictured(user, views.xz)[4] == pytest.approx(np.array(expected), abs=1)


def test_they_follow_the_chain_but_read_nothing_for_a_drag_a_layer_or_a_colour(user, monkeypatch):
    user.show(stack(VALUES[0, :, 0], AXES[1:2]), "scale")
    window, views, reads, read = user.window, opened(user), [], section.Section.read
    monkeypatch.setattr(section.Section, "read", lambda *given: (reads.append(1), read(*given))[1])
    user.press("Right")
    user.press("I")
    assert pictured(user, views.xz)[..., 0] == pytest.approx(255 - VALUES[0, :, 0, 10], abs=1)
    user.press("I")
    assert not reads

    views._rest.setInterval(60_000)  # however slow this machine, the slider never rests
    during = []
    slider = window.chain.cards[0].controls["factor"].slider
    user.slide(slider, 0.7, 0.65, 0.6, between=lambda: (QTest.qWait(40), during.append(len(reads))))
    factor = user.recipe.steps[0].value("factor")
    assert pictured(user, views.xz)[..., 0] == pytest.approx(
        (factor * VALUES[0, :, 0, 10]).clip(0, 255), abs=0.6
    )
    assert (during, len(reads)) == ([0, 0], 2)

    user.show(window.document.dataset, "crop:column=4,row=6")
    assert views.crosshair.pixel == (8, 4)
    user.show(window.document.dataset, "project")
    assert not views.xz.isVisible()
    assert views.crosshair.pixel is None


def test_a_long_stack_is_thinned_and_says_so(user, monkeypatch):
    monkeypatch.setattr(section, "_MOST_LAYERS", 4)
    user.show(stack())
    views = opened(user)
    assert pictured(user, views.yz)[..., 0] == pytest.approx(VALUES[0, ::3, 0, :, 12], abs=0.6)
    assert views.yz.caption == "YZ · 1 layer in 3"
