"""Both back ends' statistics against NumPy and astropy."""

from dataclasses import replace

import numpy as np
import pytest
from rasters import terrain, with_holes

from floatscope.exports import pictures
from floatscope.gl import RGBA8, Palette, read_picture
from floatscope.gl.display import limits
from floatscope.gl.display.settings import STRETCHES, Display, Range

RANDOM = np.random.default_rng(3)
RASTERS = {
    "terrain with holes": with_holes(terrain((300, 270))),
    "signed": RANDOM.normal(size=(2, 131, 257)),
    "one pixel": [[-7.5]],
    "two pixels": [[3, -1]],
    "few levels": RANDOM.integers(-2, 3, (90, 90)),
    "constant": np.full((40, 50), 0.1),
    "large mean": 1e6 + RANDOM.integers(0, 9, (200, 200)) / 8,
    "tiny": RANDOM.random((50, 50)) * 1e-30,
    "ends of float32": RANDOM.uniform(-3.3e38, 3.3e38, (60, 70)),
    "hot pixel": np.where(np.arange(10_000).reshape(100, 100) == 77, 1e30, RANDOM.random((100, 100))),
    "many decades": np.exp(RANDOM.normal(0, 9, (70, 70))),
    "whole blocks and a rest": with_holes(terrain((520, 270))),  # only a whole block is read by gathers
}
RASTERS = {name: np.asarray(values, np.float32) for name, values in RASTERS.items()}


def analysis(on_engine, values, display, **settings):
    def work(engine, root):
        found = yield from limits.find(engine, root, root.whole, display)
        return (yield from limits.analyse(engine, root, root.whole, display, found, exact=True))

    return on_engine(values, work, **settings)


@pytest.mark.parametrize("tile", [None, 47])
@pytest.mark.parametrize("name", RASTERS)
def test_summary_percentiles_and_histogram(on_engine, name, tile):
    values = RASTERS[name]
    finite = values[np.isfinite(values)].astype(np.float64)
    found = analysis(on_engine, values, Display(range=Range("percentile", 2, 97.3)), tile=tile)
    summary = found.summary
    assert (summary.count, summary.holes, summary.infinite) == (
        finite.size,
        np.isnan(values).sum(),
        np.isinf(values).sum(),
    )
    assert (summary.minimum, summary.maximum) == (finite.min(), finite.max())
    assert abs(summary.mean - finite.mean()) <= 1e-6 * finite.std() + 1e-12 * abs(finite.mean())
    assert summary.std == pytest.approx(finite.std(), rel=1e-6, abs=1e-12 * abs(finite.mean()))
    np.testing.assert_allclose(found.limits, np.percentile(finite, [2, 97.3]), rtol=2e-7)
    np.testing.assert_array_equal(found.counts, np.histogram(finite, found.edges.astype(np.float32))[0])


@pytest.mark.parametrize(("low", "high"), [(0, 100), (0, 50), (25, 100), (10, 90)])
def test_percentiles_that_fall_on_a_value_are_that_value(on_engine, low, high):
    values = RANDOM.normal(size=(1, 1001)).astype(np.float32)
    found = analysis(on_engine, values, Display(range=Range("percentile", low, high)))
    assert found.limits == tuple(np.sort(values[0])[[low * 10, high * 10]])


@pytest.mark.parametrize("mode", ["percentile", "minmax", "zscale"])
def test_nothing_finite(on_engine, mode):
    values = np.array([[np.nan, np.inf], [-np.inf, np.nan]], np.float32)
    found = analysis(on_engine, values, Display(range=Range(mode), stretch="equalize"))
    assert (found.summary.count, found.summary.holes, found.summary.infinite) == (0, 2, 2)
    assert np.isnan([*found.limits, found.summary.mean]).all()
    assert not found.counts.any()


def test_sparse_data_falls_back_to_its_extremes(on_engine):
    values = np.zeros((100, 100), np.float32)
    values[5, 5] = 9
    assert analysis(on_engine, values, Display()).limits == (0, 9)


@pytest.mark.parametrize("tile", [None, 100])
@pytest.mark.parametrize("name", ["terrain with holes", "signed", "hot pixel", "many decades", "two pixels"])
def test_zscale_is_astropys(on_engine, name, tile):
    from astropy.visualization import ZScaleInterval

    found = analysis(on_engine, RASTERS[name], Display(range=Range("zscale")), tile=tile)
    np.testing.assert_allclose(
        found.limits, ZScaleInterval().get_limits(RASTERS[name].astype(float)), rtol=2e-7
    )


def test_an_equalized_histogram_is_flat(on_engine):
    found = analysis(on_engine, RASTERS["signed"], Display(range=Range("minmax"), stretch="equalize"))
    np.testing.assert_allclose(found.counts, RASTERS["signed"].size / 256, rtol=0.2)


@pytest.mark.parametrize("stretch", STRETCHES[:5])
def test_the_histogram_follows_the_stretch(on_engine, stretch):
    found = analysis(on_engine, RASTERS["signed"], Display(range=Range("minmax"), stretch=stretch))
    low, high = found.limits
    middle = (found.edges[128] - low) / (high - low)
    expected = {"linear": 0.5, "log": 0.030639, "sqrt": 0.25, "asinh": 0.212719, "gamma": 0.5**2.2}
    assert middle == pytest.approx(expected[stretch], abs=2e-5)


def test_figures_of_rebased_data_are_true_values(on_engine):
    values = 1e9 + RANDOM.random((50, 60))
    found = analysis(on_engine, values, Display(range=Range("percentile", 1, 99)))
    np.testing.assert_allclose(found.limits, np.percentile(values, [1, 99]), rtol=0, atol=3e-7)
    assert found.summary.std == pytest.approx(values.std(), rel=1e-5)
    assert found.edges[0] < found.limits[0] < found.limits[1] < found.edges[-1] < 1e9 + 2


def test_a_gray_picture_has_the_ramps_own_entries(on_engine):
    values = np.linspace(-0.01, 1.01, 128 * 128, dtype=np.float32).reshape(128, 128)
    display = Display(colormap="gray", range=Range("fixed", 0, 1))

    def work(engine, root):
        found = yield from limits.find(engine, root, root.whole, display)
        gray = Palette.of(engine, display, pictures.colours(display), found, 1)
        assert gray.gray
        computed = yield from read_picture(engine, root, root.whole, gray, RGBA8)
        return computed, (yield from read_picture(engine, root, root.whole, replace(gray, gray=False), RGBA8))

    np.testing.assert_array_equal(*on_engine(values, work))
