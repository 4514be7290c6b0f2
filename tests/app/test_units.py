"""Pixel sizes with units, and prefixes."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

import floatscope
from floatscope import formats
from floatscope.cli import main
from floatscope.data.dataset import from_array
from floatscope.data.prefixes import prefixed
from floatscope.gl import Grid, UsageError

UTM = Grid.from_transform((30, 0, 5e5, 0, -30, 4e6), "EPSG:32633", "m")
GLOBE = Grid.from_transform((0.01, 0, 10, 0, -0.01, 60.04), "EPSG:4326", geographic=True)


@pytest.mark.parametrize(
    ("grid", "text", "size", "unit"),
    [
        (Grid(), "39 nm", (39, 39), "nm"),
        (Grid(), "0.5 x 0.25 um", (0.5, 0.25), "µm"),
        (Grid(), "0.5µm×250nm/px", (0.5, 0.25), "µm"),
        (Grid(), "2,3e-1 Microns", (2, 0.3), "µm"),
        (Grid(), "2 arcsec", (2, 2), "arcsec"),
        (Grid(), "2 3", (2, 3), ""),
        (Grid((1, 1), "µm"), "39 nm", (0.039, 0.039), "µm"),
        (Grid((1, 1), "µm"), "39", (39, 39), "µm"),
        (Grid((1, 1), "deg"), '36"', (0.01, 0.01), "deg"),
        (Grid((1, 1), "deg"), "5 km", (5, 5), "km"),
        (UTM, "100 ft", (30.48, 30.48), "m"),
        (GLOBE, "1 km", (1000, 1000), "m"),
    ],
)
def test_a_typed_size_is_brought_to_the_grids_unit(grid, text, size, unit):
    resized = grid.resized(text)
    assert (resized.pixel_size, resized.unit, resized.transform) == (size, unit, grid.transform)
    assert Grid().resized(resized.typed_size).pixel_size == size


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("39 parsnips", "Unknown unit 'parsnips'.*nm.*arcsec"),
        ("2 mM", "Unknown unit"),
        ("nm", "positive number"),
        ("0 nm", "positive number"),
        ("1 2 3 m", "positive number"),
        ("1 m x 2 deg", "one way"),
        ("2 arcsec", "The map is in m"),
    ],
)
def test_a_bad_size_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        UTM.resized(text)


def test_slopes_convert_a_size_with_a_unit_and_take_a_plain_one_as_it_is():
    heights = from_array(np.tile(np.arange(8, dtype="f4") * 39e-9, (8, 1)))
    heights = replace(heights, header=replace(heights.header, unit="m"))
    assert floatscope.process(heights, "slope", pixel_size="39 nm") == pytest.approx(45, abs=1e-3)
    assert floatscope.process(heights, "slope", pixel_size=39e-9) == pytest.approx(45, abs=1e-3)

    on_globe = replace(heights, header=replace(heights.header, grid=GLOBE))
    own = floatscope.process(on_globe, "slope")
    assert floatscope.process(on_globe, "slope", pixel_size="36 arcsec") == pytest.approx(
        own, rel=1e-6, abs=0
    )


@pytest.mark.parametrize("source", ["in.npy", "in.tif", "in.fits"])
@pytest.mark.parametrize("output", ["out.tif", "out.fits", "out.h5"])
def test_exports_carry_the_unit(tmp_path, source, output):
    pytest.importorskip("astropy"), pytest.importorskip("h5py")
    floatscope.export(np.ones((4, 5), "f4"), tmp_path / source)
    for text, size, unit in (("39nm", (39, 39), "nm"), ("2,3 arcsec", (2, 3), "arcsec")):
        path = tmp_path / f"{unit}_{output}"
        assert main(["render", str(tmp_path / source), "--pixel-size", text, "-o", str(path)]) == 0
        grid = formats.load(path).header.grid
        assert (grid.pixel_size, grid.unit) == (pytest.approx(size), unit)
    if output == "out.tif":
        with tifffile.TiffFile(tmp_path / "nm_out.tif") as file:
            assert file.imagej_metadata["unit"] == "nm"


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (3.9e-8, "m", "39 nm"),
        (np.float32(2e-9), "A", "2 nA"),
        (np.float32(1e-9), "A", "1 nA"),
        (-0.039, "um", "-39 nm"),
        (2.5e-5, "Jy/beam", "25 µJy/beam"),
        (1.4e9, "Hz", "1.4 GHz"),
        (8848, "m", "8848 m"),
        (0.5, "m", "0.5 m"),
        (0, "m", "0 m"),
        (86400, "s", "86400 s"),
        (1e-4, "m2", "0.0001 m2"),
        (1e-4, "m^2/s", "0.0001 m^2/s"),
        (0.001, "deg", "0.001 deg"),
        (50000, "counts", "50000 counts"),
        (0.01, "min", "0.01 min"),
        (0.01, "C", "0.01 C"),
        (1e-30, "m", "1e-30 m"),
    ],
)
def test_prefixes(value, unit, text):
    shown = prefixed(value, unit)
    assert f"{shown.number(value):g} {shown.unit}" == text
