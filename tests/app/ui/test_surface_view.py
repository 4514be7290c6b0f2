"""The 3-D view, worked with the mouse and the keyboard."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from rasters import terrain

from floatscope.exports.files import ExportOptions, picture
from floatscope.exports.sizes import OutputSize
from floatscope.gl import Range, Settings, Surface

HEIGHTS = terrain((120, 160))


def in_3d(user, values=HEIGHTS, *specs, **display):
    user.window.resize(900, 420)
    user.show(values, *specs, **{"range": Range(), **display})
    user.press("3")
    user.settle()


def pixel_under(user, point):
    status, found = user.window.status, []
    user.window.surface.height_found.connect(found.append)
    user._mouse(QTest.mouseMove, user.window.canvas, point + QPoint(1, 0))
    user.until(lambda: found)
    found.clear()
    user._mouse(QTest.mouseMove, user.window.canvas, point)
    user.until(lambda: found)
    return status.pixel


def assert_as_exported(user):
    user.settle()
    window, screen = user.window, user.screen().astype(float)
    options = ExportOptions(output_size=OutputSize(*screen.shape[1::-1]), layer=window.document.layer)
    exported = picture(window.renderer.processor, window.document.dataset, user.recipe, options)
    covered = exported[..., 3] == 255
    assert covered.mean() > 0.1
    assert abs(screen - exported[..., :3])[covered].max() <= 1
    assert len(np.unique(screen[exported[..., 3] == 0], axis=0)) <= 1


def test_one_key_gives_the_surface_that_is_exported_and_sliders_stay_live(user):
    user.show(HEIGHTS)
    assert not user.window.surface_card.isVisible()
    in_3d(user, HEIGHTS, "hillshade")
    assert_as_exported(user)
    seen = []
    user.window.canvas.presented.connect(lambda frame: seen.append(frame.request.steps[0].value("azimuth")))
    slider = user.window.chain.cards[0].controls["azimuth"].slider
    user.slide(slider, 0.8, 0.5, 0.2, between=lambda: user.until(user.window.presenter.shows_document))
    user.type(user.window.surface_card.controls["exaggeration"].field, 3)
    assert_as_exported(user)
    assert len(set(seen)) >= 3
    assert user.recipe.surface == Surface(exaggeration=3)
    user.press("3")
    user.settle()
    assert user.window.canvas.frame.surface is None
    user.press("3")
    assert user.recipe.surface == Surface(exaggeration=3)


def test_the_mouse_orbits_pans_and_zooms_about_what_it_points_at(user):
    in_3d(user)
    canvas = user.window.canvas
    middle = canvas.rect().center()
    user.drag(canvas, middle, middle + QPoint(50, 20), middle + QPoint(100, 50))
    assert (user.recipe.surface.azimuth, user.recipe.surface.tilt) == pytest.approx((30, 40))
    user.settle()
    point = middle + QPoint(40, 25)
    pixel = pixel_under(user, point)
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(canvas, QWheelEvent(QPointF(point), QPointF(), QPoint(), QPoint(0, 720), *none))
    user.settle()
    assert user.recipe.surface.zoom == pytest.approx(2**1.5)
    assert pixel_under(user, point) == pytest.approx(pixel, abs=1)
    user.drag(canvas, point, middle, button=Qt.MouseButton.MiddleButton)
    user.settle()
    assert pixel_under(user, middle) == pytest.approx(pixel, abs=1)
    user.press("F")
    user.press("Alt+Left")
    assert user.recipe.surface.settings() == pytest.approx(Surface(tilt=40, azimuth=45).settings())


def test_the_readout_is_of_the_pixel_that_is_seen(user):
    values = np.zeros((40, 60), np.float32)
    values[20:26, 27:33], values[5:15, 5:20] = 12.5, np.nan
    in_3d(user, values, "scale:factor=2", range=Range("fixed", 0, 25), colormap="viridis")
    user.choose(user.window.surface_card.heights, "scale")
    user.type(user.window.surface_card.controls["shading"].field, 0)
    user.settle()
    rows, columns = np.nonzero((user.screen() == (253, 231, 37)).all(axis=2))  # the top of the block
    column, row = pixel_under(user, QPoint(round(columns.mean()), round(rows.mean())))
    assert values[row, column] == 12.5
    status = user.window.status
    user.until(lambda: user.window.flush() or status.result.text() == "result 25")
    assert (status.source.text(), status.elevation.text()) == ("source 12.5", "height 25")
    assert pixel_under(user, QPoint(5, 100)) is None


def test_the_heights_follow_their_step(user):
    in_3d(user, HEIGHTS, "gaussian:name=soft", "slope:input=source")
    assert user.window.chain.cards[0].unused
    user.choose(user.window.surface_card.heights, "soft")
    assert not user.window.chain.cards[0].unused
    user.click(user.window.chain.cards[0].wiring_button)
    user.type(user.window.chain.cards[0].wiring.name, "smooth")
    assert user.recipe.surface.heights == "smooth"
    assert_as_exported(user)
    user.window.document.edit_steps(user.recipe.steps[1:])
    assert user.recipe.surface.heights == ""
    user.settle()


@pytest.mark.parametrize("user", [Settings(memory=24 * 2**20)], indirect=True)
def test_a_raster_beyond_the_budget_gets_its_detail_where_the_camera_looks(user):
    in_3d(user, terrain((1500, 2000)))
    user.window.document.edit(user.recipe.with_surface(zoom=12, tilt=30, exaggeration=1))
    assert_as_exported(user)
    assert user.window.canvas.frame.overview.level > 0
    assert user.window.canvas.frame.surface.draped.has_all_detail


def test_layers_and_continuous_mode(user):
    in_3d(user, terrain((3, 40, 50)))
    user.press("Right")
    assert_as_exported(user)
    frames = set()
    user.window.canvas.presented.connect(lambda frame: frames.add(frame.exact and frame.surface.serial))
    user.press("C")
    user.until(lambda: len(frames) > 3)


def test_a_measuring_tool_leads_back_to_the_flat_picture(user):
    in_3d(user)
    assert user.window.legend.scale() is None
    user.window.commands["Profile"].trigger()
    user.settle()
    assert user.window.canvas.frame.surface is None
    assert user.window.legend.scale()
