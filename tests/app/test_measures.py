"""Profiles, region statistics, extremes and errors, against NumPy and scikit-image."""

import numpy as np
import pytest

from floatscope.gl.geometry import Region
from floatscope.measure.extremes import discrepancy, extreme
from floatscope.measure.profile import profile
from floatscope.measure.region import figures
from floatscope.measure.shapes import Area, Pixel, Transect

IMAGE = Region(0, 0, 90, 70)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr("floatscope.measure.shapes._TILE", 32)
    monkeypatch.setattr("floatscope.measure.profile._STRETCH", 17)


@pytest.fixture
def values():
    return np.random.default_rng(0).normal(0, 100, (70, 90))


def reader(values):
    return lambda region: values[region.top : region.bottom, region.left : region.right, None]


@pytest.mark.parametrize("width", [1, 2, 7])
@pytest.mark.parametrize(("start", "end"), [((10, 12), (80, 55)), ((70, 8), (70, 60)), ((60, 50), (9, 20))])
def test_a_profile_is_scikit_images(values, start, end, width):
    measure = pytest.importorskip("skimage.measure")
    expected = measure.profile_line(values, start[::-1], end[::-1], width, order=1)
    found = profile(reader(values), IMAGE, Transect(Pixel(*start), Pixel(*end), width))
    np.testing.assert_allclose(found[:, 0], expected, atol=1e-9)


def test_a_profile_along_a_row_is_that_row_with_its_holes(values):
    values[0, 5], values[0, 9], values[1, 20] = np.nan, np.inf, np.nan
    line = (Pixel(0, 0), Pixel(89, 0))
    np.testing.assert_array_equal(profile(reader(values), IMAGE, Transect(*line))[:, 0], values[0])
    wide = np.nanmean(np.where(np.isinf(values[:2]), np.nan, values[:2]), axis=0)
    np.testing.assert_allclose(profile(reader(values), IMAGE, Transect(*line, 3))[:, 0], wide)


@pytest.mark.parametrize("held", [2**23, 40, 0])
@pytest.mark.parametrize("ellipse", [False, True])
@pytest.mark.parametrize(
    "make", [lambda v: v, lambda v: 1e9 + v / 1e4, np.round, lambda v: np.sign(v).astype("f4")]
)
def test_a_regions_figures_are_numpys(values, make, ellipse, held, monkeypatch):
    monkeypatch.setattr("floatscope.measure.region.HELD_VALUES", held)
    values = make(values)
    values[30:34, 40:44], values[35, 45] = np.nan, -np.inf
    y, x = np.mgrid[5:66, 3:83]
    inside = values[y, x][((x - 42.5) / 40) ** 2 + ((y - 35) / 30.5) ** 2 <= (1 if ellipse else 9)]
    finite = inside[np.isfinite(inside)].astype(float)
    found = figures(reader(values), Area(Region(3, 5, 83, 66), ellipse))
    summary = found.summary
    assert (summary.count, summary.holes, summary.infinite) == (finite.size, 16, 1)
    assert (summary.minimum, summary.maximum, found.median) == (finite.min(), finite.max(), np.median(finite))
    assert (summary.mean, found.sum) == pytest.approx((finite.mean(), finite.sum()), rel=1e-12)
    assert summary.std == pytest.approx(finite.std(), rel=1e-6)


def test_a_region_without_data_has_no_figures():
    found = figures(reader(np.full((70, 90), np.nan)), Area(IMAGE))
    assert (found.summary.count, found.summary.holes, found.sum) == (0, 6300, 0)
    assert np.isnan(found.median)
    assert extreme(reader(np.full((70, 90), np.inf)), IMAGE, highest=True) is None


def test_the_first_finite_extreme_is_found(values):
    values[3, 80] = values[20, 2] = 1e4
    values[1, 1], values[69, 89] = np.inf, -1e4
    assert extreme(reader(values), IMAGE, highest=True) == (1e4, (80, 3))
    assert extreme(reader(values), IMAGE, highest=False) == (-1e4, (89, 69))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_the_errors_between_two_rasters(values, scale):
    other = values[::-1].copy()
    other[4, 4] = np.nan
    errors = np.abs(values - other)
    found = discrepancy(reader(values * scale), reader(other * scale), IMAGE)
    assert (found.count, found.unmatched) == (6299, 1)
    assert found.rmse / scale == pytest.approx(np.sqrt(np.nanmean(errors**2)), rel=1e-12)
    assert errors[found.largest.pixel[::-1]] == np.nanmax(errors)
