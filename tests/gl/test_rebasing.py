"""The offset follows the bulk of the data, and what it cannot keep is told."""

import warnings

import dask.array
import numpy as np
import pytest
from PIL import Image
from rasters import assert_close, terrain
from scipy import ndimage
from stages.trials import bound, measured, sample

import floatscope
from floatscope.gl.language.library import built_ins

NOISE = np.random.default_rng(0).normal(size=(64, 70))
ROWS, COLUMNS = np.mgrid[:64, :70]
LOST = "float32 cannot hold all of these values"


@pytest.mark.parametrize("mean", [1e5, 1e9, -123456789012.0])
@pytest.mark.parametrize("fill", [(0, 0), np.s_[:10], np.s_[:, :40]], ids=["one", "some", "most"])
def test_a_fill_of_zeros_leaves_the_rest_its_detail(mean, fill):
    clean = mean + NOISE * (1 if abs(mean) < 1e10 else 100)
    values = clean.copy()
    values[fill] = 0
    far = np.s_[20:, 50:]
    assert_close(floatscope.process(values, "slope")[far], floatscope.process(clean, "slope")[far])
    assert floatscope.process(values, "gaussian:sigma=0")[0, 0] == 0


def test_a_ramp_beside_a_zero_has_all_its_greys(tmp_path):
    ramp = 1e9 + np.tile(np.linspace(0, 10, 256), (8, 1))
    ramp[0, 0] = 0
    floatscope.export(ramp, tmp_path / "a.png", colormap="gray", range=(1e9, 1e9 + 10))
    np.testing.assert_allclose(np.asarray(Image.open(tmp_path / "a.png"))[4, :, 0], range(256), atol=1)


@pytest.mark.parametrize(
    "labels", [(20240117, 20240119), (2**31 + 1, 2**31 + 77), (-(2**40) - 1, -(2**40) - 3)]
)
def test_a_few_large_labels_on_zeros_stay_exact(labels):
    values = np.zeros((300, 300), np.int64)
    values[2, 2], values[205, 5] = labels
    np.testing.assert_array_equal(floatscope.process(values, "median:size=1"), values)


def halves(first, second):
    return np.where(COLUMNS < 40, first, second)


@pytest.mark.parametrize(
    "values",
    [
        halves(1e9 + NOISE, NOISE),
        halves(1e9 + NOISE, -1e9 + NOISE),
        halves(1e9 + NOISE, 1.001e9 + NOISE),
        halves(1e9 + NOISE, 0.3),
        halves(2**40 + ROWS * COLUMNS, ROWS),
    ],
)
def test_of_two_populations_the_larger_is_kept_and_the_loss_is_told(values):
    with pytest.warns(RuntimeWarning, match=LOST) as told:
        result = floatscope.process(values, "gaussian:sigma=0")
    assert_close(result[:, :40] - values[0, 0], values[:, :40] - values[0, 0])
    assert f"up to {np.abs(result - values).max():.2g}." in str(told[0].message)


@pytest.mark.parametrize(
    "values",
    [
        NOISE,
        np.exp(20 * NOISE),
        terrain((64, 70)).astype(float) * np.pi,
        np.exp(-((ROWS - 30.0) ** 2) - (COLUMNS - 30.0) ** 2),
        np.tanh(np.hypot(ROWS - 30, COLUMNS - 30) - 9),
        halves(0.1, 1 / 3) + 1e-17 * NOISE,
        halves(100 + NOISE / 100, -9999),
        halves(1000 + NOISE, NOISE),
        np.round(NOISE * 1e6),
    ],
)
@pytest.mark.parametrize("tile", [None, 8])
def test_ordinary_values_get_no_notice(values, tile):
    with warnings.catch_warnings(action="error"):
        result = floatscope.process(values, "gaussian:sigma=0", tile=tile)
    np.testing.assert_allclose(result, values, rtol=2e-7, atol=1e-7 * np.abs(values).max())


@pytest.fixture
def sampled(monkeypatch):
    """Small sources are sampled as those of more than 2²⁵ pixels are."""
    monkeypatch.setattr("floatscope.gl.graph.source._SAMPLED_WHOLE", 0)
    monkeypatch.setattr("floatscope.gl.graph.source._WINDOW", 2)


@pytest.mark.parametrize(
    ("around", "island"), [(1e9 + NOISE, NOISE), (NOISE, 1e9 + NOISE), (ROWS, 2**30 + ROWS)]
)
def test_what_lies_between_the_samples_is_checked_as_it_is_uploaded(around, island, sampled):
    values = around.astype(float)
    values[3:9, 3:9] = island[3:9, 3:9]
    with pytest.warns(RuntimeWarning, match=LOST):
        floatscope.process(values, "gaussian")


@pytest.mark.parametrize("fill", [np.nan, 0])
def test_samples_that_meet_only_a_fill_do_not_choose_the_offset(fill, sampled):
    values = np.full((64, 70), float(fill))
    values[3:9, 3:9] = 1e9 + NOISE[3:9, 3:9]
    assert_close(floatscope.process(values, "gaussian:sigma=0")[3:9, 3:9] - 1e9, values[3:9, 3:9] - 1e9)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_wide_blur_of_tiny_values(dtype, backend):
    values = (1e-36 * np.abs(NOISE)).astype(dtype)
    result = floatscope.process(values, "gaussian:sigma=20", backend=backend)
    assert result.dtype == dtype
    np.testing.assert_allclose(result, ndimage.gaussian_filter(values.astype(float), 20), rtol=1e-6)


@pytest.mark.parametrize(
    "name", [name for name, one in built_ins().items() if one.offset in ("keeps", "removes", "cancels")]
)
def test_every_stage_that_can_be_rescaled_takes_tiny_values(name):
    for largest in (1e-36, 2e-25):  # scaled up, and just not
        values = sample(name, (61, 67))
        values = values * np.float32(2.0 ** np.ceil(np.log2(largest / float(np.abs(values).max()))))
        assert measured(name, values) <= bound(name), largest


def test_tiny_true_values_still_reach_a_stage_and_the_flush_to_zero_is_told():
    values = np.abs(NOISE).astype("f4") + 1
    assert_close(floatscope.process(values * np.float32(1e-30), "scale:factor=1e30"), values)
    with pytest.warns(RuntimeWarning, match=r"scale: .*finer than 1\.2e-38"):
        floatscope.process(values * np.float32(1e-37), "scale:factor=1e37")


def test_tiny_float32_between_the_samples_is_told(sampled):
    values = np.zeros((64, 70), "f4")
    values[3:9, 3:9] = 1e-36
    with pytest.warns(RuntimeWarning, match="too small for float32"):
        floatscope.process(values, "gaussian")


@pytest.mark.parametrize("stages", [(), ("gaussian",)])
@pytest.mark.parametrize("dtype", ["i8", ">i8", "u8"])
def test_integers_that_float64_rounds_are_told(dtype, stages):
    nanoseconds = (1_700_000_000_000_000_000 + COLUMNS).astype(dtype)
    with pytest.warns(RuntimeWarning, match=r"near 1.7e\+18 change by up to 1.3e\+02"):
        floatscope.process(nanoseconds, *stages)


def test_integers_that_float64_holds_are_exact_and_get_no_notice():
    values = 2**53 - 1 - COLUMNS
    np.testing.assert_array_equal(floatscope.process(values, "median:size=1"), values)


@pytest.mark.parametrize(
    ("values", "stage", "message"),
    [
        (1e9 + NOISE, "scale:offset=-1e9", "detail finer than 64"),
        (halves(1e9 + NOISE, NOISE), "gaussian", LOST),
        (2**60 + COLUMNS, "gaussian", LOST),
    ],
)
def test_a_dask_array_is_told_too(values, stage, message):
    lazy = floatscope.process(dask.array.from_array(values, 32), stage)
    with pytest.warns(RuntimeWarning, match=message):
        lazy.compute(scheduler="synchronous")
