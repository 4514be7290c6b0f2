"""A result's unit and alpha follow from the steps that it depends on."""

import numpy as np
import pytest
import rasterio
from astropy.io import fits
from rasters import terrain

import floatscope

OWN = '// result unit: "{value}*{ground}^2"\nfloat process(ivec2 p) { return at(p); }'


def exported(folder, stages, crs="EPSG:32633", unit="m"):
    profile = {"width": 12, "height": 9, "count": 1, "dtype": "float32", "crs": crs}
    with rasterio.open(
        folder / "in.tif", "w", transform=rasterio.Affine(2, 0, 5e5, 0, -2, 4e6), **profile
    ) as file:
        file.write(terrain((9, 12)), 1)
        if unit:
            file.units = [unit]
    floatscope.export(folder / "in.tif", folder / "out.tif", *stages)
    with rasterio.open(folder / "out.tif") as file:
        return file.units[0], file.crs


@pytest.mark.parametrize(
    ("stages", "unit"),
    [
        (["hillshade", "gaussian:input=source"], "m"),
        (["gaussian", "crop:column=2", "local_relief"], "m"),
        (["deconvolve"], "m"),
        (["hillshade", "gaussian"], None),
        (["slope", "gaussian"], "deg"),
        (["aspect"], "deg"),
        (["openness"], "deg"),
        (["curvature"], "m/m^2"),
        (["gradient", "gradient"], "(m/pixel)/pixel"),
        (["laplacian"], "m/pixel^2"),
        (["hillshade", "curvature"], None),
        ([OWN], "m*m^2"),
    ],
)
def test_the_unit(stages, unit, tmp_path):
    assert exported(tmp_path, stages)[0] == unit


@pytest.mark.parametrize(("stage", "unit"), [("slope", "deg"), ("hillshade", None)])
def test_only_heights_keep_a_vertical_crs(stage, unit, tmp_path):
    compound = "EPSG:26918+5703"
    assert exported(tmp_path, [stage], compound, None) == (unit, "EPSG:26918")
    assert exported(tmp_path, ["gaussian"], compound, None)[1] == compound


def test_the_unit_of_the_second_file(tmp_path):
    for name, unit in (("a", "Jy"), ("b", "K")):
        fits.writeto(tmp_path / f"{name}.fits", terrain((9, 12)), fits.Header({"BUNIT": unit}))
    floatscope.export(
        tmp_path / "a.fits", tmp_path / "out.fits", "gaussian:input=second", second=tmp_path / "b.fits"
    )
    assert fits.getheader(tmp_path / "out.fits")["BUNIT"] == "K"


@pytest.mark.parametrize(
    "stages",
    [
        ["exposure:stops=1"],
        ["tonemap"],
        ["srgb"],
        ["exposure:stops=-2", "tonemap:mode=aces", "set_channel", "srgb"],
    ],
)
def test_colour_stages_leave_alpha_alone(stages, backend):
    rgba = np.random.default_rng(0).random((9, 11, 4), np.float32)
    result = floatscope.process(rgba, *stages, colour=True, backend=backend)
    np.testing.assert_array_equal(result[..., 3], rgba[..., 3])
    np.testing.assert_array_equal(
        result[..., :3], floatscope.process(rgba[..., :3], *stages, colour=True, backend=backend)
    )


def test_the_hdr_preset_keeps_an_image_opaque():
    np.testing.assert_array_equal(
        floatscope.process(np.ones((4, 4, 4), "f4"), recipe="hdr", colour=True)[..., 3], 1
    )
