"""Named inputs in the window, and comparing with one of them."""

import json

import netCDF4
import numpy as np
import pytest
import tifffile
from maps import save_map
from PIL import Image
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication
from systems import words_of

import floatscope
from floatscope.cli import main
from floatscope.data.dataset import from_array
from floatscope.gl import Range
from floatscope.recipe import load_recipe, parse_spec

VALUES = np.random.default_rng(0).integers(20, 120, (48, 64)).astype(np.float32)


def placed(path, values, left=1000, **options):
    return save_map(path, values, (2, 0, left, 0, -2, 5000), **options)


def saved(path, values):
    np.save(path, values)
    return path


def change(user, *specs):
    user.window.document.edit_steps(tuple(map(parse_spec, specs)))


def begin(user, path):
    user.open(path)
    user.window.document.edit_display(colormap="gray", range=Range("fixed", 0, 255))


def add(user, path, on=None):
    user.drop(on or user.window.chain.add_button, path)
    user.until(lambda: not user.window.jobs.running)


def test_inputs_are_dropped_picked_renamed_replaced_and_asked_for(user, tmp_path):
    window, panel = user.window, user.window.inputs
    begin(user, saved(tmp_path / "frame.npy", VALUES))
    assert not panel.isVisible()
    add(user, saved(tmp_path / "dark 1.npy", np.full_like(VALUES, 10)))
    add(user, saved(tmp_path / "flat.npy", np.full_like(VALUES, 0.5)), panel.add_button)
    assert [one.pairing.text() for one in panel.rows.values()] == ["Paired by pixels."] * 2
    change(user, "difference", "expression:formula='v / flat'")
    user.choose(window.chain.cards[0].ports["other"], "dark_1")
    assert user.gray_at(5, 7) == 2 * (VALUES[7, 5] - 10)

    user.type(panel.rows["flat"].name, "dark_1")
    assert "taken" in panel.rows["flat"].error.text()
    user.type(panel.rows["flat"].name, "gain")
    user.type(panel.rows["dark_1"].name, "dark")
    assert (user.recipe.steps[0].label("other"), user.recipe.steps[1].value("formula")) == (
        "dark",
        "v / gain",
    )
    user.press("Ctrl+Z")
    user.press("Ctrl+Y")
    add(user, saved(tmp_path / "darker.npy", np.full_like(VALUES, 20)), panel.rows["dark"].file)
    user.open(tmp_path / "next.npy", VALUES + 1)
    window.document.edit_display(range=Range("fixed", 0, 255))
    assert user.gray_at(5, 7) == 2 * (VALUES[7, 5] - 19)

    window.recipe_files.save(tmp_path / "look.toml")
    assert load_recipe(tmp_path / "look.toml").inputs == ("dark", "gain")
    change(user)
    for name in ("dark", "gain"):
        user.click(panel.rows[name].remove_button)
    assert not panel.isVisible()
    add(user, tmp_path / "look.toml")
    user.until(lambda: window.banner.message.text() == "The recipe needs the inputs 'dark', 'gain'.")
    assert [one.file.text() for one in panel.rows.values()] == ["missing"] * 2
    user.click(window.banner.remedy_button)
    user.name_file(tmp_path / "darker.npy")
    user.until(lambda: window.banner.message.text() == "The recipe needs the input 'gain'.")
    add(user, tmp_path / "flat.npy")
    assert user.gray_at(5, 7) == 2 * (VALUES[7, 5] - 19)
    assert not window.banner.isVisible()


def test_a_variable_is_an_input_also_in_exports_and_in_what_is_copied(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with netCDF4.Dataset(tmp_path / "wind.nc", "w") as file:
        file.createDimension("row", 48), file.createDimension("column", 64)
        for name, values in (("east", 0.75 * VALUES), ("north", VALUES), ("up", -VALUES)):
            file.createVariable(name, "f4", ("row", "column"))[:] = values
    window = user.window
    begin(user, tmp_path / "wind.nc")
    menu = window.source.input_button.menu()
    menu.aboutToShow.emit()
    next(one for one in menu.actions() if one.text().endswith("up")).trigger()
    user.until(lambda: "up" in window.inputs.rows)
    user.choose(window.inputs.rows["up"].selection, window.document.dataset.choices[1])
    user.settle()
    user.type(window.inputs.rows["up"].name, "north")
    user.choose(window.inputs.align, "pixels")
    change(user, "expression:formula='hypot(v, north) + (north < 0 ? 50 : 0)'")
    assert user.gray_at(5, 7) == pytest.approx(1.25 * VALUES[7, 5], abs=0.51)

    user.press("Ctrl+C")
    user.until(lambda: "Copied" in window.status.message.text())
    seen, output = user.array(QGuiApplication.clipboard().image()), tmp_path / "wind_processed.png"
    user.press("Ctrl+Shift+L")
    words = words_of(QGuiApplication.clipboard().text())
    assert words[:2] == ["floatscope", "render"]
    assert "--recipe" not in words
    assert main(words[1:]) == 0
    np.testing.assert_array_equal(np.asarray(Image.open(output).convert("RGBA")), seen)
    output.unlink()
    user.press("Ctrl+Shift+P")
    exec(QGuiApplication.clipboard().text(), {})  # noqa: S102
    np.testing.assert_array_equal(np.asarray(Image.open(output).convert("RGBA")), seen)
    assert load_recipe(output).align == "pixels"


def test_inputs_are_aligned_or_refused_once_with_nothing_lost(user, tmp_path):
    window, panel = user.window, user.window.inputs
    begin(user, placed(tmp_path / "now.tif", VALUES[:, :50]))
    add(user, placed(tmp_path / "then.tif", VALUES[:, 14:] - 7, left=1028))
    assert panel.rows["then"].pairing.text().startswith("Paired by coordinates.")
    user.press("D")
    assert user.gray_at(30, 7) == 7
    assert "RMSE 7 " in window.tabs.errors.text()
    user.press("D")
    for name, place, cause in (("far", {"left": 9000}, "overlap"), ("zone", {"crs": "EPSG:32634"}, "32634")):
        add(user, placed(tmp_path / f"{name}.tif", VALUES[:, :50] - 3, **place), panel.rows["then"].file)
        assert cause in panel.rows["then"].error.text()
        assert user.gray_at(30, 7) == VALUES[7, 30]
    change(user, "difference:other=then")
    user.until(lambda: "32634" in window.chain.cards[0].error.text())
    window.flush()
    assert "32634" not in panel.rows["then"].error.text() + window.tabs.errors.text()
    assert not window.banner.isVisible()
    user.choose(panel.align, "pixels")
    assert user.gray_at(30, 7) == 3


def test_an_input_is_reloaded_when_it_is_found_changed_or_followed(user, tmp_path):
    begin(user, saved(tmp_path / "frame.npy", VALUES))
    add(user, saved(tmp_path / "dark.npy", np.full(VALUES.shape, 5.0)))
    np.save(tmp_path / "dark.npy", np.full_like(VALUES, 10))
    change(user, "difference:other=dark")
    assert user.gray_at(5, 7) == VALUES[7, 5] - 10
    user.press("W")
    user.until(lambda: "Following" in user.window.status.message.text())
    np.save(tmp_path / "dark.npy", np.full_like(VALUES, 15))
    user.until(lambda: user.gray_at(5, 7) == VALUES[7, 5] - 15)


def test_the_reference_goes_through_the_same_stages(user, tmp_path):
    window, document = user.window, user.window.document
    rgb = np.stack([VALUES, VALUES / 2, VALUES / 4], axis=-1)
    reference = np.dstack([rgb, np.ones_like(VALUES)])
    reference[7, 5, :3] /= 4
    window.opening.inputs.show({"truth": from_array(reference, colour=True)})
    specs = ["power:exponent=0.5,name=root", "expression:formula='10 * root + source / 4'"]
    user.show(from_array(rgb, colour=True), *specs)
    ours, theirs = (10 * np.sqrt(one[..., :3]) + one[..., :3] / 4 for one in (rgb, reference))
    user.click(window.inputs.rows["truth"].compare_button)
    user.press("V")
    assert user.colour_at(5, 7) == pytest.approx(theirs[7, 5], abs=0.51)
    user.press("Ctrl+Shift+V")
    user.settle()
    assert window.comparison.caption == "Source"
    user.press("V")

    user.press("D")
    assert user.colour_at(6, 7) == (0, 0, 0)
    assert user.colour_at(5, 7) == pytest.approx((ours - theirs)[7, 5], abs=0.51)
    line = window.tabs.errors.text().splitlines()[-1]
    assert float(line.split("RMSE ")[1].split()[0]) == pytest.approx(
        np.std([ours - theirs, theirs - ours]), 1e-4
    )
    user.type(window.chain.cards[0].controls["exponent"].field, "0.25")
    assert user.colour_at(6, 7) == (0, 0, 0)
    assert len(window.chain.cards) == 2

    window.recipe_files.save(tmp_path / "change.toml")
    again = floatscope.process(rgb, recipe=tmp_path / "change.toml", inputs={"truth": reference}, colour=True)
    assert user.colour_at(5, 7) == pytest.approx(again[7, 5, :3], abs=0.51)
    assert np.argwhere(again[..., 0]).tolist() == [[7, 5]]
    user.press("Ctrl+C")
    user.until(lambda: "Copied" in window.status.message.text())
    assert user.array(QGuiApplication.clipboard().image())[..., 3].min() == 255
    user.press("D")
    assert document.shown == document.recipe


def test_inputs_arrive_from_the_command_line_and_from_python(user, tmp_path, qtbot):
    np.savez(tmp_path / "pair.npz", frame=VALUES, dark=VALUES - 80)
    spec, shot = "expression:formula='v - dark'", tmp_path / "window.png"
    words = [
        str(tmp_path / "pair.npz"),
        "--select=frame",
        "-i",
        f"dark={tmp_path / 'pair.npz'}#dark",
        "-s",
        spec,
    ]
    assert main([*words, "--colormap=gray", "--range=0,255", f"--screenshot={shot}"]) == 0
    assert (np.asarray(Image.open(shot).convert("RGB")) == 80).all(axis=2).mean() > 0.2

    before = QApplication.topLevelWidgets()
    handle = floatscope.view(
        VALUES, spec, inputs={"dark": VALUES - 9}, colormap="gray", range=(0, 255), block=False
    )
    (window,) = [
        one for one in QApplication.topLevelWidgets() if type(one) is type(user.window) and one not in before
    ]
    handle.update(VALUES + 1)
    gray = type(user)(window, qtbot).gray_at(5, 7)
    handle.close()
    assert gray == 10


def test_a_mosaic_is_copied_as_its_tiles_and_kept_as_an_input(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiles = [
        placed(tmp_path / "a.tif", VALUES[:, :30]),
        placed(tmp_path / "b.tif", VALUES[:, 30:], left=1060),
    ]
    window, output = user.window, tmp_path / f"{tmp_path.stem}_processed.png"
    user.show(floatscope.load(tiles, mosaic=True))
    for key, run in (("L", lambda text: main(["render", *words_of(text)[2:]])), ("P", exec)):
        user.press(f"Ctrl+Shift+{key}")
        run(QGuiApplication.clipboard().text())
        np.testing.assert_array_equal(np.asarray(Image.open(output).convert("L")), VALUES)
        output.unlink()
    user.press("Shift+D")
    kept = json.loads(json.dumps(window.opening.inputs.kept()))
    user.press("Shift+D")
    window.opening.inputs.restore(kept)
    user.until(lambda: window.document.inputs)
    np.testing.assert_array_equal(window.document.inputs["second"], VALUES)


def test_an_input_is_named_without_its_double_extension(user, ramp, tmp_path):
    user.show(ramp)
    tifffile.imwrite(tmp_path / "flat.ome.tif", ramp)
    user.drop(user.window.chain, tmp_path / "flat.ome.tif")
    user.settle()
    assert [*user.window.document.inputs] == ["flat"]
