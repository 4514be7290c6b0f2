"""Exported surfaces, against a ray march in NumPy that knows only docs/surface.md."""

import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from maps import save_map
from PIL import Image
from scipy import ndimage
from systems import OPENGL_41

import floatscope
from floatscope import FloatscopeError
from floatscope.cli import main
from floatscope.gl import Descriptor, Surface, SurfaceCamera
from floatscope.gl.surface.camera import Terrain
from floatscope.recipe import compose, dumps, load_recipe, loads

SIZE = (96, 64)


def hills(rows=40, columns=56):
    y, x = np.mgrid[:rows, :columns] * (56 / columns)
    return (6 * np.sin(x / 5) * np.cos(y / 4) + 14 * np.exp(-((x - 20) ** 2 + (y - 12) ** 2) / 30)).astype(
        "f4"
    )


def places(heights):
    """Colours that say where they lie."""
    rows, columns = heights.shape
    y, x = np.mgrid[:rows, :columns] + 0.5
    return np.dstack([x / columns, y / rows, 0 * x]).astype("f4")


@pytest.fixture
def drawn(tmp_path):
    def draw(data, *stages, size=SIZE, **options):
        path = tmp_path / "surface.tif"
        floatscope.export(data, path, *stages, picture=True, bits=16, output_size=size, **options)
        return tifffile.imread(path) / 65535

    return draw


@pytest.fixture
def located(drawn):
    def draw(heights, settings, **options):
        surface = f"heights=dem,shading=0,{settings}"
        return drawn(
            places(heights), inputs={"dem": heights}, colour=True, range=(0, 1), surface=surface, **options
        )

    return draw


def marched(heights, settings, size=SIZE, steps=900):
    """For 3 × 3 rays a pixel: the (column, row) of each one's first hit, or NaN."""
    view, (rows, columns) = compose(None, (), surface=settings).surface, heights.shape
    low, high = np.nanmin(heights), np.nanmax(heights)
    pixel = SurfaceCamera(view, Terrain(Descriptor(rows, columns), float(low), float(high)), size).pixel
    tilt, azimuth = np.radians([view.tilt, view.azimuth])
    forward = np.array([np.sin(azimuth) * np.sin(tilt), np.cos(azimuth) * np.sin(tilt), -np.cos(tilt)])
    right = np.array([np.cos(azimuth), -np.sin(azimuth), 0])
    y, x = (np.mgrid[: 3 * size[1], : 3 * size[0]] + 0.5) / 3
    offsets = pixel * (
        (x - size[0] / 2)[..., None] * right + (size[1] / 2 - y)[..., None] * np.cross(right, forward)
    )
    target = np.array([view.x * columns, -view.y * rows, view.exaggeration * (low + high) / 2])
    distance = pixel * size[1] / 2 / np.tan(np.radians(max(view.perspective, 1e-6)) / 2)
    filled = heights[tuple(ndimage.distance_transform_edt(np.isnan(heights), return_indices=True)[1])]
    found, before, reach = np.full((*x.shape, 2), np.nan), None, 0.8 * np.hypot(rows, columns)
    for depth in np.linspace(max(-reach, -0.99 * distance), reach, steps):
        east, north, z = np.moveaxis(target + offsets * (1 + depth / distance) + depth * forward, 2, 0)
        under = ndimage.map_coordinates(filled, [-north - 0.5, east - 0.5], order=1, mode="nearest")
        now = np.dstack([east, -north, z - view.exaggeration * under])
        if before is not None:
            crossed = (before[..., 2] * now[..., 2] < 0) & np.isnan(found[..., 0])
            a, b = before[crossed], now[crossed]
            hit = (a + (b - a) * (a[:, 2:] / (a - b)[:, 2:]))[:, :2]
            i, j = np.floor(hit).astype(int).T
            solid = (
                (i >= 0) & (j >= 0) & (i < columns) & (j < rows) & ~np.isnan(heights[j % rows, i % columns])
            )
            found[crossed] = np.where(solid[:, None], hit, np.nan)
        before = now
    return found


def compare(picture, heights, hits):
    """The errors in coverage of all pixels, and in place, in the raster's pixels, of the covered."""
    rays = hits.reshape(len(picture), 3, -1, 3, 2)
    size = np.array(heights.shape[::-1])
    covered = (~np.isnan(rays[..., 0])).mean(axis=(1, 3))
    lit = (covered == 1) & (picture[..., 2] == 0)
    assert lit.mean() > 0.1
    expected = rays.clip(0.5, size - 0.5).mean(axis=(1, 3))
    return abs(picture[..., 3] - covered), abs(picture[..., :2] * size - expected)[lit].max(axis=1)


@pytest.mark.parametrize(
    ("settings", "backend"),
    [
        ("tilt=40,azimuth=30,exaggeration=0.5,zoom=1.3", "fragment"),
        ("tilt=50,azimuth=200,exaggeration=1,perspective=0,zoom=3,x=0.45,y=0.4", "compute"),
        ("tilt=65,azimuth=-75,exaggeration=-0.7,perspective=70,zoom=4", "fragment"),
        ("tilt=0,exaggeration=1,perspective=0,zoom=1.5", "fragment"),
    ],
)
def test_the_geometry_is_that_of_a_ray_march(located, settings, backend):
    heights = hills()
    coverage, place = compare(
        located(heights, settings, backend=backend), heights, marched(heights, settings, steps=500)
    )
    assert coverage.mean() < 5e-4
    assert np.percentile(place, 97) < 0.01  # the rest are rays that graze a ridge, or see the dark underside


def test_holes_are_holes(located):
    heights, settings = hills(), "tilt=25,azimuth=20,exaggeration=0.3,zoom=1.7"
    heights[10:18, 30:44] = heights[28, 10] = heights[22:, 25] = np.nan
    picture = located(heights, settings)
    coverage, _ = compare(picture, heights, marched(heights, settings, steps=200))
    assert coverage.mean() < 0.002
    assert coverage.max() < 0.35
    assert (located(hills(), settings)[..., 3] - picture[..., 3]).sum() > 150


def test_levels_of_detail_leave_no_crack_and_stay_in_place(located):
    rough = np.random.default_rng(1).normal(0, 0.3, (1000, 1400)).astype("f4") + 10 * hills(1000, 1400)
    settings = "tilt=30,exaggeration=1,perspective=70,zoom=5"
    picture = located(rough, settings, size=(300, 200))
    inside = ndimage.binary_erosion(ndimage.binary_fill_holes(picture[..., 3] > 0), iterations=3)
    assert inside.mean() > 0.8
    assert picture[inside, 3].min() == 1
    _, place = compare(located(rough, settings), rough, marched(rough, settings, steps=500))
    assert np.median(place) < 1.5  # a screen pixel spans about 4 of the raster's


def test_tiles_change_no_pixel_and_a_small_budget_is_told_of(located):
    heights, settings = hills(600, 800), "tilt=60,azimuth=40,zoom=8,exaggeration=5"
    whole = located(heights, settings)
    assert np.array_equal(located(heights, settings, tile=128), whole)
    with pytest.warns(RuntimeWarning, match="finest detail"):
        assert abs(located(heights, settings, gpu_memory="8M") - whole).mean() < 1e-3


@pytest.mark.parametrize(
    "settings", ["tilt=0", "tilt=89,azimuth=45", "azimuth=125,perspective=110,exaggeration=9"]
)
def test_all_of_it_is_in_view(drawn, settings):
    alpha = drawn(hills(), surface=settings)[..., 3]
    assert alpha.any()
    assert not alpha[[0, -1]].any()
    assert not alpha[:, [0, -1]].any()


@pytest.mark.parametrize(
    ("change", "transform", "crs", "unit"),
    [
        (lambda h: h / 0.3048, (2, 0, 5e5, 0, -2, 5e6), "EPSG:32632", "ft"),
        (lambda h: h[::-1], (2, 0, 5e5, 0, 2, 5e6), "EPSG:32632", "m"),
        (lambda h: h.T, (0, 2, 5e5, -2, 0, 5e6), "EPSG:32632", "m"),
        (lambda h: h, (4 / 111319.49, 0, 9, 0, -2 / 111319.49, 60), "EPSG:4326", "m"),
        (lambda h: h, (4 / 1.00252, 0, 0, 0, -4 / 1.00252, 8399738), "EPSG:3857", "m"),
    ],
    ids=["feet", "south up", "turned", "degrees", "mercator"],
)
def test_heights_and_ground_are_in_one_unit(drawn, tmp_path, change, transform, crs, unit):
    options = {"surface": "tilt=60,azimuth=70,exaggeration=2", "range": "minmax"}
    expected = drawn(hills(), pixel_size=2, **options)
    picture = drawn(save_map(tmp_path / "map.tif", change(hills()), transform, crs, unit), **options)
    assert abs(picture - expected).mean() < 1e-3


def test_heights_come_from_any_step_on_any_grid(drawn):
    heights, view = hills(), "exaggeration=1,tilt=70,shading=0"
    doubled = drawn(heights, "scale:factor=2,name=twice", "hillshade", surface=f"{view},heights=twice")
    assert np.array_equal(doubled, drawn(2 * heights, "hillshade", surface=view))
    assert np.array_equal(
        drawn(heights, "scale:factor=2", surface=f"{view},heights=result"), drawn(2 * heights, surface=view)
    )
    cropped = drawn(heights, "crop:column=8,row=4,width=30,height=20", "hillshade", surface=view)
    assert np.array_equal(cropped, drawn(heights[4:24, 8:38], "hillshade", surface=view))
    stack = np.stack([heights, heights - 3])
    assert np.array_equal(
        drawn(stack, "project", "slope", surface=view), drawn(heights, "slope", surface=view)
    )
    with pytest.raises(FloatscopeError, match="cannot be draped"):
        drawn(stack, "project", surface="heights=source")


@pytest.mark.parametrize(
    "values", [np.full((9, 9), 5.0), np.ones((1, 1)), 1e37 * hills(), 1e12 + hills().astype("f8")]
)
def test_extreme_heights_show(drawn, values):
    assert drawn(values, surface=True)[..., 3].mean() > 0.1


def test_only_holes_give_an_empty_picture(drawn):
    assert not drawn(np.full((9, 9), np.nan), surface=True)[..., 3].any()


def test_the_command_line_the_recipe_and_opengl_41_agree(tmp_path):
    np.save(source := tmp_path / "hills.npy", hills())
    flags = ["render", str(source), "--output-size", "150", "-o"]
    assert main([*flags, str(tmp_path / "a.png"), "--surface", "tilt=50,azimuth=30,exaggeration=2"]) == 0
    first = np.asarray(Image.open(tmp_path / "a.png"))
    assert first.shape == (100, 150, 4)
    assert len(np.unique(first[..., 3])) == 10  # ninths: the outline is anti-aliased
    assert load_recipe(tmp_path / "a.png").surface == Surface(tilt=50, azimuth=30, exaggeration=2)
    again = [sys.executable, "-c", "import sys, floatscope.cli as c; sys.exit(c.main())", *flags]
    subprocess.run(
        [*again, tmp_path / "b.png", "-r", tmp_path / "a.png"], env=os.environ | OPENGL_41, check=True
    )
    assert np.array_equal(Image.open(tmp_path / "b.png"), first)
    assert main([*flags, str(tmp_path / "c.png"), "-r", str(tmp_path / "a.png"), "--surface", "off"]) == 0
    assert np.shape(Image.open(tmp_path / "c.png")) == (107, 150, 4)
    assert main([*flags, str(tmp_path / "d.jpg"), "-r", str(tmp_path / "a.png")]) == 0
    over_white = 255 + (first[..., :3] - 255.0) * first[..., 3:] / 255
    assert abs(np.asarray(Image.open(tmp_path / "d.jpg")) - over_white).max() < 25


def test_a_recipe_has_the_key_only_when_it_is_set():
    assert "surface" not in dumps(compose("relief", ()))
    recipe = compose(None, (), surface="heights=dem,z=3", inputs=["dem"]).taking(["dem"])
    assert loads(dumps(recipe)) == recipe
    assert recipe.inputs == ("dem",)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("tlit=3", "Did you mean 'tilt'"),
        ("tilt=95", "from 0 to 89"),
        ("zoom=nan", "finite"),
        ("55", "NAME=VALUE"),
        ("heights=nowhere", "Unknown heights 'nowhere'"),
    ],
)
def test_bad_settings_name_their_cause(drawn, settings, message):
    with pytest.raises(FloatscopeError, match=message):
        drawn(hills(), surface=settings)
