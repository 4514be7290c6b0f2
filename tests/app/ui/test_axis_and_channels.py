from dataclasses import replace

import numpy as np

from floatscope.cli import main
from floatscope.data.dataset import from_array
from floatscope.gl import Axis

VALUES = np.random.default_rng(0).integers(0, 120, (4, 9, 3, 6, 8)).astype(np.float32)
AXES = (Axis("time", 4, 2, "s"), Axis("z", 9, 0.5, "µm"), Axis("channel", 3, labels=("DAPI", "R&D", "GFP")))


def hyperstack():
    dataset = from_array(VALUES)
    return replace(dataset, header=replace(dataset.header, stack=AXES))


def offered(card):
    return card.scope.axis.isVisible(), card.scope.channels.isVisible()


def tick(button, text):
    button.list.aboutToShow.emit()
    next(action for action in button.list.actions() if action.text() == text).trigger()


def test_a_step_is_given_an_axis_and_channels_on_its_card(user):
    user.show(hyperstack(), "scale:factor=2", "project", "flip:direction=horizontal")
    cards = scale, project, _ = user.window.chain.cards
    assert [offered(card) for card in cards] == [(False, False)] * 3
    for card in cards:
        user.click(card.wiring_button)
    assert [offered(card) for card in cards] == [(False, True), (True, False), (False, False)]

    user.choose(project.scope.axis, "time")
    assert user.gray_at(7, 1) == 2 * VALUES[:, 0, 0, 1, 0].max()
    tick(scale.scope.channels, "GFP")
    tick(scale.scope.channels, "R&&D")
    assert user.recipe.steps[0].channels == ("R&D", "GFP")
    assert user.gray_at(7, 1) == VALUES[:, 0, 0, 1, 0].max()
    user.window.document.set_layer(2)
    assert user.gray_at(7, 1) == 2 * VALUES[:, 0, 2, 1, 0].max()

    user.click(scale.wiring_button)
    assert offered(scale) == (False, True)
    user.press("Shift+E")
    assert (scale.line.text(), project.line.text()[:16]) == ("R&D, GFP only · factor 2", "along time · max")


def test_a_wrong_axis_can_be_put_right_and_one_image_offers_none(user, ramp):
    user.show(hyperstack(), "scale:channels=0", "project:axis=0")
    scale, project = user.window.chain.cards
    assert (scale.scope.channels.text(), project.scope.axis.currentText()) == ("DAPI", "time")
    steps = user.recipe.steps
    user.window.document.edit_steps((steps[0], replace(steps[1], axis="depth")))
    user.until(lambda: "Unknown axis" in project.error.text() and not user.window.step_inputs.busy)
    user.choose(project.scope.axis, "z")
    assert user.gray_at(0, 0) == VALUES[0, :, 0, 0, 0].max()

    user.show(ramp, "expression")
    user.click(user.window.chain.cards[0].wiring_button)
    assert offered(user.window.chain.cards[0]) == (False, False)


def test_a_position_spans_the_steps_axis(user):
    user.show(hyperstack(), "select:first=2", "project:mode=min")
    project = user.window.chain.cards[1]
    first, last = project.controls["first"], project.controls["last"]
    assert (last.slider.maximum(), last.slider.value(), last.field.text(), last.place.text()) == (
        6,
        6,
        "-1",
        "4 µm",
    )
    user.slide(first.slider, 0.02, 0.5)
    assert (user.recipe.steps[1].value("first"), first.place.text()) == (3, "2.5 µm")
    assert user.gray_at(3, 3) == VALUES[0, 5:, 0, 3, 3].min()
    user.click(project.wiring_button)
    user.choose(project.scope.axis, "time")
    user.settle()
    assert (last.slider.maximum(), last.place.text()) == (3, "6 s")


def test_a_colours_channels_are_an_axis_too(user):
    colour = np.moveaxis(VALUES[0, 0], 0, -1)
    user.show(from_array(colour, colour=True), "project:axis=channel,first=1")
    assert user.window.chain.cards[0].controls["first"].place.text() == "Green"
    assert user.gray_at(2, 3) == colour[3, 2, 1:].max()


def test_the_command_line_mentions_both(capsys):
    for words, said in (([], ("axis=", "channels=")), (["layer_gaussian"], ("  axis ", "  channels "))):
        assert main(["stages", *words]) == 0
        text = capsys.readouterr().out
        assert all(word in text for word in said)
