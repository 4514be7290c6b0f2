"""Several windows keep their own recipes, and a window outlives a file that changes under it."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from floatscope.formats import RawLayout
from floatscope.gl import Range
from floatscope.recipe import compose, dumps
from floatscope.ui.files import kept_recipes
from floatscope.ui.window import MainWindow

CRASH = """import os, sys
from floatscope.ui.files.kept_recipes import RecipeSlot
slot = RecipeSlot(); slot.claim(); slot.write(sys.argv[1]); os._exit(0)"""


@pytest.fixture
def start(user, qtbot, ramp):
    windows = []

    def start(sigma=None):
        windows.append(window := MainWindow())
        window.session.resume()
        with qtbot.waitExposed(window):
            window.show()
        new = type(user)(window, qtbot)
        new.show(ramp, "gaussian")
        if sigma:
            count = len(kept_recipes.records())
            new.type(window.chain.cards[0].controls["sigma"].field, sigma)
            new.until(lambda: len(kept_recipes.records()) > count)
        return new

    yield start
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def crash(sigma):
    recipe = dumps(compose(None, [f"gaussian:sigma={sigma}"]))
    subprocess.run([sys.executable, "-c", CRASH, recipe], check=True)


def restored(user):
    user.press("Ctrl+Shift+R")
    return user.recipe.steps[0].value("sigma")


def test_a_restored_recipe_brings_its_inputs_and_asks_for_one_that_has_gone(start, ramp, tmp_path):
    first = start()
    np.savez(tmp_path / "calibration.npz", other=ramp, dark=ramp / 2)
    np.full(ramp.shape, 2, "<f4").tofile(tmp_path / "flat.bin")
    inputs = first.window.opening.inputs
    inputs.add_path(tmp_path / "calibration.npz", select="dark")
    inputs.add_path(tmp_path / "flat.bin", raw=RawLayout(ramp.shape, "float32", "little"))
    first.settle()
    first.window.document.edit_steps(
        compose(None, ["expression:formula='(v - dark) / flat'"], inputs=["dark", "flat"]).steps
    )
    first.press("Ctrl+Q")
    later = start()
    later.press("Ctrl+Shift+R")
    assert later.gray_at(20, 5) == 10
    assert not later.window.banner.isVisible()
    later.press("Ctrl+Q")
    (tmp_path / "calibration.npz").unlink()
    last = start()
    last.press("Ctrl+Shift+R")
    last.until(lambda: last.window.banner.message.text() == "The recipe needs the input 'dark'.")


def test_each_crash_is_offered_once_whatever_other_windows_do(start):
    idle, busy = start(), start(3)
    crash(7), crash(8)
    idle.press("Ctrl+Q"), busy.press("Ctrl+Q")
    later = [start(), start()]
    for user, sigma in zip(later, (8, 7), strict=True):
        user.click(user.window.banner.remedy_button)
        assert user.recipe.steps[0].value("sigma") == sigma
    for user in later:
        user.press("Ctrl+Q")
    assert not start().window.banner.isVisible()


def test_a_living_window_is_no_crash_and_closed_ones_all_come_back(start):
    first, second = start(3), start(5)
    assert not start().window.banner.isVisible()
    first.press("Ctrl+Q"), second.press("Ctrl+Q")
    later = start()
    assert [restored(later) for _ in range(3)] == [5, 3, 5]


def test_only_closed_windows_recipes_are_ever_dropped(user):
    kept_recipes.RecipeSlot().write("crashed")
    for number in range(22):
        slot = kept_recipes.RecipeSlot()
        slot.write(str(number))
        slot.close()
    kept_recipes.prune()
    assert [one.text for one in kept_recipes.records()] == [*map(str, range(21, 1, -1)), "crashed"]


def test_a_tab_whose_file_was_rewritten_is_reloaded(user, ramp, tmp_path):
    user.open(tmp_path / "a.npy", np.stack([ramp, ramp + 1, ramp + 2]))
    user.open(tmp_path / "b.npy", np.stack([ramp] * 3))
    np.save(tmp_path / "a.npy", np.stack([ramp + 10, ramp + 11, ramp + 12]))
    user.press("PgUp")
    user.press("Right")
    user.until(lambda: "was reloaded" in user.window.status.message.text())
    user.window.document.edit_display(colormap="gray", range=Range("fixed", 0, 255))
    assert user.gray_at(30, 30) == 71
    assert not user.window.banner.isVisible()


def test_the_window_tells_of_a_second_file_that_is_noted_or_idle(user, ramp, tmp_path):
    np.savetxt(tmp_path / "dark.txt", ramp, header="a comment")
    user.open(tmp_path / "dark.txt")
    user.press("Shift+D")
    user.open(tmp_path / "a.npy", ramp)
    assert "dark.txt: Skipped line 1" in user.window.source.notes.text()
    user.window.chain.add_stage(compose(None, ["difference"]).steps[0].stage)
    user.settle()
    assert "second file is not used" in user.window.chain.cards[0].notice.text()
