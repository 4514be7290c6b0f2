"""The export dialog's preview, the repeat key, playing a parameter and the contact sheet."""

import numpy as np
import pypdf
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from floatscope.recipe import animation, load_recipe
from floatscope.ui.animation.sweep import SweepDialog
from floatscope.ui.files.export_dialog import ExportDialog


def previewed(user, dialog):
    user.until(lambda: dialog.previewing.current)
    return user.array(dialog.preview.image)


def exported(user, dialog, path):
    user.type(dialog.path, path)
    user.until(lambda: path.exists() and not user.window.jobs.running)
    return path


def from_menu(user, slider, text):
    """A right click, and a click on the entry."""
    point = slider.rect().center()
    QApplication.sendEvent(
        slider, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, slider.mapToGlobal(point))
    )
    menu = QApplication.activePopupWidget()
    (action,) = (one for one in menu.actions() if one.text().startswith(text))
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def test_the_preview_is_what_is_written_and_one_key_repeats_it(user, ramp, tmp_path):
    user.show(np.stack([ramp, ramp + 100]))
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.type(dialog.choices.size, "1e9", enter=False)
    assert "WIDTHxHEIGHT" in dialog.error.text()
    user.type(dialog.choices.size, "320", enter=False)
    for box in (dialog.scale_bar, dialog.choices.inside, dialog.colour_bar):
        user.click(box)
    preview = previewed(user, dialog)
    assert "320 × 240" in dialog.facts.text()
    with Image.open(exported(user, dialog, tmp_path / "a.png")) as image:
        assert_array_equal(image, preview)
    (tmp_path / "a-2.png").write_text("precious")
    user.press("Right")
    user.press("F12")
    user.press("F12")
    user.until(lambda: not user.window.jobs.running)
    assert (tmp_path / "a-2.png").read_text() == "precious"
    for name in ("a-3.png", "a-4.png"):
        with Image.open(tmp_path / name) as image:
            assert (image.size, image.getpixel((0, 0))[0]) == (preview.shape[1::-1], 100)


def test_a_figure_and_whole_numbers_come_from_the_dialog(user, ramp, tmp_path):
    user.show(ramp)
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    assert not dialog.choices.title.isVisible()
    user.choose(dialog.content, "A figure")
    user.type(dialog.choices.title, "<i>$x$</i>", enter=False)
    assert (previewed(user, dialog)[0, 0] == 255).all()
    assert "120 ×" in dialog.facts.text()
    assert "<i>$x$</i>" in pypdf.PdfReader(exported(user, dialog, tmp_path / "a.pdf")).pages[0].extract_text()
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.choose(dialog.content, "The values")
    user.choose(dialog.choices.dtype, "uint8")
    assert_array_equal(
        tifffile.imread(exported(user, dialog, tmp_path / "a.tif")), ramp.astype("u1"), strict=True
    )


def test_two_clicks_turn_the_sun_and_the_movie_has_it(user, ramp, tmp_path):
    user.show(ramp, "hillshade", "scale:factor=255")
    bar, before = user.window.animation, user.recipe
    assert not bar.isVisible()
    from_menu(user, user.window.chain.cards[0].controls["azimuth"].slider, "Animate")
    user.until(lambda: bar.frame >= 3)
    user.press("Space")
    assert (bar.isVisible(), bar.playing) == (True, False)
    assert user.recipe.steps[0].value("azimuth") == 360 * bar.frame / 99
    user.press("Ctrl+Z")
    assert (user.recipe, bar.isVisible()) == (before, False)
    user.press("Ctrl+Shift+Z")

    ends = bar.rows[0, "azimuth"].ends
    user.type(ends.start, 90)
    user.type(ends.stop, 270)
    user.type(bar.frames, 3)
    seen = []
    for share in (0.0, 0.5, 0.999):
        user.slide(bar.slider, share)
        seen.append(user.gray_at(30, 20))
    assert seen[0] < seen[1] < seen[2]
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.choose(dialog.content, "A movie")
    assert previewed(user, dialog)[20, 30, 0] == seen[1]
    with Image.open(exported(user, dialog, tmp_path / "a.gif")) as image:
        assert [image.seek(n) or image.convert("L").getpixel((30, 20)) for n in range(image.n_frames)] == seen
    assert animation.played(load_recipe(tmp_path / "a.gif")) == animation.played(user.recipe)


def test_layers_become_a_movie_at_the_rate_on_screen(user, ramp, tmp_path):
    user.show(ramp + np.arange(6).reshape(2, 3, 1, 1))
    user.type(user.window.layers.rate, 4)
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.choose(dialog.content, "A movie")
    user.choose(dialog.plays, "All 6")
    with Image.open(exported(user, dialog, tmp_path / "a.gif")) as image:
        assert (image.n_frames, image.info["duration"]) == (6, 250)


def test_the_camera_is_played_from_its_slider(user, ramp):
    user.show(ramp)
    user.window.document.edit(user.recipe.with_surface())
    user.settle()
    from_menu(user, user.window.surface_card.controls["azimuth"].slider, "Animate")
    user.until(lambda: user.window.animation.frame >= 5)
    user.press("Shift+Space")
    user.settle()
    assert user.recipe.surface.azimuth == 360 * user.window.animation.frame / 99
    turned = user.screen()
    user.slide(user.window.animation.slider, 0.0)
    user.settle()
    assert (user.recipe.surface.azimuth, (user.screen() != turned).any()) == (0, True)


def test_a_click_on_a_cell_takes_its_values(user, ramp, tmp_path):
    user.show(ramp, "scale")
    controls = user.window.chain.cards[0].controls
    from_menu(user, controls["factor"].slider, "Sweep")
    from_menu(user, controls["offset"].slider, "Sweep")
    dialog = user.dialog(SweepDialog)
    for row, (start, stop, count) in zip(dialog.rows, ((0, 2, 3), (10, 20, 2)), strict=True):
        for field, number in ((row.ends.start, start), (row.ends.stop, stop), (row.count, count)):
            user.type(field, number)
    user.until(lambda: [cell.values[1][1] for _, cell in dialog.view.cells] == [10, 10, 10, 20, 20, 20])
    sheet, middle = dialog.drawing.answer, dialog.view.place_of(5).center().toPoint()
    QTest.mouseClick(dialog.view, Qt.MouseButton.LeftButton, pos=middle)
    assert (user.recipe.steps[0].values, dialog.view.marked) == ({"factor": 2, "offset": 20}, 5)
    assert user.gray_at(10, 0) == 60
    QTest.keyClick(dialog.view, Qt.Key.Key_Up)
    assert user.gray_at(10, 0) == 50
    assert dialog.drawing.answer is sheet
    user.click(dialog.export_button)
    with Image.open(exported(user, user.dialog(ExportDialog), tmp_path / "a.png")) as image:
        assert_array_equal(image, sheet.rgba)


def test_a_painted_stack_is_exported_along_one_of_its_axes(user, ramp, tmp_path):
    user.show(
        np.stack([[ramp, ramp + 50], [ramp + 100, ramp], [ramp + 20, ramp]]),
        "paint:colormap=gray,range=(0,255)",
    )
    user.press("Ctrl+E")
    dialog = user.dialog(ExportDialog)
    user.choose(dialog.content, "A movie")
    assert dialog.plays.count() == 3  # each axis, and all layers; red, green and blue are no axis
    with Image.open(exported(user, dialog, tmp_path / "a.gif")) as movie:
        frames = [np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(movie)]
    assert_array_equal(frames, [ramp, ramp + 100, ramp + 20])


def test_a_paints_range_is_swept_in_two_clicks(user, ramp):
    user.show(ramp, "paint:range=(20,100)")
    from_menu(user, user.window.chain.cards[0].controls["range"].ends[1].slider, "Sweep")
    dialog = user.dialog(SweepDialog)
    user.until(lambda: dialog.view.cells)
    QTest.mouseClick(dialog.view, Qt.MouseButton.LeftButton, pos=dialog.view.place_of(5).center().toPoint())
    user.settle()
    assert user.legend_ends() == (40, 80)
