"""Passes, debugged values and marks for NaN, as the picture."""

import numpy as np
from editing import retype

import floatscope
from floatscope.recipe import dumps

TWO_PASSES = """// pass half_of: 0
float half_of(ivec2 p) { return 0.5 * at(p); }
float process(ivec2 p) { return half_of_at(p) + 100.0; }"""


def shows(user, name):
    user.until(lambda: user.window.is_settled() and user.window.workbench.inside.shown(0) == name)


def test_a_pass_is_viewed_and_probed_without_the_later_steps(user, ramp):
    user.show(ramp, TWO_PASSES, "scale:factor=2")
    bar, recipe = user.window.workbench.inside, user.recipe
    assert (user.gray_at(10, 10), bar.isVisible()) == (220, False)
    user.click(user.window.chain.cards[0])
    user.press("F5")
    shows(user, "half_of")
    assert (user.gray_at(0, 5), user.gray_at(63, 5)) == (0, 255)  # in a range of its own
    assert (bar.isVisible(), bar.choice.currentText()) == (True, "Pass half_of")
    assert user.readout(30, 5)[1].split() == ["half_of", "30"]
    assert dumps(user.recipe) == dumps(recipe)
    user.click(bar.leave)
    user.until(bar.isHidden)
    assert user.gray_at(10, 10) == 110  # the card is still selected


def test_a_typed_call_shows_its_value_until_it_is_removed(user, ramp):
    user.show(ramp)
    user.press("Ctrl+N")
    stage = "float process(ivec2 p) { int n = 3 * p.x + p.y; %s return at(p) + 1.0; }"
    retype(user, stage % "debug(n);")
    shows(user, "n")
    assert user.gray_at(5, 10) < user.gray_at(5, 40)
    assert user.readout(7, 30)[1].split() == ["n", "51"]
    retype(user, stage % "")
    shows(user, "")
    assert (user.gray_at(10, 10), user.window.workbench.inside.isHidden()) == (21, True)


def test_an_export_has_the_result(user, ramp, tmp_path):
    user.show(ramp, TWO_PASSES)
    user.press("F5")
    shows(user, "half_of")
    user.press("Ctrl+E")
    user.type(user.dialog().path, tmp_path / "out.npy")
    user.until(lambda: "Exported" in user.window.status.message.text())
    np.testing.assert_array_equal(floatscope.load(tmp_path / "out.npy"), ramp / 2 + 100)


def test_new_nan_and_infinity_are_marked_and_counted_and_the_display_comes_back(user, ramp):
    ramp[0, :] = np.nan  # which the stage did not make
    user.show(
        ramp, "float process(ivec2 p) { return p.x == 5 ? NO_DATA : p == ivec2(9) ? INFINITY : at(p); }"
    )
    bar, display = user.window.workbench.inside, user.recipe.display
    user.press("Shift+F5")
    user.until(bar.counts.text)
    assert bar.counts.text() == "47 NaN (red), 1 infinite (cyan)"
    red, green, blue = user.colour_at(5, 20)
    assert red > 200 > max(green, blue)
    red, green, blue = user.colour_at(9, 9)
    assert min(green, blue) > 200 > red
    user.gray_at(30, 30)
    user.press("Shift+F5")
    shows(user, "")
    assert (user.gray_at(10, 10), bar.isHidden(), user.recipe.display) == (20, True, display)
