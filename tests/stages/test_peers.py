"""Stages against the programs that users would otherwise run, on real and generated data."""

import math
import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
from rasters import assert_close, terrain
from rvt.vis import sky_view_factor
from scipy import ndimage
from skimage import metrics, restoration
from stages.references import REFERENCES
from stages.trials import bound, measured, sample, settled

import floatscope
from floatscope.gl.language.library import built_ins

INSIDE = (slice(1, -1),) * 2
ON_THE_GROUND = ["hillshade", "slope", "aspect", "curvature", "sky_view", "openness"]
FILTERS = [
    name
    for name, stage in built_ins().items()
    if stage.group in ("filter", "morphology", "restore", "fourier", "level")
]


@pytest.fixture(scope="module")
def lidar(shared_data):
    return np.asarray(floatscope.load(shared_data / "dem_lidar_1m_lzw.tif"), np.float32)[300:420, 400:531]


@pytest.fixture
def gdaldem(tmp_path):
    if not shutil.which("gdaldem"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "gdaldem, from Debian's gdal-bin, is not installed."
        )

    def run(path, *words):
        subprocess.run(["gdaldem", *words, "-q", path, tmp_path / "out.tif"], check=True)
        return tifffile.imread(tmp_path / "out.tif")[INSIDE].astype(float)

    return run


def geotiff(path, values, size, top=0.0, degrees=False):
    """A negative size in y puts row 0 at the bottom."""
    matrix = (size[0], 0, 0, 0, 0, -size[1], 0, top, 0, 0, 0, 0, 0, 0, 0, 1)
    model, system = (2, (2048, 0, 1, 4326)) if degrees else (1, (3072, 0, 1, 32633))
    keys = (1, 1, 0, 3, 1024, 0, 1, model, 1025, 0, 1, 1, *system)
    tifffile.imwrite(path, values, extratags=[(34264, "d", 16, matrix), (34735, "H", 16, keys)])
    return path


@pytest.fixture(params=["generated", "lidar"])
def heights(request):
    values = terrain((90, 101)) if request.param == "generated" else request.getfixturevalue("lidar")
    # gdaldem sums heights in float32. On this grid of values its sums are exact, so it can be held to 1e-5.
    return np.round((values - values.mean()) * 1024) / 1024


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("hillshade", ()),
        ("hillshade:azimuth=100,altitude=20,z_factor=3", ("-az", "100", "-alt", "20", "-z", "3")),
        ("hillshade:multidirectional=true", ("-multidirectional",)),
    ],
)
def test_hillshade_rounds_to_gdaldem(stage, words, heights, gdaldem, tmp_path):
    path = geotiff(tmp_path / "dem.tif", heights, (2, 3))
    ours = floatscope.process(path, stage)[INSIDE]
    assert np.abs(1 + 254 * ours - gdaldem(path, "hillshade", *words)).max() <= 0.5 + 254e-5


def test_slope_is_gdaldem_s(heights, gdaldem, tmp_path):
    path = geotiff(tmp_path / "dem.tif", heights, (2, 3))
    assert_close(floatscope.process(path, "slope")[INSIDE], gdaldem(path, "slope"))


def test_aspect_is_gdaldem_s(heights, gdaldem, tmp_path):
    heights[20:30, 20:30] = 5
    path = geotiff(tmp_path / "dem.tif", heights, (2, 2))
    expected = gdaldem(path, "aspect")
    assert_close(floatscope.process(path, "aspect")[INSIDE], np.where(expected == -9999, np.nan, expected))


@pytest.mark.parametrize(("directions", "radius"), [(16, 10), (12, 10), (7, 5), (33, 17)])
def test_sky_view_and_openness_are_rvt_s(directions, radius, heights):
    heights[::9, ::7] = np.nan
    expected = sky_view_factor(heights, 0.5, compute_opns=True, svf_n_dir=directions, svf_r_max=radius)
    for name, key in (("sky_view", "svf"), ("openness", "opns")):
        actual = floatscope.process(
            heights, f"{name}:directions={directions},radius={radius}", pixel_size=0.5
        )
        assert_close(actual, expected[key], 1e-4)


@pytest.mark.parametrize("name", ON_THE_GROUND)
def test_pixels_that_are_not_square(name):
    for given in [{"mode": "profile"}, {"mode": "plan"}, {}] if name == "curvature" else [{}]:
        assert measured(name, sample(name, (45, 70), holes=True), given, pixel_size=(0.5, 3)) <= bound(name)


@pytest.mark.parametrize(
    "stage", [*ON_THE_GROUND, "sky_view:directions=7", "hillshade:multidirectional=true"]
)
def test_a_south_up_grid_gives_the_same_map(stage, tmp_path):
    values = terrain((45, 70))
    north_up = floatscope.process(geotiff(tmp_path / "north.tif", values, (2, 3)), stage)
    south_up = floatscope.process(geotiff(tmp_path / "south.tif", values[::-1], (2, -3)), stage)
    assert_close(south_up[::-1], north_up)


@pytest.mark.parametrize("name", ON_THE_GROUND)
def test_a_grid_in_degrees_is_measured_in_metres_at_each_latitude(name, tmp_path):
    values, step = terrain((45, 70)) * 1e4, 0.5
    path = geotiff(tmp_path / "dem.tif", values, (step, step), top=70, degrees=True)
    metres = step * 6378137 * math.pi / 180
    across = metres * np.cos(np.radians(70 - step * (np.arange(45)[:, None] + 0.5)))
    expected = REFERENCES[name](values, **settled(name, values, {}), pixel_size=(across, metres))
    assert_close(floatscope.process(path, name), expected, bound(name))


@pytest.mark.parametrize("name", [*ON_THE_GROUND, "local_relief", "contours"])
def test_terrain_stages_on_lidar(name, lidar):
    assert measured(name, lidar) <= bound(name)


@pytest.mark.parametrize("name", [name for name in FILTERS if name != "clahe"])
def test_filters_on_a_sky_with_holes(name, shared_data):
    values = np.asarray(floatscope.load(shared_data / "fits_parkes_float_nan.fits"), np.float32)[:61, 20:87]
    assert np.isnan(values).any()
    assert measured(name, values) <= bound(name)


def test_bilateral_is_opencv_s():
    values = sample("bilateral", (61, 67))
    expected = cv2.bilateralFilter(values, 13, 3.0, 2.0, borderType=cv2.BORDER_REFLECT)
    assert_close(floatscope.process(values, "bilateral:sigma_spatial=2,sigma_color=3"), expected)


def test_nlm_denoises_as_well_as_scikit_image():
    clean = ndimage.gaussian_filter(np.kron(np.random.default_rng(0).random((6, 6)), np.ones((16, 16))), 1)
    noisy = (clean + np.random.default_rng(1).normal(0, 0.08, clean.shape)).astype(np.float32)
    ours = floatscope.process(noisy, "nlm:h=0.064,sigma=0.08")
    theirs = restoration.denoise_nl_means(noisy, 5, 5, h=0.064, sigma=0.08)
    before, ours, theirs = (
        metrics.peak_signal_noise_ratio(clean, image.astype(float), data_range=1)
        for image in (noisy, ours, theirs)
    )
    assert ours > max(before + 8, theirs - 0.5)


@pytest.mark.parametrize("lift", [0, 40])
def test_deconvolve_is_scikit_image_s_in_the_interior(lift):
    values = ndimage.gaussian_filter(terrain((120, 131)), 1)
    values -= values.min()
    point = np.zeros((13, 13))
    point[6, 6] = 1
    psf = ndimage.gaussian_filter(point, 1.5, mode="constant")
    expected = restoration.richardson_lucy(values.astype(float), psf, 10, clip=False)
    interior = (slice(35, -35),) * 2
    assert_close(floatscope.process(values - lift, "deconvolve")[interior] + lift, expected[interior], 1e-3)


@pytest.mark.parametrize("shape", [(128, 192), (257, 131), (128, 131)])
@pytest.mark.parametrize(("clip_limit", "tiles"), [(3, 8), (0, 4), (40, 1)])
def test_clahe_rounds_to_opencv(shape, clip_limit, tiles):
    levels = (sample("clahe", shape) + 100).astype(np.uint8)
    expected = cv2.createCLAHE(clip_limit, (tiles, tiles)).apply(levels)
    actual = floatscope.process(levels, f"clahe:clip_limit={clip_limit},tiles={tiles}")
    assert np.abs(255 * actual - expected).max() <= 1  # OpenCV rounds twice, by half a level each time


def test_rolling_ball_has_scikit_image_s_ball():
    values = terrain((70, 90))
    expected = values - restoration.rolling_ball(values.astype(float), radius=20)
    assert_close(floatscope.process(values, "rolling_ball:radius=20"), expected)
