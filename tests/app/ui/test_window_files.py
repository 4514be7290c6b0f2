"""Opening, bad input, recipes and exports, through the window's own dialogs."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from floatscope.data.dataset import from_array
from floatscope.gl.errors import FloatscopeError
from floatscope.recipe import dumps, load_recipe


def open_file(user, path):
    user.drop(user.window.canvas, path)
    user.until(lambda: not user.window.jobs.running)


def export(user, path):
    dialog = user.dialog()
    user.window.status.message.clear()
    user.type(dialog.path, path)
    user.until(lambda: "Exported" in user.window.status.message.text())


def test_a_bad_file_gives_one_message_and_the_picture_and_recipe_stay(user, ramp, tmp_path):
    user.show(ramp, "scale:factor=2")
    dataset, recipe, banner = user.window.document.dataset, user.recipe, user.window.banner
    np.save(tmp_path / "whole.npy", ramp)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "whole.npy").read_bytes()[:900])
    (tmp_path / "typo.toml").write_text('version = 1\n[[stage]]\nuse = "gausian"')
    (tmp_path / "empty.glsl").write_text("")
    for name, cause in (
        ("missing.tif", "no such file"),
        ("cut.npy", "truncated"),
        ("typo.toml", "Did you mean 'gaussian'?"),
        ("empty.glsl", "process"),
    ):
        open_file(user, tmp_path / name)
        assert banner.isVisible()
        assert name in banner.message.text()
        assert cause in banner.message.text()
        assert (user.window.document.dataset, user.recipe) == (dataset, recipe)
        assert user.gray_at(10, 0) == 40
        user.click(banner.close_button)


def test_a_file_that_fails_in_the_middle_gives_way_to_the_one_before(user, ramp):
    def read(layer, rows, columns):
        raise FloatscopeError("Cannot read rotten.tif: a tile is damaged.")

    user.show(ramp)
    good = user.window.document.dataset
    user.window.opening.show(replace(good, name="rotten.tif", read=read))
    user.until(user.window.banner.isVisible)
    assert user.gray_at(10, 0) == 20
    assert user.window.document.dataset is good
    assert "rotten.tif" in user.window.banner.message.text()


def test_a_slow_file_loads_off_the_ui_thread_and_can_be_cancelled(user, ramp):
    user.show(ramp)
    go_on = threading.Event()
    user.window.opening.open(lambda: go_on.wait() and from_array(ramp + 100))
    job = user.window.jobs.running[0]
    user.until(job.isVisible)
    user.click(job.cancel_button)
    go_on.set()
    assert user.gray_at(10, 0) == 20


def test_the_chooser_and_the_fields_override_the_file(user, ramp, tmp_path):
    user.show(ramp, nodata="#ff0000")
    np.savez(tmp_path / "two.npz", wide=ramp, narrow=ramp[:8, :8] + 100)
    open_file(user, tmp_path / "two.npz")
    source = user.window.source
    user.choose(source.selection, "narrow")
    assert user.gray_at(1, 1) == 102

    user.type(source.nodata, "102")
    assert user.colour_at(1, 1) == (255, 0, 0)
    user.type(source.pixel_size, "0.5 x 0,25")
    assert user.window.document.dataset.header.grid.pixel_size == (0.5, 0.25)
    user.type(source.pixel_size, "-1")
    assert "positive" in source.error.text()
    assert source.pixel_size.text() == "0.5 × 0.25"
    user.type(source.nodata, "")
    assert user.gray_at(1, 1) == 102


def test_text_from_a_file_is_never_markup(user, ramp):
    markup = "<h1>big</h1>"
    user.show(replace(from_array(ramp), name=markup, metadata={markup: markup}, notes=(markup,)))
    user.window.banner.tell(FloatscopeError(markup))
    labels = [label for label in user.window.findChildren(QLabel) if markup in label.text()]
    assert [label.textFormat() for label in labels] == [Qt.TextFormat.PlainText] * 2
    model = user.window.source.metadata.table.model()
    for cell in (model.index(model.rowCount() - 1, column) for column in (0, 1)):
        assert cell.data() == markup
        assert "<h1>" not in cell.data(Qt.ItemDataRole.ToolTipRole)


def test_headerless_binary_is_opened_by_giving_its_layout(user, ramp, tmp_path):
    user.show(ramp)
    (tmp_path / "frame.raw").write_bytes(bytes(16) + (ramp + 1).astype(">u2").tobytes())
    open_file(user, tmp_path / "frame.raw")
    user.click(user.window.banner.remedy_button)
    dialog = user.dialog()
    for box, number in ((dialog.columns, 64), (dialog.rows, 48), (dialog.offset, 16)):
        user.type(box, number, enter=False)
    user.click(dialog.submit_button)
    assert "too short" in dialog.error.text()
    user.choose(dialog.dtype, "uint16")
    user.choose(dialog.byte_order, "Big")
    assert "exactly" in dialog.hint.text()
    user.click(dialog.submit_button)
    assert user.gray_at(10, 0) == 21


def test_a_text_matrix_is_opened_with_its_layout(user, ramp, tmp_path):
    user.show(ramp)
    (tmp_path / "table.csv").write_text("7,8,9\n10,20,30\n40,50,60\n")
    user.press("Ctrl+Shift+T")
    user.name_file(tmp_path / "table.csv")
    user.choose(user.dialog().header, "Yes")
    user.click(user.dialog().submit_button)
    assert user.gray_at(0, 0) == 10


def test_a_folder_opens_as_a_stack_and_joins_the_recent_files(user, ramp, tmp_path):
    user.show(ramp)
    folder = tmp_path / "R&D"
    folder.mkdir()
    for number in (1, 2, 10):
        np.save(folder / f"slice{number}.npy", ramp + number)
    user.press("Ctrl+Shift+O")
    user.name_file(folder)
    user.settle()
    user.press("End")
    assert user.gray_at(0, 0) == 10

    user.show(ramp)
    recent = user.menu("Recent")
    recent.aboutToShow.emit()
    assert recent.actions()[0].text().endswith("R&&D")
    recent.actions()[0].trigger()
    assert user.gray_at(0, 0) == 1


def test_a_recipe_is_saved_as_a_file_and_as_a_preset_and_comes_back(user, ramp, tmp_path):
    user.show(ramp, "scale:factor=2")
    saved = dumps(user.recipe)
    user.press("Ctrl+S")
    user.name_file(tmp_path / "double")
    user.press("Ctrl+Shift+S")
    user.type(user.dialog().name, "relief")
    assert "built-in" in user.dialog().error.text()
    user.type(user.dialog().name, "my double")
    assert dumps(load_recipe("my double")) == saved

    user.press("Ctrl+Shift+Del")
    assert user.gray_at(10, 0) == 20
    user.press("Ctrl+L")
    user.name_file(tmp_path / "double.toml")
    assert user.gray_at(10, 0) == 40


def test_the_values_are_exported_and_dropping_the_export_on_the_panel_repeats_it(user, ramp, tmp_path):
    user.show(np.stack([ramp, ramp + 1]), "scale:factor=2")
    user.press("Ctrl+E")
    user.choose(user.dialog().content, "The values")
    user.choose(user.dialog().layers, "All")
    export(user, tmp_path / "double.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "double.tif"), [2 * ramp, 2 * ramp + 2])

    user.show(ramp + 5)
    user.drop(user.window.chain, tmp_path / "double.tif")
    assert user.gray_at(10, 0) == 50


def test_the_visible_part_is_exported_in_16_bits_and_copied(user, ramp, tmp_path):
    user.show(ramp)
    for _ in range(3):
        user.press("+")
    left, top, right, bottom = user.window.canvas.visible_region()
    assert right - left < 64
    user.press("Ctrl+E")
    user.choose(user.dialog().area, "Visible")
    user.click(user.dialog().deep)
    export(user, tmp_path / "part.tif")
    np.testing.assert_allclose(
        tifffile.imread(tmp_path / "part.tif")[..., 0], 257 * ramp[top:bottom, left:right], atol=1
    )

    user.press("Ctrl+Shift+C")
    user.until(lambda: "Copied" in user.window.status.message.text())
    np.testing.assert_array_equal(
        user.array(QApplication.clipboard().image())[..., 0], ramp[top:bottom, left:right]
    )


@pytest.mark.parametrize("bar", ["colour_bar", "scale_bar"])
def test_a_picture_can_have_a_legend(user, tmp_path, bar):
    user.show(from_array(np.full((300, 400), 90.0), pixel_size=2))
    user.press("Ctrl+E")
    user.click(getattr(user.dialog(), bar))
    export(user, tmp_path / "legend.png")
    assert len(np.unique(Image.open(tmp_path / "legend.png").convert("L"))) > 2


def test_an_export_asks_before_it_replaces_a_file_and_refuses_a_bad_name(user, ramp, tmp_path):
    user.show(ramp)
    (tmp_path / "old.png").write_text("precious")
    user.press("Ctrl+E")
    dialog = user.dialog()
    for name, cause in (("picture.doc", "must end in"), ("nowhere/picture.png", "no folder")):
        user.type(dialog.path, tmp_path / name)
        assert cause in dialog.error.text()
    QTimer.singleShot(
        0, lambda: user.click(user.dialog(QMessageBox).button(QMessageBox.StandardButton.Cancel))
    )
    user.type(dialog.path, tmp_path / "old.png")
    assert dialog.isVisible()
    assert (tmp_path / "old.png").read_text() == "precious"


def test_a_cancelled_export_leaves_no_file(user, ramp, tmp_path):
    def read(*region):
        go_on.wait()
        return plain.read(*region)

    go_on, plain, folder = threading.Event(), from_array(np.stack([ramp, ramp])), tmp_path / "out"
    folder.mkdir()
    go_on.set()
    user.show(replace(plain, read=read), "scale")
    go_on.clear()
    try:
        user.press("Ctrl+E")
        user.choose(user.dialog().layers, "All")
        user.type(user.dialog().path, folder / "stack.npy")
        job = user.window.jobs.running[0]
        user.until(job.isVisible)
        user.click(job.cancel_button)
        user.until(lambda: not user.window.jobs.running)
    finally:
        go_on.set()
    assert list(folder.iterdir()) == []
    assert not user.window.banner.isVisible()
