import re
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from PIL import ImageDraw

import floatscope
from floatscope.cli import main
from floatscope.exports import legend
from floatscope.exports.legend import add_legend
from floatscope.gl import Axis, ColourBar, Descriptor, Grid

RAMP = np.stack([np.arange(256), np.zeros(256), np.full(256, 200)], axis=1).astype(np.uint8)
PICTURE = Descriptor(100, 1000, channels=4, dtype=np.dtype("u1"))


@pytest.fixture
def written(monkeypatch):
    """Every text that gets drawn."""
    texts, draw = [], ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        ImageDraw.ImageDraw,
        "text",
        lambda self, at, text, *rest: (texts.append(text), draw(self, at, text, *rest)),
    )
    return texts


def strip(header, colours=None, ends=(0, 1), unit="", scale_bar=False):
    picture = np.random.default_rng(0).integers(
        0, 255, (header.layers, header.height, header.width, 4), header.dtype
    )
    bands = (band for layer in picture for band in np.array_split(layer, 3))
    bars = [] if colours is None else [ColourBar("", unit, colours / 255, np.linspace(*ends, 99))]
    taller, bands = add_legend(header, bands, bars=bars, scale_bar=scale_bar)
    result = np.concatenate(list(bands)).reshape(header.layers, taller.height, taller.width, 4)
    assert result.dtype == header.dtype
    assert_array_equal(result[:, : header.height], picture)
    return result[-1, header.height :]


@pytest.mark.parametrize("width", [1, 30, 200, 3000])
def test_no_pixel_is_hidden_at_any_size(width):
    header = replace(PICTURE, width=width, stack=(Axis("z", 2),), dtype=np.dtype("u2"))
    assert (strip(header, RAMP, (1, 2), "m", True)[..., 3] == 65535).all()
    assert strip(header).size == 0


def test_the_colour_bar_runs_from_low_to_high():
    pixels = strip(PICTURE, RAMP)
    row = max(pixels, key=lambda row: (row[:, 2] == 200).sum())
    reds = row[row[:, 2] == 200, 0]
    assert (reds[0], reds[-1], (np.diff(reds.astype(int)) >= 0).all()) == (0, 255, True)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ((254.97000122, 295.0499), {"260", "270", "280", "290"}),
        ((1e9 + 0.35, 1e9 + 0.75), {f"1000000000.{digit}" for digit in range(4, 8)}),
        ((-2e-9, 2e-9), {"-2e-9", "-1e-9", "0", "1e-9", "2e-9"}),
    ],
)
def test_ticks_have_the_digits_that_tell_them_apart(written, values, labels):
    strip(PICTURE, RAMP, values, "ADU")
    assert set(written) == {*labels, "ADU"}


def test_a_unit_gets_the_prefix_that_suits_the_ticks(written):
    strip(PICTURE, RAMP, (-2e-9, 1e-9), "A")
    assert set(written) == {"-2", "-1.5", "-1", "-0.5", "0", "0.5", "1", "nA"}


def test_an_export_labels_round_values(written, tmp_path):
    ramp = np.linspace(254.97, 325.05, 900, dtype="f4")[np.newaxis]
    floatscope.export(ramp, tmp_path / "out.png", range="minmax", colour_bar=True)
    assert set(written) == {*map(str, range(260, 330, 10)), ""}


@pytest.mark.parametrize(
    ("grid", "label", "length"),
    [
        (Grid(), "200 px", 200),
        (Grid((30, 10), "m"), "10 km", 333),
        (Grid((0.001, 0.001), "µm"), "200 nm", 200),
        (Grid((1 / 36000, 1 / 36000), "deg"), "20 arcsec", 200),
        # At 60° north, a degree of longitude is 55,800 m.
        (Grid.from_transform((0.001, 0, 0, 0, -0.001, 60.05), geographic=True), "20 km", 358),
    ],
)
def test_the_scale_bar_is_as_long_as_it_says(written, grid, label, length):
    pixels = strip(replace(PICTURE, grid=grid), scale_bar=True)
    assert (written, (pixels[..., 0] < 50).sum(axis=1).max()) == ([label], length)


def test_without_system_fonts_units_are_spelled_in_ascii(written, monkeypatch):
    monkeypatch.setattr(legend, "_FONTS", ())
    strip(replace(PICTURE, grid=Grid((1, 1), "µm")), scale_bar=True)
    assert written == ["200 um"]


@pytest.mark.parametrize("swept", [None, "paint.opacity=0:1:3", "paint.range=(0%,100%):(10%,90%):3"])
def test_a_painted_source_is_named_once_for_each_range(written, swept, tmp_path):
    values = xr.DataArray(np.arange(64.0).reshape(8, 8), dims=("y", "x"), name="depth", attrs={"units": "m"})
    floatscope.export(values, tmp_path / "a.png", "paint", colour_bar=True, output_size=300, sweep=swept)
    ranged = "range" in str(swept)
    assert written.count("depth (m)") == (3 if ranged else 1)
    assert ("range = 5%, 95%" in written) == ranged


def test_a_long_title_is_cut_and_a_small_picture_says_that_it_has_no_room(written, tmp_path):
    stages = "paint:name=base", "slope:input=source,name=a_very_long_label_for_a_slope", "paint:under=base"
    floatscope.export(np.eye(40), tmp_path / "a.png", *stages, pixel_size=1, colour_bar=True, output_size=220)
    assert [text for text in written if re.fullmatch(r"a_v\w*… \(deg\)", text)]
    with pytest.warns(RuntimeWarning, match="no room for the names"):
        floatscope.export(np.eye(40), tmp_path / "a.png", *stages, pixel_size=1, colour_bar=True)


@pytest.mark.parametrize("option", [["--colormap", "magma"], ["--range", "0,5"], ["--stretch", "log"], []])
def test_a_display_option_that_paint_overrules_gets_a_note(tmp_path, capsys, option):
    np.save(source := tmp_path / "a.npy", np.eye(8))
    for steps, told in ([], []), (["-r", "tinted_relief"], option[:1]):
        assert main(["render", str(source), *steps, *option, "-o", str(tmp_path / f"{len(steps)}.png")]) == 0
        assert re.findall(r"(--\w+) changes nothing", capsys.readouterr().err) == told
