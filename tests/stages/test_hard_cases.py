"""What comparing with a reference on ordinary values would not show."""

import numpy as np
import pytest
from rasters import assert_close, terrain, with_holes
from stages.trials import bound, measured, results

import floatscope


def awkward(kind, shape):
    random = np.random.default_rng(3)
    values = {
        "ties": lambda: random.integers(-1, 2, shape),
        "every magnitude": lambda: random.choice([-1, 1], shape) * 10 ** random.uniform(-30, 38, shape),
        "next to each other": lambda: 1 + random.integers(0, 9, shape) * 2.0**-23,
        "mostly holes": lambda: np.where(random.random(shape) < 0.6, np.nan, random.normal(size=shape)),
    }[kind]()
    return with_holes(values.astype(np.float32))


@pytest.mark.parametrize("kind", ["ties", "every magnitude", "next to each other", "mostly holes"])
def test_medians_are_exact_whatever_the_values(kind, backend):
    for size in (3, 5, 9, 31):
        assert measured("median", awkward(kind, (45, 70)), {"size": size}, backend=backend) == 0, size
    assert measured("project", awkward(kind, (38, 9, 20)), {"mode": "median"}) == 0


@pytest.mark.parametrize("name", ["erode", "closing"])
def test_a_square_has_its_size_exactly(name):
    values = np.zeros((2, 1100), np.float32)
    values[0, 550], values[1, :3] = -1, (1, np.nan, 1)
    for size in (*range(31, 131, 2), 289, 291, 961, 963, 999):
        assert measured(name, values if name == "erode" else -values, {"size": size}) == 0, size


def test_a_box_of_any_size_counts_each_pixel_once():
    values = np.random.default_rng(0).normal(size=(3, 200)).astype(np.float32)
    for size in (*range(1, 135, 2), 399, 401, 801):
        assert measured("box", values, {"size": size}) <= bound("box"), size


@pytest.mark.parametrize("patch_size", [3, 7])
def test_nlm_without_strength_averages_the_patches_that_are_within_the_noise(patch_size):
    values = awkward("ties", (40, 45))  # so that no distance lies near the limit
    given = {"patch_size": patch_size, "patch_distance": 2, "h": 0, "sigma": 0.8123}
    assert measured("nlm", values, given) <= bound("nlm")


def test_nlm_leaves_out_holes_and_hot_pixels_that_only_some_runs_meet(as_on_a_gpu):
    values = terrain((70, 100))
    values[9, 11], values[50:53, 60:69], values[30, 90] = np.nan, np.nan, 3e38
    actual, expected = results("nlm", values, {"h": 1})
    assert actual[30, 90] == values[30, 90]
    actual[30, 90] = expected[30, 90] = np.nan  # or it would set the scale of the errors
    assert_close(actual, expected, bound("nlm"))


def test_the_largest_ball_stays_within_the_limit_on_loops():
    """Every block's lowest pixel lies at its far side, so that the bound spares almost none."""
    values = np.zeros((505, 505), np.float32)
    rows, columns = np.indices(values.shape) - 252
    values -= np.where(np.hypot(rows, columns) <= 250, 250 - np.sqrt(abs(250**2 - rows**2 - columns**2)), 0)
    values[500, 252] -= 7  # in the last blocks to be opened, and not the lowest of its own
    values[503, 252] = -1000
    values[(abs(rows) > 1) & (abs(columns) > 1) & ((rows % 8 != 4) | (columns % 8 != 4))] = np.nan
    assert floatscope.process(values, "rolling_ball:radius=250")[252, 252] == pytest.approx(7, abs=1e-3)


@pytest.mark.parametrize("mode", ["mean", "sum", "std", "median"])
def test_a_deep_stack(mode):
    values = with_holes(np.random.default_rng(0).normal(size=(11_000, 2, 8)).astype(np.float32))
    assert measured("project", values, {"mode": mode}) <= bound("project")


def test_the_deviation_of_a_stack_with_a_large_mean():
    assert measured("project", terrain((20, 30, 40)) + np.float32(1e6), {"mode": "std"}) <= bound("project")


def test_a_constant_has_no_deviation_and_no_relief():
    values = with_holes(np.full((29, 53), 1234.567, np.float32))
    for name in ("local_std", "local_relief", "dog", "gradient", "frangi", "tophat", "rolling_ball"):
        assert not floatscope.process(values, name)[np.isfinite(values)].any(), name


@pytest.mark.parametrize(
    "stage", ["gaussian:sigma=1", "gaussian:sigma=3", "box:size=25", "local_std:size=25"]
)
def test_bright_pixels_beyond_a_window_do_not_reach_it(stage):
    """Neighbouring pixels are computed together, and must not share their rounding errors."""
    faint = 1e-3 * (1 + np.random.default_rng(0).random((60, 90), np.float32))
    values = faint.copy()
    values[:21], values[:, :37] = 1e30, -1e7
    far = np.s_[33:, 49:]
    actual, expected = (floatscope.process(one, stage)[far] for one in (values, faint))
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_contours_lie_on_whole_heights_exactly():
    values = np.tile(np.arange(-500, 500, dtype=np.float32), (3, 1))
    for interval in (3, 7, 49):
        np.testing.assert_array_equal(
            floatscope.process(values, f"contours:interval={interval}")[:, 1:], values[:, 1:] % interval == 0
        )


@pytest.mark.parametrize(
    ("data", "stage", "message"),
    [
        (np.ones((4, 4)), "project", "single image"),
        (np.ones((11_001, 1, 1)), "project:mode=median", "11,000"),
        (np.ones((3, 4, 4)), "layer_difference:reference=3", "beyond the last layer"),
        (np.ones((3, 4, 4)), "expression:formula=b4", "no band b4"),
        (np.ones((4, 4)), "expression:formula=v+nothing", "nothing"),
        (np.ones((4, 4)), "median:size=4", "odd"),
    ],
)
def test_refusals(data, stage, message):
    with pytest.raises(floatscope.FloatscopeError, match=message):
        floatscope.process(data, stage)


def test_an_index_of_bands_is_one_image(backend):
    red, nir = bands = with_holes(terrain((2, 30, 40)) - 290)
    bands[:, 0, 0] = 0
    with np.errstate(all="ignore"):
        expected = (nir.astype(float) - red) / (nir.astype(float) + red)
    assert_close(floatscope.process(bands, "expression:formula=(b2-b1)/(b2+b1)", backend=backend), expected)


def test_bands_go_by_their_names(tmp_path):
    pytest.importorskip("rasterio")
    bands = terrain((2, 30, 40))
    bands.tofile(tmp_path / "scene.img")
    (tmp_path / "scene.hdr").write_text(
        "ENVI\nsamples = 40\nlines = 30\nbands = 2\ndata type = 4\ninterleave = bsq\nbyte order = 0\n"
        "band names = {Red, NIR}\n"
    )
    red, nir = bands.astype(float)
    ndvi = floatscope.process(tmp_path / "scene.hdr", "expression:formula=(nir-red)/(nir+red)")
    assert_close(ndvi, (nir - red) / (nir + red))


def test_a_formula_over_the_value_and_a_band_keeps_the_stack():
    stack = terrain((3, 30, 40))
    assert_close(floatscope.process(stack, "expression:formula=v-b1"), stack - stack[0])


@pytest.mark.parametrize("formula", ["0.0*v", "v-v", "v>0.0?1:0", "0.0*w"])
def test_a_formula_cannot_lose_a_hole(formula, backend):
    values = np.array([[1, np.nan, -1]], np.float32)
    result = floatscope.process(values, f"expression:formula={formula}", backend=backend)
    np.testing.assert_array_equal(np.isnan(result), np.isnan(values))


def test_a_formula_can_fill_holes_from_a_second_input():
    values = np.array([[1, 2, -1]], np.float32)
    result = floatscope.process(
        values, "mask:min=0,max=9", "expression:formula=missing(v)?10*w:v,keep_holes=false"
    )
    np.testing.assert_array_equal(result, [[1, 2, -10]])


def test_set_channel_leaves_the_other_channels_and_alpha():
    picture = np.random.default_rng(0).random((9, 11, 4), np.float32)
    expected = picture.copy()
    expected[..., 0] = picture[..., :3].max()
    np.testing.assert_array_equal(floatscope.process(picture, "set_channel", colour=True), expected)


@pytest.mark.parametrize(
    "stage",
    ["tophat:size=37", "box:size=63", "local_std:size=17", "rolling_ball:radius=9.5", "clahe:tiles=3"],
)
def test_tiles_leave_no_seams_beyond_the_defaults(stage):
    values = with_holes(terrain((150, 170)))
    np.testing.assert_array_equal(
        floatscope.process(values, stage, tile=45), floatscope.process(values, stage)
    )
