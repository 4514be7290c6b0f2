"""A window suits its first picture to the file and the chain. Other uses keep the plain defaults."""

import numpy as np
import OpenEXR
import pytest
import tifffile
from astropy.io import fits
from PIL import Image

import floatscope
from floatscope import formats
from floatscope.gl import Display, Range, first_tints
from floatscope.recipe import compose, dumps, load_recipe, loads, parse_spec

RAMP = np.tile(np.arange(-20, 81, dtype=np.float32), (40, 1))


def write_exr(path, **planes):
    OpenEXR.File(
        {"type": OpenEXR.scanlineimage}, {name: np.float32(one) for name, one in planes.items()}
    ).write(str(path))
    return path


def add(user, spec):
    user.window.chain.add_step(parse_spec(spec))


def test_linear_light_opens_in_srgb_with_an_exposure(user, tmp_path):
    grey = np.full((32, 32), 0.18)
    grey[:4] = 40  # which percentiles would make white, and the rest black
    user.open(write_exr(tmp_path / "a.exr", R=grey, G=grey, B=grey))
    assert user.gray_at(9, 9) == 118
    user.type(user.window.display.exposure.field, "1")
    assert user.gray_at(9, 9) == 162
    add(user, "exposure:stops=-1")
    assert user.gray_at(9, 9) == 118
    user.click(user.window.display.exposure.reset_button)
    add(user, "srgb")
    assert user.gray_at(9, 9) == 85  # encoded once


def test_a_users_stage_is_shown_as_its_kind_of_result(user, tmp_path):
    code = "uniform bool flat_on = false;\nfloat process(ivec2 p) { return flat_on ? 1.0 : at(p); }"
    (tmp_path / "mine.glsl").write_text(f"// result kind: difference unless flat_on\n{code}")
    np.save(tmp_path / "ramp.npy", RAMP)
    user.open(tmp_path / "ramp.npy")
    add(user, str(tmp_path / "mine.glsl"))
    assert (user.recipe.display.colormap, user.recipe.display.range.mode) == ("RdBu_r", "symmetric")
    user.window.document.edit_steps((user.recipe.steps[0].with_values({"flat_on": True}),))
    assert user.recipe.display == Display()
    with pytest.raises(floatscope.FloatscopeError, match="takes a bool parameter, which 'other' is not"):
        floatscope.process(RAMP, f"// result kind: shade unless other\n{code}")


def test_alpha_shows_a_checkerboard_and_is_exported(user, tmp_path):
    alpha = np.repeat([[0, 0.5, 1]], 30, axis=0).repeat(10, axis=1)
    path = write_exr(tmp_path / "a.exr", R=alpha, G=0 * alpha, B=0 * alpha, A=alpha)
    user.open(path)
    assert {user.colour_at(4, row) for row in range(12)} == {(102,) * 3, (153,) * 3}
    assert user.colour_at(25, 5) == (255, 0, 0)
    floatscope.export(path, tmp_path / "a.png", recipe=dumps(user.recipe))
    assert np.asarray(Image.open(tmp_path / "a.png"))[0, 15].tolist() == [255, 0, 0, 128]
    user.press("Shift+H")
    assert [tint.shown for tint in user.recipe.display.composite] == [True, True, True, False]


@pytest.mark.parametrize("peak", [30, 3e3, 3e6])
def test_a_sky_shows_both_faint_stars_and_cores(user, tmp_path, peak):
    rows, columns = np.indices((100, 100))
    sky = np.random.default_rng(0).normal(1000, 1, rows.shape) + peak * np.exp(
        -np.hypot(rows - 50, columns - 50) / 2
    )
    sky[10:13, 10:13] = 1008
    fits.writeto(tmp_path / "sky.fits", sky.astype("f4"))
    user.open(tmp_path / "sky.fits")
    background = np.median([user.gray_at(column, 90) for column in range(0, 90, 6)])
    assert 20 < background < 55
    assert user.gray_at(11, 11) > background + 15
    assert user.gray_at(50, 50) > user.gray_at(52, 50) > user.gray_at(54, 50) > background + 15


def test_a_multichannel_stack_opens_as_a_composite(user, tmp_path):
    planes = np.zeros((2, 3, 8, 12), np.uint16)
    for channel in range(3):
        planes[:, channel, :, 4 * channel : 4 * channel + 4] = 900
    names = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP", "mCherry"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", planes, metadata=names, photometric="minisblack")
    user.open(tmp_path / "a.ome.tif")
    assert [user.colour_at(column, 3) for column in (1, 5, 9)] == [(0, 0, 255), (0, 255, 0), (255, 0, 0)]
    assert [bar.title for bar in user.window.legend.bars] == ["DAPI", "GFP", "mCherry"]
    user.open(tmp_path / "plain.npy", RAMP)
    assert user.recipe.display == Display()


def test_channels_get_different_colours_and_alpha_none():
    tints = first_tints(["GFP", "FITC", "other", "Alpha"])
    assert len({tint.colour for tint in tints}) == 4
    assert [tint.shown for tint in tints] == [True, True, True, False]
    assert not Display(composite=tints[:3]).tints(4)[3].shown


@pytest.mark.parametrize("georeferenced", [False, True])
def test_a_palette_image_shows_its_palette(user, tmp_path, georeferenced):
    palette = np.random.default_rng(0).integers(0, 256, (3, 256))
    classes = np.uint8([[0, 1, 2, 77, 254, 255]] * 4)
    tags = [(33550, "d", 3, (1, 1, 0)), (33922, "d", 6, (0, 0, 0, 5, 5, 0))] * georeferenced
    tifffile.imwrite(tmp_path / "a.tif", classes, colormap=np.uint16(palette * 257), extratags=tags)
    user.open(tmp_path / "a.tif")
    assert [list(user.colour_at(column, 1)) for column in range(6)] == palette.T[classes[0]].tolist()
    assert user.readout(3, 1)[1] == "result 77"
    assert loads(dumps(user.recipe)).display == user.recipe.display


def test_the_display_follows_the_chain_wherever_the_user_has_not_chosen(user, tmp_path):
    user.open(tmp_path / "a.npy", RAMP)
    add(user, "hillshade")
    add(user, "gaussian")
    assert user.recipe.display == Display("gray")
    add(user, "difference:input=source,other=source")
    assert user.recipe.display == Display("RdBu_r", range=Range("symmetric"))
    user.window.document.undo()
    assert user.recipe.display == Display("gray")
    user.window.document.edit_display(colormap="magma")
    add(user, "difference")
    assert user.recipe.display == Display("magma", range=Range("symmetric"))


def test_what_was_asked_for_wins(user, tmp_path):
    fits.writeto(tmp_path / "sky.fits", RAMP)
    (tmp_path / "mine.toml").write_text(dumps(compose(None, ())))
    for recipe, expected in (
        (compose(None, (), colormap="viridis"), ("viridis", "sky")),
        (compose(tmp_path / "mine.toml", ()), ("viridis", "linear")),
    ):
        user.window.opening.show(formats.load(tmp_path / "sky.fits"), recipe)
        assert (user.recipe.display.colormap, user.recipe.display.stretch) == expected
    floatscope.export(tmp_path / "sky.fits", tmp_path / "a.png", "hillshade")
    assert load_recipe(tmp_path / "a.png").display == Display()


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_difference_is_exported_about_zero_on_a_diverging_map(tmp_path, offset):
    floatscope.export(
        offset + RAMP.astype(float),
        tmp_path / "a.png",
        "difference:other=second",
        second=offset + 0 * RAMP.astype(float),
    )
    row = np.asarray(Image.open(tmp_path / "a.png"))[0, :, :3].astype(int)
    assert row[20].min() > 240
    assert (row[0, 2] > row[0, 0], row[40, 0] > row[40, 2]) == (True, True)
    floatscope.export(RAMP, tmp_path / "b.png", range="symmetric", colormap="gray")
    assert np.asarray(Image.open(tmp_path / "b.png"))[0, [0, 20, 40, 100], 0].tolist() == [96, 128, 159, 255]


def test_a_padded_palette_has_a_bar_of_its_own_colours(user, tmp_path):
    palette = np.zeros((3, 256), int)
    palette[:, :4] = np.random.default_rng(0).integers(1, 256, (3, 4))
    classes = np.uint8([[0, 1, 2, 3, 4, 255]] * 4)
    tifffile.imwrite(tmp_path / "a.tif", classes, colormap=np.uint16(palette * 257))
    user.open(tmp_path / "a.tif")
    assert [list(user.colour_at(column, 1)) for column in range(6)] == palette.T[classes[0]].tolist()
    assert user.legend_ends() == (0, 4)
    shown = user.array(user.window.legend.grab().toImage())[..., :3]
    assert all((shown == colour).all(axis=2).sum() > 200 for colour in palette.T[:4])
