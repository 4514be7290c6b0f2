"""A crop lands where it was cut from, and has the file's own numbers."""

import dask.array
import numpy as np
import pytest
import rasterio
from astropy.io import fits
from astropy.wcs import WCS
from rasters import assert_close, terrain

import floatscope
from floatscope.cli import main

VALUES = terrain((90, 110))
CROP, CUT = "crop:column=21,row=34,width=50,height=41", np.s_[34:75, 21:71]
CHAINS = {
    "alone": [CROP],
    "between filters": ["gaussian", CROP, "median:size=3"],
    "twice": ["crop:column=1,row=4", "scale", "crop:column=20,row=30,width=50,height=41"],
}


def expected(stages):
    values = VALUES
    for stage in stages:
        values = floatscope.process(values, stage) if not stage.startswith("crop") else values
        values = values[CUT] if stage.endswith("height=41") else values
    return values


@pytest.fixture(params=["whole", "tiled", "scheduler"])
def render(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = [] if request.param == "whole" else ["--tile", "16"]
    if request.param == "scheduler":
        options = ["--tile", "32", "--scheduler", request.getfixturevalue("client").scheduler.address]

    def run(source, output, stages, *more):
        words = [word for stage in stages for word in ("-s", stage)]
        assert main(["render", source, "-o", output, *words, *options, *more]) == 0

    return run


@pytest.mark.parametrize("stages", CHAINS.values(), ids=CHAINS)
@pytest.mark.parametrize("transform", [(2, 0, 5e5, 0, -3, 4e6), (2, 0.5, 5e5, 0.25, 3, 4e6)])
def test_a_geotiff(stages, transform, render):
    profile = {"width": 110, "height": 90, "count": 1, "dtype": "float32", "crs": "EPSG:32633"}
    with rasterio.open("in.tif", "w", transform=rasterio.Affine(*transform), **profile) as file:
        file.write(VALUES, 1)
        place = file.transform @ rasterio.Affine.translation(21, 34)
    render("in.tif", "out.tif", stages)
    render("in.tif", "picture.tif", stages, "--picture")
    with rasterio.open("out.tif") as file, rasterio.open("picture.tif") as picture:
        assert (file.transform, file.crs) == (place, "EPSG:32633")
        np.testing.assert_array_equal(file.read(1), expected(stages))
        assert picture.transform @ (0, 41 if transform[4] > 0 else 0) == place @ (0, 0)


@pytest.mark.parametrize("stages", CHAINS.values(), ids=CHAINS)
def test_a_fits_image(stages, render):
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150.0, "CRVAL2": 60.0, "CRPIX1": 40.5}
    cards |= {"CRPIX2": 12.0, "CD1_1": -1e-3, "CD1_2": 2e-4, "CD2_1": 2e-4, "CD2_2": 1e-3}
    fits.writeto("in.fits", VALUES, fits.Header(cards))
    render("in.fits", "out.fits", stages)
    np.testing.assert_array_equal(fits.getdata("out.fits"), expected(stages))
    corners = np.array([(0, 0), (49, 40)])
    np.testing.assert_allclose(
        WCS(fits.getheader("out.fits")).all_pix2world(corners, 0),
        WCS(fits.getheader("in.fits"))[CUT].all_pix2world(corners, 0),
        rtol=1e-14,
    )


@pytest.mark.parametrize("stages", CHAINS.values(), ids=CHAINS)
def test_a_dask_array(stages):
    lazy = floatscope.process(dask.array.from_array(VALUES, 32), *stages)
    assert lazy.chunks == ((30, 11), (11, 32, 7))
    np.testing.assert_array_equal(lazy.compute(scheduler="synchronous"), expected(stages))


def test_float64_keeps_every_digit_in_stacks_and_colour():
    values = np.random.default_rng(0).normal(size=(3, 90, 110, 4))
    np.testing.assert_array_equal(floatscope.process(values, CROP, colour=True), values[:, 34:75, 21:71])


def test_later_stages_measure_the_ground_where_the_crop_lies(tmp_path):
    profile = {"width": 110, "height": 90, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    with rasterio.open(
        tmp_path / "in.tif", "w", transform=rasterio.Affine(0.5, 0, 0, 0, -0.5, 80), **profile
    ) as file:
        file.write(VALUES * 1e3, 1)
    whole = floatscope.process(tmp_path / "in.tif", "slope")[CUT]
    assert_close(floatscope.process(tmp_path / "in.tif", CROP, "slope")[1:-1, 1:-1], whole[1:-1, 1:-1])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("crop:column=110", "Nothing is left.*columns 0 to 109 and rows 0 to 89"),
        ("crop:width=0", "out of range"),
    ],
)
def test_an_empty_crop_is_refused(spec, message):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.process(VALUES, spec)
