"""What a newcomer sees, and how they find the rest."""

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QWidget,
)

from floatscope.data.dataset import from_array
from floatscope.gl import library
from floatscope.recipe import compose, presets
from floatscope.ui.commands import bare, leaves
from floatscope.ui.panels.manual import Manual


def test_a_first_start_has_no_more_controls_than_the_first_release(user, ramp):
    user.window.opening.show(from_array(ramp), compose("relief", ()))
    user.settle()
    kinds = QAbstractButton | QSlider | QComboBox | QLineEdit | QAbstractSpinBox
    shown = [one for one in user.window.findChildren(QWidget) if isinstance(one, kinds) and one.isVisible()]
    assert 40 < len(shown) <= 68
    assert len(user.window.menuBar().actions()) <= 10


def opened(user):
    user.press("Ctrl+K")
    return QApplication.activePopupWidget()


def names(palette):
    return [palette.list.topLevelItem(row).text(0) for row in range(palette.list.topLevelItemCount())]


def test_one_list_has_every_command_stage_and_preset(user, ramp):
    user.show(ramp)
    palette = opened(user)
    commands = {bare(action.text()) for _, action in leaves(user.window.menuBar()) if action.isEnabled()}
    assert len(commands) > 60
    assert set(names(palette)) >= {*commands, *library.names(), *presets(), "magma"}
    user.type(palette.search, "go maximum", enter=False)
    assert names(palette) == ["Go to Maximum"]
    palette.close()


@pytest.mark.parametrize(
    ("typed", "done"),
    [
        ("gaussian", lambda user: [step.stage.name for step in user.recipe.steps] == ["gaussian"]),
        ("denoise", lambda user: user.recipe.steps[0].stage.name == "nlm"),
        ("count obj", lambda user: user.recipe.steps[-1].stage.name == "paint_labels"),
        ("magma", lambda user: user.recipe.display.colormap == "magma"),
        ("reverse colourmap", lambda user: user.recipe.display.reverse),
        ("next layer", lambda _: QApplication.activePopupWidget()),  # there is none, so the list stays
    ],
)
def test_enter_does_the_best_match(user, ramp, typed, done):
    user.show(ramp)
    palette = opened(user)
    user.type(palette.search, typed)
    assert done(user)
    palette.close()


def test_a_field_gives_up_the_keyboard_after_enter(user, ramp):
    user.show([ramp, ramp], "scale")
    user.press("F")
    window = user.window
    for field in (
        window.source.pixel_size,
        window.chain.cards[0].controls["factor"].field,
        window.layers.rate,
    ):
        reversed_before = user.recipe.display.reverse
        user.type(field, "2")
        assert QApplication.focusWidget() is window.canvas
        QTest.keySequence(QApplication.focusWidget(), QKeySequence("I"))
        assert user.recipe.display.reverse != reversed_before
        user.settle()
    assert (user.recipe.steps[0].value("factor"), window.layers.rate.value()) == (2, 2)


def test_help_opens_the_manual_and_its_links_lead_to_their_headings(user):
    user.press("Ctrl+F1")
    manual = user.dialog(Manual)
    pages = manual.pages
    assert pages.toPlainText().startswith("The Floatscope manual")
    pages.anchorClicked.emit(QUrl("window.md#comparing"))
    assert (
        pages.cursorForPosition(pages.rect().topLeft() + pages.rect().center() / 40).block().text()
        == "Comparing"
    )
    user.click(manual.back)
    assert pages.toPlainText().startswith("The Floatscope manual")
    manual.close()
