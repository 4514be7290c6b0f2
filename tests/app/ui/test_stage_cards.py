import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

EVERY_KIND = """\
// Has a parameter of <b>every</b> kind.
uniform float gain = 1.0;  // min=0.1 max=10 log
uniform int size = 3;      // min=1 max=9 odd
uniform bool lift = false;
uniform int mode = 0;      // choices=keep,halve
uniform vec2 shift = vec2(0, 0);
uniform vec3 tint = vec3(0, 0, 0);
#define extra 0.0 // formula

float process(ivec2 p) {
    float sum = gain * at(p) + float(size) + (lift ? 20.0 : 0.0);
    sum += shift.x + 2.0 * shift.y + 10.0 * tint.g + extra;
    return mode == mode_halve ? sum / 2.0 : sum;
}
"""


def names(user):
    return [step.stage.name for step in user.recipe.steps]


def test_every_kind_of_parameter_has_a_control_that_changes_the_picture(user, ramp, tmp_path):
    user.show(ramp)
    (tmp_path / "kinds.glsl").write_text(EVERY_KIND)
    user.drop(user.window.chain, tmp_path / "kinds.glsl")
    assert user.gray_at(10, 0) == 23
    controls = user.window.chain.cards[0].controls
    for act, expected in (
        (lambda: user.type(controls["gain"].field, "2,5"), 53),
        (lambda: QTest.keyClick(controls["size"].slider, Qt.Key.Key_Right), 55),
        (lambda: user.click(controls["lift"].switch), 75),
        (lambda: user.type(controls["shift"].parts[1].field, "3"), 81),
        (lambda: user.type(controls["tint"].field, "#00ff00"), 91),
        (lambda: user.type(controls["extra"].field, "float(p.x) - 1.0"), 100),
        (lambda: user.choose(controls["mode"].choice, "halve"), 50),
        (lambda: user.click(controls["gain"].reset_button), 35),
    ):
        act()
        assert user.gray_at(10, 0) == expected
    assert "&lt;b&gt;every" in user.window.chain.cards[0].title.toolTip()

    user.type(controls["extra"].field, "no_such_name")
    user.until(lambda: "no_such_name" in user.window.chain.cards[0].error.text())
    user.until(lambda: user.window.monitor.reading.state.word == "outdated")
    assert (user.screen()[:, :, 0] == 35).any()  # the last good picture
    user.press("Ctrl+Z")
    user.until(lambda: user.window.monitor.reading.state.word == "exact")
    user.until(lambda: not user.window.chain.cards[0].error.isVisible())


def test_stages_are_added_by_search_reordered_bypassed_and_removed(user, ramp):
    user.show(ramp, "scale:offset=3")
    chain = user.window.chain
    user.click(chain.add_button)
    user.type(chain.picker.search, "raises each")
    assert names(user) == ["scale", "power"]
    assert user.gray_at(2, 0) == 49

    user.click(chain.cards[1].wiring_button)
    user.click(chain.cards[1].up_button)
    assert user.gray_at(2, 0) == 19
    user.drag(chain.cards[0], QPoint(4, 4), QPoint(4, 60), QPoint(4, 400))
    assert names(user) == ["scale", "power"]

    user.click(chain.cards[1].switch)
    assert user.gray_at(2, 0) == 7
    user.click(chain.cards[0].remove_button)
    assert user.gray_at(2, 0) == 4
    user.press("]")
    user.press("B")
    assert user.gray_at(2, 0) == 16


def test_a_value_out_of_range_is_refused_on_its_card(user, ramp):
    user.show(ramp, "gaussian:sigma=1")
    before, card = user.recipe, user.window.chain.cards[0]
    for text, cause in (("999", "from 0 to 200"), ("wide", "must be a number")):
        user.type(card.controls["sigma"].field, text)
        assert cause in card.error.text()
        assert card.controls["sigma"].field.text() == "1"
        assert user.recipe == before
    user.type(card.controls["sigma"].field, "2")
    assert not card.error.isVisible()
    user.press("F")
    card.controls["sigma"].field.setFocus()
    QTest.keyClick(card.controls["sigma"].field, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert user.recipe == before


def test_a_second_input_is_chosen_on_the_card(user, ramp):
    user.show(ramp, "scale:factor=3", "scale:factor=2", "blend:mode=subtract")
    cards = user.window.chain.cards
    assert user.gray_at(5, 0) == 50
    user.choose(cards[2].ports["other"], "scale (stage 1)")
    assert user.gray_at(5, 0) == 30

    user.click(cards[0].wiring_button)
    user.type(cards[0].name, "triple")
    assert cards[2].ports["other"].currentText() == "triple"
    user.click(cards[2].wiring_button)
    user.choose(cards[2].ports["input"], "triple")
    assert user.gray_at(5, 0) == 0
    assert "does not depend" in cards[1].notice.text()


def test_a_level_takes_its_default_and_its_span_from_the_data(user, ramp):
    user.show(ramp * np.float32(1e-9), "threshold")
    level = user.window.chain.cards[0].controls["level"]
    assert user.recipe.steps[0].values["level"] == pytest.approx(63e-9, abs=1.1e-9)
    assert not user.window.document.can_undo
    user.slide(level.slider, 0.5, 1)
    assert user.recipe.steps[0].values["level"] == pytest.approx(126e-9, rel=1e-2)
    user.click(level.reset_button)
    user.settle()
    assert user.recipe.steps[0].values["level"] == pytest.approx(63e-9, abs=1.1e-9)


def test_lost_precision_is_noted_on_the_card(user, ramp):
    user.show(1e9 + ramp.astype(np.float64) / 100, "gaussian", "power:exponent=1")
    first, second = user.window.chain.cards
    assert not first.notice.isVisible()
    assert "float32" in second.notice.text()
