"""Seeing what the processing did, working with several files, and following one."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from systems import words_of

from floatscope.cli import main
from floatscope.formats import RawLayout
from floatscope.gl.display.settings import Range
from floatscope.recipe import compose


def test_a_held_key_shows_the_source_and_a_split_shows_both(user):
    values = np.zeros((48, 64), np.float32)
    values[30] = 200
    user.show(values, "box:size=5")
    canvas = user.window.canvas
    user.press("F")
    QTest.keyPress(canvas, Qt.Key.Key_O)
    assert user.gray_at(10, 30) == 200  # in the result's range, as it is the same quantity
    QTest.keyRelease(canvas, Qt.Key.Key_O)
    assert user.gray_at(10, 30) == 40
    user.press("V")
    assert (user.gray_at(10, 30), user.gray_at(45, 30)) == (200, 40)
    user.drag(canvas, QPoint(canvas.width() // 2, 300), user.point(55, 20))
    assert (user.gray_at(45, 30), user.gray_at(60, 30)) == (200, 40)


def test_a_source_that_is_another_quantity_gets_its_own_range(user, ramp):
    user.show(1000 + ramp, "slope")
    user.press("V")
    assert user.gray_at(21, 40) == pytest.approx(85, abs=1)
    for _ in range(2):
        QTest.keyPress(user.window.canvas, Qt.Key.Key_O)
        user.until(lambda: user.legend_ends() == (1000, 1126))
        QTest.keyRelease(user.window.canvas, Qt.Key.Key_O)
        assert user.legend_ends() == (0, 255)
        user.press("V")


def test_a_click_on_a_card_shows_that_stages_output(user, ramp):
    user.show(ramp, "scale:factor=2", "scale:offset=100")
    before = user.recipe
    user.click(user.window.chain.cards[0].title)
    assert user.gray_at(20, 40) == 80
    user.hover(20, 40)
    user.until(lambda: user.window.status.result.text() == "result 80")
    user.click(user.window.chain.cards[0].title)
    assert user.gray_at(20, 40) == 180
    assert user.recipe == before


def test_files_are_flipped_through_and_one_is_subtracted_from_another(user, ramp, tmp_path):
    window, other = user.window, ramp + np.random.default_rng(0).random(ramp.shape, np.float32)
    other[30, 33] += 50
    user.open(tmp_path / "a.npy", ramp)
    user.open(tmp_path / "b.npy", other)
    window.document.edit_display(colormap="gray", range=Range("fixed", 0, 255))
    user.press("+")
    place = user.point(33, 30)
    for key, shown in (("PgUp", ramp), ("PgDown", other)):
        user.press(key)
        assert user.gray_at(33, 30) == round(shown[30, 33])
        assert user.point(33, 30) == place
    user.press("D")
    errors = other.astype(float) - ramp
    assert user.gray_at(33, 30) == round(errors.max())
    expected = (
        f"RMSE {np.sqrt(np.mean(errors**2)):.6g}  ·  largest error {errors.max():.6g} at column 33, row 30"
    )
    assert window.tabs.errors.text().endswith(expected)
    user.open(tmp_path / "a.npy")
    user.press("Ctrl+W")
    assert [file.dataset.name for file in window.opening.shelf.files] == ["b.npy"]


def test_a_second_file_of_another_size_is_refused_with_a_message(user, ramp, tmp_path):
    user.open(tmp_path / "a.npy", ramp[:9])
    user.press("Shift+D")
    user.open(tmp_path / "b.npy", ramp)
    assert "64 × 9" in user.window.tabs.errors.text()
    user.press("D")
    user.until(lambda: "'second' cannot be subtracted" in user.window.banner.message.text())
    assert "64×9" in user.window.banner.message.text()


def test_a_followed_file_is_reloaded_and_a_half_written_one_is_not(user, ramp, tmp_path):
    path, window = tmp_path / "run.npy", user.window
    user.open(path, ramp)
    window.document.edit_display(colormap="gray", range=Range("fixed", 0, 255))
    user.press("+")
    user.press("W")
    user.until(lambda: "Following" in window.status.message.text())
    place = user.point(30, 30)
    path.write_bytes(path.read_bytes()[:4000])
    user.until(lambda: "last good picture" in window.status.message.text())
    window.chain.add_stage(compose(None, ["scale"]).steps[0].stage)
    assert user.gray_at(30, 30) == 60
    np.save(path, ramp + 1)
    user.until(lambda: user.gray_at(30, 30) == 61)
    for value in (2, 3):
        np.save(tmp_path / "new.npy", ramp + value)
        (tmp_path / "new.npy").replace(path)
        user.until(lambda value=value: user.gray_at(30, 30) == 60 + value)
    assert (user.point(30, 30), len(user.recipe.steps)) == (place, 1)


@pytest.mark.parametrize("plain", [True, False])
def test_what_is_copied_as_a_command_or_as_python_makes_the_same_picture(user, tmp_path, monkeypatch, plain):
    monkeypatch.chdir(tmp_path)
    window, path = user.window, tmp_path / "it's a.bin"
    values = np.random.default_rng(0).integers(0, 90, (3, 20, 30)) * np.array([1, 2, 5])[:, None, None]
    values.astype(">i2").tofile(path)
    if not plain:
        user.open(tmp_path / "dark.npy", values[0].astype("f4"))
        user.press("Shift+D")
    window.opening.open_path(path, raw=RawLayout((3, 20, 30), "int16", "big"))
    user.settle()
    user.type(window.source.nodata, 10)
    user.type(window.source.pixel_size, "2 x 3")
    specs = ["gaussian:sigma=1.5", "slope"] + ["difference:other=second"] * (not plain)
    window.document.edit(
        compose(None, specs, colormap="magma", stretch="sqrt").with_display(reverse=not plain)
    )
    user.settle()
    user.press("Right")
    user.settle()
    user.press("Ctrl+C")
    user.until(lambda: "Copied" in window.status.message.text())
    seen, output = user.array(QGuiApplication.clipboard().image()), tmp_path / "it's a_processed.png"

    user.press("Ctrl+Shift+L")
    words = words_of(QGuiApplication.clipboard().text())
    assert ("gaussian:sigma=1.5" in words) == plain
    assert main(words[1:]) == 0
    np.testing.assert_array_equal(np.asarray(Image.open(output).convert("RGBA")), seen)
    output.unlink()
    user.press("Ctrl+Shift+P")
    exec(QGuiApplication.clipboard().text(), {})  # noqa: S102
    np.testing.assert_array_equal(np.asarray(Image.open(output).convert("RGBA")), seen)
