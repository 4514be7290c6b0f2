"""Masked arrays, FITS HDUs, slices of a Dataset, its display in a notebook, and the list of stages."""

import base64
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given
from hypothesis.extra.numpy import basic_indices
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasters import terrain

import floatscope
from floatscope.cli import main
from floatscope.data import slicing
from floatscope.data.dataset import from_array

HILLS = terrain((30, 40)).astype(np.float32)
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 80, "CRVAL2": 20, "CRPIX1": 9, "CRPIX2": 5}
CARDS = {**SKY, "CDELT1": -0.001, "CDELT2": 0.001, "BUNIT": "Jy", "OBJECT": "M1"}


def test_what_is_masked_is_a_hole():
    masked = np.ma.masked_array(HILLS.astype("i2"), HILLS.mean() < HILLS)
    expected = floatscope.process(masked.astype("f4").filled(np.nan), "gaussian")
    for result in (
        floatscope.process(masked, "gaussian"),
        floatscope.submit(masked, "gaussian").result().values,
    ):
        assert_array_equal(result, expected, strict=True)
        assert_array_equal(np.isnan(result), masked.mask)


@pytest.mark.parametrize("kind", [fits.PrimaryHDU, fits.ImageHDU, fits.CompImageHDU])
def test_an_hdu_comes_back_with_its_sky(kind):
    hdu = kind(HILLS, fits.Header(CARDS))
    result = floatscope.process(hdu, "crop:column=6,row=4,width=20,height=10", "bin")
    assert type(result) is (fits.PrimaryHDU if kind is fits.PrimaryHDU else fits.ImageHDU)
    result.verify("exception")
    assert_allclose(result.data, HILLS[4:14, 6:26].reshape(5, 2, 10, 2).mean(axis=(1, 3)), rtol=1e-5)
    assert (result.header["BUNIT"], result.header["OBJECT"]) == ("Jy", "M1")
    places = WCS(result.header).pixel_to_world_values(3, 2), WCS(hdu.header).pixel_to_world_values(12.5, 8.5)
    assert_allclose(*places, rtol=1e-12)


@pytest.mark.parametrize("unscaled", [False, True])
@pytest.mark.parametrize("cards", [{"BSCALE": 0.5, "BZERO": 10, "BLANK": 7}, {"BSCALE": 1, "BZERO": 32768}])
def test_an_opened_file_gives_what_loading_it_does(tmp_path, cards, unscaled):
    cube = fits.ImageHDU(np.arange(240, dtype="i2").reshape(1, 4, 6, 10), fits.Header(CARDS), "SCI")
    cube.header.update(cards, CTYPE3="FREQ", CRVAL3=1e9, CDELT3=1e6, CRPIX3=1, CTYPE4="STOKES")
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(HILLS), cube]).writeto(tmp_path / "cube.fits")
    with fits.open(tmp_path / "cube.fits", do_not_scale_image_data=unscaled, memmap=False) as hdus:
        result = floatscope.process(hdus, "select:first=1")
        assert floatscope.process(hdus["SCI"], "project").data.shape[-2:] == (6, 10)
    assert_array_equal(result.data[0], floatscope.process(tmp_path / "cube.fits", "select:first=1"))
    assert WCS(result.header).pixel_to_world_values(0, 0, 0, 0)[2] == pytest.approx(1.001e9)
    assert (result.name, result.header.get("BZERO", 0)) == ("SCI", 0)


def test_an_hdu_without_an_image():
    for one in (fits.PrimaryHDU(), fits.BinTableHDU(), fits.HDUList([fits.PrimaryHDU(HILLS[0])])):
        with pytest.raises(floatscope.FloatscopeError, match="holds no image"):
            floatscope.process(one)


STACK = np.ma.masked_equal(np.arange(3 * 2 * 7 * 9 * 4, dtype="i2").reshape(3, 2, 7, 9, 4), 40)


@given(basic_indices(STACK.shape))
def test_a_slice_is_numpys(key):
    expected = STACK.astype("f4").filled(np.nan)[key]
    for colour in (False, True):
        if not expected.size:
            with pytest.raises(floatscope.FloatscopeError, match="leaves nothing"):
                from_array(STACK, colour=colour)[key]
        else:
            assert_array_equal(np.asarray(from_array(STACK, colour=colour)[key]), expected, strict=True)


def test_a_slice_reads_late_little_and_exactly(monkeypatch):
    monkeypatch.setattr(slicing, "_BAND", 100)
    whole, asked = from_array(np.stack([HILLS, -HILLS])), []
    part = replace(whole, read=lambda *region: asked.append(region) or whole.read(*region))[1, 5:25:2][
        2:, ::-3
    ]
    assert isinstance(part, floatscope.Dataset)
    assert not asked
    assert_array_equal(part, -HILLS[9:25:2, ::-3])
    assert all(
        layer == 1 and rows.start >= 9 and rows.step == columns.step == 1 for layer, rows, columns in asked
    )
    assert_array_equal(part.read(0, slice(0, 8, 2), slice(0, 14, 2))[..., 0], -HILLS[9:25:4, ::-6])


@pytest.mark.parametrize("key", [30, (0, 0, 0), [1, 2], None, "a", np.s_[::0], (..., ...), True])
def test_an_index_that_is_refused(key):
    with pytest.raises(floatscope.FloatscopeError) as refusal:
        from_array(HILLS)[key]
    assert isinstance(refusal.value, IndexError)


@pytest.fixture
def dem(tmp_path):
    transform = rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)
    with rasterio.open(
        tmp_path / "dem.tif", "w", "GTiff", 40, 30, 1, "EPSG:32633", transform, "float32"
    ) as file:
        file.write(HILLS, 1)
    return floatscope.load(tmp_path / "dem.tif")


@pytest.mark.parametrize("key", [np.s_[4:20, 10:], np.s_[::3, 1::2], np.s_[::-1, 30:5:-2]])
def test_a_slice_stays_on_the_map(dem, tmp_path, key):
    floatscope.export(dem[key], tmp_path / "part.tif")
    with rasterio.open(tmp_path / "part.tif") as part, rasterio.open(tmp_path / "dem.tif") as whole:
        assert part.crs == whole.crs
        assert part.read(1)[2, 3] == HILLS[whole.index(*part.xy(2, 3))]
        assert_allclose(part.xy(2, 3), whole.xy(*whole.index(*part.xy(2, 3))), rtol=1e-12)
    with pytest.raises(floatscope.FloatscopeError, match="input"):
        floatscope.export(dem[key], tmp_path / "dem.tif")


def test_a_slice_of_a_cube_keeps_its_wcs(tmp_path):
    cards = fits.Header({**CARDS, "CTYPE3": "FREQ", "CRVAL3": 1e9, "CDELT3": 1e6, "CRPIX3": 1})
    fits.writeto(tmp_path / "cube.fits", terrain((5, 30, 40)), cards)
    floatscope.export(floatscope.load(tmp_path / "cube.fits")[::-2, 3::2, 7:], tmp_path / "part.fits")
    found = WCS(fits.getheader(tmp_path / "part.fits")).pixel_to_world_values(1, 2, 1)
    assert_allclose(found, WCS(cards).pixel_to_world_values(8, 7, 2), rtol=1e-12)


def test_a_notebook_shows_a_thumbnail_and_facts(dem):
    assert all(
        text in dem._repr_html_() for text in ("dem.tif", "40 × 30", "EPSG:32633", "30 × 30 m", "float32")
    )
    ramp = from_array(np.broadcast_to(np.arange(4000, dtype="f4"), (3, 2000, 4000)), name="<b>&")
    shown = ramp._repr_html_()
    assert "&lt;b&gt;&amp;" in shown
    picture = np.asarray(Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', shown)[1]))))
    assert picture.shape[:2] == (125, 250)
    assert_allclose(picture[0, [0, -1], :3], [(68, 1, 84), (253, 231, 37)], atol=1)


def test_a_notebook_says_why_there_is_no_thumbnail(dem):
    def fail(*_):
        raise floatscope.FloatscopeError("It is <gone>.")

    assert "No thumbnail. It is &lt;gone&gt;." in replace(dem, read=fail)._repr_html_()


def test_the_stages_are_those_of_the_command_line(capsys):
    assert main(["stages", "--json"]) == 0
    stages = floatscope.stages()
    assert json.loads(json.dumps(list(stages.values()))) == json.loads(capsys.readouterr().out)
    assert re.search(r"(?m)^gaussian +sigma=2\b", repr(stages))
