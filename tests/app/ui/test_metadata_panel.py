"""Searching a file's metadata, and copying from it."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from floatscope.data.dataset import from_array

LONG = "first line\n" + "x" * 200_000 + "\nlast line"
METADATA = {f"Hardware/Part[{n}]/Gain": str(n) for n in range(20_000)} | {
    "Objective": "Plan Apo",
    "Log": LONG,
}


@pytest.fixture
def panel(user, ramp):
    user.show(replace(from_array(ramp), metadata=METADATA))
    user.window.activateWindow()
    user.until(user.window.isActiveWindow)
    return user.window.source.metadata


def listed(panel):
    model = panel.table.model()
    return [model.index(row, 0).data() for row in range(model.rowCount())]


def click_row(panel, row, modifier=Qt.KeyboardModifier.NoModifier):
    QApplication.processEvents()
    centre = panel.table.visualRect(panel.table.model().index(row, 1)).center()
    QTest.mouseClick(panel.table.viewport(), Qt.MouseButton.LeftButton, modifier, centre)


def test_every_word_is_sought_in_names_and_whole_values(user, panel):
    for text, names in {
        "plan OBJ": ["Objective"],
        "gain 19999": ["Hardware/Part[19999]/Gain"],
        "last line": ["Log"],
        "nothing": [],
    }.items():
        user.type(panel.search, text, enter=False)
        assert listed(panel) == names
        assert panel.count.text() == f"{len(names)} of 20,005"
    QTest.keyClick(panel.search, Qt.Key.Key_Escape)
    assert panel.table.model().rowCount() == 20_005
    assert not panel.count.isVisible()


def test_a_copy_has_the_whole_value(user, panel):
    user.type(panel.search, "log")
    assert not panel.value.isVisible()
    click_row(panel, 0)
    assert panel.value.isVisible()
    assert panel.value.toPlainText().startswith("first line\nxxx")
    for copy in (
        lambda: QTest.keyClick(panel.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier),
        lambda: user.click(panel.copy_button),
    ):
        QApplication.clipboard().setText("")
        copy()
        assert QApplication.clipboard().text() == LONG


def test_several_entries_are_copied_with_their_names(user, panel):
    user.type(panel.search, "[1234")
    click_row(panel, 0)
    click_row(panel, 1, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClick(panel.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    lines = [f"Hardware/Part[{n}]/Gain: {n}\n" for n in (1234, *range(12340, 12350))]
    assert QApplication.clipboard().text() == "".join(lines[:2])
    panel.table.customContextMenuRequested.emit(panel.table.rect().center())
    menu = panel.table.findChild(QMenu)
    QTest.keyClick(menu, Qt.Key.Key_A)
    assert QApplication.clipboard().text() == "".join(lines)


def test_the_search_and_the_pick_stay_for_the_next_file(user, panel, ramp):
    user.type(panel.search, "objective")
    click_row(panel, 0)
    user.show(replace(from_array(ramp), metadata={"Objective": "Fluor", "Other": "1"}))
    assert (listed(panel), panel.value.toPlainText()) == (["Objective"], "Fluor")
    assert panel.search.isVisible()


def test_a_few_entries_have_no_search(user, ramp):
    user.show(ramp)
    assert not user.window.source.metadata.search.isVisible()
