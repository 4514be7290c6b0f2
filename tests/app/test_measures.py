"""Profiles, region statistics, extremes and errors, against NumPy and scikit-image."""

import numpy as np
import pytest
import rasterio.warp
from scipy import ndimage
from skimage import draw, measure

from floatscope.gl import Affine, Grid, Region
from floatscope.measure.extremes import discrepancy, extreme
from floatscope.measure.geometry import geometry
from floatscope.measure.marked import Marked
from floatscope.measure.means import Rings, layer_means, ring_means
from floatscope.measure.profile import profile
from floatscope.measure.provenance import Underlying
from floatscope.measure.region import figures, less_background
from floatscope.measure.shapes import Aperture, Area, Pixel, Polygon, Transect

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


def mask_of(region):
    return Marked.of(region, IMAGE).mask


@pytest.mark.parametrize("seed", range(20))
def test_a_polygon_has_scikit_images_pixels_area_and_centroid(seed):
    """Random corners also make outlines that cross themselves."""
    corners = np.random.default_rng(seed).integers(0, (90, 70), (3 + seed % 7, 2))
    polygon = Polygon(tuple(Pixel(*corner) for corner in corners.tolist()))
    expected = measure.grid_points_in_poly((70, 90), corners[:, ::-1])
    np.testing.assert_array_equal(mask_of(polygon), expected)
    found = geometry(polygon, Grid((0.5, 2.0), "µm"))
    (outside,) = measure.regionprops(expected.astype(int), spacing=(2.0, 0.5))
    assert (found.area, found.unit) == (outside.area, "µm")
    assert found.centroid == pytest.approx(ndimage.center_of_mass(expected)[::-1], rel=1e-14)


def test_a_polygon_on_a_rectangles_corners_is_that_rectangle_also_on_a_finer_source():
    polygon = Polygon((Pixel(3, 5), Pixel(40, 5), Pixel(40, 33), Pixel(3, 33)))
    np.testing.assert_array_equal(mask_of(polygon), mask_of(Area(Region(3, 5, 41, 34))))
    ground = Underlying(polygon, Affine(2, 0, 0, 0, 2, 0), IMAGE)
    np.testing.assert_array_equal(ground.inside(IMAGE), mask_of(Area(Region(6, 10, 82, 68))))


@pytest.mark.parametrize("step", [0.01, 1.5])
def test_an_area_on_a_map_in_degrees_is_that_of_an_equal_area_projection(step):
    grid = Grid.from_transform((step, 0, 10, 0, -step, 61), "EPSG:4326", geographic=True)
    corners = [10 + 3 * step, 10 + 83 * step], [61 - 5 * step, 61 - 66 * step]
    x, y = rasterio.warp.transform("EPSG:4326", "EPSG:6933", *corners)
    found = geometry(Area(Region(3, 5, 83, 66)), grid)
    assert (found.area, found.unit) == (pytest.approx(abs(np.diff(x) * np.diff(y)).item(), rel=1e-8), "m")
    turned = Grid.from_transform((3, -4, 0, 4, 3, 0), "EPSG:32633", "m")
    assert geometry(Area(Region(0, 0, 2, 3)), turned).area == 6 * 25


def test_an_apertures_sum_is_less_its_annuluss_median_in_each_channel(values):
    aperture, values = Aperture((12.3, 40.6), 7.5, 11, 20), np.dstack([values, 500 + 2 * values[::-1]])
    values[40, 12, 0] = values[40, 28, 1] = np.nan
    disc, inner, outer = (np.zeros((70, 90), bool) for _ in range(3))
    for mask, radius in ((disc, 7.5), (inner, 11), (outer, 20)):
        mask[draw.disk((40.6, 12.3), radius, shape=mask.shape)] = True
    np.testing.assert_array_equal(mask_of(aperture), disc)
    np.testing.assert_array_equal(Marked.of(aperture, IMAGE).background, outer & ~inner)
    above = values[disc] - np.nanmedian(values[outer & ~inner], axis=0)

    def read(tile):
        return values[tile.top : tile.bottom, tile.left : tile.right]

    expected = (np.nanmean(values[disc] - above), np.nansum(above))
    assert less_background(read, aperture, aperture.annulus(IMAGE)) == pytest.approx(expected, rel=1e-12)
    values[~disc] = np.nan
    assert np.isnan(less_background(read, aperture, aperture.annulus(IMAGE))).all()


@pytest.mark.parametrize("layers", [range(70), range(1, 70, 3)])
def test_a_regions_mean_in_each_layer_leaves_out_what_is_not_finite(layers):
    stack = np.random.default_rng(0).normal(1e4, 1, (70, 70, 90, 2)).astype(np.float32)
    stack[4], stack[7, 30, 40, 0], stack[10, 30, 41, 1] = np.nan, np.nan, np.inf
    ellipse = Area(Region(3, 5, 83, 66), ellipse=True)

    def read(tile, run):
        assert run.step == 1
        return stack[run.start : run.stop, tile.top : tile.bottom, tile.left : tile.right]

    expected = np.ma.masked_invalid(stack[layers][:, mask_of(ellipse)].astype(float)).mean(axis=1)
    np.testing.assert_allclose(layer_means(read, ellipse, layers), expected.filled(np.nan), rtol=1e-13)


def test_a_radial_profile_goes_by_real_distance(values):
    values[30, 44] = np.nan
    area, (rows, columns) = Area(Region(3, 5, 83, 66)), np.mgrid[:70, :90]
    rings = Rings.over(area.bounds, (40.2, 31), Grid((0.5, 1.5), "µm"), 1.5)
    labels = np.rint(np.hypot(0.5 * (columns - 40.2), 1.5 * (rows - 31)) / 1.5).astype(int)
    labels[~mask_of(area) | np.isnan(values)] = -1
    expected = ndimage.mean(values, labels, range(labels.max() + 1))
    found = ring_means(reader(values), area, rings)[:, 0]
    np.testing.assert_allclose(found[: len(expected)], expected, rtol=1e-12)
    assert np.isnan(found[len(expected) :]).all()
