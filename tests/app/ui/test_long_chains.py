"""Collapsing, duplicating, and seeing branches."""

import itertools

from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from floatscope.recipe import parse_spec, rewiring
from floatscope.ui.panels.branches import START, links_of

LONG = (
    "scale:factor=0.5,name=half",
    "scale:offset=4,name=lifted",
    "scale:factor=3,input=half",
    "difference:other=lifted,name=gap",
    "power:exponent=3",
    "scale:factor=5,input=source",
    "scale:offset=1,input=gap",
    "scale:factor=2,name=twice",
    "expression:formula=twice + half",
    "scale",
    "blend:mode=add,other=gap",
    "scale:offset=7",
)


def test_twelve_steps_fit_and_show_their_branches(user, ramp):
    user.show(ramp, *LONG)
    chain = user.window.chain
    cards = chain.cards
    assert not any(control.isVisible() for card in cards for control in card.controls.values())
    assert cards[-1].visibleRegion().boundingRect() == cards[-1].rect()
    assert [cards[index].line.text() for index in (0, 2, 3, 4, 8, 10)] == [
        "factor 0.5",
        "← half · factor 3",
        "other ← lifted",
        "unused · exponent 3",
        "twice + half",
        "add · other ← gap",
    ]
    assert [card.index for card in cards if card.unused] == [4, 5]
    assert chain.branches.isVisible()
    assert {link[:2] for link in chain.branches.links if link.lane} == {
        *((START, 5), (0, 2), (0, 8), (1, 3), (3, 6), (3, 10))
    }
    assert user.gray_at(10, 0) == 67

    user.click(cards[11].collapse_button)
    user.type(cards[11].controls["offset"].field, "9")
    user.press("E")
    assert (cards[11].line.text(), user.gray_at(10, 0)) == ("offset 9", 69)
    user.press("Ctrl+Z")
    assert cards[11].line.text() == "offset 7"
    user.press("Shift+E")
    assert cards[4].controls["exponent"].isVisible()
    assert "does not depend" in cards[4].notice.text()


def test_links_from_different_steps_never_share_a_stretch_of_a_lane():
    steps = tuple(map(parse_spec, LONG))
    links = [link for link in links_of(steps, rewiring.wiring_of(steps)) if link.lane]
    for one, other in itertools.combinations(links, 2):
        if one.lane == other.lane and one.start != other.start:
            assert one.end <= other.start


def test_a_step_is_duplicated_with_a_label_of_its_own(user, ramp):
    user.show(ramp, "scale:factor=2,name=gain", "scale:offset=1,name=gain2")
    chain, before = user.window.chain, user.recipe
    assert not chain.branches.isVisible()
    user.click(chain.cards[0].wiring_button)
    user.click(chain.cards[0].wiring.duplicate_button)
    assert [step.name for step in user.recipe.steps] == ["gain", "gain3", "gain2"]
    assert user.gray_at(10, 0) == 81
    user.press("Ctrl+Z")
    assert user.recipe == before

    card = chain.cards[1]
    point = QPoint(4, 4)
    QApplication.sendEvent(
        card, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, card.mapToGlobal(point))
    )
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if "Dupl" in action.text()).trigger()
    menu.close()
    assert [step.name for step in user.recipe.steps] == ["gain", "gain2", "gain3"]
    assert user.gray_at(10, 0) == 42


def test_each_declared_port_has_a_picker(user, ramp):
    user.show(ramp, "scale:factor=2,name=red", "scale:factor=3,name=green", "scale:factor=0.5,input=source")
    user.click(user.window.chain.add_button)
    user.type(user.window.chain.picker.search, "false colour")
    ports = user.window.chain.cards[3].ports
    assert [ports[port].currentText() for port in ("red", "green", "blue")] == ["red", "green", "choose…"]
    user.choose(ports["blue"], "scale (stage 3)")
    assert user.colour_at(10, 0) == (40, 120, 10)


def test_a_hit_of_the_search_brings_its_values(user, ramp):
    user.show(ramp)
    user.click(user.window.chain.add_button)
    user.type(user.window.chain.picker.search, "normalse")
    user.settle()
    card = user.window.chain.cards[0]
    assert card.controls["formula"].field.text().startswith("(v - input_min)")
    assert not card.ports["other"].isVisible()
    user.type(card.controls["formula"].field, "v + w")
    assert card.ports["other"].isVisible()
