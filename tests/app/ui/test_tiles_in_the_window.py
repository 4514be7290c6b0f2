"""Several files, or their folder, opened in the window."""

import numpy as np
import pytest
from maps import save_map
from numpy.testing import assert_array_equal
from PySide6.QtWidgets import QApplication
from systems import words_of

import floatscope
from floatscope.cli import main
from floatscope.ui import launch, stopwatch
from floatscope.ui.files import scripts
from floatscope.ui.files.export_dialog import ExportDialog
from floatscope.ui.files.tiles import TilesDialog


@pytest.fixture
def tiles(tmp_path, ramp):
    (folder := tmp_path / "tiles").mkdir()
    return [
        save_map(folder / f"{name}.tif", ramp[:, left : left + 32], (1, 0, 5e5 + left, 0, -1, 5e6))
        for name, left in (("west", 0), ("east", 32))
    ]


def names(window):
    return [file.dataset.name for file in window.opening.shelf.files]


def test_dropped_tiles_open_as_a_mosaic_that_exports_tile_by_tile(user, tiles, ramp, tmp_path, monkeypatch):
    window = user.window
    user.show(ramp, "median")
    user.drop(window.canvas, *tiles)
    user.click(user.dialog(TilesDialog).submit_button)
    user.settle()
    assert names(window) == ["tiles mosaic"]
    assert [user.gray_at(column, 9) for column in (5, 31, 32)] == [10, 62, 64]

    window.exports.ask()
    dialog = user.dialog(ExportDialog)
    user.type(dialog.path, tmp_path / "{stem}.npy", enter=False)
    user.click(dialog.submit_button)
    user.settle()
    found = np.hstack([np.load(tmp_path / f"{name}.npy") for name in ("west", "east")])
    assert_array_equal(found, floatscope.process(ramp, "median"))

    monkeypatch.chdir(tmp_path)
    assert main(words_of(scripts.as_command(window.opening.shelf, window.canvas.frame))[1:]) == 0
    picture = np.asarray(floatscope.load("tiles_processed.png"))
    assert_array_equal(picture[..., 0], found)
    script = {}
    exec(scripts.as_python(window.opening.shelf, window.canvas.frame), script)  # noqa: S102
    assert_array_equal(script["data"], ramp)


def test_the_other_choice_is_tabs_or_a_stack(user, tiles):
    user.drop(user.window.canvas, *tiles)
    user.click(user.dialog(TilesDialog).apart_button)
    user.settle()
    assert (names(user.window), user.window.document.dataset.name) == (["west.tif", "east.tif"], "west.tif")
    user.drop(user.window.canvas, tiles[0].parent)
    user.click(user.dialog(TilesDialog).apart_button)
    user.settle()
    assert user.window.document.dataset.shape == (2, 48, 32)


def test_files_in_one_place_open_without_a_question(user, tmp_path, ramp):
    user.drop(user.window.canvas, *(save_map(tmp_path / name, ramp) for name in ("a.tif", "b.tif")))
    user.settle()
    assert (names(user.window), QApplication.activeModalWidget()) == (["a.tif", "b.tif"], None)


@pytest.mark.parametrize(
    ("flags", "tabs", "shape"),
    [([], ["west.tif", "east.tif"], (48, 32)), (["--mosaic"], ["tiles mosaic"], (48, 64))],
)
def test_the_command_line_opens_them_all(qapp, tiles, monkeypatch, tmp_path, flags, tabs, shape):
    seen = []

    def look(window, _):
        stopwatch.run_until(window, window.is_settled)
        document = window.document
        seen.extend(
            (names(window), document.dataset.name, document.dataset.shape, len(document.recipe.steps))
        )

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(launch, "_photograph", look)
    assert main([*map(str, tiles), *flags, "-s", "median", "--screenshot", "unused.png"]) == 0
    assert seen == [tabs, tabs[0], shape, 1]
