"""The relief that surveyors publish, against rvt itself and against geometry."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rasters import assert_close, terrain, with_holes
from rvt import vis
from scipy import ndimage
from stages.trials import REFERENCES, settled, spec

import floatscope
from floatscope.data.dataset import from_array
from floatscope.gl import FloatscopeError, Grid

HILLS = terrain((150, 170))
ROWS, COLUMNS = np.indices(HILLS.shape, np.float32)
GENTLE = ndimage.gaussian_filter(HILLS - 300, 1.5) / 8


def placed(values, transform):
    dataset = from_array(values)
    return replace(dataset, header=replace(dataset.header, grid=Grid.from_transform(transform)))


def test_local_dominance_is_rvts():
    assert_close(floatscope.process(GENTLE, "local_dominance"), vis.local_dominance(GENTLE.copy()))


def test_mstp_is_rvts():
    scales = {"local_scale": (3, 21, 2), "meso_scale": (23, 203, 18), "broad_scale": (223, 403, 90)}
    heights = np.round(HILLS * 16 - 4800) / 16  # rvt squares them in float32, which is exact for these
    expected = np.moveaxis(vis.mstp(heights.copy(), **scales), 0, -1)
    assert_close(floatscope.process(heights, spec("mstp", scales)), expected)


def test_mstp_finds_a_centimetre_on_a_high_plain():
    heights = np.where(COLUMNS < 120, 3000, 30 * COLUMNS - 600).astype(np.float32)
    heights[40, 40] += 0.01
    blue = floatscope.process(heights, "mstp")[..., 2]
    assert blue[40, 40] > 0.999
    assert not blue[70:, :90].any()


def test_negative_openness_with_a_least_radius_is_rvts(as_on_a_gpu):
    heights = np.where(np.isfinite(holed := with_holes(HILLS)) | (ROWS > 9), HILLS, holed)
    rays = {"svf_r_max": 20, "svf_noise": 3, "compute_opns": True}
    expected = vis.sky_view_factor(-HILLS, 1, **rays)["opns"]
    actual = floatscope.process(heights, "openness:negative=true,radius=20,min_radius=8")
    assert_close(actual[30:], expected[30:], 1e-4)
    given = {"negative": True, "radius": 20, "min_radius": 8, "directions": 16}
    assert_close(actual, REFERENCES["openness"](heights, **given).astype("f4"), 1e-4)


def vat(heights, altitude, steepest, closed, dark, radius, noise):
    """rvt's own parts and blending, but for Horn's gradient in place of its central differences."""
    from rvt import blend_func

    rays = vis.sky_view_factor(heights, 1, compute_opns=True, svf_r_max=radius, svf_noise=noise)
    picture = REFERENCES["hillshade"](
        heights, azimuth=315, altitude=altitude, z_factor=1, multidirectional=False
    )
    layers = (
        (
            1 - blend_func.normalize_lin(REFERENCES["slope"](heights, z_factor=1), 0, steepest),
            "Luminosity",
            50,
        ),
        (blend_func.normalize_lin(rays["opns"], closed, 93), "Overlay", 50),
        (blend_func.normalize_lin(rays["svf"], dark, 1), "Multiply", 25),
    )
    for layer, mode, opacity in layers:
        picture = blend_func.render_images(blend_func.blend_images(mode, layer, picture), picture, opacity)
    return picture


def test_the_vat_presets_are_rvts_blend(monkeypatch):
    monkeypatch.setattr("matplotlib.cm.get_cmap", None, raising=False)  # rvt imports it, and it is gone
    with warnings.catch_warnings(action="ignore"):
        general, flat = vat(GENTLE, 35, 50, 68, 0.7, 10, 0), vat(GENTLE, 15, 15, 85, 0.9, 20, 3)
    for preset, expected in {"vat": general, "vat_flat": flat, "vat_combined": (general + flat) / 2}.items():
        assert_allclose(floatscope.process(GENTLE, recipe=preset), np.dstack([expected] * 3), atol=1e-4)


def test_rgb_relief_has_a_sun_for_each_channel():
    suns = [floatscope.process(GENTLE, f"hillshade:azimuth={sun},altitude=35") for sun in (315, 22.5, 90)]
    assert_close(floatscope.process(GENTLE, recipe="rgb_relief"), np.dstack(suns))


@pytest.mark.parametrize("azimuth", [10, 63, 112.5, 160, 200, 251, 290, 341])
@pytest.mark.parametrize("altitude", [2, 20])
def test_a_shadow_differs_from_a_ray_march_only_on_its_edge(azimuth, altitude):
    given = {"azimuth": azimuth, "altitude": altitude, "z_factor": 1}
    actual = floatscope.process(HILLS, spec("shadow", given), pixel_size=(2, 3))
    expected = REFERENCES["shadow"](HILLS, **given, pixel_size=(2, 3))
    edge = ndimage.morphological_gradient(expected, 3) > 0
    assert (actual != expected).mean() < 0.003
    assert (actual != expected)[~edge].mean() < 2e-4


@pytest.mark.parametrize("azimuth", [0, 90, 180, 270, 100])
def test_a_wall_casts_its_shadow_across_the_whole_image(azimuth, backend):
    heights = np.zeros((900, 900), np.float32)
    wall = {0: np.s_[0], 90: np.s_[:, -1], 100: np.s_[:, -1], 180: np.s_[-1], 270: np.s_[:, 0]}[azimuth]
    heights[wall] = 800.5
    lit = floatscope.process(heights, f"shadow:azimuth={azimuth},altitude=45", backend=backend, tile=512)
    line = lit[:, 450] if azimuth % 180 == 0 else lit[450]
    assert (line == 0).sum() == int(800.5 * np.cos(np.radians(azimuth % 90)))


def test_a_plane_that_is_just_lit_has_no_stripes():
    plane = 0.3 * COLUMNS + 2 * ROWS
    rise = 0.3 * np.sin(np.radians(100)) - 2 * np.cos(np.radians(100))
    for margin, lit in ((0.1, 1), (-0.1, 0)):
        found = floatscope.process(
            plane, f"shadow:azimuth=100,altitude={np.degrees(np.arctan(rise)) + margin}"
        )
        assert (found[:-30, :-2] == lit).all()


def test_shadows_and_arrows_follow_the_map_however_the_rows_lie():
    for chain in ("shadow:azimuth=90", "shadow:azimuth=315", "arrows:v=source,spacing=5,full_speed=310"):
        upright = floatscope.process(placed(HILLS, (1, 0, 0, 0, -1, 0)), chain)
        assert_allclose(
            floatscope.process(placed(HILLS[::-1], (1, 0, 0, 0, 1, 0)), chain)[::-1], upright, atol=1e-5
        )
        assert_allclose(floatscope.process(placed(HILLS.T, (0, 1, 0, -1, 0, 0)), chain).T, upright, atol=1e-5)


HOLES = {
    "a wide disc": np.hypot(ROWS - 70, COLUMNS - 80) < 65,
    "all but a few points": np.random.default_rng(0).random(HILLS.shape) > 3e-4,
    "all but one side": COLUMNS > 2,
    "a winding channel": (COLUMNS % 12 != 5) | (abs(ROWS - 150 * (COLUMNS % 24 > 12)) < 9),
}


@pytest.mark.parametrize("holes", HOLES)
def test_holes_of_any_shape_are_filled_by_laplaces_equation(holes, backend):
    values = np.where(HOLES[holes], np.nan, HILLS)
    filled = floatscope.process(values, "fill_holes", backend=backend, tile=64)
    assert_close(filled, REFERENCES["fill_holes"](values))
    assert_array_equal(filled[~HOLES[holes]], HILLS[~HOLES[holes]])


def test_a_hole_in_a_plane_is_filled_with_that_plane_whatever_lies_elsewhere():
    plane = 3 * COLUMNS - 2 * ROWS
    values = np.where(HOLES["a wide disc"], np.nan, plane)
    values[0, 0] = plane[0, 0] = 1e30
    assert_allclose(floatscope.process(values, "fill_holes"), plane, atol=1e-5 * 800)


def test_each_layer_and_channel_has_its_own_holes():
    planes = np.stack([with_holes(HILLS[:40, :50], seed) for seed in range(6)])
    colour = np.moveaxis(planes.reshape(2, 3, 40, 50), 1, -1)
    filled = np.moveaxis(floatscope.process(colour, "fill_holes", colour=True), -1, 1)
    assert_close(filled.reshape(planes.shape), np.stack([*map(REFERENCES["fill_holes"], planes)]))


def test_holes_that_need_more_memory_than_there_is_say_how_much():
    values = np.full((700, 700), np.nan, np.float32)
    values[0, 0] = 1
    with pytest.raises(FloatscopeError, match="fill_holes: These holes need about 49 MiB"):
        floatscope.process(values, "fill_holes", gpu_memory="16M")


@pytest.mark.parametrize(("width", "antialias"), [(1, True), (2, True), (5, True), (5, False)])
def test_contours_of_a_cone_are_circles_of_that_width(width, antialias):
    radius = np.hypot(ROWS - 75.3, COLUMNS - 80.6)
    given = {"interval": 20, "base": 0, "width": width, "index": 3, "index_width": 8, "antialias": antialias}
    lines, rings = floatscope.process(radius, spec("contours", given)), (radius > 10) & (radius < 70)
    within = np.where(radius > 50, 8, width) / 2 - abs(radius - 20 * np.round(radius / 20))
    if antialias:
        assert_allclose(lines[rings], np.clip(within + 0.5, 0, 1)[rings], atol=0.06)
        assert_close(lines, REFERENCES["contours"](radius, **settled("contours", radius, given)), 1e-4)
    else:
        clear = rings & (abs(within) > 0.06)
        assert_array_equal(lines[clear], within[clear] > 0)


def test_an_arrow_points_where_the_field_does():
    east, north = np.zeros((25, 25), np.float32), np.ones((25, 25), np.float32)
    arrow = floatscope.process(east, "arrows:v=north,spacing=25,full_speed=1", inputs={"north": north})
    assert (arrow[2:23, 12] == 1).all()
    assert arrow[:12].sum() > 1.5 * arrow[13:].sum()  # the head
    slower = floatscope.process(east, "arrows:v=north,spacing=25,full_speed=2", inputs={"north": north})
    assert (slower[:, 12] == 1).sum() == 11


def test_streaks_run_along_the_field():
    field = "// channels: u, v\nvec2 process(ivec2 p) { return vec2(1.0, 1.0); }"
    streaks = floatscope.process(HILLS, field, "lic")
    along, across = streaks[:-3, 3:] - streaks[3:, :-3], streaks[3:, 3:] - streaks[:-3, :-3]
    assert along.std() < across.std() / 2


def test_a_field_needs_two_components():
    with pytest.raises(FloatscopeError, match="arrows: It needs two components"):
        floatscope.process(HILLS, "arrows")
