import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from floatscope.data.dataset import from_array
from floatscope.gl.display.settings import Range

LAST_LAYER = "// layers: reduce\nfloat process(ivec2 p) { return at(p, layer_count - 1); }"


@pytest.fixture
def stack():
    """3 × 5 layers, each filled with ten times its number."""
    return np.broadcast_to(10 * np.arange(15, dtype=np.float32).reshape(3, 5, 1, 1), (3, 5, 8, 8))


def test_sliders_and_arrow_keys_move_along_each_axis(user, stack):
    user.show(stack)
    rows = user.window.layers.rows
    assert [row.slider.maximum() for row in rows] == [2, 4]
    user.press("Right")
    assert user.gray_at(0, 0) == 50
    user.slide(rows[1].slider, 0, 1)
    assert user.gray_at(0, 0) == 90
    user.press("Left")
    assert user.gray_at(0, 0) == 80
    user.press("Up")
    user.press("End")
    assert user.gray_at(0, 0) == 130
    user.show(stack[0, 0])
    assert not user.window.layers.isVisible()


def test_a_focused_slider_keeps_the_arrow_keys(user, stack):
    user.show(stack, "scale")
    user.press("Right")
    slider = user.window.chain.cards[0].controls["factor"].slider
    slider.setFocus()
    QTest.keyClick(slider, Qt.Key.Key_Right)
    assert user.window.document.layer == 5
    assert user.recipe.steps[0].value("factor") > 1


def test_playback_shows_every_layer_in_turn_and_asks_for_the_next(user, stack):
    user.show(stack[0])
    bar, shown, wanted = user.window.layers, [0], []
    user.window.renderer.frame_ready.connect(
        lambda frame: frame.layer != shown[-1] and shown.append(frame.layer)
    )
    bar.wanted.connect(wanted.append)
    user.type(bar.rate, "120")
    user.press("Space")
    user.until(lambda: len(shown) > 7)
    user.click(bar.rows[0].play_button)
    assert not bar.playing
    assert shown[:7] == [0, 1, 2, 3, 4, 0, 1]
    assert wanted[0] == [1, 2, 3, 4]


def test_contrast_is_fixed_across_layers_unless_asked(user, ramp):
    user.show(np.stack([ramp, 2 * ramp]), range=Range("minmax"))
    assert user.gray_at(63, 0) == pytest.approx(127.5, abs=1)
    user.click(user.window.display.per_layer)
    assert user.gray_at(63, 0) == 255


def test_a_projection_takes_its_axis_away_and_is_refused_on_a_single_image(user, stack, tmp_path):
    user.show(stack)
    user.press("End")
    user.press("Down")
    user.press("Right")
    (tmp_path / "last.glsl").write_text(LAST_LAYER)
    user.drop(user.window.canvas, tmp_path / "last.glsl")
    user.settle()
    assert [row.position.text() for row in user.window.layers.rows] == ["2 / 2"]
    assert user.gray_at(0, 0) == 140

    recipe = user.recipe
    user.window.opening.show(from_array(stack[0, 0]))
    user.until(user.window.chain.cards[0].error.isVisible)
    assert user.recipe == recipe
