"""The mesh's card, in a real window."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from floatscope import formats
from floatscope.gl.mesh.view import MeshView
from floatscope.recipe import load_recipe


@pytest.fixture
def card(user, tmp_path):
    """For a ramp of 64 × 32 pixels whose height is twice the column, and whose heat is 200."""
    vertices = [(0, 0, -1), (64, 0, 127), (64, 32, 127), (0, 32, -1)]
    np.savez(tmp_path / "ramp.npz", vertices=vertices, faces=[(0, 1, 2), (0, 2, 3)], heat=[200] * 4)
    user.show(formats.load(tmp_path / "ramp.npz", pixel_size=1))
    return user.window.chain.mesh


def test_the_card_chooses_the_output_and_the_size(user, card):
    assert user.gray_at(40, 9) == 80
    assert not card.animation.isVisible()
    user.type(card.pixel_size, "2")
    assert user.gray_at(10, 9) == 41
    assert card.controls["size"].field.text() == "32"
    user.choose(card.output, "value: heat")
    assert user.gray_at(10, 9) == 200
    user.type(card.controls["size"].field, "128")
    user.settle()
    assert (user.window.canvas.frame.extent.width, card.pixel_size.text()) == (128, "0.5")


def test_a_drag_is_one_step_of_the_history(user, card):
    user.slide(card.controls["spin"].slider, 0.5, 0.7, 1.0)
    assert user.recipe.mesh.spin == 180
    assert user.gray_at(40, 9) == 46
    user.window.document.undo()
    assert user.gray_at(40, 9) == 80
    assert card.controls["spin"].field.text() == "0"


def test_the_probe_reads_the_view_on_screen(user, card, qtbot):
    user.type(card.controls["spin"].field, "180")
    user.settle()
    with qtbot.waitSignal(
        user.window.renderer.probed, check_params_cb=lambda one: one.column == 40
    ) as probed:
        user.window.renderer.probe(40, 9)
    assert probed.args[0].source == probed.args[0].result == (46,)


def test_a_refused_setting_changes_nothing(user, card):
    user.type(card.pixel_size, "1e-9")
    assert "limit" in card.error.text()
    assert (user.recipe.mesh, card.pixel_size.text()) == (None, "1")


def test_a_recipe_for_another_mesh_says_so_and_can_be_mended(user, card):
    user.window.document.adopt(replace(user.recipe, mesh=MeshView(animation="Run")))
    assert "no animations" in card.error.text()
    user.type(card.controls["spin"].field, "180")
    assert user.gray_at(40, 9) == 46
    assert not card.error.isVisible()


def test_a_preset_keeps_the_view_and_another_file_drops_it(user, card, tmp_path, ramp):
    user.type(card.controls["tilt"].field, "20")
    user.window.document.adopt(load_recipe("relief"))
    assert user.recipe.mesh.tilt == 20
    np.save(tmp_path / "raster.npy", ramp)
    user.window.opening.open_path(tmp_path / "raster.npy")
    user.until(lambda: not card.isVisible())
    assert user.recipe.mesh is None


def test_the_time_slider_poses_the_fox_in_a_still_frame(user, shared_data):
    user.show(formats.load(shared_data / "mesh_fox_skinned.glb", pixel_size=1))
    card = user.window.chain.mesh
    user.choose(card.animation, "Run")
    user.settle()
    extent, before = user.window.canvas.frame.extent, user.screen()
    user.slide(card.controls["time"].slider, 0.1, 0.5)
    user.settle()
    assert user.recipe.mesh.time == pytest.approx(0.58, abs=0.02)
    assert user.window.canvas.frame.extent == extent
    assert (user.screen() != before).any()


def test_turning_the_mesh_keeps_the_zoom_and_the_centre(user, card):
    canvas = user.window.canvas
    user.press("1")
    centre = canvas.from_image(QPointF(32, 16))
    user.type(card.controls["spin"].field, "90")
    user.settle()
    assert (canvas.frame.extent.width, canvas.zoom) == (32, 1)
    assert canvas.from_image(QPointF(16, 32)) == centre
