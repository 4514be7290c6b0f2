"""Slopes and curvatures along a raster's edge and beside its holes."""

import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from maps import save_map
from numpy.testing import assert_allclose
from rasters import assert_close, terrain

import floatscope


def neighbours(values, dx, dy):
    return np.roll(np.pad(np.isfinite(values), 2), (-dy, -dx), (0, 1))[2:-2, 2:-2]


@pytest.mark.parametrize("unrolled", [False, True])
@pytest.mark.parametrize(("shape", "holes"), [((2, 2), 0), ((2, 9), 0), ((9, 2), 0), ((70, 90), 0.45)])
def test_a_plane_is_true_wherever_it_has_a_neighbour_in_each_axis(shape, holes, unrolled, backend, request):
    if unrolled:
        request.getfixturevalue("specialised")
    row, column = np.indices(shape)
    plane = (800 + 1.5 * column + 3 * row).astype(np.float32)  # p = 0.75 and q = −1
    plane[(np.random.default_rng(0).random(shape) < holes) & (row < 25)] = np.nan
    across, down = (neighbours(plane, *step) | neighbours(plane, *-step) for step in np.eye(2, dtype=int))
    shade = np.sqrt(0.5) * (1 + np.sqrt(0.5) * 1.75) / np.hypot(1, 1.25)
    true = {
        "slope": np.degrees(np.arctan(1.25)),
        "aspect": 360 - np.degrees(np.arctan(0.75)),
        "hillshade": shade,
    }
    for stage, expected in (true | {"curvature": 0, "curvature:mode=plan": 0}).items():
        result = floatscope.process(plane, stage, pixel_size=(2, 3), backend=backend)
        assert_allclose(result[across & down & np.isfinite(plane)], expected, rtol=1e-5)
        assert np.isnan(result[np.isnan(plane)]).all()


def test_a_single_row_has_the_slope_along_it():
    assert_allclose(floatscope.process(np.arange(5.0)[None], "slope"), 45, rtol=1e-5)


@pytest.mark.skipif(not shutil.which("gdaldem"), reason="gdaldem, from Debian's gdal-bin, is not installed.")
def test_edges_are_those_that_gdaldem_computes(tmp_path):
    path = save_map(tmp_path / "dem.tif", np.round(terrain((30, 41)) * 64) / 64)
    subprocess.run(["gdaldem", "slope", "-compute_edges", "-q", path, tmp_path / "out.tif"], check=True)
    compared = np.ones((30, 41), bool)
    compared[::29, ::40] = False  # gdaldem halves the slope in the corners
    assert_close(floatscope.process(path, "slope")[compared], tifffile.imread(tmp_path / "out.tif")[compared])


@pytest.mark.parametrize("mode", ["total", "profile", "plan"])
def test_a_quadric_has_its_curvature_up_to_the_edge(mode):
    y, x = np.indices((14, 17)) + 1.0
    heights = x * x + 0.5 * x * y + 2 * y * y
    heights[5:8, 6:9] = np.nan
    p, q = 2 * x + 0.5 * y, 0.5 * x + 4 * y
    p, q = (-q, p) if mode == "plan" else (p, q)
    expected = -6 if mode == "total" else -(2 * p * p + p * q + 4 * q * q) / (p * p + q * q)
    assert_close(floatscope.process(heights, f"curvature:mode={mode}", tile=8), expected + 0 * heights, 1e-4)
