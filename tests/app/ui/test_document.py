import numpy as np
import pytest

from floatscope.data.dataset import from_array
from floatscope.gl.display.settings import Range
from floatscope.recipe import Recipe
from floatscope.ui.document import HISTORY, Document


@pytest.fixture
def document(qapp):
    document = Document()
    document.open(from_array(np.zeros((2, 2, 3)), colour=True), Recipe())
    return document


def test_a_drag_is_one_step_of_the_history(document):
    document.set_dragging(True)
    for gamma in (1, 2, 3):
        document.edit_display(gamma=gamma)
    document.set_dragging(False)
    document.undo()
    assert document.recipe == Recipe()
    assert not document.can_undo
    document.redo()
    assert document.recipe.display.gamma == 3


def test_a_drag_that_ends_where_it_began_is_no_step(document):
    document.set_dragging(True)
    document.edit_display(gamma=1)
    document.edit(Recipe())
    document.set_dragging(False)
    assert not document.can_undo


def test_an_edit_ends_the_chance_to_redo_and_an_amendment_does_not(document):
    document.edit_display(gamma=1)
    document.undo()
    document.amend(document.recipe.with_display(gamma=2))
    assert document.can_redo
    document.edit_display(gamma=3)
    assert not document.can_redo


def test_the_next_file_loses_settings_that_suited_only_the_last(document):
    document.edit_display(range=Range("fixed", 5, 6), channel=2, stretch="log")
    document.open(from_array(np.zeros((2, 2))))
    assert document.recipe == Recipe().with_display(stretch="log")


def test_a_locked_range_goes_on_to_the_next_file_until_another_mode_is_chosen(document):
    document.lock_range((5, 6))
    document.open(from_array(np.zeros((2, 2))))
    assert document.recipe.display.range == Range("fixed", 5, 6)
    document.edit_display(range=Range("minmax"))
    assert not document.range_locked


def test_the_history_forgets_its_oldest_steps(document):
    for number in range(1, HISTORY + 4):
        document.edit_display(range=Range("fixed", 0, number))
    while document.can_undo:
        document.undo()
    assert document.recipe.display.range == Range("fixed", 0, 3)
