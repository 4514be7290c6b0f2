"""Bearings are from grid north, and pictures are never mirrored, however a grid is turned."""

import numpy as np
import pytest
import rasterio
from maps import COLUMN, ROW, offsets, save_map, turned
from numpy.testing import assert_allclose, assert_array_equal
from rasters import assert_close, terrain

import floatscope

SHEARED = (10, 4, 5e5, 1, -7, 5e6)
GRIDS = [
    turned(angle, (10, 7), mirrored) for angle in (0, 30, 90, 104, 180, 250) for mirrored in (False, True)
]


@pytest.mark.parametrize("transform", [*GRIDS, SHEARED])
def test_a_surface_has_the_same_bearings_on_any_grid(tmp_path, transform):
    east, north = offsets(transform)
    path = save_map(tmp_path / "plane.tif", 0.3 * east + 0.4 * north, transform)
    shade = (
        np.sqrt(0.5) * (1 - 0.3 * np.sin(np.radians(100)) - 0.4 * np.cos(np.radians(100))) / np.hypot(1, 0.5)
    )
    assert_allclose(floatscope.process(path, "aspect"), 180 + np.degrees(np.arctan(0.75)), rtol=1e-5)
    assert_allclose(floatscope.process(path, "slope"), np.degrees(np.arctan(0.5)), rtol=2e-5)
    assert_allclose(floatscope.process(path, "hillshade:azimuth=100"), shade, rtol=2e-5)


@pytest.mark.parametrize("transform", [turned(104), SHEARED])
def test_a_trough_has_the_same_curvature_on_any_grid(tmp_path, transform):
    path = save_map(tmp_path / "a.tif", (offsets(transform)[0] + 400) ** 2 / 2, transform)
    for mode, expected in (("total", -1), ("profile", -1), ("plan", 0)):
        assert_allclose(floatscope.process(path, f"curvature:mode={mode}"), expected, atol=2e-3)


def test_the_horizon_on_a_sheared_grid_is_at_its_true_distance(tmp_path):
    heights = np.zeros(ROW.shape)
    heights[9, 9] = 5  # seen by the one of eight rays that runs up and to the left
    view = floatscope.process(
        save_map(tmp_path / "a.tif", heights, SHEARED), "sky_view:directions=8,radius=1"
    )
    assert view[10, 10] == pytest.approx(1 - np.sin(np.arctan(5 / np.hypot(14, 6))) / 8)


@pytest.mark.parametrize(
    "stage", ["sky_view:directions=7", "hillshade:multidirectional=true", "curvature:mode=plan"]
)
def test_a_grid_that_is_upside_down_gives_the_same_map(tmp_path, stage):
    heights = terrain((20, 30))
    upright = floatscope.process(save_map(tmp_path / "a.tif", heights), stage)
    path = save_map(tmp_path / "b.tif", heights[::-1, ::-1], (-10, 0, 5e5, 0, 10, 5e6))
    assert_close(floatscope.process(path, stage)[::-1, ::-1], upright)


@pytest.mark.parametrize("transform", GRIDS)
def test_a_picture_is_not_mirrored_and_keeps_its_place(tmp_path, transform):
    values = (7 * ROW + 3 * COLUMN) % 256
    path = save_map(tmp_path / "a.tif", values, transform)
    crop = "crop:column=2,row=3,width=20,height=11"
    floatscope.export(path, tmp_path / "b.tif", crop, picture=True, colormap="gray", range=(0, 255))
    with rasterio.open(path) as source, rasterio.open(tmp_path / "b.tif") as picture:
        assert picture.transform.determinant < 0
        assert picture.transform.e <= 0
        rows, columns = np.indices(picture.shape).reshape(2, -1)
        shown = rasterio.transform.rowcol(source.transform, *picture.xy(rows, columns))
        assert_array_equal(picture.read(1).ravel(), values[tuple(np.array(shown, int))])
